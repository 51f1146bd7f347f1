package lab

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
)

// Quick is the time under which a gate is not worth cutting into parts.
const Quick = 3 * time.Second

// quickAnswer is the longest that a whole gate may usually take, where only related tests are asked for.
const quickAnswer = 10 * time.Second

const (
	durations = memo.Table[int64]("gate-duration")
	lastCuts  = memo.Table[cut]("gate-cut")
	redBases  = memo.Table[bool]("gate-red-on-base")
)

// A cut is a gate's last run, if that was stopped for lack of time.
type cut struct {
	Inputs string `json:"inputs"`
	// Needs is a guess at its time, in milliseconds.
	Needs int64 `json:"needs"`
}

// Usual is how long a gate is expected to take on the judged tree, or zero.
func (l *Lab) Usual(ctx context.Context, gate int) time.Duration {
	return l.usual(ctx, l.gates[gate].Spec)
}

func (l *Lab) usual(ctx context.Context, spec config.Gate) time.Duration {
	milliseconds, _, _ := durations.Get(ctx, l.workspace.Store, historyKey(spec))
	last, _, _ := lastCuts.Get(ctx, l.workspace.Store, historyKey(spec))
	for _, g := range l.c.Gates {
		if g.Inputs == last.Inputs {
			milliseconds = max(milliseconds, last.Needs)
		}
	}
	return time.Duration(milliseconds) * time.Millisecond
}

// noteTime learns from a gate's first run.
func (l *Lab) noteTime(ctx context.Context, g gate, run facts.Run) error {
	store, key, took := l.workspace.Store, historyKey(g.Spec), run.Result.DurationMS
	known, _, _ := durations.Get(ctx, store, key)
	last, _, _ := lastCuts.Get(ctx, store, key)
	report := run.Report
	endedEarly := g.Spec.Kind == config.KindTest && run.Result.Outcome == evidence.Failed &&
		(len(report.Broken) > 0 || report.CutShort || report.Counts == nil)
	switch outcome := run.Result.Outcome; {
	case outcome == evidence.TimedOut:
		now := cut{g.Inputs, took + took/2}
		// One hang must not mark a quick gate as slow for good. Two in a row, each past its time, do.
		if err := lastCuts.Put(ctx, store, key, now); err != nil || known > 0 && last.Needs <= known {
			return err
		}
		return durations.Put(ctx, store, key, max(known, now.Needs))
	case run.Result.Evidence == "", outcome == evidence.CouldNotRun, endedEarly && (took < known || len(report.Broken) > 0):
		return nil
	case last != cut{}:
		return errors.Join(lastCuts.Put(ctx, store, key, cut{}), durations.Put(ctx, store, key, took))
	}
	return durations.Put(ctx, store, key, took)
}

// WasRedOnBase reports whether a gate failed on the last base that it was tried on, and has not passed since.
func (l *Lab) WasRedOnBase(ctx context.Context, spec config.Gate) bool {
	red, _, _ := redBases.Get(ctx, l.workspace.Store, historyKey(spec))
	return red
}

func (l *Lab) noteRedness(ctx context.Context, trial facts.Trial, run facts.Run) error {
	spec, red := l.gates[trial.Gate].Spec, trial.Tree == facts.Base && run.Result.Outcome == evidence.Failed
	green := run.Result.Outcome == evidence.Passed && (trial.Tree == facts.Base || trial.IsFirstRun())
	if spec.Kind == config.KindTest || red == green || red == l.WasRedOnBase(ctx, spec) {
		return nil
	}
	return redBases.Put(ctx, l.workspace.Store, historyKey(spec), red)
}

func historyKey(gate config.Gate) string {
	return path.Clean(gate.Dir) + " " + mask.Default().String(gate.Run)
}

// tooLate gives the answer for a run that is not to be started. The time of a part is not known beforehand.
func (l *Lab) tooLate(ctx context.Context, gate config.Gate, isPart bool) *facts.Run {
	if l.Deadline.IsZero() && !l.OnlyRelated {
		return nil
	}
	var problem string
	usual, left := l.usual(ctx, gate), time.Until(l.Deadline)
	switch {
	case !l.Deadline.IsZero() && left <= 0:
		problem = "hook.budget was used up; `flow verify` runs it"
	case isPart:
		return nil
	case !l.Deadline.IsZero() && usual >= left:
		problem = fmt.Sprintf("it takes about %s, and %s of hook.budget was left; `flow verify` runs it", plain.Duration(usual), plain.Duration(left))
	case l.OnlyRelated && (usual > quickAnswer && gate.Kind != config.KindBuild || l.ranRelated(gate)):
		problem = "only the quick answer was asked for; leave out --related to run it"
	default:
		return nil
	}
	return new(notStarted(gate, evidence.Deferred, problem))
}
