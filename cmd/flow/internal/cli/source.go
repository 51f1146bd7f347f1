package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/bundle"
	"github.com/flow/flow/orchestrator/queue"
)

// QueueVariable keeps a URL with a password out of the list of processes.
const QueueVariable = "FLOW_QUEUE"

// A Source is a store with its trees. Either Workspace or Queue is set.
type Source struct {
	Store     *evidence.Store
	Workspace *evidence.Workspace
	Queue     *queue.Queue
}

// Local is a repository's own store.
func Local(workspace *evidence.Workspace) Source {
	return Source{Store: workspace.Store, Workspace: workspace}
}

// Trees gives the diffs of one run.
func (s Source) Trees(id evidence.RunID) bundle.Trees {
	if s.Queue != nil {
		return queuedTrees{s.Queue, id}
	}
	return s.Workspace
}

// queuedTrees reads the patches that the workers have stored, so that no clone is needed.
type queuedTrees struct {
	queue *queue.Queue
	run   evidence.RunID
}

func (queuedTrees) Resolve(context.Context, string) (evidence.TreeID, error) {
	return "", errors.New("a queued run goes on with `flow resume --queue`")
}

func (t queuedTrees) Patch(ctx context.Context, _, to evidence.TreeID) ([]byte, error) {
	return t.queue.Patch(ctx, t.run, to)
}

// Bind makes a command call run with its options. A command that sets no Args takes none.
func Bind[O any](command *cobra.Command, opts O, run func(context.Context, O) error) *cobra.Command {
	if command.Args == nil {
		command.Args = cobra.NoArgs
	}
	command.RunE = func(command *cobra.Command, _ []string) error { return run(command.Context(), opts) }
	return command
}

// InWorkspace is [Bind] for a command that needs the current repository.
func InWorkspace[O any](command *cobra.Command, opts O, run func(context.Context, *evidence.Workspace, O) error) *cobra.Command {
	return Bind(command, opts, func(ctx context.Context, opts O) error {
		return WithWorkspace(ctx, func(workspace *evidence.Workspace) error { return run(ctx, workspace, opts) })
	})
}

// WithWorkspace opens the current repository for the length of a call.
func WithWorkspace(ctx context.Context, use func(*evidence.Workspace) error) error {
	workspace, err := evidence.Open(ctx, ".")
	if err != nil {
		return err
	}
	defer workspace.Close()
	return use(workspace)
}

// InSource is [Bind] for a command that works on this repository's runs or, with --queue, on a queue's.
func InSource[O any](command *cobra.Command, opts O, run func(context.Context, Source, O) error) *cobra.Command {
	queued := InQueue(command, queue.OpenExisting, opts, run).RunE
	return Bind(command, opts, func(ctx context.Context, opts O) error {
		if command.Flags().Changed("queue") {
			return queued(command, nil)
		}
		return WithWorkspace(ctx, func(workspace *evidence.Workspace) error { return run(ctx, Local(workspace), opts) })
	})
}

// InQueue is [Bind] for a command that needs a queue. It adds --queue.
func InQueue[O any](command *cobra.Command, open func(context.Context, string) (*queue.Queue, error),
	opts O, run func(context.Context, Source, O) error) *cobra.Command {
	var url Optional
	command.Flags().Var(&url, "queue", "the queue's postgres:// `URL`, or - for $"+QueueVariable)
	return Bind(command, opts, func(ctx context.Context, opts O) error {
		if url.Value == "-" || !url.Given {
			url.Value = os.Getenv(QueueVariable)
		}
		if url.Value == "" {
			return errors.New("name the queue, with --queue postgres://… or in $" + QueueVariable)
		}
		opened, err := open(ctx, url.Value)
		if err != nil {
			return err
		}
		defer opened.Close()
		return run(ctx, Source{Store: opened.Store, Queue: opened}, opts)
	})
}
