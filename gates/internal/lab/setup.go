package lab

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/memo"
)

var (
	commandWord = lazy.Regexp(`[\w./+-]+`)
	variable    = lazy.Regexp(`\$\{?(\w+)`)
)

// setupOf fingerprints what a gate depends on outside the tree: programs, installed packages and variables.
func setupOf(ctx context.Context, workspace *evidence.Workspace, gate config.Gate) string {
	sum, footprint := sha256.New(), all.Footprint()
	root := workspace.Root
	dir := filepath.Join(root, gate.Dir)
	// Each work tree has its own ignored files.
	fmt.Fprintln(sum, root, pairs(expanded(gate.Env)))
	for _, name := range footprint.Variables.List() {
		fmt.Fprintln(sum, os.Getenv(name))
	}
	for _, match := range variable().FindAllStringSubmatch(gate.Run, -1) {
		fmt.Fprintln(sum, os.Getenv(match[1]))
	}
	for _, word := range append(commandWord().FindAllString(gate.Run, 200), footprint.Toolchains.List()...) {
		if program := outsideProgram(word, dir); program != "" {
			eco.Stamp(sum, program)
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, settings := range footprint.HomeSettings.List() {
			eco.Stamp(sum, filepath.Join(home, settings))
		}
	}
	folders := []string{dir}
	for ; len(dir) > len(root); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Dir(dir))
	}
	for _, folder := range folders {
		stampLocal(sum, folder)
	}
	for _, e := range all.Ecosystems() {
		if e.Footprint.Installed != nil {
			e.Footprint.Installed(sum, folders, askIn(ctx, workspace.Store, folders[0]))
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// outsideProgram resolves a word that names a program which the tree does not cover.
func outsideProgram(word, dir string) string {
	if strings.Contains(word, "/") && !filepath.IsAbs(word) {
		if !strings.Contains(word, "bin/") && !strings.HasPrefix(word, "../") {
			return ""
		}
		word = filepath.Join(dir, word)
	}
	program, _ := exec.LookPath(word)
	return program
}

// stampLocal covers a folder's ignored settings, and which packages it has vendored.
func stampLocal(sum io.Writer, folder string) {
	for _, file := range all.Footprint().LocalSettings.List() {
		if content, err := os.ReadFile(filepath.Join(folder, file)); err == nil {
			fmt.Fprintf(sum, "%s %x\n", file, sha256.Sum256(content))
		}
	}
	vendored, _ := os.ReadDir(filepath.Join(folder, "vendor"))
	for _, entry := range vendored {
		if !work.IsLeftOut(folder, "vendor/"+entry.Name()) {
			fmt.Fprintln(sum, entry.Name())
		}
	}
}

// askIn gives no answer for a program that fails.
func askIn(ctx context.Context, store *evidence.Store, dir string) eco.Ask {
	return func(answers memo.Table[[]string], key, program string, args ...string) []string {
		lines, found, _ := answers.Get(ctx, store, key)
		if found {
			return lines
		}
		command := exec.CommandContext(ctx, program, args...)
		command.Dir = dir
		if out, err := command.Output(); err == nil {
			lines = strings.Split(strings.TrimSpace(string(out)), "\n")
			_ = answers.Put(ctx, store, key, lines)
		}
		return lines
	}
}
