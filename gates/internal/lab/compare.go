package lab

import (
	"context"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/snapshot"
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
		// The pass rests on an ignored file. That may lie in a cache, which no key covers.
		err = keptRuns.Put(ctx, l.workspace.Store, g.key.String(), keptRun{})
	}
	return run, err
}

// RunBeforeWork runs a gate on the base, in a copy, when no work has been done yet.
func (l *Lab) RunBeforeWork(ctx context.Context, gate int) (facts.Run, error) {
	run, err := l.runInCopy(ctx, facts.Trial{Gate: gate, Tree: facts.Base}, l.c.Base, nil, nil, nil)
	if err != nil {
		return run, err
	}
	return run, l.keep(ctx, l.gates[gate].Spec, l.gates[gate].key.variant(""), keptRun{Run: run})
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
