package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/story"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
)

func compareCommand(a *app) *cobra.Command {
	var reading readingFlags
	command := &cobra.Command{
		Use:     "compare A [B]",
		GroupID: groupEvidence,
		Short:   "List what was fixed, introduced and unchanged from run A to B (default: the latest)",
		Example: "  flow compare 3fa9 81c0\n  flow compare 3fa9 --format markdown",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return errors.New("name two runs, as in: flow compare 3fa9 81c0; `flow runs` lists them")
			}
			return nil
		},
	}
	reading.register(command)
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, args []string) error {
		before, err := reading.tell(ctx, store, optionalID(args))
		if err != nil {
			return err
		}
		after, err := reading.tell(ctx, store, optionalID(args[1:]))
		if err != nil {
			return err
		}
		comparison, err := story.Compare(ctx, store, before, after)
		if err != nil {
			return err
		}
		return printReading(a, reading.format, comparison, view.Comparison)
	})
	return command
}
