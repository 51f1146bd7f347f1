// Package lab runs trials. It is the only part of the judge that runs a command, holds a copy, reuses a result or watches the budget.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/related"
	"github.com/flow/flow/gates/internal/setup"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
)

// Options say how a lab runs its trials.
type Options struct {
	// Run owns the records that are made.
	Run evidence.RunID
	// Emit, if set, is told of each gate's start and end.
	Emit    func(context.Context, evidence.Event) error
	Sandbox evidence.Sandbox
	// Deadline, if set, cuts every timeout short. A gate that is known to take longer than what is left is deferred.
	Deadline time.Time
	// Fresh reuses nothing from an earlier judgement.
	Fresh bool
	// OnlyRelated runs all related tests, and defers the gates that are not quick.
	OnlyRelated bool
}

// A Lab runs the trials of one case. Close it after use.
type Lab struct {
	*bench
	c     *work.Case
	gates []gate
	// firstRunName names first runs in the log. It is empty for those whose outcome is the verdict's.
	firstRunName facts.Mix
}

// A bench is what the labs of one tree share.
type bench struct {
	Options
	workspace *evidence.Workspace
	// place is the work tree as the gates have left it.
	place place
	copy  *scratchCopy
	// made holds the runs of this judgement, failures too.
	made map[key]facts.Run
	// survey is from before any gate ran, and ranInPlace are the gates that have run in the work tree since.
	survey     *setup.Survey
	ranInPlace []config.Gate
}

type gate struct {
	work.Gate
	key         key
	fingerprint setup.Fingerprint
	// notReused says why its first run has to be made.
	notReused string
	ranking   *related.Ranking
	waves     *waves
	// retried is its second try, if that was made to rule out measuring as the cause of a failure.
	retried *facts.Run
}

// New runs no gate yet.
func New(ctx context.Context, c *work.Case, options Options) (*Lab, error) {
	survey, err := setup.Open(ctx, c.Workspace, c.Disk, askIn(ctx, c.Workspace.Store))
	if err != nil {
		return nil, err
	}
	b := &bench{Options: options, workspace: c.Workspace, place: place{Tree: c.Tree.ID}, made: map[key]facts.Run{}, survey: survey}
	return b.open(ctx, c, "")
}

// For gives a lab for the same tree against an earlier base. Nothing that this one has run is run again.
func (l *Lab) For(ctx context.Context, c *work.Case) (*Lab, error) {
	return l.open(ctx, c, "for an earlier turn")
}

func (b *bench) open(ctx context.Context, c *work.Case, firstRunName facts.Mix) (*Lab, error) {
	l := &Lab{bench: b, c: c, firstRunName: firstRunName}
	for _, g := range c.Gates {
		fingerprint, err := b.survey.Of(ctx, g.Spec)
		if err != nil {
			return nil, err
		}
		l.gates = append(l.gates, gate{Gate: g, key: key{g.Inputs, fingerprint.Shared.Sum()}, fingerprint: fingerprint})
	}
	return l, nil
}

// Close lets others use the scratch copy.
func (l *Lab) Close() {
	if l.copy != nil {
		l.copy.release()
	}
	clearAbandoned(l.workspace)
}

