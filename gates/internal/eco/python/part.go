package python

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/shell"
)

//go:embed part/*.py
var partScripts embed.FS

// choosesTests are the flags by which a run's tests depend on what else was collected, or on earlier runs.
const choosesTests = "--splits --shard-id --test-group --lf --last-failed --testmon --sw --stepwise"

// narrow puts the scripts in the folder part on Python's path. They filter what the runner has found by its own rules.
func narrow(inv *results.Invocation, part results.Part) bool {
	isRunner := func(c shell.Command) bool { return c.Is("pytest py.test unittest") }
	refuses := func(c shell.Command) bool { return c.Sets(choosesTests) || slices.ContainsFunc(c.Wrappers, isIsolated) }
	folder := filepath.Join(part.Temp, "python")
	if !inv.Preload(results.Preload{
		Variable: "PYTHONPATH", Value: folder, Separator: string(os.PathListSeparator), IsRunner: isRunner, Refuses: refuses, Through: launcher,
	}, part) {
		return false
	}
	scripts, err := fs.Sub(partScripts, "part")
	return err == nil && os.CopyFS(folder, scripts) == nil && inv.WritePart(filepath.Join(folder, "part.json"), part) == nil
}

// launcher is the first program after those that only set variables.
func launcher(runner shell.Command) string {
	if at := slices.IndexFunc(runner.Wrappers, func(c shell.Command) bool { return c.Is(interpreters) || c.Verb() == "run" }); at >= 0 {
		return runner.Wrappers[at].Word(0)
	}
	return runner.Word(0)
}

// isIsolated finds an interpreter that loads nothing from PYTHONPATH as it starts.
func isIsolated(c shell.Command) bool {
	return c.Is(interpreters) && slices.ContainsFunc(c.Words[:max(0, slices.Index(c.Words, "-m"))], shell.Words("-I -E -S").Has)
}
