package node

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/shell"
)

var (
	//go:embed measure
	measureScripts embed.FS
	//go:embed measure/start.cjs
	measureStart string
)

const (
	inNode shell.Words = "jest vitest mocha _mocha ava tap tape uvu jasmine borp react-scripts craco " + interpreters
	// outsideNode run tests in another engine or on another machine, or replay them from a cache.
	outsideNode shell.Words = "bun bunx deno karma ng cypress playwright turbo nx docker podman ssh sudo"
)

// measure has node load the scripts in the folder measure, which read V8's own counters.
// They are kept under node_modules, which the project's own coverage leaves out.
func measure(inv *results.Invocation, probe coverage.Probe) bool {
	if len(inv.Reaches(escapesMeasuring)) > 0 {
		return false
	}
	start, err := results.PreloadFile("node_modules/flow-measure-%x.cjs", measureStart)
	if start = filepath.ToSlash(start); err != nil || strings.ContainsAny(start, `"\`) || saveMeasureScripts(probe) != nil {
		return false
	}
	script := results.Preload{
		Variable: "NODE_OPTIONS", Value: `--require "` + start + `"`, Separator: " ",
		IsRunner: func(c shell.Command) bool { return c.Is(inNode) },
		// Under these flags node may not read the scripts, and ends.
		Refuses: func(c shell.Command) bool {
			return c.Sets("--permission --experimental-permission --experimental-policy")
		},
		Through: func(shell.Command) string { return "node" },
	}
	if !inv.PreloadToMeasure(script, probe) {
		return false
	}
	inv.Env = append(inv.Env, "FLOW_MEASURE_NODE="+probe.Folder)
	return true
}

func escapesMeasuring(c shell.Command) bool {
	return slices.ContainsFunc(append([]shell.Command{c}, c.Wrappers...), func(c shell.Command) bool {
		return c.Is(outsideNode) || c.Is("env") && c.Has("- -i --ignore-environment")
	})
}

// saveMeasureScripts also lists the files that git does not ignore. Any other script may have been built from those in question.
func saveMeasureScripts(probe coverage.Probe) error {
	sources, err := git.Command{Dir: probe.Root}.Output(context.Background(), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	scripts, err := fs.Sub(measureScripts, "measure")
	if err != nil {
		return err
	} else if err := os.CopyFS(filepath.Join(probe.Folder, "node_modules", "flow"), scripts); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(probe.Folder, "sources"), append([]byte{0}, sources...), 0o600)
}
