package results

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

var (
	//go:embed preload.cjs
	nodePreload string
	//go:embed preload.py
	pythonPreload string
)

// askNode reaches a jest or vitest to which no flag can be passed.
func (inv *Invocation) askNode() {
	// vitest's flag replaces the configured reporters, one of which may write the gate's report.
	if inv.gate.Report != "" || inv.place.readFile(path.Join(inv.place.dir, "package.json"))+inv.place.readFile("package.json") == "" {
		return
	}
	// Without the file the gate still runs, and gives totals.
	if file, err := preloadFile("flow-preload-%x.cjs", nodePreload); err == nil && !strings.Contains(file, `"`) {
		inv.Env = append(inv.Env, "NODE_OPTIONS="+strings.TrimSpace(inv.getenv("NODE_OPTIONS")+` --require "`+filepath.ToSlash(file)+`"`))
	}
}

// askUnittest reaches a unittest to which no flag can be passed.
func (inv *Invocation) askUnittest() {
	// A script may give the path a default, as in PYTHONPATH ?= src, which a value from flow would displace.
	if !strings.Contains(inv.hints.scripts, "-m unittest") || strings.Contains(inv.hints.scripts, "PYTHONPATH") {
		return
	}
	if file, err := preloadFile("flow-preload-%x/sitecustomize.py", pythonPreload); err == nil {
		separator := string(os.PathListSeparator)
		inv.Env = append(inv.Env, "PYTHONPATH="+strings.TrimSuffix(filepath.Dir(file)+separator+inv.getenv("PYTHONPATH"), separator))
	}
}

// preloadFile is never removed, since a daemon that the gate starts keeps the option. The pattern takes the text's digest.
func preloadFile(pattern, preload string) (string, error) {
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
