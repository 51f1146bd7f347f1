package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flow/flow/cmd/flow/internal/statework"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

func stateCommands(a *app) []*cobra.Command {
	command := stateGroup(&cobra.Command{
		Use:     "state",
		GroupID: groupMore,
		Short:   "Check that a database holds what an agent says it wrote",
		Long: `Hold an agent's tool calls against a SQLite or Postgres database, read-only.

Exit status: 0 trusted, 1 not trusted, 2 unknown, 3 error, 4 drift from the baseline.`,
		Example: "  flow state quick --input agent.log --db app.db\n  flow state verify --workflow-id order-42 --project . --db app.db",
	}, stateVerifyCommand(a), stateLoopCommand(a), stateEnforceCommand(a), stateQuickCommand(a), stateInitCommand(a),
		stateActivateCommand(a), assuranceCommand(a), stateBaselineCommand(a))
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return a.stateError(command, statework.Usage("%v; see `%s --help`", err, command.CommandPath()))
	})
	return []*cobra.Command{command}
}

// stateGroup makes a mistyped subcommand an error: cobra would print the help and exit with 0, which reads as trusted.
func stateGroup(group *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	group.AddGroup(&cobra.Group{ID: group.Use, Title: "Commands:"})
	for _, command := range commands {
		command.GroupID = group.Use
		group.AddCommand(command)
	}
	group.Args, group.RunE = cobra.NoArgs, func(command *cobra.Command, _ []string) error { return command.Help() }
	return group
}

// stateRun gives a command's errors their codes.
func (a *app) stateRun(run func(context.Context) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return a.stateError(command, statework.Usage("only flags are expected; see `%s --help`", command.CommandPath()))
		}
		err := run(command.Context())
		if _, isStatus := errors.AsType[exitStatus](err); err == nil || isStatus || command.Context().Err() != nil {
			return err
		}
		return a.stateError(command, err)
	}
}

// stateError writes, for programs, the line that AgentSkeptic's callers look for on stderr.
func (a *app) stateError(command *cobra.Command, err error) error {
	code := "INTERNAL_ERROR"
	if failure, ok := errors.AsType[*state.Error](err); ok {
		code = failure.Code
	}
	if asJSON, _ := command.Flags().GetBool("json"); !asJSON {
		return fmt.Errorf("%w (%s)", err, code)
	}
	message := plain.Text(mask.Default().String(err.Error()))
	_ = json.NewEncoder(a.stderr).Encode(map[string]any{"schemaVersion": 2, "kind": "execution_truth_layer_error", "code": code, "message": message})
	_ = a.printJSON(map[string]any{"schema": 1, "code": code, "error": message})
	return exitError
}

// databaseFlags choose the database.
type databaseFlags struct {
	file, url string
	timeout   time.Duration
}

func (f *databaseFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "db", "", "the SQLite `file`")
	flags.StringVar(&f.url, "postgres-url", "", "the Postgres `URL`; PGPASSWORD and ~/.pgpass are honoured")
	flags.DurationVar(&f.timeout, "query-timeout", 30*time.Second, "the longest that one query may take")
}

func (f *databaseFlags) validate() error {
	if (f.file == "") == (f.url == "") {
		return statework.Usage("give exactly one of --db FILE and --postgres-url URL")
	} else if f.url != "" && !strings.HasPrefix(strings.ToLower(f.url), "postgres") || f.url != "" && !strings.Contains(f.url, "://") {
		return &state.Error{Code: "POSTGRES_CLIENT_SETUP_FAILED", Message: "--postgres-url must start with postgres://"}
	}
	return nil
}

func (f *databaseFlags) use(ctx context.Context, work func(*state.DB) error) error {
	if err := f.validate(); err != nil {
		return err
	}
	db, err := state.Open(ctx, cmp.Or(f.file, f.url), f.timeout)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(db)
}

// workflowFlags say what to verify.
type workflowFlags struct {
	database                  databaseFlags
	options                   state.Options
	project, registry, events string
	consistency, window, poll string
}

