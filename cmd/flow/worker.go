package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/orchestrator/queue"
)

func workerCommand(a *app) *cobra.Command {
	var worker queue.Worker
	command := &cobra.Command{
		Use:     "worker --queue URL",
		GroupID: groupMore,
		Short:   "Do the runs of a queue",
		Long: `Create or migrate the queue's tables, then do its runs, each in a checkout of its own.
Whoever can submit to the queue can run code on this machine, with this process's keys.

On SIGTERM or Ctrl-C the worker takes nothing new and finishes what it has. After --drain,
or a second signal, it hands the rest back for other workers.`,
		Example: `  flow worker --queue postgres://flow@db/flow --model gpt-5 --concurrency 4
  flow worker --queue postgres://flow@db/flow --agent claude --setup 'npm ci' --allow-repo 'git@example.com:team/*'`,
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
			if worker.Concurrency < 1 {
				return errors.New("--concurrency must be 1 or more")
			}
			return nil
		}),
	}
	flags := command.Flags()
	teamFlags(command, &worker.Team)
	flags.IntVar(&worker.Concurrency, "concurrency", 1, "work on this `many` runs at once")
	flags.StringArrayVar(&worker.Allow, "allow-repo", nil, "work only on repositories that match this `pattern`; may be repeated (default: any)")
	flags.StringVar(&worker.Setup, "setup", "", "a shell `command` that installs dependencies in each new checkout")
	flags.BoolVar(&worker.Push, "push", false, "push every run's result to the branch flow/ID")
	flags.DurationVar(&worker.Lease, "lease", queue.DefaultLease, "the `time` of silence after which other workers take this one's runs")
	flags.DurationVar(&worker.Drain, "drain", queue.DefaultDrain, "the `time` that runs may go on after SIGTERM")
	command.RunE = inQueue(command, queue.Open, func(ctx context.Context, opened *queue.Queue, _ []string) error {
		masker := mask.Default()
		worker.Logger = slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if fault, ok := attr.Value.Any().(error); ok {
				attr.Value = slog.StringValue(masker.String(fault.Error()))
			}
			return attr
		}}))
		if len(worker.Allow) == 0 {
			worker.Logger.Warn("any repository is allowed; --allow-repo narrows that")
		}
		// To the library, no time at all means the default.
		if worker.Drain == 0 {
			worker.Drain = 1
		}
		worker.Hurry = secondSignal(ctx)
		// Agents and gates have no business with the queue.
		if err := os.Unsetenv(queueVariable); err != nil {
			return err
		}
		return opened.Work(ctx, worker)
	})
	return command
}

// secondSignal is closed by a signal that follows the one that has cancelled ctx.
func secondSignal(ctx context.Context) <-chan struct{} {
	again := make(chan struct{})
	context.AfterFunc(ctx, func() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		<-signals
		close(again)
	})
	return again
}
