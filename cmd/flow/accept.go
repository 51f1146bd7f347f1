package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/plain"
)

func acceptCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "accept [ID]",
		GroupID: groupRuns,
		Short:   "Accept the open findings, as a person who has seen them",
		Long: `Accept the findings of a run (default: the latest verdict in this work tree). The decision
is recorded under your name, and later verdicts list those findings as waived.
An agent's own call of this command is refused.`,
		Example: "  flow accept\n  flow accept --reason 'that API is gone, and so is its test'",
		Args:    cobra.MaximumNArgs(1),
	}
	reason := command.Flags().String("reason", "", "`text` to record with the decision")
	yes, asJSON := yesFlag(command), jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, args []string) error {
		open, err := hooks.OpenFindings(ctx, workspace, optionalID(args))
		if err != nil {
			return err
		}
		out := a.stdout
		if *asJSON {
			out = a.stderr
		}
		view.OpenFindings(out, open)
		if count := plain.Count(len(open.Findings), "finding"); len(open.Findings) > 0 {
			if !*yes && !a.confirm(ctx, "Accept "+count+"?", false) {
				return errDeclined
			}
			open.Reason = *reason
			if err := open.Record(ctx, workspace); err != nil {
				return err
			}
			fmt.Fprintf(out, "\n%s accepted %s (recorded as run %s).\n", plain.Line(open.Person, 100), count, open.ID)
		}
		if !*asJSON {
			return nil
		}
		return a.printJSON(struct {
			Schema int `json:"schema"`
			hooks.Acceptance
		}{1, open})
	})
	return command
}
