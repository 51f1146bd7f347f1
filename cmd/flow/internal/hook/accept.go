package hook

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/plain"
)

type acceptOptions struct {
	*cli.App
	id     evidence.RunID
	reason string
	yes    bool
}

type acceptanceJSON struct {
	Schema int `json:"schema"`
	hooks.Acceptance
}

func NewAccept(app *cli.App) *cobra.Command {
	opts := &acceptOptions{App: app}
	command := &cobra.Command{
		Use:   "accept [ID]",
		Short: "Accept the open findings, as a person who has seen them",
		Long: `Accept the findings of a run (default: the latest verdict in this work tree). The decision
is recorded under your name, and later verdicts list those findings as waived.
An agent's own call of this command is refused.`,
		Example: "  flow accept\n  flow accept --reason 'that API is gone, and so is its test'",
		Args:    cli.Arg(&opts.id, 0),
	}
	command.Flags().StringVar(&opts.reason, "reason", "", "`text` to record with the decision")
	command.Flags().BoolVarP(&opts.yes, "yes", "y", false, yesUsage)
	return cli.InWorkspace(app.WithJSON(command), opts, runAccept)
}

func runAccept(ctx context.Context, workspace *evidence.Workspace, opts *acceptOptions) error {
	open, err := hooks.OpenFindings(ctx, workspace, opts.id)
	if err != nil {
		return err
	}
	view.To(opts.Text()).OpenFindings(open)
	if count := plain.Count(len(open.Findings), "finding"); len(open.Findings) > 0 {
		if !opts.yes && !opts.Confirm(ctx, "Accept "+count+"?", false) {
			return errDeclined
		}
		open.Reason = opts.reason
		if err := open.Record(ctx, workspace); err != nil {
			return err
		}
		fmt.Fprintf(opts.Text(), "\n%s accepted %s (recorded as run %s).\n", plain.Line(open.Person, 100), count, open.ID)
	}
	return opts.PrintJSON(acceptanceJSON{1, open})
}
