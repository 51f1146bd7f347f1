package run

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/orchestrator"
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
	var patch []byte
	if source.Queue != nil {
		patch, err = source.Queue.Diff(ctx, opts.id)
	} else {
		patch, err = orchestrator.Diff(ctx, source.Workspace, opts.id)
	}
	if err != nil {
		return err
	} else if opts.JSON {
		return opts.PrintJSON(diffJSON{1, string(patch)})
	}
	return view.To(opts.Stdout).Patch(patch)
}
