package state

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/statework"
)

const exitDrift cli.Exit = 4

// workflow is the options of every command that verifies a workflow's calls.
type workflow struct {
	database
	options                   state.Options
	project, registry, events string
	consistency, window, poll string
}

func (w *workflow) register(app *cli.App, flags *pflag.FlagSet) {
	w.App, flags.SortFlags = app, false
	flags.StringVar(&w.options.WorkflowID, "workflow-id", "", "the `id` of the workflow whose calls are checked")
	flags.StringVar(&w.events, "events", "", "the NDJSON `file` of tool calls")
	flags.StringVar(&w.registry, "registry", "", "the `file` that says what each tool should do")
	flags.StringVar(&w.project, "project", "", "a `folder` whose agentskeptic/ holds tools.json and events.ndjson")
	w.database.register(flags)
	flags.StringVar(&w.consistency, "consistency", "strong", "the `mode`: strong reads once, eventual waits for writes to appear")
	flags.StringVar(&w.window, "verification-window-ms", "", "with eventual, the `milliseconds` to wait in all")
	flags.StringVar(&w.poll, "poll-interval-ms", "", "with eventual, the `milliseconds` between reads")
	flags.BoolVar(&w.options.Checkpoints, "langgraph-checkpoint-trust", false, "demand LangGraph checkpoints, and judge each")
	flags.BoolVar(&w.options.QualifiedTables, "qualified-tables", false, "accept schema.table")
	flags.BoolVar(&w.options.JSONColumns, "json-columns", false, "compare objects and arrays with JSON columns")
	flags.BoolVar(&w.options.Overwrites, "allow-overwrites", false, "excuse what a later step overwrote or deleted")
	flags.BoolVar(&w.options.Witnesses, "witnesses", false, "contact HTTP witnesses even with a SQLite database")
}

// complete checks the flags, and fills in what follows from them.
func (w *workflow) complete() error {
	if registry, events := statework.ProjectFiles(w.project); w.project != "" {
		w.registry, w.events = cmp.Or(w.registry, registry), cmp.Or(w.events, events)
	}
	switch mode := strings.ToLower(w.consistency); {
	case w.options.WorkflowID == "" || w.registry == "" || w.events == "":
		return statework.Usage("give --workflow-id, and either --project or both --events and --registry")
	case mode == "strong" && w.window+w.poll == "":
		return w.validate()
	case mode != "eventual" || w.window == "" || w.poll == "":
		return statework.Usage("--consistency is strong, or eventual with both --verification-window-ms and --poll-interval-ms")
	}
	window, windowErr := strconv.ParseUint(w.window, 10, 40)
	poll, pollErr := strconv.ParseUint(w.poll, 10, 40)
	if windowErr != nil || pollErr != nil || poll < 1 || poll > window {
		return &state.Error{Code: "VERIFICATION_POLICY_INVALID",
			Message: "the window and the poll interval must be whole numbers, with 1 ≤ interval ≤ window"}
	}
	w.options.Window, w.options.Poll = time.Duration(window)*time.Millisecond, time.Duration(poll)*time.Millisecond
	return w.validate()
}

func (w *workflow) verify(ctx context.Context) (*state.Result, error) {
	if err := w.complete(); err != nil {
		return nil, err
	}
	events, err := os.Open(w.events)
	if err != nil {
		return nil, &state.Error{Code: "EVENTS_READ_FAILED", Message: err.Error() + "; check the path"}
	}
	defer events.Close()
	registry, err := state.LoadRegistry(w.registry)
	if err != nil {
		return nil, err
	}
	db, err := w.open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return db.Verify(ctx, registry, events, w.options)
}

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
