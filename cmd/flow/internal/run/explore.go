package run

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/orchestrator"
)

type exploreOptions struct {
	*cli.App
	orchestrator.ExploreOptions
}

type areasJSON struct {
	Schema int                 `json:"schema"`
	Areas  []orchestrator.Area `json:"areas"`
}

func NewExplore(app *cli.App) *cobra.Command {
	opts := &exploreOptions{App: app}
	command := &cobra.Command{
		Use:   "explore",
		Short: "Map the repository, for later runs to start from",
		Long: `Map the repository with explorers that work side by side. Each finding is checked against
the files, and is given to later runs until its file changes.`,
		Example: "  flow explore --model gpt-5\n  flow explore --fresh --json",
	}
	command.Flags().StringVar(&opts.Team.ModelName, "model", "", "the explorers' `model`")
	command.Flags().IntVar(&opts.Parallel, "parallel", 4, "how `many` explorers work at once")
	command.Flags().BoolVar(&opts.Fresh, "fresh", false, "also explore what has not changed")
	return cli.InWorkspace(app.WithJSON(command), opts, runExplore)
}

func runExplore(ctx context.Context, workspace *evidence.Workspace, opts *exploreOptions) error {
	progress := view.NewProgress(opts.Stderr)
	opts.Listener = progress.Show
	areas, err := orchestrator.Explore(ctx, workspace, opts.ExploreOptions)
	if progress.Close(); err != nil {
		return err
	}
	return opts.Print(areasJSON{1, areas}, func(p view.Printer) { p.Areas(areas) })
}
