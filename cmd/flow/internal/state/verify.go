package state

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/statework"
)

const exitDrift cli.Exit = 4

type verifyOptions struct {
	workflow
	saveIn string
}

func newVerify(app *cli.App) *cobra.Command {
	opts := &verifyOptions{}
	command := &cobra.Command{
		Use:     "verify",
		Aliases: []string{"check"},
		Short:   "Check a workflow's tool calls against the database",
		Example: "  flow state verify --workflow-id order-42 --events events.ndjson --registry tools.json --db app.db",
	}
	opts.register(app, command.Flags())
	command.Flags().StringVar(&opts.saveIn, "write-run-bundle", "", "also save the result and the events in this `folder`")
	return bind(app, app.WithJSON(command), opts, runVerify)
}

func runVerify(ctx context.Context, opts *verifyOptions) error {
	result, err := opts.verify(ctx)
	if err == nil && opts.saveIn != "" {
		err = statework.Save(opts.saveIn, result, opts.events)
	}
	if err != nil {
		return err
	}
	return printResult(opts.App, result)
}

type loopOptions struct {
	workflow
	keep int
}

type loopJSON struct {
	*state.Result
	Comparison statework.Comparison `json:"comparison"`
	RunRef     string               `json:"runRef"`
}

func newLoop(app *cli.App) *cobra.Command {
	opts := &loopOptions{}
	command := &cobra.Command{
		Use:     "loop",
		Short:   "Verify, save the run, and compare it with the one before",
		Example: "  flow state loop --workflow-id order-42 --project . --db app.db",
	}
	opts.register(app, command.Flags())
	command.Flags().IntVar(&opts.keep, "max-history-runs", 100, "how many runs to keep, over all workflows")
	return bind(app, app.WithJSON(command), opts, runLoop)
}

func runLoop(ctx context.Context, opts *loopOptions) error {
	if opts.keep < 1 {
		return statework.Usage("--max-history-runs must be 1 or more")
	}
	result, err := opts.verify(ctx)
	if err != nil {
		return err
	}
	saved, comparison, err := statework.Record(result, opts.events, opts.keep)
	if err != nil {
		return err
	}
	err = printMasked(opts.App, loopJSON{result, comparison, saved}, func(p view.Printer) { p.StateLoop(result, comparison, saved) })
	return cmp.Or(err, cli.VerdictExit(result.Verdict()))
}

type enforceOptions struct {
	workflow
	statework.Enforcement
}

func newEnforce(app *cli.App) *cobra.Command {
	opts := &enforceOptions{}
	command := &cobra.Command{
		Use:   "enforce",
		Short: "Verify, and exit with 4 if the outcome drifted from a committed baseline",
		Example: "  flow state enforce --workflow-id order-42 --project . --db app.db --create-baseline\n" +
			"  flow state enforce --workflow-id order-42 --project . --db app.db",
	}
	flags := command.Flags()
	opts.register(app, flags)
	flags.StringVar(&opts.File, "baseline", "", "the baseline `file` (default baseline.json beside the registry)")
	flags.BoolVar(&opts.Create, "create-baseline", false, "store this outcome as the baseline")
	flags.BoolVar(&opts.Accept, "accept-drift", false, "replace the baseline with this outcome")
	flags.StringVar(&opts.Reason, "reason", "", "why the drift is accepted")
	flags.StringVar(&opts.Owner, "owner", "", "who accepts it")
	flags.StringVar(&opts.Hash, "hash", "", "the hash that the drift report gave")
	flags.IntVar(&opts.Version, "state-version", 0, "the state version that the drift report gave")
	return bind(app, app.WithJSON(command), opts, runEnforce)
}

func runEnforce(ctx context.Context, opts *enforceOptions) error {
	if err := opts.Validate(); err != nil {
		return err
	}
	result, err := opts.verify(ctx)
	if err != nil {
		return err
	}
	opts.File = cmp.Or(opts.File, filepath.Join(filepath.Dir(opts.registry), "baseline.json"))
	standing, err := opts.Apply(result)
	if err != nil {
		return err
	}
	err = printMasked(opts.App, standing, func(p view.Printer) {
		p.StateResult(result)
		p.StateBaseline(standing, opts.File)
	})
	return cmp.Or(err, exitDrift.Unless(!standing.Drift), cli.VerdictExit(result.Verdict()))
}