// Run answers trials, in their order. It only reads the facts.
func (l *Lab) Run(ctx context.Context, known *facts.Facts, trials []facts.Trial) (runs []facts.Run, err error) {
	runs = make([]facts.Run, len(trials))
	isParallel := func(t facts.Trial) bool {
		return len(trials) > 1 && t.IsFirstRun() && l.gates[t.Gate].Spec.Parallel && !l.gates[t.Gate].HasTwin && l.c.OnDisk
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(max(2, runtime.NumCPU()))
	group.Go(func() (err error) {
		for i := 0; i < len(trials) && err == nil; i++ {
			if !isParallel(trials[i]) {
				runs[i], err = l.answerOnce(groupCtx, known, trials[i], trials[:i], runs)
			}
		}
		return err
	})
	for i, trial := range trials {
		if isParallel(trial) {
			group.Go(func() (err error) {
				runs[i], err = l.runFirst(groupCtx, trial, &place{Tree: l.c.Tree.ID})
				return err
			})
		}
	}
	err = group.Wait()
	// A gate that only reads is not to blame for what another one wrote beside it.
	wrote := false
	for i, trial := range trials {
		wrote = wrote || !isParallel(trial) && runs[i].Result.Outcome == evidence.ChangedTree
	}
	for i, trial := range trials {
		if wrote && isParallel(trial) && runs[i].Result.Outcome == evidence.ChangedTree {
			runs[i].Result.Outcome, runs[i].Stale = evidence.Passed, true
		}
		runs[i].Result = l.withReason(runs[i].Result, trial)
		err = cmp.Or(err, l.learn(ctx, trial, runs[i]))
		if trial.Tree == facts.Now && trial.Wave == 0 {
			l.made[l.madeKey(trial)] = runs[i]
		}
		if trial.Tree == facts.Now && l.c.OnDisk && runs[i].Result.Evidence != "" {
			l.ranInPlace = append(l.ranInPlace, l.gates[trial.Gate].Spec)
		}
	}
	return runs, err
}

// learn keeps what a run shows about the next.
func (l *Lab) learn(ctx context.Context, trial facts.Trial, run facts.Run) error {
	g := l.gates[trial.Gate]
	if run.Result.Evidence == "" || run.Result.Cached || l.firstRunName != "" {
		return nil
	} else if err := l.noteRedness(ctx, trial, run); err != nil || !trial.IsFirstRun() {
		return err
	} else if err := l.noteTime(ctx, g, run); err != nil || len(run.Report.Tests) == 0 || run.Duration() < Quick {
		return err
	}
	return errors.Join(related.Learn(ctx, l.c, g.Spec, run.Report, namesAll(run.Report)), related.LearnVisits(ctx, l.c, g.Spec, run.Visits))
}

func (l *Lab) madeKey(trial facts.Trial) key {
	return l.gates[trial.Gate].key.variant(fmt.Sprint("try ", trial.Try, trial.Only))
}

func (l *Lab) answer(ctx context.Context, known *facts.Facts, trial facts.Trial) (run facts.Run, err error) {
	g := l.gates[trial.Gate]
	switch run, made := l.made[l.madeKey(trial)]; {
	case trial.Only == facts.Related:
		return l.runWave(ctx, known, trial)
	case trial.Wave > 0:
		return l.runWaveFailures(ctx, known, trial)
	case trial.Tree != facts.Now:
		return l.compare(ctx, known, trial)
	case made && l.firstRunName != "":
		// Only an earlier turn borrows a run. Each of the verdict's own gates must be in the log, even if two have one command.
		return named(run, g.Spec), nil
	case trial.Try == 1 && g.retried != nil:
		return *g.retried, nil
	case trial.Only == facts.Failures:
		return l.retry(ctx, known, trial)
	case !l.c.OnDisk && trial.Try > 0:
		return l.runInCopy(ctx, trial, l.c.Tree, nil, nil, nil)
	case !l.c.OnDisk:
		return l.runFirstInCopy(ctx, trial)
	case trial.Try == 0:
		return l.runFirst(ctx, trial, &l.place)
	}
	run, l.place.Tree, err = l.execute(ctx, g.Spec, l.place, trial, nil)
	return run, err
}

// runFirst runs a gate in the work tree, and moves at on to the tree that the gate leaves.
func (l *Lab) runFirst(ctx context.Context, trial facts.Trial, at *place) (run facts.Run, err error) {
	g := l.gates[trial.Gate]
	drift, err := l.workspace.Changes(ctx, l.c.Tree.ID, at.Tree)
	if err != nil {
		return run, err
	}
	run, err = l.runMeasured(ctx, trial, func(trial facts.Trial, spots coverage.Spots, asked *part) (run facts.Run, err error) {
		run, at.Tree, err = l.execute(ctx, g.Spec, place{Tree: at.Tree, Spots: spots}, trial, asked)
		return run, err
	})
	run.Stale = slices.ContainsFunc(drift, func(change evidence.Change) bool {
		return !slices.ContainsFunc(l.c.Gates, func(other work.Gate) bool { return work.IsGateOutput(other.Spec, change) })
	})
	if err != nil || run.Stale {
		return run, err
	}
	return run, l.keepFirst(ctx, g, run)
}

func (l *Lab) runFirstInCopy(ctx context.Context, trial facts.Trial) (facts.Run, error) {
	g := l.gates[trial.Gate]
	run, err := l.runMeasured(ctx, trial, func(trial facts.Trial, spots coverage.Spots, asked *part) (facts.Run, error) {
		tried, err := l.runJob(ctx, trial, copyJob{tree: l.c.Tree, asked: asked, spots: spots})
		return tried.Run, err
	})
	if err != nil {
		return run, err
	} else if l.c.Input.InCopy {
		err = l.standIn(ctx, g, &run)
	}
	return run, cmp.Or(err, l.keep(ctx, g.Spec, g.key.variant(""), keptRun{Run: run}))
}

func (l *Lab) announce(ctx context.Context, kind evidence.EventType, result evidence.GateResult, trial facts.Trial) error {
	if l.Emit == nil {
		return nil
	}
	result = l.withReason(result, trial)
	event := evidence.Event{Type: kind, Gate: &result, Text: string(cmp.Or(trial.Name(), l.firstRunName))}
	if result.Evidence != "" {
		event.Evidence = []evidence.RecordID{result.Evidence}
	}
	return l.Emit(ctx, event)
}
