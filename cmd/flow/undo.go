package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
)

func undoCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "undo ID",
		GroupID: groupRuns,
		Short:   "Take back a run's edits, and no others",
		Example: "  flow undo 3fa9",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, args []string) error {
		paths, err := orchestrator.Undo(ctx, workspace, evidence.RunID(args[0]))
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(struct {
				Schema int      `json:"schema"`
				Paths  []string `json:"paths"`
			}{1, append([]string{}, paths...)})
		case len(paths) == 0:
			fmt.Fprintln(a.stdout, "Nothing to undo: the run has no recorded edits, or they were taken back already.")
		default:
			fmt.Fprintf(a.stdout, "Took back the run's edits to %s: %s\n", plain.Count(len(paths), "file"), plain.Line(plain.List(paths, 20), 2000))
		}
		return nil
	})
	return command
}

func diffCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "diff [ID]",
		GroupID: groupRuns,
		Short:   "Print a run's patch (default: the latest)",
		Example: "  flow diff\n  flow diff 3fa9 | git apply",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, args []string) error {
		patch, err := orchestrator.Diff(ctx, workspace, optionalID(args))
		if err != nil {
			return err
		}
		return a.printPatch(patch, *asJSON)
	})
	a.diffInQueue(command, asJSON)
	return command
}

func (a *app) printPatch(patch []byte, asJSON bool) error {
	if !asJSON {
		return view.Patch(a.stdout, patch)
	}
	return a.printJSON(struct {
		Schema int    `json:"schema"`
		Patch  string `json:"patch"`
	}{1, string(patch)})
}
