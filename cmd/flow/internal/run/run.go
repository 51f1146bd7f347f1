// Package run has the commands that do a task, and those that work on its edits: run, resume, explore, undo and diff.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	cmdbundle "github.com/flow/flow/cmd/flow/internal/bundle"
	"github.com/flow/flow/cmd/flow/internal/cli"
	cmdcontract "github.com/flow/flow/cmd/flow/internal/contract"
	cmdqueue "github.com/flow/flow/cmd/flow/internal/queue"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract/tape"
	"github.com/flow/flow/internal/housekeep"
	"github.com/flow/flow/internal/observe"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/playback"
	"github.com/flow/flow/orchestrator"
)

// extensions are the flags that `flow run` and `flow resume` share.
type extensions struct {
	*cli.App
	settings       orchestrator.Options
	events         observe.Options
	playback       playback.Playback
	record, bundle string
}

func (e *extensions) register(flags *pflag.FlagSet) {
	cli.TeamFlags(flags, &e.settings.Team)
	cli.EventsFlag(flags, &e.events)
	flags.StringVar(&e.playback.File, "replay", "", "play the model's side from this cassette `file`; tools and gates run for real")
	flags.BoolVar(&e.playback.Stub, "stub-tools", false, "with --replay, play the tools' results too; such a run is never verified")
	flags.StringVar(&e.record, "record", "", "write the run to this cassette `file`")
	flags.StringVar(&e.bundle, "bundle", "", "write the run's evidence to this `file`, as a signed archive")
}

type runOptions struct {
	extensions
	task string
}

func NewRun(app *cli.App) *cobra.Command {
	opts := &runOptions{extensions: extensions{App: app}}
	command := &cobra.Command{
		Use:   "run TASK.md",
		Short: "Do a task until it is proved",
		Long: `Have a model or an agent do a task. After each attempt flow runs the gates itself and
sends back what failed. The task is a Markdown file, or - for stdin.

Exit status: 0 verified, 1 rejected, 2 unverified, 3 error, 4 paused for a person.`,
		Example: "  flow run task.md --model gpt-5\n  flow run task.md --agent claude --worktree\n  flow run task.md --agent-command ./my-agent.sh --json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one task file, as in: flow run task.md")
			}
			opts.task = args[0]
			return nil
		},
	}
	opts.register(command.Flags())
	cli.LimitFlags(command, &opts.settings)
	command.Flags().BoolVar(&opts.settings.Worktree, "worktree", false, "leave your files alone, and put the result on a branch")
	return cli.InWorkspace(app.WithJSON(command), opts, runTask)
}

func runTask(ctx context.Context, workspace *evidence.Workspace, opts *runOptions) (err error) {
	if opts.settings.Task, opts.settings.TaskName, err = opts.ReadTask(opts.task); err != nil {
		return err
	}
	return runWithExtensions(ctx, workspace, opts.extensions, func(settings orchestrator.Options) (orchestrator.Outcome, error) {
		return orchestrator.Run(ctx, workspace, settings)
	})
}

type resumeOptions struct {
	extensions
	id     evidence.RunID
	answer string
	wait   bool
}

func NewResume(app *cli.App) *cobra.Command {
	opts := &resumeOptions{extensions: extensions{App: app, events: observe.Options{Append: true}}}
	command := &cobra.Command{
		Use:   "resume ID",
		Short: "Continue a run that is paused or was cut off",
		Long: `Continue a run from its last recorded event, with the model or agent that began it unless
you name another. Finished steps are not done again.`,
		Example: "  flow resume 3fa9\n  flow resume 3fa9 --answer 'Keep the old column.'\n  flow resume 3fa9 --answer yes",
		Args:    cli.Arg(&opts.id, 1),
		PreRunE: refuseLocalFlagsWithQueue,
	}
	opts.register(command.Flags())
	command.Flags().StringVar(&opts.answer, "answer", "", "the `text` that a paused run waits for")
	command.Flags().BoolVar(&opts.wait, "wait", true, "with --queue, follow the run to its verdict")
	return cli.InSource(app.WithJSON(command), opts, runResume)
}

func refuseLocalFlagsWithQueue(command *cobra.Command, _ []string) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if command.Flags().Changed("queue") && !slices.Contains([]string{"queue", "wait", "answer", "json"}, flag.Name) {
			err = fmt.Errorf("--%s does not go with --queue: a worker does the run, with its own settings", flag.Name)
		}
	})
	return err
}

func runResume(ctx context.Context, source cli.Source, opts *resumeOptions) error {
	if source.Queue != nil {
		return cmdqueue.Resume(ctx, opts.App, source.Queue, opts.id, opts.answer, opts.wait)
	} else if err := opts.playback.Resume(ctx, source.Store, opts.id, opts.settings.Team); err != nil {
		return err
	}
	return runWithExtensions(ctx, source.Workspace, opts.extensions, func(settings orchestrator.Options) (orchestrator.Outcome, error) {
		return orchestrator.Resume(ctx, source.Workspace, opts.id, opts.answer, settings)
	})
}

// runWithExtensions shows a run while it goes, and prints how it ended. A bad file or key is refused before the work, not after it.
func runWithExtensions(ctx context.Context, workspace *evidence.Workspace, opts extensions,
	run func(orchestrator.Options) (orchestrator.Outcome, error)) error {
	replay, replayErr := opts.playback.Start(ctx, workspace.Store, &opts.settings.Team)
	bundler, keyErr := cmdbundle.NewWriter(opts.Stderr, opts.bundle)
	if err := cmp.Or(replayErr, cmdcontract.CanRecord(opts.record), keyErr); err != nil {
		return err
	}
	opts.settings.Rigorous = opts.playback.Rigorous()
	observer, out, err := opts.Observe(ctx, workspace, opts.events)
	if err != nil {
		return err
	}
	// With no person to ask, the run pauses.
	if cli.IsTerminal(opts.Stdin) && cli.IsTerminal(opts.Stderr) {
		opts.settings.Ask = func(ctx context.Context, question string) (string, error) {
			return opts.Prompt(ctx, "\n"+plain.Text(question)+"\n(An empty line pauses the run.)\n> ")
		}
	}
	progress := view.NewProgress(opts.Stderr)
	opts.settings.Listener = observer.After(replay, progress.Show)
	outcome, runErr := run(opts.settings)
	progress.Close()
	housekeep.Daily(workspace)

	// An interrupted run still leaves its cassette and its bundle.
	ctx, began := context.WithoutCancel(ctx), outcome.ID != ""
	err = errors.Join(runErr, observer.Close(), opts.playback.Finish(ctx, workspace.Store, outcome))
	if began && opts.record != "" {
		err = errors.Join(err, cmdcontract.RecordRun(ctx, &out, workspace.Store, outcome.ID, opts.record))
	}
	if began && opts.bundle != "" {
		err = errors.Join(err, bundler.Write(ctx, opts.bundle, cli.Local(workspace), outcome.ID))
	}
	// Resuming a replay that has diverged would only diverge again.
	if _, diverged := errors.AsType[*tape.Divergence](runErr); runErr != nil && !diverged && began && outcome.Status != evidence.Finished {
		fmt.Fprintf(opts.Stderr, "The run is saved. To go on: flow resume %s\n", outcome.ID)
	}
	if err == nil {
		return out.PrintOutcome(outcome)
	} else if outcome.Status == evidence.Finished && !out.JSON {
		view.To(out.Stdout).Outcome(outcome)
	}
	return err
}
