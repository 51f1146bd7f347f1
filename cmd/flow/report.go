package main

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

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
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) error {
		var page bytes.Buffer
		if err := report.Write(ctx, &page, store, optionalID(args), localTrees{}); err != nil {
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

// localTrees makes diffs in the current repository, if there is one: a queue's store is read without.
type localTrees struct{}

func (localTrees) Patch(ctx context.Context, from, to evidence.TreeID) ([]byte, error) {
	workspace, err := evidence.Open(ctx, ".")
	if err != nil {
		return nil, err
	}
	defer workspace.Close()
	return workspace.Patch(ctx, from, to)
}
