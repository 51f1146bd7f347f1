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
)

func (l *Lab) recallOrRun(ctx context.Context, known *facts.Facts, trial facts.Trial, tree *snapshot.Tree) (facts.Run, error) {
	g, now, isBase := l.gates[trial.Gate], known.Gates[trial.Gate].Now, trial.Tree == facts.Base
	// The ignored files that came with the work are kept out of runs that stand for the time before it.
	var carried, omitted []string
	for _, file := range known.Ignored {
		if carried = append(carried, file.Path); trial.Tree == facts.Clean || isBase && file.Recent {
			omitted = append(omitted, file.Path)
		}
	}
	inputs, err := work.InputsOf(g.Spec, tree)
	if err != nil {
		return facts.Run{}, err
	} else if trial.Try > 0 {
		return l.runInCopy(ctx, trial, tree, carried, omitted)
	}
	inPlace := key{inputs, g.key.setup}
	inCopy := inPlace.variant(strings.Join(omitted, "\x00"))
	if run, made := l.made[inCopy]; made {
		return named(run, g.Spec), nil
	}
	// Something that no key covers, such as a service, may have caused a failure. So one is reused only beside the very
	// same first run. A red first run is never reused, and so never excused by a failure from another judgement.
	failureKey := inCopy.variant(string(now.Result.Evidence))
	keys := []key{inCopy, failureKey}
	if isBase && len(known.Ignored) == 0 {
		keys = append(keys, inPlace)
	}
	var latest *facts.Run
	for _, k := range keys {
		kept, err := l.recall(ctx, g.Spec, k)
		if err != nil {
			return facts.Run{}, err
		}
		stands := kept != nil && (kept.Result.Outcome == evidence.Passed || k == failureKey && kept.Result.Outcome == evidence.Failed)
		if stands && (latest == nil || kept.Ended.After(latest.Ended)) {
			latest = &kept.Run
		}
	}
	if latest != nil {
		return *latest, l.announce(ctx, evidence.EventGate, latest.Result, trial)
	}
	run, err := l.runInCopy(ctx, trial, tree, carried, omitted)
	if err != nil {
		return run, err
	}
	if outOfTime := !l.Deadline.IsZero() && time.Until(l.Deadline) <= 0; isBase && run.Result.Outcome == evidence.TimedOut && outOfTime {
		// The budget ended it, which says nothing about the base.
		run.Result.Outcome = evidence.Deferred
	}
	if l.made[inCopy] = run; run.Result.Outcome != evidence.Passed {
		err = l.keep(ctx, g.Spec, failureKey, keptRun{Run: run})
	}
	return run, errors.Join(err, l.keep(ctx, g.Spec, inCopy, keptRun{Run: run}))
}
