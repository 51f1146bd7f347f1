package gates

import (
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
)

// MoveBaseline carries what [Baseline] noted in the work tree at oldRoot over to this one, which shares its store.
func MoveBaseline(ctx context.Context, workspace *evidence.Workspace, request Request, oldRoot string) error {
	j, err := newJudgement(ctx, workspace, request)
	if err != nil {
		return err
	}
	old := &judgement{workspace: &evidence.Workspace{Root: oldRoot, Store: workspace.Store}, base: j.base}
	for _, check := range slices.Concat(j.config.State, j.task.State) {
		var value baseline
		found, err := plumbing.Of(workspace.Store).Recall(ctx, baselineScope, old.baselineKey(check), &value)
		if found {
			err = plumbing.Of(workspace.Store).Remember(ctx, baselineScope, j.baselineKey(check), value)
		}
		if err != nil {
			return err
		}
	}
	begun, err := old.recallStart(ctx)
	if err != nil || begun.At.IsZero() {
		return err
	}
	// Other tools here, or a failure there, must not pass for something that the work has changed.
	begun.At, begun.Setups = time.Now(), nil
	return plumbing.Of(workspace.Store).Remember(ctx, startScope, j.startKey(), begun)
}
