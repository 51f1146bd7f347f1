package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/orchestrator"
)

func exploreCommand(a *app) *cobra.Command {
	var options orchestrator.ExploreOptions
	command := &cobra.Command{
		Use:     "explore",
		GroupID: groupRuns,
		Short:   "Map the repository, for later runs to start from",
		Long: `Map the repository with explorers that work side by side. Each finding is checked against
the files, and is given to later runs until its file changes.`,
		Example: "  flow explore --model gpt-5\n  flow explore --fresh --json",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVar(&options.Team.ModelName, "model", "", "the explorers' `model`")
	command.Flags().IntVar(&options.Parallel, "parallel", 4, "how `many` explorers work at once")
	command.Flags().BoolVar(&options.Fresh, "fresh", false, "also explore what has not changed")
	asJSON := jsonFlag(command)
	command.RunE = inWorkspace(func(ctx context.Context, workspace *evidence.Workspace, _ []string) error {
		progress := view.NewProgress(a.stderr)
		options.Listener = progress.Show
		areas, err := orchestrator.Explore(ctx, workspace, options)
		progress.Close()
		if err != nil {
			return err
		} else if !*asJSON {
			view.Areas(a.stdout, areas)
			return nil
		}
		return a.printJSON(struct {
			Schema int                 `json:"schema"`
			Areas  []orchestrator.Area `json:"areas"`
		}{1, areas})
	})
	return command
}
