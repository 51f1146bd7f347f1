package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/plain"
)

// pluginSettings take the place of the word SETTINGS in a plugin's source.
type pluginSettings struct {
	Program    string `json:"program"`
	Guard      bool   `json:"guard"`
	ToolEvents bool   `json:"toolEvents"`
}

func isPlugin(content []byte) bool {
	return bytes.HasPrefix(content, []byte("// Written by `flow init`"))
}

func writePlugin(path string, before []byte, h *host.Host, options Options) ([]byte, error) {
	if len(before) > 0 && !isPlugin(before) {
		return nil, fmt.Errorf("%s is not flow's plugin; rename it and try again", path)
	}
	settings, err := json.Marshal(pluginSettings{options.Program, options.Guard, options.ToolEvents})
	return []byte(strings.Replace(h.Settings.Plugin, "SETTINGS", string(settings), 1)), err
}

func findPlugin(root string, h *host.Host) []Hook {
	path := filepath.Join(root, h.Settings.File)
	content, _ := os.ReadFile(path)
	_, rest, _ := bytes.Cut(content, []byte("const settings = "))
	var settings pluginSettings
	if !isPlugin(content) || json.NewDecoder(bytes.NewReader(rest)).Decode(&settings) != nil {
		return nil
	}
	if _, err := os.Stat(settings.Program); err != nil {
		settings.Program = "flow"
	}
	var found []Hook
	for _, kind := range (Options{Guard: settings.Guard, ToolEvents: settings.ToolEvents}).kinds(h) {
		found = append(found, Hook{Hook: host.Hook{Line: plain.Quote(settings.Program) + " hook " + h.Name}, File: path, Kind: kind})
	}
	return found
}
