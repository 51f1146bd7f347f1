package gates

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/verdict"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// reusePasses leaves pending the gates that have no pass on record for these files.
func (j *judgement) reusePasses(ctx context.Context) error {
	for i := range j.facts.Gates {
		gate := &j.facts.Gates[i]
		earlier, err := j.runner.Recall(ctx, gate.Spec, j.keys[i])
		if err != nil {
			return err
		}
		if earlier == nil || j.request.Fresh || earlier.Result.Outcome != evidence.Passed {
			gate.Now = gaterun.NotStarted(gate.Spec, evidence.NotRun, "another gate failed first")
			j.pending = append(j.pending, i)
			continue
		}
		gate.Now = *earlier
		if err := j.announce(ctx, evidence.EventGate, gate.Now.Result, ""); err != nil {
			return err
		}
	}
	return nil
}

func (j *judgement) runGates(ctx context.Context) error {
	j.place = gaterun.Place{Tree: j.tree.ID}
	if j.request.Door == DoorHook {
		return j.runCheapestFirst(ctx, j.pending)
	}
	return j.runSideBySide(ctx, j.pending)
}

// runSideBySide keeps the gates' order, except for those that only read.
func (j *judgement) runSideBySide(ctx context.Context, pending []int) error {
	isParallel := func(i int) bool { return j.facts.Gates[i].Spec.Parallel && j.onDisk }
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(max(2, runtime.NumCPU()))
	group.Go(func() error {
		for _, i := range pending {
			if !isParallel(i) {
				if err := j.runNow(groupCtx, i, &j.place); err != nil {
					return err
				}
			}
		}
		return nil
	})
	for _, i := range pending {
		if isParallel(i) {
			group.Go(func() error { return j.runNow(groupCtx, i, &gaterun.Place{Tree: j.tree.ID}) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// A gate that only reads is not to blame for what another one wrote beside it.
	if slices.ContainsFunc(pending, func(i int) bool { return !isParallel(i) && j.facts.Gates[i].Now.Result.Outcome == evidence.ChangedTree }) {
		for _, i := range pending {
			if gate := &j.facts.Gates[i]; isParallel(i) && gate.Now.Result.Outcome == evidence.ChangedTree {
				gate.Now.Result.Outcome, gate.Stale = evidence.Passed, true
			}
		}
	}
	return nil
}

// guesses order the gates that have never run.
var guesses = map[string]time.Duration{config.KindLint: 1, config.KindTypes: 2, config.KindBuild: 3, config.KindCheck: 4, config.KindTest: 5}

// runCheapestFirst stops as soon as the work is known to be rejected.
func (j *judgement) runCheapestFirst(ctx context.Context, pending []int) error {
	costs, slowestBuild := map[int]time.Duration{}, time.Duration(0)
	for _, i := range pending {
		spec := j.facts.Gates[i].Spec
		costs[i] = cmp.Or(j.runner.Usual(ctx, spec), guesses[spec.Kind]*time.Second)
		if spec.Kind == config.KindBuild {
			slowestBuild = max(slowestBuild, costs[i])
		} else if !spec.Parallel && spec.Kind != config.KindLint {
			// It may need what an earlier build makes.
			costs[i] = max(costs[i], slowestBuild)
		}
	}
	// In a monorepo, the budget goes first to the projects that the work touched.
	elsewhere := map[int]int{}
	for _, i := range pending {
		spec := j.specs[i]
		if spec.Dir != "" && spec.Kind != config.KindBuild && !slices.ContainsFunc(j.changes, func(c evidence.Change) bool { return strings.HasPrefix(c.Path, spec.Dir+"/") }) {
			elsewhere[i] = 1
		}
	}
	slices.SortStableFunc(pending, func(a, b int) int { return cmp.Or(elsewhere[a]-elsewhere[b], cmp.Compare(costs[a], costs[b])) })
	for _, i := range pending {
		if err := j.runNow(ctx, i, &j.place); err != nil {
			return err
		}
		if j.facts.Gates[i].Now.Result.Outcome != evidence.Failed {
			continue
		}
		if result, err := j.experiment(ctx); err != nil || slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool {
			return f.Verdict == evidence.Rejected && f.Gate == j.facts.Gates[i].Spec.Name
		}) {
			return err
		}
	}
	return nil
}

// runNow runs one gate on the judged tree, and moves place on to the tree that the gate leaves.
func (j *judgement) runNow(ctx context.Context, i int, place *gaterun.Place) (err error) {
	gate := &j.facts.Gates[i]
	if !j.onDisk {
		if gate.Now, err = j.runInCopy(ctx, i, j.tree, nil, ""); err != nil {
			return err
		}
		return j.runner.Keep(ctx, gate.Spec, j.keys[i].In(""), gate.Now)
	}
	drift, err := j.workspace.Changes(ctx, j.tree.ID, place.Tree)
	if err != nil {
		return err
	}
	gate.Stale = slices.ContainsFunc(drift, func(change evidence.Change) bool {
		return !slices.ContainsFunc(j.specs, func(spec Gate) bool { return gaterun.Leaves(spec, change) })
	})
	if gate.Now, place.Tree, err = j.execute(ctx, gate.Spec, *place, ""); err != nil || gate.Stale {
		return err
	}
	return j.runner.Keep(ctx, gate.Spec, j.keys[i], gate.Now)
}

// execute runs a gate unless it is known not to fit in the time that is left.
func (j *judgement) execute(ctx context.Context, gate Gate, place gaterun.Place, experiment verdict.Experiment) (facts.Run, evidence.TreeID, error) {
	if late := j.tooLate(ctx, gate); late != nil {
		return *late, place.Tree, j.announce(ctx, evidence.EventGate, late.Result, experiment)
	}
	if err := j.announce(ctx, evidence.EventGateStart, gaterun.NotStarted(gate, "", "").Result, experiment); err != nil {
		return facts.Run{}, "", err
	}
	run, after, err := j.runner.Execute(ctx, gate, place)
	if err != nil {
		return run, "", err
	}
	return run, after, j.announce(ctx, evidence.EventGate, run.Result, experiment)
}

func (j *judgement) outOfTime() bool {
	return !j.runner.Deadline.IsZero() && time.Until(j.runner.Deadline) <= 0
}

func (j *judgement) tooLate(ctx context.Context, gate Gate) *facts.Run {
	if j.runner.Deadline.IsZero() {
		return nil
	}
	usual, left := j.runner.Usual(ctx, gate), time.Until(j.runner.Deadline)
	if usual < left {
		return nil
	}
	problem := "hook.budget was used up; `flow verify` runs it"
	if left > 0 {
		problem = fmt.Sprintf("it takes about %s, and %s of hook.budget was left; `flow verify` runs it", plain.Duration(usual), plain.Duration(left))
	}
	return new(gaterun.NotStarted(gate, evidence.Deferred, problem))
}

func (j *judgement) announce(ctx context.Context, kind evidence.EventType, result evidence.GateResult, experiment verdict.Experiment) error {
	event := evidence.Event{Type: kind, Gate: &result, Text: string(experiment)}
	if result.Evidence != "" {
		event.Evidence = []evidence.RecordID{result.Evidence}
	}
	return j.emit(ctx, event)
}
