package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/story"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/report"
	"github.com/flow/flow/internal/plain"
)

func reportCommands(a *app) []*cobra.Command {
	return []*cobra.Command{reportCommand(a), uiCommand(a), statsCommand(a), gcCommand(a)}
}

func reportCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "report [ID]",
		GroupID: groupEvidence,
		Short:   "Write a run as one HTML file (default: the latest)",
		Example: "  flow report -o /tmp/report.html\n  flow report 3f2a > /tmp/report.html",
		Args:    cobra.MaximumNArgs(1),
	}
	path := command.Flags().StringP("output", "o", "-", "the `file` to write, or - for stdout")
	holdouts := holdoutsFlag(command)
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) error {
		run, err := store.Run(ctx, optionalID(args))
		if err != nil {
			return err
		} else if err := mayReport(ctx, store, run.ID, *holdouts); err != nil {
			return err
		}
		var page bytes.Buffer
		if err := report.Write(ctx, &page, store, run.ID, treesOf(ctx, run.ID)); err != nil {
			return err
		}
		if *path == "-" {
			_, err := page.WriteTo(a.stdout)
			return err
		}
		if err := os.WriteFile(*path, page.Bytes(), 0o666); err != nil {
			return fmt.Errorf("cannot write the report: %w; give -o a file in a folder that you can write to", err)
		}
		fmt.Fprintln(a.stderr, "Wrote", plain.Line(*path, 400))
		return nil
	})
	return command
}

func holdoutsFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("holdouts", false, "also show a finished run that has held-out checks")
}

// mayReport keeps an agent from reading its held-out checks in a report, which hides nothing.
func mayReport(ctx context.Context, store *evidence.Store, id evidence.RunID, holdouts bool) error {
	events, err := story.Load(ctx, store, id, false)
	if err != nil {
		return err
	}
	told, err := story.Tell(ctx, store, events)
	if err == nil && told.HoldsOut && (!holdouts || told.Status != evidence.Finished) {
		return errors.New("the report would show this run's held-out checks; once the run has finished, add --holdouts if it is for a person")
	}
	return err
}

// treesOf gives the source of the diff for a run in the store that inStore opened.
func treesOf(ctx context.Context, id evidence.RunID) report.Differ {
	if opened := queueOf(ctx); opened != nil {
		return queuedTrees{opened, id}
	}
	return localTrees{}
}

// localTrees makes diffs in the current repository.
type localTrees struct{}

func (localTrees) Patch(ctx context.Context, from, to evidence.TreeID) ([]byte, error) {
	workspace, err := evidence.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	return workspace.Patch(ctx, from, to)
}
