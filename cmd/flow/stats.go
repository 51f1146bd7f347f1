package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/stats"
	"github.com/flow/flow/internal/config"
)

func statsCommand(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:     "stats",
		GroupID: groupEvidence,
		Short:   "Count verdicts, false claims, flaky tests, gate times and cost",
		Example: "  flow stats\n  flow stats --since 2w --period day --json",
		Args:    cobra.NoArgs,
	}
	sinceText := command.Flags().String("since", "", "count from this `time` ago, such as 30d, or from a date such as 2026-01-31 (default: all)")
	periodText := command.Flags().String("period", "week", "one row for each `day`, week or month")
	asJSON := jsonFlag(command)
	command.RunE = inStore(command, func(ctx context.Context, store *evidence.Store, _ []string) error {
		since := time.Unix(0, 0)
		if age, err := config.ParseAge(*sinceText); err == nil {
			since = time.Now().Add(-age)
		} else if date, err := time.ParseInLocation(time.DateOnly, *sinceText, time.Local); err == nil {
			since = date
		} else if *sinceText != "" {
			return fmt.Errorf("--since must be a time such as 30d or a date such as 2026-01-31, not %q", *sinceText)
		}
		period := stats.Period(strings.ToLower(*periodText))
		summary, err := stats.Summarize(ctx, store, since, period)
		if err != nil {
			return err
		} else if *asJSON {
			return a.printJSON(struct {
				Schema int          `json:"schema"`
				Period stats.Period `json:"period"`
				stats.Summary
			}{1, period, summary})
		}
		view.Stats(a.stdout, summary, period)
		return nil
	})
	return command
}
