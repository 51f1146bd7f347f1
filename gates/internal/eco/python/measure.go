package python

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/shell"
)

//go:embed measure/*.py
var measureScripts embed.FS

// measure puts the scripts in the folder measure on the path of every Python that the gate starts.
func measure(inv *results.Invocation, probe coverage.Probe) bool {
	folder := filepath.Join(probe.Folder, "python")
	scripts, err := fs.Sub(measureScripts, "measure")
	return err == nil && os.CopyFS(folder, scripts) == nil && inv.PreloadToMeasure(results.Preload{
		Variable: "PYTHONPATH", Value: folder, Separator: string(os.PathListSeparator), Through: launcher,
		IsRunner: func(c shell.Command) bool { return c.Is("pytest py.test unittest nose2 " + interpreters) },
		Refuses:  func(c shell.Command) bool { return slices.ContainsFunc(c.Wrappers, isIsolated) },
	}, probe)
}
