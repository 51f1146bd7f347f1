package gates

import (
	"context"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/verdict"
)

func (j *judgement) runGates(ctx context.Context, gates []Gate) error {
	place := gaterun.Place{Tree: j.tree.ID}
	for _, gate := range gates {
		key, err := j.runner.Key(ctx, gate, j.tree)
		if err != nil {
			return err
		}
		run, err := j.runner.Recall(ctx, gate, key)
		if err != nil {
			return err
		}
		if run == nil || j.request.Fresh || run.Result.Outcome != evidence.Passed {
			starting := gaterun.NotStarted(gate, "", "").Result
			if err := j.emit(ctx, evidence.Event{Type: evidence.EventGateStart, Gate: &starting}); err != nil {
				return err
			}
			run = new(gaterun.Run)
			if *run, place.Tree, err = j.runner.Execute(ctx, gate, place); err != nil {
				return err
			}
			if err := j.runner.Keep(ctx, gate, key, *run); err != nil {
				return err
			}
		}
		j.facts.Gates = append(j.facts.Gates, verdict.Gate{Spec: gate, Now: *run})
		if err := j.emit(ctx, evidence.Event{Type: evidence.EventGate, Gate: &run.Result, Evidence: []evidence.RecordID{run.Result.Evidence}}); err != nil {
			return err
		}
	}
	return nil
}
