package gates

import (
	"context"

	"github.com/flow/flow/evidence"
)

func (j *judgement) checkContracts(context.Context) ([]evidence.StateResult, error) {
	var checked []evidence.StateResult
	for range j.config.Contracts {
		checked = append(checked, evidence.StateResult{Kind: "contract", Outcome: evidence.CouldNotRun, Problem: "no contract engine"})
	}
	return checked, nil
}
