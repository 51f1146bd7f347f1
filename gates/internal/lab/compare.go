package lab

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/rules"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plumbing"
)

// compare answers a trial on another tree than the judged one, or in another place.
func (l *Lab) compare(ctx context.Context, known *facts.Facts, trial facts.Trial) (facts.Run, error) {
	g, now := l.gates[trial.Gate], known.Gates[trial.Gate].Now
	switch isBase := trial.Tree == facts.Base; {
	case isBase && l.c.BaseMissing != "":
		return notStarted(g.Spec, evidence.CouldNotRun, l.c.BaseMissing), nil
	case isBase && !g.Untouched && len(l.c.Base.Paths()) == 0:
		return notStarted(g.Spec, evidence.CouldNotRun, "the base has no files"), nil
	case trial.Try == 0 && (isBase && g.Untouched || trial.Tree == facts.Control && !l.c.OnDisk):
		return now, nil
	}
	tree, err := l.treeFor(ctx, trial.Tree)
	if err != nil {
		return facts.Run{}, err
	}
	run, err := l.recallOrRun(ctx, known, trial, tree)
	if err == nil && trial.Tree == facts.Clean && run.Result.Outcome != evidence.Passed {
		// The pass rests on a file that no key covers, so it must not outlive that file.
		err = keptRuns.Put(ctx, l.workspace.Store, g.key.String(), facts.Run{})
	}
	return run, err
}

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
	inPlace := key{inputs, setupOf(ctx, l.workspace, g.Spec)}
	inCopy := inPlace.variant(strings.Join(omitted, "\x00"))
	if run, made := l.made[inCopy]; made {
		return named(run, g.Spec), nil
	}
	// The environment may have caused a failure, so one is reused only beside the same first run. The base's lasts longer.
	failureKey, keys := inCopy, []key{inCopy}
	if !isBase {
		failureKey = inCopy.variant(string(now.Result.Evidence))
		keys = append(keys, failureKey)
	} else if len(known.Ignored) == 0 {
		keys = []key{inPlace, inCopy}
	}
	var latest *facts.Run
	for _, k := range keys {
		run, err := l.recall(ctx, g.Spec, k)
		if err != nil {
			return facts.Run{}, err
		}
		stands := run != nil && (run.Result.Outcome == evidence.Passed || (k == failureKey || isBase) && rules.StillStands(*run, now))
		if stands && (latest == nil || run.Ended.After(latest.Ended)) {
			latest = run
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
		inCopy = failureKey
	}
	return run, l.keep(ctx, g.Spec, inCopy, run)
}

// RunBeforeWork runs a gate on the base, in a copy, when no work has been done yet.
func (l *Lab) RunBeforeWork(ctx context.Context, gate int) (facts.Run, error) {
	run, err := l.runInCopy(ctx, facts.Trial{Gate: gate, Tree: facts.Base}, l.c.Base, nil, nil)
	if err != nil {
		return run, err
	}
	return run, l.keep(ctx, l.gates[gate].Spec, l.gates[gate].key.variant(""), run)
}

func (l *Lab) treeFor(ctx context.Context, mix facts.Mix) (*snapshot.Tree, error) {
	var recipe change.Recipe
	onto, donor := l.c.Tree, l.c.Base
	switch mix {
	case facts.Base:
		return l.c.Base, nil
	case facts.OldChecks:
		recipe = l.c.Diff.OldChecks()
	case facts.OldSettings, facts.Unsuppressed:
		recipe = l.c.Diff.OldSettings(mix == facts.Unsuppressed)
	case facts.NewTests:
		recipe, onto, donor = l.c.Diff.NewTests(), l.c.Base, l.c.Tree
	default:
		return l.c.Tree, nil
	}
	id, err := plumbing.Of(l.workspace).Compose(ctx, onto.ID, donor.ID, recipe.Paths, recipe.Contents)
	return snapshot.Open(ctx, l.workspace, id), err
}

// runInCopy runs a gate on a tree in the scratch copy. A copy that cannot be made is a run that could not be made.
func (l *Lab) runInCopy(ctx context.Context, trial facts.Trial, tree *snapshot.Tree, carried, omitted []string) (facts.Run, error) {
	g := l.gates[trial.Gate]
	if late := l.tooLate(ctx, g.Spec); late != nil {
		return *late, nil
	}
	if why := unsafeInCopy(g.Spec.Run + "\n" + g.Scripts); why != "" {
		return notStarted(g.Spec, evidence.CouldNotRun, why), nil
	}
	ignored, err := l.c.Ignored()
	if err == nil && l.copy == nil {
		l.copy, err = acquireCopy(l.workspace)
	}
	if err == nil {
		err = l.copy.load(ctx, tree, slices.DeleteFunc(slices.Concat(ignored, l.c.Installed, carried), l.c.HoldsStore), omitted)
	}
	if err != nil {
		return notStarted(g.Spec, evidence.CouldNotRun, fmt.Sprintf("no scratch copy: %v", err)), context.Cause(ctx)
	}
	at := place{Tree: tree.ID, Scratch: l.copy.Dir, Env: l.copy.Env}
	for _, build := range l.buildsBefore(trial.Gate, ignored) {
		if _, _, err := l.execute(ctx, build, at, trial); err != nil {
			return facts.Run{}, err
		}
	}
	run, _, err := l.execute(ctx, g.Spec, at, trial)
	return run, err
}

// buildsBefore lists the builds whose ignored output a gate may read. That output must be made from the copy's own source.
func (l *Lab) buildsBefore(i int, ignored []string) []config.Gate {
	gate := l.gates[i]
	hasOutput := slices.ContainsFunc(ignored, func(path string) bool { return !work.IsSupport(l.workspace.Root, path) })
	needsBuild := results.ContainsAny(gate.Spec.Run+gate.Scripts, all.Footprint().NeedsBuild.List()...)
	if gate.Spec.Kind == config.KindBuild || gate.Spec.Parallel || !hasOutput && !needsBuild && l.c.OnDisk {
		return nil
	}
	var builds []config.Gate
	for _, earlier := range l.gates[:i] {
		tool, _, _ := strings.Cut(earlier.Spec.Run, " ")
		sameTool := all.Footprint().SelfBuilding.Has(tool) && strings.HasPrefix(gate.Spec.Run, tool+" ")
		if earlier.Spec.Kind == config.KindBuild && !sameTool && unsafeInCopy(earlier.Spec.Run+"\n"+earlier.Scripts) == "" {
			builds = append(builds, earlier.Spec)
		}
	}
	return builds
}
