package run

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
)

type editsOptions struct {
	*cli.App
	id evidence.RunID
}

type undoJSON struct {
	Schema int      `json:"schema"`
	Paths  []string `json:"paths"`
}

func NewUndo(app *cli.App) *cobra.Command {
	opts := &editsOptions{App: app}
	return cli.InWorkspace(app.WithJSON(&cobra.Command{
		Use:     "undo ID",
		Short:   "Take back a run's edits, and no others",
		Example: "  flow undo 3fa9",
		Args:    cli.Arg(&opts.id, 1),
	}), opts, runUndo)
}

func runUndo(ctx context.Context, workspace *evidence.Workspace, opts *editsOptions) error {
	paths, err := orchestrator.Undo(ctx, workspace, opts.id)
	if err != nil {
		return err
	}
	text := "Nothing to undo: the run has no recorded edits, or they were taken back already."
	if len(paths) > 0 {
		text = fmt.Sprintf("Took back the run's edits to %s: %s", plain.Count(len(paths), "file"), plain.Line(plain.List(paths, 20), 2000))
	}
	return opts.Print(undoJSON{1, append([]string{}, paths...)}, func(p view.Printer) { p.Linef("%s", text) })
}

type diffJSON struct {
	Schema int    `json:"schema"`
	Patch  string `json:"patch"`
}

func NewDiff(app *cli.App) *cobra.Command {
	opts := &editsOptions{App: app}
	return cli.InSource(app.WithJSON(&cobra.Command{
		Use:     "diff [ID]",
		Short:   "Print a run's patch (default: the latest)",
		Example: "  flow diff\n  flow diff 3fa9 | git apply",
		Args:    cli.Arg(&opts.id, 0),
	}), opts, runDiff)
}

func runDiff(ctx context.Context, source cli.Source, opts *editsOptions) (err error) {
	var patch []byte
	if source.Queue != nil {
		patch, err = source.Queue.Diff(ctx, opts.id)
	} else {
		patch, err = orchestrator.Diff(ctx, source.Workspace, opts.id)
	}
	if err != nil {
		return err
	} else if opts.JSON {
		return opts.PrintJSON(diffJSON{1, string(patch)})
	}
	return view.To(opts.Stdout).Patch(patch)
}
