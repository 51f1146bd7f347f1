package state

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/statework"
)

// database is the options of every command that reads a database.
type database struct {
	*cli.App
	file, url string
	timeout   time.Duration
}

func (d *database) register(flags *pflag.FlagSet) {
	flags.StringVar(&d.file, "db", "", "the SQLite `file`")
	flags.StringVar(&d.url, "postgres-url", "", "the Postgres `URL`; PGPASSWORD and ~/.pgpass are honoured")
	flags.DurationVar(&d.timeout, "query-timeout", 30*time.Second, "the longest that one query may take")
}

func (d *database) validate() error {
	isPostgres := strings.HasPrefix(strings.ToLower(d.url), "postgres") && strings.Contains(d.url, "://")
	if (d.file == "") == (d.url == "") {
		return statework.Usage("give exactly one of --db FILE and --postgres-url URL")
	} else if d.url != "" && !isPostgres {
		return &state.Error{Code: "POSTGRES_CLIENT_SETUP_FAILED", Message: "--postgres-url must start with postgres://"}
	}
	return nil
}

func (d *database) open(ctx context.Context) (*state.DB, error) {
	if err := d.validate(); err != nil {
		return nil, err
	}
	return state.Open(ctx, cmp.Or(d.file, d.url), d.timeout)
}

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
