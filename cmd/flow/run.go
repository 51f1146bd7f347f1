package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract/tape"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
)

func runCommands(a *app) []*cobra.Command {
	return []*cobra.Command{runCommand(a), demoCommand(a), resumeCommand(a), undoCommand(a), diffCommand(a), exploreCommand(a)}
}

// A runExtension adds to `flow run` and `flow resume`. Either function may be nil.
type runExtension struct {
	// before adjusts the options. To listen, it wraps options.Listener, which is never nil.
	before func(ctx context.Context, workspace *evidence.Workspace, options *orchestrator.Options) error
	// after is called if before was, however the run ended. If it never began, outcome.ID is empty.
	after func(ctx context.Context, workspace *evidence.Workspace, outcome orchestrator.Outcome) error
}

// runExtensions registers each extension's flags.
func runExtensions(a *app, command *cobra.Command) (extensions []runExtension) {
	for _, register := range []func(*app, *cobra.Command) runExtension{
		askAtTerminal,
		observeRun,
		replayRun,
		recordRun,
		bundleAfterRun,
	} {
		extensions = append(extensions, register(a, command))
	}
	return extensions
}

// teamFlags registers the flags that say who does the work.
func teamFlags(command *cobra.Command, team *roles.Settings) {
	command.Flags().StringVar(&team.ModelName, "model", "", "the `model` for every role, such as gpt-5 or ollama:qwen3")
	command.Flags().StringVar(&team.Agent, "agent", "", "an agent CLI as the executor: the `host` claude, codex, gemini, copilot or opencode")
	command.Flags().StringVar(&team.AgentCommand, "agent-command", "", "a shell `command` as the executor: it gets the prompt on stdin and prints its final message")
}

// limitFlags registers the flags that bound a run.
func limitFlags(command *cobra.Command, options *orchestrator.Options) {
	flags := command.Flags()
	flags.IntVar(&options.MaxIterations, "max-iterations", 0, "stop after this `many` attempts (default: the task's, flow.yml's, or 5)")
	flags.IntVar(&options.Budget.Tokens, "max-tokens", 0, "stop before using more than this `many` tokens")
	flags.Float64Var(&options.Budget.CostUSD, "max-cost", 0, "stop before spending more than this many US `dollars`")
	flags.DurationVar(&options.Budget.Time, "max-time", 0, "stop after this `time`, such as 30m")
	flags.IntVar(&options.Budget.Steps, "max-steps", 0, "stop after this `many` model calls")
	flags.BoolVar(&options.ApprovePlan, "approve-plan", false, "pause after planning, until a person approves")
}

func runCommand(a *app) *cobra.Command {
	var options orchestrator.Options
	command := &cobra.Command{
		Use:     "run TASK.md",
		GroupID: groupStart,
		Short:   "Do a task until it is proved",
		Long: `Have a model or an agent do a task. After each attempt flow runs the gates itself and
sends back what failed. The task is a Markdown file, or - for stdin.

Exit status: 0 verified, 1 rejected, 2 unverified, 3 error, 4 paused for a person.`,
		Example: "  flow run task.md --model gpt-5\n  flow run task.md --agent claude --worktree\n  flow run task.md --agent-command ./my-agent.sh --json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one task file, as in: flow run task.md")
			}
			return nil
		},
	}
	teamFlags(command, &options.Team)
	limitFlags(command, &options)
	command.Flags().BoolVar(&options.Worktree, "worktree", false, "leave your files alone, and put the result on a branch")
	asJSON, extensions := jsonFlag(command), runExtensions(a, command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, args []string) (err error) {
		if command.Flags().Changed("max-iterations") && options.MaxIterations < 1 {
			return errors.New("--max-iterations must be 1 or more")
		}
		if options.Task, err = a.readMessage(args[0]); err != nil {
			return err
		} else if args[0] != "-" {
			options.TaskName = args[0]
		}
		return a.conduct(ctx, workspace, options, extensions, *asJSON, func(options orchestrator.Options) (orchestrator.Outcome, error) {
			return orchestrator.Run(ctx, workspace, options)
		})
	})
	return command
}

// conduct shows a run while it goes, with the extensions around it, and prints how it ended.
func (a *app) conduct(ctx context.Context, workspace *evidence.Workspace, options orchestrator.Options, extensions []runExtension, asJSON bool,
	run func(orchestrator.Options) (orchestrator.Outcome, error)) error {
	progress := view.NewProgress(a.stderr)
	options.Listener = progress.Show
	var outcome orchestrator.Outcome
	var runErr, afterErr error
	for i, extension := range extensions {
		if extension.before != nil {
			if runErr = extension.before(ctx, workspace, &options); runErr != nil {
				extensions = extensions[:i]
				break
			}
		}
	}
	if runErr == nil {
		outcome, runErr = run(options)
	}
	progress.Close()
	for _, extension := range extensions {
		if extension.after != nil {
			afterErr = errors.Join(afterErr, extension.after(context.WithoutCancel(ctx), workspace, outcome))
		}
	}
	// A replay would only diverge again.
	if _, diverged := errors.AsType[*tape.Divergence](runErr); runErr != nil && !diverged && outcome.ID != "" && outcome.Status != evidence.Finished {
		fmt.Fprintf(a.stderr, "The run is saved. To go on: flow resume %s\n", outcome.ID)
	}
	if err := errors.Join(runErr, afterErr); err != nil {
		if outcome.Status == evidence.Finished && !asJSON {
			view.Outcome(a.stdout, outcome)
		}
		return err
	}
	return a.printOutcome(outcome, asJSON)
}

// printOutcome shows where a run stands and returns its exit status.
func (a *app) printOutcome(outcome orchestrator.Outcome, asJSON bool) error {
	if !asJSON {
		view.Outcome(a.stdout, outcome)
	} else if err := a.printJSON(outcome); err != nil {
		return err
	}
	if outcome.Status == evidence.Paused {
		return exitPaused
	}
	return verdictStatus(outcome.Verdict)
}
