package run

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
)

type undoOptions struct {
	*cli.App
	id   evidence.RunID
	redo bool
}

type undoJSON struct {
	Schema int                     `json:"schema"`
	Paths  []string                `json:"paths"`
	Left   []orchestrator.Leftover `json:"not_taken_back"`
}

func NewUndo(app *cli.App) *cobra.Command {
	opts := &undoOptions{App: app}
	command := &cobra.Command{
		Use:     "undo ID",
		Short:   "Take back a run's edits, and no others",
		Example: "  flow undo 3fa9\n  flow undo 3fa9 --redo",
		Args:    cli.Arg(&opts.id, 1),
	}
	command.Flags().BoolVar(&opts.redo, "redo", false, "bring back what the undo took")
	return cli.InWorkspace(app.WithJSON(command), opts, runUndo)
}

// leftoverLabels has each kind of leftover, in the order in which they are shown.
var leftoverLabels = [][2]string{
	{"lost", "files whose old content is gone"},
	{"ignored_deleted", "ignored, and deleted"},
	{"ignored_changed", "ignored, and changed"},
	{"maybe_copy", "new, and may hold what those had"},
	{"ignored_moved", "ignored, and moved"},
	{"database", "any writes to the database"},
	{"commits", "commits, branches or tags in"},
	{"stash", "new in `git stash list`"},
	{"stash_dropped", "gone from `git stash list`"},
	{"staged", "staged in git's index"},
	{"after_kill", "changed after the run was killed"},
	{"maybe_yours", "files that may have been yours"},
	{"ignored_new", "ignored, and new"},
	{"unrecorded", "not on record"},
}

func runUndo(ctx context.Context, workspace *evidence.Workspace, opts *undoOptions) error {
	reverse, did := orchestrator.TakeBack, "Took back"
	idle := "Nothing to undo: the run has no recorded edits, or they were taken back already."
	if opts.redo {
		reverse, did, idle = orchestrator.Redo, "Brought back", "Nothing to redo: flow has kept no undo of this run."
	}
	r, err := reverse(ctx, workspace, opts.id)
	if err != nil {
		return err
	}
	return opts.Print(undoJSON{1, append([]string{}, r.Paths...), append([]orchestrator.Leftover{}, r.Left...)}, func(p view.Printer) {
		switch {
		case len(r.Paths)+len(r.Left) == 0:
			p.Linef("%s", idle)
		case len(r.Paths) == 0:
			p.Linef("No file was changed.")
		default:
			p.Linef("%s the run's edits to %s: %s", did, plain.Count(len(r.Paths), "file"), plain.Line(plain.List(r.Paths, 10), 2000))
		}
		showLeftovers(p, r.Left)
		if len(r.Paths) > 0 && !opts.redo {
			p.Linef("`flow undo %s --redo` brings the edits back.", opts.id)
		}
	})
}

func showLeftovers(p view.Printer, left []orchestrator.Leftover) {
	if len(left) > 0 {
		p.Linef("Not taken back:")
	}
	byKind := map[string][]string{}
	for _, leftover := range left {
		if leftover.Kind == "commits" && leftover.Name == "." {
			leftover.Name = "this repository"
		}
		byKind[leftover.Kind] = append(byKind[leftover.Kind], leftover.Name)
	}
	for _, label := range leftoverLabels {
		if names := byKind[label[0]]; len(names) > 0 {
			p.Linef("  %s: %s", label[1], plain.Line(plain.List(names, 10), 2000))
		}
	}
}
