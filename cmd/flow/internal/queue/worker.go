package queue

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/orchestrator/queue"
	"github.com/flow/flow/roles"
)

type workerOptions struct {
	*cli.App
	queue.Worker
}

func NewWorker(app *cli.App) *cobra.Command {
	opts := &workerOptions{App: app}
	command := &cobra.Command{
		Use:   "worker --queue URL",
		Short: "Do the runs of a queue",
		Long: `Create or migrate the queue's tables, then do its runs, each in a checkout of its own.
Whoever can submit to the queue can run code on this machine, with this process's keys.

On SIGTERM or Ctrl-C the worker takes nothing new and finishes what it has. After --drain,
or a second signal, it hands the rest back for other workers.`,
		Example: `  flow worker --queue postgres://flow@db/flow --model gpt-5 --concurrency 4
  flow worker --queue postgres://flow@db/flow --agent claude --setup 'npm ci' --allow-repo 'git@example.com:team/*'`,
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
			if opts.Concurrency < 1 {
				return errors.New("--concurrency must be 1 or more")
			}
			return nil
		}),
	}
	flags := command.Flags()
	cli.TeamFlags(flags, &opts.Team)
	flags.IntVar(&opts.Concurrency, "concurrency", 1, "work on this `many` runs at once")
	flags.StringArrayVar(&opts.Allow, "allow-repo", nil, "work only on repositories that match this `pattern`; may be repeated (default: any)")
	flags.StringVar(&opts.Setup, "setup", "", "a shell `command` that installs dependencies in each new checkout")
	flags.BoolVar(&opts.Push, "push", false, "push every run's result to the branch flow/ID")
	flags.DurationVar(&opts.Lease, "lease", queue.DefaultLease, "the `time` of silence after which other workers take this one's runs")
	flags.DurationVar(&opts.Drain, "drain", queue.DefaultDrain, "the `time` that runs may go on after SIGTERM")
	return cli.InQueue(command, queue.Open, opts, runWorker)
}

func runWorker(ctx context.Context, source cli.Source, opts *workerOptions) error {
	masker := mask.Default()
	opts.Logger = slog.New(slog.NewTextHandler(opts.Stderr, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if fault, ok := attr.Value.Any().(error); ok {
			attr.Value = slog.StringValue(masker.String(fault.Error()))
		}
		return attr
	}}))
	if len(opts.Allow) == 0 {
		opts.Logger.Warn("any repository is allowed; --allow-repo narrows that")
	}
	// The library reads a drain of zero as its default, so --drain 0 becomes a nanosecond.
	opts.Drain, opts.Hurry = cmp.Or(opts.Drain, time.Nanosecond), secondSignal(ctx)
	// Agents and gates must not learn the queue's password.
	if err := os.Unsetenv(cli.QueueVariable); err != nil {
		return err
	}
	return source.Queue.Work(roles.Examiner{}.In(ctx), opts.Worker)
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