func (f *workflowFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&f.options.WorkflowID, "workflow-id", "", "the `id` of the workflow whose calls are checked")
	flags.StringVar(&f.events, "events", "", "the NDJSON `file` of tool calls")
	flags.StringVar(&f.registry, "registry", "", "the `file` that says what each tool should do")
	flags.StringVar(&f.project, "project", "", "a `folder` whose agentskeptic/ holds tools.json and events.ndjson")
	f.database.register(flags)
	flags.StringVar(&f.consistency, "consistency", "strong", "the `mode`: strong reads once, eventual waits for writes to appear")
	flags.StringVar(&f.window, "verification-window-ms", "", "with eventual, the `milliseconds` to wait in all")
	flags.StringVar(&f.poll, "poll-interval-ms", "", "with eventual, the `milliseconds` between reads")
	flags.BoolVar(&f.options.Checkpoints, "langgraph-checkpoint-trust", false, "demand LangGraph checkpoints, and judge each")
	flags.BoolVar(&f.options.QualifiedTables, "qualified-tables", false, "accept schema.table")
	flags.BoolVar(&f.options.JSONColumns, "json-columns", false, "compare objects and arrays with JSON columns")
	flags.BoolVar(&f.options.Overwrites, "allow-overwrites", false, "excuse what a later step overwrote or deleted")
	flags.BoolVar(&f.options.Witnesses, "witnesses", false, "contact HTTP witnesses even with a SQLite database")
}

func (f *workflowFlags) complete() error {
	if registry, events := statework.ProjectFiles(f.project); f.project != "" {
		f.registry, f.events = cmp.Or(f.registry, registry), cmp.Or(f.events, events)
	}
	switch mode := strings.ToLower(f.consistency); {
	case f.options.WorkflowID == "" || f.registry == "" || f.events == "":
		return statework.Usage("give --workflow-id, and either --project or both --events and --registry")
	case mode == "strong" && f.window+f.poll == "":
		return f.database.validate()
	case mode != "eventual" || f.window == "" || f.poll == "":
		return statework.Usage("--consistency is strong, or eventual with both --verification-window-ms and --poll-interval-ms")
	}
	window, windowErr := strconv.ParseUint(f.window, 10, 40)
	poll, pollErr := strconv.ParseUint(f.poll, 10, 40)
	if windowErr != nil || pollErr != nil || poll < 1 || poll > window {
		return &state.Error{Code: "VERIFICATION_POLICY_INVALID", Message: "the window and the poll interval must be whole numbers, with 1 ≤ interval ≤ window"}
	}
	f.options.Window, f.options.Poll = time.Duration(window)*time.Millisecond, time.Duration(poll)*time.Millisecond
	return f.database.validate()
}

func (f *workflowFlags) verify(ctx context.Context) (result *state.Result, err error) {
	if err := f.complete(); err != nil {
		return nil, err
	}
	events, err := os.Open(f.events)
	if err != nil {
		return nil, &state.Error{Code: "EVENTS_READ_FAILED", Message: err.Error() + "; check the path"}
	}
	defer events.Close()
	registry, err := state.LoadRegistry(f.registry)
	if err != nil {
		return nil, err
	}
	err = f.database.use(ctx, func(db *state.DB) (err error) {
		result, err = db.Verify(ctx, registry, events, f.options)
		return err
	})
	return result, err
}

func (a *app) printStateResult(result *state.Result, asJSON bool) error {
	if !asJSON {
		view.StateResult(a.stdout, result)
	} else if err := result.WriteJSON(a.stdout); err != nil {
		return err
	}
	return verdictStatus(result.Verdict())
}

func stateVerifyCommand(a *app) *cobra.Command {
	var workflow workflowFlags
	command := &cobra.Command{
		Use:     "verify",
		Aliases: []string{"check"},
		Short:   "Check a workflow's tool calls against the database",
		Example: "  flow state verify --workflow-id order-42 --events events.ndjson --registry tools.json --db app.db",
	}
	workflow.register(command.Flags())
	bundle := command.Flags().String("write-run-bundle", "", "also save the result and the events in this `folder`")
	asJSON := jsonFlag(command)
	command.RunE = a.stateRun(func(ctx context.Context) error {
		result, err := workflow.verify(ctx)
		if err == nil && *bundle != "" {
			err = statework.Save(*bundle, result, workflow.events)
		}
		if err != nil {
			return err
		}
		return a.printStateResult(result, *asJSON)
	})
	return command
}

func stateBaselineCommand(a *app) *cobra.Command {
	var policy policyFlags
	command := &cobra.Command{
		Use:     "baseline",
		Short:   "Note the starting values of changed_by checks, before the work",
		Long:    "Note the starting values of changed_by checks for a later `flow verify` on the same base.\n`flow run` and the prompt hook do this by themselves.",
		Example: "  flow state baseline && ./migrate && flow verify",
		Args:    cobra.NoArgs,
	}
	policy.register(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, _ []string) error {
		request, err := policy.request()
		if err == nil {
			err = gates.Baseline(ctx, workspace, request)
		}
		if err == nil {
			fmt.Fprintln(a.stdout, "changed_by checks on this base now count from the present state")
		}
		return err
	})
	return command
}
