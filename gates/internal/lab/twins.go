package lab

import (
	"cmp"
	"context"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
)

// answerOnce gives a gate the run of its twin, if that is in the facts or among the runs just made for some other trials.
func (l *Lab) answerOnce(ctx context.Context, known *facts.Facts, trial facts.Trial, others []facts.Trial, made []facts.Run) (facts.Run, error) {
	spec := l.gates[trial.Gate].Spec
	for _, twin := range l.gates[trial.Gate].Twins {
		run := known.Gates[twin].Now
		if at := slices.Index(others, facts.Trial{Gate: twin}); at >= 0 {
			run = made[at]
		}
		ended := run.Result.Outcome == evidence.Passed || run.Result.Outcome == evidence.Failed
		inTime := run.Result.DurationMS <= cmp.Or(spec.Timeout, config.DefaultTimeout).Milliseconds()
		if !trial.IsFirstRun() || !ended || !inTime || run.Shared {
			continue
		}
		run = named(run, spec)
		run.Shared, run.Result.Kind, run.Result.Command = true, spec.Kind, spec.Run
		run.Result.Reuse = "shared: the gate " + l.gates[twin].Spec.Name + " runs the same command"
		return run, l.announce(ctx, evidence.EventGate, run.Result, trial)
	}
	return l.answer(ctx, known, trial)
}
