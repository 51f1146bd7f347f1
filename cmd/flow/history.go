package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
)

func historyCommands(a *app) []*cobra.Command {
	return []*cobra.Command{runsCommand(a), showCommand(a)}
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

func showCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "show [ID]",
		GroupID: groupEvidence,
		Short:   "Show a run (default: the latest)",
		Example: "  flow show",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(command)
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) error {
		run, err := store.Run(ctx, optionalID(args))
		if err != nil {
			return err
		}
		events, err := store.Events(ctx, run.ID, 0)
		if err != nil {
			return err
		}
		last := events[len(events)-1]
		switch {
		case *asJSON:
			return a.printJSON(last.Result)
		case last.Result != nil:
			view.Result(a.stdout, *last.Result)
		default:
			view.Runs(a.stdout, []evidence.Run{run})
		}
		return nil
	})
	return command
}
