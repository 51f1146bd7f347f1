package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
)

func historyCommands(a *app) []*cobra.Command {
	return []*cobra.Command{runsCommand(a), showCommand(a), explainCommand(a), askCommand(a), compareCommand(a)}
}

func runsCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "runs",
		GroupID: groupEvidence,
		Short:   "List runs, verifications and hook decisions",
		Example: "  flow runs\n  flow runs --limit 100 --json",
		Args:    cobra.NoArgs,
	}
	limit := command.Flags().Int("limit", 20, "list at most this `many`")
	asJSON := jsonFlag(command)
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, _ []string) error {
		if *limit < 1 {
			return errors.New("--limit must be 1 or more")
		}
		runs, err := store.Runs(ctx, *limit)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(struct {
				Schema int            `json:"schema"`
				Runs   []evidence.Run `json:"runs"`
			}{1, append([]evidence.Run{}, runs...)})
		}
		view.Runs(a.stdout, runs)
		return nil
	})
	return command
}
