package results

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flow/flow/internal/disk"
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
	return file, disk.Write(file, []byte(preload), 0o600)
}
