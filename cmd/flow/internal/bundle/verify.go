package bundle

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/recheck"
	"github.com/flow/flow/orchestrator"
)

// opening is the options of every command that reads a bundle.
type opening struct {
	*cli.App
	file   string
	signer cli.Optional
}

func (o *opening) register(command *cobra.Command) *cobra.Command {
	command.Args = cli.Arg(&o.file, 1)
	command.Flags().Var(&o.signer, "key", "require this signer: a public key's PEM `file`, or its fingerprint")
	return o.WithJSON(command)
}

func (o *opening) open(ctx context.Context) (*recheck.Bundle, error) {
	if o.signer.Given && o.signer.Value == "" {
		return nil, errors.New("--key is empty; give a public key's file or its fingerprint")
	}
	return recheck.Open(ctx, o.file, o.signer.Value)
}

func (o *opening) print(check view.BundleCheck) error {
	check.Schema, check.File = 1, o.file
	return cmp.Or(o.Print(check, func(p view.Printer) { p.BundleChecked(check) }), cli.Rejected.Unless(check.Intact))
}

type verifyOptions struct {
	opening
	against         cli.Optional
	rerun, verified bool
}

func newVerify(app *cli.App) *cobra.Command {
	opts := &verifyOptions{opening: opening{App: app}}
	command := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check that a bundle is intact and that its evidence gives its verdict",
		Long: `Check a bundle's signature and digests, and derive its verdict again from its evidence.
This needs no store, no repository and no network.

Exit status: 0 intact, 1 not, 3 usage error or no bundle. An intact bundle may well hold
rejected work: --verified also requires that verdict.`,
		Example: "  flow bundle verify evidence.tgz\n  flow bundle verify evidence.tgz --key signer.pub --against HEAD --verified\n  flow bundle verify evidence.tgz --rerun",
	}
	command.Flags().Var(&opts.against, "against", "require that it is about this `revision`, or . for the files on disk")
	command.Flags().BoolVar(&opts.rerun, "rerun", false, "show its gates' commands, then run them again here")
	command.Flags().BoolVar(&opts.verified, "verified", false, "exit with 1 also if the bundled verdict is not verified")
	return cli.Bind(opts.register(command), opts, runVerify)
}

func runVerify(ctx context.Context, opts *verifyOptions) error {
	if opts.against.Given && opts.against.Value == "" {
		return errors.New("--against is empty; give a revision, or . for the files on disk")
	}
	opened, err := opts.open(ctx)
	if err != nil {
		return err
	}
	defer opened.Close()
	var check view.BundleCheck
	if opened.Check.Intact && (opts.against.Given || opts.rerun) {
		if err := cli.WithWorkspace(ctx, func(workspace *evidence.Workspace) (err error) {
			if opts.against.Given {
				check.Against, err = opened.Require(ctx, workspace, opts.against.Value)
			}
			if err == nil && opts.rerun && opened.Check.Intact {
				check.Rerun, err = rerun(ctx, opts.App, workspace, opened)
			}
			return err
		}); err != nil {
			return err
		}
	}
	check.Check = opened.Check
	check = check.About(opened.Manifest)
	return cmp.Or(opts.print(check), cli.Rejected.Unless(!opts.verified || check.Verdict == evidence.Verified))
}

func rerun(ctx context.Context, app *cli.App, workspace *evidence.Workspace, opened *recheck.Bundle) (*evidence.Result, error) {
	again, err := opened.NewRerun(ctx, workspace)
	if err != nil {
		return nil, err
	}
	defer again.Close()
	if view.To(app.Stderr).RerunPlan(again); !app.Confirm(ctx, "Run them?", false) {
		return nil, errors.New("nothing was run")
	}
	progress := view.NewProgress(app.Stderr)
	defer progress.Close()
	return opened.Judge(ctx, again, progress.Show)
}

func newImport(app *cli.App) *cobra.Command {
	opts := &opening{App: app}
	return cli.InWorkspace(opts.register(&cobra.Command{
		Use:   "import FILE",
		Short: "Bring a paused run into this clone, to resume it here",
		Long: `Verify the bundle of a paused or interrupted run, add the run to this repository's store, and
bring the work tree to where the run stopped. Nothing is run until you resume it.`,
		Example: "  flow bundle import ../paused.tgz\n  flow resume 3fa9 --answer 'Keep the old column.'",
	}), opts, runImport)
}

func runImport(ctx context.Context, workspace *evidence.Workspace, opts *opening) error {
	opened, err := opts.open(ctx)
	if err != nil {
		return err
	}
	defer opened.Close()
	if !opened.Check.Intact {
		return opts.print(view.BundleCheck{Check: opened.Check})
	}
	outcome, err := orchestrator.Summarize(opened.Events)
	if err != nil && !errors.Is(err, orchestrator.ErrNotTask) {
		return err
	} else if err := opened.Import(ctx, workspace, outcome.Branch == "", opened.PathIn(workspace)); err != nil {
		return err
	}
	agentCommand := orchestrator.AgentCommand(opened.Events)
	return opts.Print(outcome, func(p view.Printer) { p.Imported(outcome, opened.Check.Signer, agentCommand) })
}
