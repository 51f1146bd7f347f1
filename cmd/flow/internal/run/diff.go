package run

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
)

type diffOptions struct {
	*cli.App
	id evidence.RunID
}

type diffJSON struct {
	Schema int    `json:"schema"`
	Patch  string `json:"patch"`
}

func NewDiff(app *cli.App) *cobra.Command {
	opts := &diffOptions{App: app}
	return cli.InSource(app.WithJSON(&cobra.Command{
		Use:     "diff [ID]",
		Short:   "Print a run's patch (default: the latest)",
		Example: "  flow diff\n  flow diff 3fa9 | git apply",
		Args:    cli.Arg(&opts.id, 0),
	}), opts, runDiff)
}

func runDiff(ctx context.Context, source cli.Source, opts *diffOptions) (err error) {
	if source.Queue == nil {
		return streamDiff(ctx, opts.App, source.Workspace, opts.id)
	}
	patch, err := source.Queue.Diff(ctx, opts.id)
	if err != nil {
		return err
	} else if opts.JSON {
		return opts.PrintJSON(diffJSON{1, string(patch)})
	}
	return view.To(opts.Stdout).Patch(patch)
}
