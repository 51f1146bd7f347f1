package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
)

func doctorCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "doctor",
		GroupID: groupSetup,
		Short:   "Test the hooks, each gate's tools, the databases and the model",
		Long: `Send a test stop through each installed hook's own command line, look for each gate's
programs, and reach the databases and the model. It runs no gate, and exits with 1 if a check fails.`,
		Example: "  flow doctor\n  flow doctor --json",
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, _ []string) error {
		checks := hooks.Doctor(ctx, workspace)
		healthy := !slices.ContainsFunc(checks, func(check hooks.Check) bool { return check.Status == hooks.Broken })
		if !*asJSON {
			view.Checks(a.stdout, checks)
		} else if err := a.printJSON(struct {
			Schema int           `json:"schema"`
			OK     bool          `json:"ok"`
			Checks []hooks.Check `json:"checks"`
		}{1, healthy, checks}); err != nil {
			return err
		}
		if !healthy {
			return exitStatus(1)
		}
		return nil
	})
	return command
}
