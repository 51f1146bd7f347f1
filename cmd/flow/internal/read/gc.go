package read

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/housekeep"
)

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
