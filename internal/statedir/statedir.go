// Package statedir finds the folder in which flow keeps its records.
package statedir

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Path is $FLOW_HOME, or a folder in the user's state folder.
func Path() (string, error) {
	if home := os.Getenv("FLOW_HOME"); home != "" {
		return home, nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "flow"), nil
	}
	if local := os.Getenv("LocalAppData"); runtime.GOOS == "windows" && local != "" {
		return filepath.Join(local, "flow"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no folder for the store: %w; set FLOW_HOME", err)
	}
	return filepath.Join(home, ".local", "state", "flow"), nil
}
