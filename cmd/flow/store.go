package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/orchestrator/queue"
)

// inStore opens a store for the length of a command that only needs records: the repository's, or with --queue a queue's.
func inStore(command *cobra.Command, run func(ctx context.Context, store *evidence.Store, args []string) error) func(*cobra.Command, []string) error {
	local := inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, args []string) error {
		return run(ctx, workspace.Store, args)
	})
	return orInQueue(command, local, func(ctx context.Context, opened *queue.Queue, args []string) error {
		return run(context.WithValue(ctx, queueKey{}, opened), opened.Store, args)
	})
}

type queueKey struct{}

// queueOf returns the queue whose store inStore has opened, or nil if it is the repository's.
func queueOf(ctx context.Context) *queue.Queue {
	opened, _ := ctx.Value(queueKey{}).(*queue.Queue)
	return opened
}

// optionalID is the run that the arguments name, or "" for the latest.
func optionalID(args []string) evidence.RunID {
	if len(args) == 0 {
		return ""
	}
	return evidence.RunID(args[0])
}
