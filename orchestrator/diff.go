package orchestrator

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
)

// Diff returns what a run has changed, in the form that `git apply` takes. For a verification or a
// hook decision it is the change that was judged.
func Diff(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) ([]byte, error) {
	from, to, err := diffEnds(ctx, workspace, id)
	if err != nil {
		return nil, err
	}
	return workspace.Patch(ctx, from, to)
}

// WriteDiff is [Diff] as a stream, for a change of any size. It writes a file of more than 4 MiB as a binary one.
func WriteDiff(ctx context.Context, out io.Writer, workspace *evidence.Workspace, id evidence.RunID) error {
	from, to, err := diffEnds(ctx, workspace, id)
	if err != nil {
		return err
	}
	return plumbing.Of(workspace).WritePatch(ctx, out, from, to)
}

func diffEnds(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) (from, to evidence.TreeID, _ error) {
	j, s, err := openJournal(ctx, workspace.Store, id, nil)
	if errors.Is(err, ErrNotTask) {
		for _, event := range slices.Backward(j.events()) {
			if event.Result != nil {
				return event.Result.Base, event.Result.Tree, nil
			}
		}
	}
	if err != nil {
		return "", "", err
	}
	return s.start.Base, s.tree, nil
}
