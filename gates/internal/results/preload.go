package results

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// PreloadFile saves a script that a runner is to load, and returns its path. The pattern takes the text's digest.
// The file is never removed, since a daemon that the gate starts keeps the option.
func PreloadFile(pattern, preload string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(preload))
	file := filepath.Join(cache, "flow", fmt.Sprintf(pattern, sum[:4]))
	if saved, _ := os.ReadFile(file); string(saved) == preload {
		return file, nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "draft")
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(preload)
	if err = errors.Join(err, draft.Close()); err != nil {
		return "", err
	}
	return file, os.Rename(draft.Name(), file)
}
