package judge

import (
	"context"
	"slices"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/rules"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
)

// A runner is the lab, as the loop needs it.
type runner interface {
	Run(context.Context, *facts.Facts, []facts.Trial) ([]facts.Run, error)
}

// A loop adds runs to the facts.
type loop struct {
	facts    facts.Facts
	read     rules.Context
	lab      runner
	accepted *acceptances
	// prove gathers the proof of the change. It makes runs of its own only if it may.
	prove func(ctx context.Context, mayRun bool) (*facts.Proof, error)
	// examine, if set, holds the exam.
	examine func(context.Context) (*facts.Exam, error)
}

// A schedule picks what to run next from the trials that the rules want. Picking none ends the loop.
type schedule func(result evidence.Result, wanted []facts.Trial) []facts.Trial

func (l *loop) settle(ctx context.Context, next schedule) error {
	for {
		result, wanted := rules.Decide(l.facts, l.read)
		// An accepted finding no longer rejects, which can make more trials worth running.
		if added, err := l.accepted.addTo(ctx, &l.facts, result.Findings); err != nil {
			return err
		} else if added {
			continue
		}
		trials := next(result, wanted)
		if len(trials) == 0 {
			return nil
		}
		runs, err := l.lab.Run(ctx, &l.facts, trials)
		if err != nil {
			return err
		}
		for i, trial := range trials {
			l.facts.Add(trial, runs[i])
		}
	}
}

// finish runs the comparisons, gathers the proof, holds the exam, and gives the result with the facts as they are to be stored.
func (l *loop) finish(ctx context.Context) (evidence.Result, []byte, error) {
	err := l.settle(ctx, comparisons)
	if err == nil {
		result, _ := rules.Decide(l.facts, l.read)
		l.facts.Proof, err = l.prove(ctx, result.Verdict != evidence.Rejected)
	}
	if err == nil && l.facts.Proof != nil {
		err = l.settle(ctx, comparisons)
	}
	if err == nil && l.examine != nil {
		err = l.holdExam(ctx)
	}
	if err != nil {
		return evidence.Result{}, nil, err
	}
	return seal(l.accepted.workspace.Store, l.facts, &l.read)
}

// holdExam spends nothing on work that is rejected already.
func (l *loop) holdExam(ctx context.Context) (err error) {
	if result, _ := rules.Decide(l.facts, l.read); result.Verdict == evidence.Rejected {
		return nil
	} else if l.facts.Exam, err = l.examine(ctx); err != nil {
		return err
	}
	return l.settle(ctx, comparisons)
}

// comparisons are made one at a time, since each may make the next needless.
func comparisons(_ evidence.Result, wanted []facts.Trial) []facts.Trial {
	wanted = slices.DeleteFunc(wanted, func(t facts.Trial) bool { return t.IsFirstRun() || t.Wave > 0 })
	return wanted[:min(1, len(wanted))]
}

// firstRuns takes all gates at once, unless someone is waiting.
func firstRuns(ctx context.Context, c *work.Case, l *lab.Lab) schedule {
	if isAwaited(c, l) {
		return soonestFirst(sync.OnceValue(func() []turn { return byCost(ctx, c, l) }))
	}
	return allAtOnce
}

func isAwaited(c *work.Case, l *lab.Lab) bool {
	return c.Input.Door == config.DoorHook || l.OnlyRelated
}

func allAtOnce(_ evidence.Result, wanted []facts.Trial) []facts.Trial {
	return slices.DeleteFunc(wanted, func(t facts.Trial) bool { return !t.IsFirstRun() })
}
