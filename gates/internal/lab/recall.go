package lab

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
)

// ignoredFor keeps the ignored files that came with the work out of runs that stand for the time before it.
func ignoredFor(known *facts.Facts, trial facts.Trial) (carried, omitted []string) {
	for _, file := range known.Ignored {
		if carried = append(carried, file.Path); trial.Tree == facts.Clean || trial.Tree == facts.Base && file.Recent {
			omitted = append(omitted, file.Path)
		}
	}
	return carried, omitted
}

func (l *Lab) recallOrRun(ctx context.Context, known *facts.Facts, trial facts.Trial, tree *snapshot.Tree) (facts.Run, error) {
	g, now, isBase := l.gates[trial.Gate], known.Gates[trial.Gate].Now, trial.Tree == facts.Base
	carried, omitted := ignoredFor(known, trial)
	inputs, err := work.InputsOf(g.Spec, tree)
	if err != nil {
		return facts.Run{}, err
	} else if trial.Try > 0 {
		return l.runInCopy(ctx, trial, tree, carried, omitted, nil)
	}
	inPlace := key{inputs, g.key.setup}
	whole := inPlace.variant(strings.Join(omitted, "\x00"))
	// Which tests are in question follows from the two trees.
	partial := whole.variant(string(l.c.Base.ID+l.c.Tree.ID) + string(trial.Tree))
	if run, made := l.made[whole]; made {
		return named(run, g.Spec), nil
	}
	keys := []key{whole}
	if isBase && len(known.Ignored) == 0 {
		keys = append(keys, inPlace)
	}
	if trial.Only != "" {
		keys = append(keys, partial)
	}
	standing, earlier, err := l.recallAny(ctx, g.Spec, keys, now)
	// In the background, the copy or whatever else is running may cause a failure. Only a base that passes there and then rules that out.
	mustRun := l.c.Input.InCopy && isBase && now.Result.Outcome == evidence.Failed
	if err != nil {
		return facts.Run{}, err
	} else if standing != nil && !mustRun {
		return *standing, l.announce(ctx, evidence.EventGate, standing.Result, trial)
	}
	asked, err := l.inQuestion(ctx, known, trial, earlier)
	if err != nil {
		return facts.Run{}, err
	}
	run, err := l.runInCopy(ctx, trial, tree, carried, omitted, asked)
	if err != nil {
		return run, err
	}
	if outOfTime := !l.Deadline.IsZero() && time.Until(l.Deadline) <= 0; isBase && run.Result.Outcome == evidence.TimedOut && outOfTime {
		// The budget ended it, which says nothing about the base.
		run.Result.Outcome = evidence.Deferred
	}
	k := partial
	if run.Result.Selected == nil {
		k, l.made[whole] = whole, run
	}
	if run.Result.Outcome != evidence.Passed || run.Result.Selected != nil {
		err = l.keep(ctx, g.Spec, beside(k, now), keptRun{Run: run})
	}
	if run.Result.Selected == nil {
		err = errors.Join(err, l.keep(ctx, g.Spec, k, keptRun{Run: run}))
	}
	return run, err
}

// beside is the key of a run that stands only beside the very same first run. Something that no key covers, such as a service,
// may have caused a failure. A red first run is never reused, and so never excused by a failure from another judgement.
func beside(k key, now facts.Run) key { return k.variant(string(now.Result.Evidence)) }

// recallAny gives the latest run under some keys that still stands, and the latest whole one, whether or not it does.
func (l *Lab) recallAny(ctx context.Context, gate config.Gate, keys []key, now facts.Run) (standing, whole *facts.Run, _ error) {
	keepLatest := func(latest **facts.Run, run *facts.Run) {
		if *latest == nil || run.Ended.After((*latest).Ended) {
			*latest = run
		}
	}
	for _, plain := range keys {
		for _, k := range []key{plain, beside(plain, now)} {
			kept, err := l.recall(ctx, gate, k)
			if err != nil {
				return nil, nil, err
			} else if kept == nil {
				continue
			}
			outcome, isWhole := kept.Result.Outcome, kept.Result.Selected == nil
			if isWhole {
				keepLatest(&whole, &kept.Run)
			}
			// A part is picked for what the first run showed.
			if outcome == evidence.Passed && isWhole || k != plain && (outcome == evidence.Failed || !isWhole && (outcome == evidence.Passed || outcome == evidence.NoTests)) {
				keepLatest(&standing, &kept.Run)
			}
		}
	}
	return standing, whole, nil
}
