package gates

import (
	"context"
	"slices"

	"github.com/flow/flow/evidence"
)

// Baseline notes, before the work begins, what later judgements against the same base compare with.
func Baseline(ctx context.Context, workspace *evidence.Workspace, request Request) error {
	_, err := newJudgement(ctx, workspace, request)
	return err
}

func (j *judgement) checkState(context.Context) ([]evidence.StateResult, error) {
	var checked []evidence.StateResult
	for _, check := range slices.Concat(j.config.State, j.task.State) {
		checked = append(checked, evidence.StateResult{Name: check.Name, Kind: "sql", Outcome: evidence.CouldNotRun, Problem: "no SQL engine"})
	}
	return checked, nil
}
