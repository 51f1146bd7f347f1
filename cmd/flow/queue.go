package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/orchestrator/queue"
)

func queueCommands(a *app) []*cobra.Command {
	return []*cobra.Command{submitCommand(a), workerCommand(a), cancelCommand(a)}
}

// queueVariable keeps a URL with a password out of the list of processes.
const queueVariable = "FLOW_QUEUE"

type (
	commandFunc = func(*cobra.Command, []string) error
	queueFunc   = func(ctx context.Context, opened *queue.Queue, args []string) error
)

// inQueue adds --queue, and opens that queue for the length of a command.
func inQueue(command *cobra.Command, open func(context.Context, string) (*queue.Queue, error), run queueFunc) commandFunc {
	url := command.Flags().String("queue", "", "the queue's postgres:// `URL`, or - for $"+queueVariable)
	return func(command *cobra.Command, args []string) error {
		address := *url
		if address == "-" || !command.Flags().Changed("queue") {
			address = os.Getenv(queueVariable)
		}
		if address == "" {
			return errors.New("name the queue, with --queue postgres://… or in $" + queueVariable)
		}
		opened, err := open(command.Context(), address)
		if err != nil {
			return err
		}
		defer opened.Close()
		return run(command.Context(), opened, args)
	}
}

// orInQueue adds --queue to a command that works on this repository's runs without it.
func orInQueue(command *cobra.Command, local commandFunc, run queueFunc) commandFunc {
	queued := inQueue(command, queue.OpenExisting, run)
	return func(command *cobra.Command, args []string) error {
		if command.Flags().Changed("queue") {
			return queued(command, args)
		}
		return local(command, args)
	}
}

func cancelCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "cancel ID... --queue URL",
		GroupID: groupRuns,
		Short:   "Stop runs in a queue",
		Long: `Stop queued runs, whether they wait or are at work. What they have done is kept, and
flow resume takes them up again. A run on this machine is stopped with Ctrl-C.`,
		Example: "  flow cancel 3fa9 --queue postgres://flow@db/flow",
		Args:    cobra.MinimumNArgs(1),
	}
	asJSON := jsonFlag(command)
	command.RunE = inQueue(command, queue.OpenExisting, func(ctx context.Context, opened *queue.Queue, args []string) (faults error) {
		var stopped []evidence.RunID
		for _, arg := range args {
			id, err := opened.Cancel(ctx, evidence.RunID(arg))
			if faults = errors.Join(faults, err); err != nil {
				continue
			} else if stopped = append(stopped, id); !*asJSON {
				fmt.Fprintf(a.stdout, "Run %s is stopped.\n", id)
			}
		}
		if faults != nil || !*asJSON {
			return faults
		}
		return a.printJSON(struct {
			Schema    int              `json:"schema"`
			Cancelled []evidence.RunID `json:"cancelled"`
		}{1, stopped})
	})
	return command
}

// diffInQueue adds --queue to `flow diff`.
func (a *app) diffInQueue(command *cobra.Command, asJSON *bool) {
	command.RunE = orInQueue(command, command.RunE, func(ctx context.Context, opened *queue.Queue, args []string) error {
		patch, err := opened.Diff(ctx, optionalID(args))
		if err != nil {
			return err
		}
		return a.printPatch(patch, *asJSON)
	})
}

// resumeInQueue adds --queue to `flow resume`.
func (a *app) resumeInQueue(command *cobra.Command, answer *string, asJSON *bool) {
	wait := command.Flags().Bool("wait", true, "with --queue, follow the run to its verdict")
	command.RunE = orInQueue(command, command.RunE, func(ctx context.Context, opened *queue.Queue, args []string) (err error) {
		command.Flags().Visit(func(flag *pflag.Flag) {
			switch flag.Name {
			case "queue", "wait", "answer", "json":
			default:
				err = fmt.Errorf("--%s does not go with --queue: a worker does the run, with its own settings", flag.Name)
			}
		})
		if err != nil {
			return err
		}
		id, err := opened.Resume(ctx, evidence.RunID(args[0]), *answer)
		if err != nil {
			return err
		} else if receipts := []queue.Receipt{{ID: id, Existing: true}}; *wait {
			return a.await(ctx, opened, receipts, nil, *asJSON)
		} else if *asJSON {
			return a.printReceipts(receipts)
		}
		fmt.Fprintln(a.stdout, id)
		return nil
	})
}

// await follows runs to their ends, calls ended for each if it is set, and returns the worst of their exit statuses.
func (a *app) await(ctx context.Context, opened *queue.Queue, receipts []queue.Receipt, ended func(queue.Standing) error, asJSON bool) error {
	var standings []queue.Standing
	var faults error
	fmt.Fprintln(a.stderr, "Waiting for `flow worker` to do the work. Ctrl-C ends only the wait.")
	for _, receipt := range receipts {
		progress := view.NewProgress(a.stderr)
		listener := progress.Show
		if len(receipts) > 1 {
			listener = nil
		}
		standing, err := opened.Wait(ctx, receipt.ID, listener)
		if progress.Close(); err != nil {
			fmt.Fprintf(a.stderr, "The workers go on. To follow the run again: flow resume %s --queue URL\n", receipt.ID)
			return err
		}
		if standings = append(standings, standing); len(receipts) > 1 && !asJSON {
			view.Standing(a.stdout, receipt.Task, standing)
		}
		if ended != nil {
			faults = errors.Join(faults, ended(standing))
		}
	}
	if faults != nil {
		return faults
	} else if len(standings) == 1 {
		return a.printStanding(standings[0], asJSON)
	}
	if asJSON {
		if err := a.printJSON(struct {
			Schema int              `json:"schema"`
			Runs   []queue.Standing `json:"runs"`
		}{1, standings}); err != nil {
			return err
		}
	}
	for _, worst := range []error{exitError, exitRejected, exitPaused, exitUnverified} {
		for _, standing := range standings {
			if errors.Is(standingStatus(standing), worst) {
				return worst
			}
		}
	}
	return nil
}

func standingStatus(standing queue.Standing) error {
	if standing.Error != "" {
		return exitError
	} else if standing.Status == evidence.Paused {
		return exitPaused
	}
	return verdictStatus(standing.Verdict)
}

func (a *app) printStanding(standing queue.Standing, asJSON bool) (err error) {
	if asJSON {
		err = a.printJSON(standing)
	} else {
		view.QueuedOutcome(a.stdout, standing)
	}
	if err == nil && standing.Error != "" {
		view.QueueFailure(a.stderr, standing)
	}
	return cmp.Or(err, standingStatus(standing))
}

// queuedTrees gives a bundle the patches that the workers have stored, so that it needs no clone.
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
