package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/textfile"
)

// maxSettings is the limit for a host's settings file.
const maxSettings = 8 << 20

func projectFiles(h *host.Host) []string {
	return slices.Concat([]string{h.Settings.File}, h.Settings.Others, h.Settings.Switches)
}

// readFaults are the first errors in a host's files of hooks, and in its other files in the repository.
type readFaults struct{ ofHooks, ofSwitches error }

// readAll reads a host's settings, with each file after those that it overrides.
func readAll(root string, h *host.Host) (files []host.File, faults readFaults) {
	read := func(path string, scope host.Scope) error {
		// A repository in the home folder has the person's own files.
		if slices.ContainsFunc(files, func(file host.File) bool { return file.Path == path }) {
			return nil
		}
		file, err := readFile(path, scope)
		files = append(files, file)
		return err
	}
	if h.Settings.Personal != nil {
		for _, path := range h.Settings.Personal() {
			if err := read(path, host.Personal); filepath.Ext(path) == ".json" {
				faults.ofHooks = cmp.Or(faults.ofHooks, err)
			}
		}
	}
	var inProject error
	for _, name := range append([]string{h.Settings.File}, h.Settings.Others...) {
		inProject = cmp.Or(inProject, read(filepath.Join(HooksRoot(root, h), name), host.Project))
	}
	faults.ofHooks = cmp.Or(inProject, faults.ofHooks)
	for _, name := range h.Settings.Switches {
		faults.ofSwitches = cmp.Or(faults.ofSwitches, read(filepath.Join(root, name), host.Project))
	}
	if h.Settings.Managed != nil {
		for _, path := range h.Settings.Managed() {
			_ = read(path, host.Managed) // It is not the person's to fix.
		}
	}
	return files, faults
}

// HooksRoot is the checkout whose hooks a host runs when it works in root.
func HooksRoot(root string, h *host.Host) string {
	if !h.Settings.FromMainCheckout {
		return root
	} else if _, err := os.Stat(filepath.Join(root, filepath.Dir(h.Settings.File))); err != nil {
		// Without a folder of its own here, the host looks for none elsewhere.
		return root
	}
	return MainCheckout(root)
}

// MainCheckout is root, unless that is a linked work tree of another checkout.
func MainCheckout(root string) string {
	link, _ := os.ReadFile(filepath.Join(root, ".git"))
	own := disk.Abs(root, strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
	common, err := os.ReadFile(filepath.Join(own, "commondir"))
	if shared := filepath.Clean(disk.Abs(own, strings.TrimSpace(string(common)))); err == nil && filepath.Base(shared) == ".git" {
		return filepath.Dir(shared)
	}
	return root
}

func readFile(path string, scope host.Scope) (host.File, error) {
	none := host.File{Path: path, Scope: scope}
	if _, err := os.Stat(path); err != nil {
		return none, nil
	}
	text, err := textfile.Read(path, maxSettings)
	if err != nil || strings.TrimSpace(text) == "" {
		return none, err
	}
	return parseFile(path, scope, text)
}

func parseFile(path string, scope host.Scope, text string) (host.File, error) {
	file := host.File{Path: path, Scope: scope, Object: host.Object{}}
	if filepath.Ext(path) == ".toml" {
		var tables map[string]any
		if err := toml.Unmarshal([]byte(text), &tables); err != nil {
			return file, fmt.Errorf("%s is not valid TOML (%w); fix it and try again", path, err)
		}
		for key, value := range tables {
			file.Object[key], _ = json.Marshal(value) // Only inf and nan have no form in JSON, and no switch takes them.
		}
		return file, nil
	}
	standard, err := hujson.Standardize([]byte(text))
	if err != nil {
		return file, notJSON(path, err)
	}
	_ = json.Unmarshal(standard, &file.Object)
	return file, nil
}
