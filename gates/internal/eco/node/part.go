package node

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/shell"
)

//go:embed part
var partScripts embed.FS

// needsAllFiles are the flags that share out the files, load them all in one process, or measure them together.
const needsAllFiles = "--shard --test-isolation --experimental-test-isolation " +
	"--test-coverage-lines --test-coverage-branches --test-coverage-functions"

// narrow has node load the scripts in the folder part. They filter what the runner has found by its own rules.
func narrow(inv *results.Invocation, part results.Part) bool {
	isRunner := func(c shell.Command) bool {
		return c.Is("jest vitest mocha _mocha") || c.Is("node tsx") && c.Has("--test")
	}
	refuses := func(c shell.Command) bool {
		return c.Sets(needsAllFiles) || slices.ContainsFunc(c.Wrappers, func(wrapper shell.Command) bool { return wrapper.Has("--bun") })
	}
	// Vite refuses to load a file from outside the project, and leaves one in node_modules to node.
	folder := filepath.Join(part.Temp, "node_modules", "flow")
	script := results.Preload{
		Variable: "NODE_OPTIONS", Value: `--require "` + filepath.ToSlash(folder) + `/flow-part.cjs"`, Separator: " ",
		IsRunner: isRunner, Refuses: refuses, Through: func(shell.Command) string { return "node" },
	}
	// A report file spells names in its own way.
	if inv.Gate.Report != "" || strings.ContainsAny(filepath.ToSlash(folder), `"\`) || !inv.Preload(script, part) {
		return false
	}
	scripts, err := fs.Sub(partScripts, "part")
	return err == nil && os.CopyFS(folder, scripts) == nil && inv.WritePart(filepath.Join(folder, "part.json"), part) == nil
}
