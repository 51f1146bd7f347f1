package evidence

import (
	"context"
	"slices"

	"github.com/flow/flow/internal/mask"
)

// AgentView returns a context in which [mask.ForAgent] knows the task and the names in some trees. What git cannot find stays masked.
func (p gitPlumbing) AgentView(ctx context.Context, task string, trees ...TreeID) context.Context {
	trees = slices.Compact(trees)
	return mask.WithView(ctx, mask.View{
		Task: task,
		Paths: func() (paths string) {
			for _, tree := range trees {
				names, _ := p.Git(ctx, "ls-tree", "-r", "-z", "--name-only", string(tree))
				paths += string(names)
			}
			return paths
		},
		Holds: func(word string) bool {
			return slices.ContainsFunc(trees, func(tree TreeID) bool {
				_, err := p.Git(ctx, "grep", "-qFI", "-e", word, string(tree), "--", ":(exclude)*.env*")
				return err == nil
			})
		},
	})
}
