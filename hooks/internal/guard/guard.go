// Package guard refuses tool calls that would edit protected files, or flow's own configuration and hooks.
// It reads what a call says, so it stops the plain cases early; the judge still sees whatever gets past it.
package guard

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/hooks/internal/install"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// input has the keys under which the hosts' tools take a path, a patch or a command.
type input struct {
	FilePath     string `json:"file_path"`
	FilePathJS   string `json:"filePath"`
	NotebookPath string `json:"notebook_path"`
	Path         string `json:"path"`
	Command      string `json:"command"`
	Cmd          string `json:"cmd"`
	Patch        string `json:"patchText"`
	Input        string `json:"input"`
	// These are for the tools of VS Code that edit several files.
	Files        []string `json:"files"`
	Replacements []input  `json:"replacements"`
}

var (
	editingTool = lazy.Regexp(`(?i)write|edit|replace|create|patch|delete|remove|move|insert`)
	shellTool   = lazy.Regexp(`(?i)bash|shell|exec|terminal`)
	patchedFile = lazy.Regexp(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$`)
)

// Refusal returns why a tool call is refused, or "".
func Refusal(root string, protected []string, event host.Event) string {
	var in input
	if json.Unmarshal(event.Input, &in.Patch) != nil {
		_ = json.Unmarshal(event.Input, &in)
	}
	dir := root
	if len(event.Dirs) == 1 {
		dir = event.Dirs[0]
	}
	var targets []string
	patch := in.Patch + "\n" + in.Input
	switch {
	case shellTool().MatchString(event.Tool):
		script := readScript(in.Command+"\n"+in.Cmd, dir)
		if script.forPerson != "" {
			return fmt.Sprintf("flow: `%s` is for the user to run. Tell them what is open, and leave the decision to them.", script.forPerson)
		}
		if targets = script.targets; strings.Contains(in.Command, "apply_patch") {
			patch = in.Command
		}
	case editingTool().MatchString(event.Tool) && in.Command != "view":
		targets, patch = []string{in.FilePath, in.FilePathJS, in.NotebookPath, in.Path}, patch+"\n"+in.Command
		targets = append(targets, in.Files...)
		for _, edit := range in.Replacements {
			targets = append(targets, edit.FilePathJS)
		}
	}
	for _, match := range patchedFile().FindAllStringSubmatch(patch, -1) {
		targets = append(targets, match[1])
	}
	for _, target := range targets {
		if target == "" {
			continue
		}
		for _, path := range spellings(root, within(dir, target)) {
			if why := whyNot(root, path, protected); why != "" {
				return fmt.Sprintf("flow: %s %s, so you may not change it. Do the task without that; if it cannot be done, say so and ask the user.", plain.Line(path, 200), why)
			}
		}
	}
	return ""
}

func whyNot(root, path string, protected []string) string {
	own := append(install.Files(), config.FileName, ".git/hooks/pre-commit", ".git/hooks/pre-push")
	switch {
	case slices.ContainsFunc(own, func(file string) bool { return strings.EqualFold(file, path) }):
		return "configures flow or its hooks"
	case config.Match(protected, path), matchesInAnyCase(protected, path) && ignoresCase(root):
		return "is under `protect:` in flow.yml"
	}
	return ""
}

func matchesInAnyCase(globs []string, path string) bool {
	return config.Match(lists.Map(globs, strings.ToLower), strings.ToLower(path))
}

// ignoresCase tries the disk, since those of macOS and Windows can be of either kind.
func ignoresCase(root string) bool {
	return disk.SameFile(filepath.Join(root, ".git"), filepath.Join(root, ".GIT"))
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// spellings gives a path from the root, as it was written and with links followed.
func spellings(root, path string) []string {
	var paths []string
	path, _ = filepath.Abs(path)
	for _, spelling := range []string{path, followLinks(path)} {
		if relative, inside := disk.Inside(root, spelling); inside {
			paths = append(paths, filepath.ToSlash(relative))
		}
	}
	return paths
}

// followLinks works for a file that does not exist yet.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if !os.IsNotExist(err) || filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(followLinks(filepath.Dir(path)), filepath.Base(path))
}
