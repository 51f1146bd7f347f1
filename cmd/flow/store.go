package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
)

// inStore opens a store for the length of a command that only needs records.
func inStore(_ *cobra.Command, run func(ctx context.Context, store *evidence.Store, args []string) error) func(*cobra.Command, []string) error {
	return inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, args []string) error {
		return run(ctx, workspace.Store, args)
	})
}

// optionalID is the run that the arguments name, or "" for the latest.
func optionalID(args []string) evidence.RunID {
	if len(args) == 0 {
		return ""
	}
	return evidence.RunID(args[0])
}
