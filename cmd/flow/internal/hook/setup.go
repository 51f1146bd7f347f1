package hook

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/health"
	"github.com/flow/flow/internal/host"
)

const yesUsage = "do not ask first; without a terminal nothing is asked"

var errDeclined = errors.New("nothing was changed")

type initOptions struct {
	*cli.App
	hooks.SetupOptions
	yes bool
}

type setupJSON struct {
	Schema int `json:"schema"`
	*hooks.Setup
}

func NewInit(app *cli.App) *cobra.Command {
	opts := &initOptions{App: app}
	command := &cobra.Command{
		Use:   "init",
		Short: "Write flow.yml and install the stop hook in your agent hosts",
		Long: `Show the gates and the agent hosts that were found, write flow.yml if there is none, and
add flow's hooks to each host's settings. All else in those files stays as it is.`,
		Example: "  flow init\n  flow init --host claude --host git --guard --yes\n  flow init --uninstall",
	}
	flags := command.Flags()
	flags.StringSliceVar(&opts.Hosts, "host", nil, "a `host`: "+cli.OneOf(append(host.Names(), "git"))+" (default: those in use)")
	flags.BoolVar(&opts.Guard, "guard", false, "also refuse the agent's edits to protected files and to flow's own configuration")
	flags.BoolVar(&opts.Uninstall, "uninstall", false, "take the hooks out again")
	flags.BoolVarP(&opts.yes, "yes", "y", false, yesUsage)
	return cli.InWorkspace(app.WithJSON(command), opts, runInit)
}

func runInit(ctx context.Context, workspace *evidence.Workspace, opts *initOptions) error {
	setup, err := hooks.PlanSetup(ctx, workspace, opts.SetupOptions)
	if err != nil {
		return err
	}
	view.To(opts.Text()).Setup(setup, opts.Uninstall)
	if setup.Changes() && !opts.yes && !opts.Confirm(ctx, "Make these changes?", true) {
		return errDeclined
	} else if err := setup.Apply(ctx); err != nil {
		return err
	}
	view.To(opts.Text()).SetupDone(setup, opts.Uninstall)
	return opts.PrintJSON(setupJSON{1, setup})
}

type doctorJSON struct {
	Schema int           `json:"schema"`
	OK     bool          `json:"ok"`
	Checks []hooks.Check `json:"checks"`
}

func NewDoctor(app *cli.App) *cobra.Command {
	return cli.InWorkspace(app.WithJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Test the hooks, each gate's tools, the databases and the model",
		Long: `Send a test stop through each installed hook's own command line, look for each gate's
programs, and reach the databases and the model. It runs no gate, and exits with 1 if a check fails.`,
		Example: "  flow doctor\n  flow doctor --json",
	}), app, runDoctor)
}

func runDoctor(ctx context.Context, workspace *evidence.Workspace, app *cli.App) error {
	checks, ok := health.Check(ctx, workspace)
	return cmp.Or(app.Print(doctorJSON{1, ok, checks}, func(p view.Printer) { p.Checks(checks) }), cli.Rejected.Unless(ok))
}
