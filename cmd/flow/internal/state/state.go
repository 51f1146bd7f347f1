// Package state is `flow state`.
package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/statework"
)

func New(app *cli.App) *cobra.Command {
	command := cli.Parent(&cobra.Command{
		Use:   "state",
		Short: "Check that a database holds what an agent says it wrote",
		Long: `Hold an agent's tool calls against a SQLite or Postgres database, read-only.

Exit status: 0 trusted, 1 not trusted, 2 unknown, 3 error, 4 drift from the baseline.`,
		Example: "  flow state quick --input agent.log --db app.db\n  flow state verify --workflow-id order-42 --project . --db app.db",
	})
	cli.Group(command, "Commands:", newVerify(app), newLoop(app), newEnforce(app), newQuick(app), newInit(app),
		newActivate(app), newAssurance(app), newBaseline(app))
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return withCode(app, statework.Usage("%v; see `%s --help`", err, command.CommandPath()))
	})
	return command
}

// bind is [cli.Bind] for a command that takes only flags, and whose errors have codes.
func bind[O any](app *cli.App, command *cobra.Command, opts O, run func(context.Context, O) error) *cobra.Command {
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) > 0 {
			return withCode(app, statework.Usage("only flags are expected; see `%s --help`", command.CommandPath()))
		}
		defer mask.OpenHere().Close()
		err := run(command.Context(), opts)
		if _, isStatus := errors.AsType[cli.Exit](err); err == nil || isStatus || command.Context().Err() != nil {
			return err
		}
		return withCode(app, err)
	}
	return command
}

// errorLine is what AgentSkeptic's callers look for on stderr.
type errorLine struct {
	Code          string `json:"code"`
	Kind          string `json:"kind"`
	Message       string `json:"message"`
	SchemaVersion int    `json:"schemaVersion"`
}

func withCode(app *cli.App, err error) error {
	code := "INTERNAL_ERROR"
	if failure, ok := errors.AsType[*state.Error](err); ok {
		code = failure.Code
	}
	if !app.JSON {
		return fmt.Errorf("%w (%s)", err, code)
	}
	_ = json.NewEncoder(app.Stderr).Encode(errorLine{code, "execution_truth_layer_error", cli.Message(err), 2})
	_ = app.PrintJSON(cli.ErrorJSON{Schema: 1, Code: code, Error: cli.Message(err)})
	return cli.Failed
}

// printMasked is [cli.App.Print] for a value that holds text from calls or rows.
func printMasked(app *cli.App, value any, text func(view.Printer)) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return app.Print(json.RawMessage(mask.Default().JSON(encoded)), text)
}

func printResult(app *cli.App, result *state.Result) error {
	if !app.JSON {
		view.To(app.Stdout).StateResult(result)
	} else if err := result.WriteJSON(app.Stdout); err != nil {
		return err
	}
	return cli.VerdictExit(result.Verdict())
}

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

func newBaseline(app *cli.App) *cobra.Command {
	opts := &cli.Policy{App: app}
	command := &cobra.Command{
		Use:     "baseline",
		Short:   "Note the starting values of changed_by checks, before the work",
		Long:    "Note the starting values of changed_by checks for a later `flow verify` on the same base.\n`flow run` and the prompt hook do this by themselves.",
		Example: "  flow state baseline && ./migrate && flow verify",
	}
	opts.Register(command.Flags())
	return cli.InWorkspace(command, opts, runBaseline)
}

func runBaseline(ctx context.Context, workspace *evidence.Workspace, opts *cli.Policy) error {
	request, err := opts.Request()
	if err != nil {
		return err
	} else if err := gates.Baseline(ctx, workspace, request); err != nil {
		return err
	}
	fmt.Fprintln(opts.Stdout, "changed_by checks on this base now count from the present state")
	return nil
}
