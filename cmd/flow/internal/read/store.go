// Package read has the commands that look at the store: runs, show, explain, compare, ask, log, report, ui, stats and gc.
package read

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/stats"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/housekeep"
	"github.com/flow/flow/internal/turns"
)

type runsOptions struct {
	*cli.App
	limit int
}

type runsJSON struct {
	Schema int            `json:"schema"`
	Runs   []evidence.Run `json:"runs"`
}

func NewRuns(app *cli.App) *cobra.Command {
	opts := &runsOptions{App: app}
	command := &cobra.Command{
		Use:     "runs",
		Short:   "List runs, verifications and hook decisions",
		Example: "  flow runs\n  flow runs --limit 100 --json",
	}
	command.Flags().IntVar(&opts.limit, "limit", 20, "list at most this `many`")
	return cli.InSource(app.WithJSON(command), opts, runRuns)
}

func runRuns(ctx context.Context, source cli.Source, opts *runsOptions) error {
	if opts.limit < 1 {
		return errors.New("--limit must be 1 or more")
	}
	if source.Workspace != nil {
		background.Sweep(source.Workspace.Home, func(run string) { turns.CloseKilled(ctx, source.Store, run) })
	}
	runs, err := source.Store.Runs(ctx, opts.limit)
	if err != nil {
		return err
	}
	return opts.Print(runsJSON{1, append([]evidence.Run{}, runs...)}, func(p view.Printer) { p.Runs(runs) })
}

type statsOptions struct {
	*cli.App
	since, period string
}

type statsJSON struct {
	Schema int          `json:"schema"`
	Period stats.Period `json:"period"`
	stats.Summary
}

func NewStats(app *cli.App) *cobra.Command {
	opts := &statsOptions{App: app}
	command := &cobra.Command{
		Use:     "stats",
		Short:   "Count verdicts, false claims, flaky tests, gate times and cost",
		Example: "  flow stats\n  flow stats --since 2w --period day --json",
	}
	flags := command.Flags()
	flags.StringVar(&opts.since, "since", "", "count from this `time` ago, such as 30d, or from a date such as 2026-01-31 (default: all)")
	flags.StringVar(&opts.period, "period", "week", "one row for each `day`, week or month")
	return cli.InSource(app.WithJSON(command), opts, runStats)
}

func runStats(ctx context.Context, source cli.Source, opts *statsOptions) error {
	since, period := time.Unix(0, 0), stats.Period(strings.ToLower(opts.period))
	if age, err := config.ParseAge(opts.since); err == nil {
		since = time.Now().Add(-age)
	} else if date, err := time.ParseInLocation(time.DateOnly, opts.since, time.Local); err == nil {
		since = date
	} else if opts.since != "" {
		return fmt.Errorf("--since must be a time such as 30d or a date such as 2026-01-31, not %q", opts.since)
	}
	summary, err := stats.Summarize(ctx, source.Store, since, period)
	if err != nil {
		return err
	}
	return opts.Print(statsJSON{1, period, summary}, func(p view.Printer) { p.Stats(summary, period) })
}

type gcOptions struct {
	*cli.App
	maxAge, maxSize cli.Optional
	dryRun, auto    bool
}

type collectionJSON struct {
	Schema int  `json:"schema"`
	DryRun bool `json:"dry_run"`
	evidence.Collection
}

func NewGC(app *cli.App) *cobra.Command {
	opts := &gcOptions{App: app}
	command := &cobra.Command{
		Use:   "gc",
		Short: "Remove the oldest runs, to keep the store within an age and a size",
		Long: `Remove the oldest runs and all that only they needed. A run that stays keeps all that it
cites. flow also does this by itself, in the background, at most once a day.`,
		Example: "  flow gc\n  flow gc --max-age 2w --max-size 500MB --dry-run",
	}
	flags := command.Flags()
	flags.Var(&opts.maxAge, "max-age", "keep what was used within this `time` (default: flow.yml's, or 90d)")
	flags.Var(&opts.maxSize, "max-size", "keep at most this `size` (default: flow.yml's, or 2GB)")
	flags.BoolVar(&opts.dryRun, "dry-run", false, "say what would go, and remove nothing")
	flags.BoolVar(&opts.auto, "auto", false, "run as the daily collection does: by the flow.yml of HEAD, and not if it turns auto_gc off")
	return cli.InWorkspace(app.WithJSON(command), opts, runGC)
}

func runGC(ctx context.Context, workspace *evidence.Workspace, opts *gcOptions) error {
	keep, collect, err := housekeep.Retention(ctx, workspace, opts.auto)
	if !collect {
		return err
	}
	if opts.maxAge.Given {
		if keep.MaxAge, err = config.ParseAge(opts.maxAge.Value); err != nil {
			return fmt.Errorf("--max-age %w", err)
		}
	}
	if opts.maxSize.Given {
		if keep.MaxBytes, err = config.ParseSize(opts.maxSize.Value); err != nil {
			return fmt.Errorf("--max-size %w", err)
		}
	}
	keep.DryRun = opts.dryRun
	done, err := workspace.Collect(ctx, keep)
	if err != nil {
		return err
	}
	return opts.Print(collectionJSON{1, opts.dryRun, done}, func(p view.Printer) { p.Collection(done, keep) })
}
