// Package queue has the commands that need a queue: submit, worker and cancel.
package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator/queue"
)

type cancelOptions struct {
	*cli.App
	ids []string
}

type cancelledJSON struct {
	Schema    int              `json:"schema"`
	Cancelled []evidence.RunID `json:"cancelled"`
}

func NewCancel(app *cli.App) *cobra.Command {
	opts := &cancelOptions{App: app}
	return cli.InQueue(app.WithJSON(&cobra.Command{
		Use:   "cancel ID... --queue URL",
		Short: "Stop runs in a queue",
		Long: `Stop queued runs, whether they wait or are at work. What they have done is kept, and
flow resume takes them up again. A run on this machine is stopped with Ctrl-C.`,
		Example: "  flow cancel 3fa9 --queue postgres://flow@db/flow",
		Args:    cli.Args(&opts.ids, 1),
	}), queue.OpenExisting, opts, runCancel)
}

func runCancel(ctx context.Context, source cli.Source, opts *cancelOptions) (faults error) {
	var stopped []evidence.RunID
	for _, arg := range opts.ids {
		id, err := source.Queue.Cancel(ctx, evidence.RunID(arg))
		if faults = errors.Join(faults, err); err != nil {
			continue
		} else if stopped = append(stopped, id); !opts.JSON {
			fmt.Fprintf(opts.Stdout, "Run %s is stopped.\n", id)
		}
	}
	if faults != nil {
		return faults
	}
	return opts.PrintJSON(cancelledJSON{1, stopped})
}

// Resume is `flow resume --queue`.
func Resume(ctx context.Context, app *cli.App, opened *queue.Queue, id evidence.RunID, answer string, wait bool) error {
	id, err := opened.Resume(ctx, id, answer)
	if err != nil {
		return err
	}
	receipts := []queue.Receipt{{ID: id, Existing: true}}
	if wait {
		return await(ctx, app, opened, receipts, func(queue.Standing) error { return nil })
	}
	return printReceipts(app, receipts)
}

type receiptsJSON struct {
	Schema int             `json:"schema"`
	ID     evidence.RunID  `json:"id,omitempty"`
	Runs   []queue.Receipt `json:"runs"`
}

func printReceipts(app *cli.App, receipts []queue.Receipt) error {
	if len(receipts) == 1 {
		return app.Print(receiptsJSON{1, receipts[0].ID, receipts}, func(p view.Printer) { p.Linef("%s", receipts[0].ID) })
	}
	return app.Print(receiptsJSON{1, "", receipts}, func(p view.Printer) {
		for _, receipt := range receipts {
			p.Linef("%s  %s", receipt.ID, plain.Line(receipt.Task, 500))
		}
	})
}

type standingsJSON struct {
	Schema int              `json:"schema"`
	Runs   []queue.Standing `json:"runs"`
}

// await follows runs to their ends, calls ended for each, and returns the worst of their exit statuses.
func await(ctx context.Context, app *cli.App, opened *queue.Queue, receipts []queue.Receipt, ended func(queue.Standing) error) error {
	var standings []queue.Standing
	var faults error
	fmt.Fprintln(app.Stderr, "Waiting for `flow worker` to do the work. Ctrl-C ends only the wait.")
	for _, receipt := range receipts {
		progress := view.NewProgress(app.Stderr)
		listener := progress.Show
		if len(receipts) > 1 {
			listener = nil
		}
		standing, err := opened.Wait(ctx, receipt.ID, listener)
		if progress.Close(); err != nil {
			fmt.Fprintf(app.Stderr, "The workers go on. To follow the run again: flow resume %s --queue URL\n", receipt.ID)
			return err
		}
		if standings = append(standings, standing); len(receipts) > 1 && !app.JSON {
			view.To(app.Stdout).Standing(receipt.Task, standing)
		}
		faults = errors.Join(faults, ended(standing))
	}
	if faults != nil {
		return faults
	} else if len(standings) != 1 {
		return cmp.Or(app.PrintJSON(standingsJSON{1, standings}), worstExit(standings))
	}
	only := standings[0]
	err := app.Print(only, func(p view.Printer) { p.QueuedOutcome(only) })
	if err == nil && only.Error != "" {
		view.To(app.Stderr).QueueFailure(only)
	}
	return cmp.Or(err, worstExit(standings))
}

func worstExit(standings []queue.Standing) error {
	for _, worst := range []error{cli.Failed, cli.Rejected, cli.Paused, cli.Unverified} {
		for _, standing := range standings {
			if errors.Is(cmp.Or(cli.Failed.Unless(standing.Error == ""), cli.OutcomeExit(standing.Outcome)), worst) {
				return worst
			}
		}
	}
	return nil
}
