package gates

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/scratch"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/verdict"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plumbing"
)

// experiment runs whatever could still change the verdict, and returns the verdict so far.
func (j *judgement) experiment(ctx context.Context) (evidence.Result, error) {
	for {
		result, need := verdict.Review(j.facts)
		if need == nil {
			return result, nil
		}
		run, err := j.conduct(ctx, need.Gate, need.Experiment)
		if err != nil {
			return result, err
		}
		gate := j.facts.Gates[need.Gate]
		gate.Runs[need.Experiment] = &run
		if need.Experiment == verdict.Clean && run.Result.Outcome != evidence.Passed {
			// The pass rests on a file that no key covers, so it must not outlive that file.
			if err := j.runner.Forget(ctx, j.keys[need.Gate]); err != nil {
				return result, err
			}
		}
	}
}

func (j *judgement) conduct(ctx context.Context, i int, experiment verdict.Experiment) (facts.Run, error) {
	gate := j.facts.Gates[i]
	switch {
	case experiment == verdict.Retry && j.onDisk:
		run, after, err := j.execute(ctx, gate.Spec, j.place, experiment)
		j.place.Tree = after
		return run, err
	case experiment == verdict.Retry:
		return j.runInCopy(ctx, i, j.tree, nil, experiment)
	case experiment == verdict.Base && j.baseMissing != "":
		return gaterun.NotStarted(gate.Spec, evidence.CouldNotRun, j.baseMissing), nil
	case experiment == verdict.Base && !gate.Untouched && len(j.base.Paths()) == 0:
		return gaterun.NotStarted(gate.Spec, evidence.CouldNotRun, "the base has no files"), nil
	case experiment == verdict.Base && gate.Untouched, experiment == verdict.Control && !j.onDisk:
		return gate.Now, nil
	}
	tree, err := j.treeFor(ctx, experiment)
	if err != nil {
		return facts.Run{}, err
	}
	key, err := j.runner.Key(ctx, gate.Spec, tree)
	if err != nil {
		return facts.Run{}, err
	}
	omitted := j.omittedFrom(experiment)
	inCopy := key.In(strings.Join(omitted, "\x00"))
	if run, ok := j.conducted[inCopy]; ok {
		return run, nil
	}
	// A failure may have been the environment's. Only the base's is reused for long; any other
	// stands only beside the very run that it was compared with.
	asFailure := inCopy
	if experiment != verdict.Base {
		asFailure = inCopy.In(string(gate.Now.Result.Evidence))
	}
	if run, err := j.recallExperiment(ctx, gate, experiment, key, inCopy, asFailure); err != nil {
		return facts.Run{}, err
	} else if run != nil {
		return *run, nil
	}
	run, err := j.runInCopy(ctx, i, tree, omitted, experiment)
	if err != nil {
		return run, err
	}
	if experiment == verdict.Base && run.Result.Outcome == evidence.TimedOut && j.outOfTime() {
		// The budget ended it, which says nothing about the base.
		run.Result.Outcome = evidence.Deferred
	}
	j.conducted[inCopy] = run
	if run.Result.Outcome != evidence.Passed {
		inCopy = asFailure
	}
	return run, j.runner.Keep(ctx, gate.Spec, inCopy, run)
}

func (j *judgement) recallExperiment(ctx context.Context, gate verdict.Gate, experiment verdict.Experiment, inPlace, inCopy, asFailure gaterun.Key) (*facts.Run, error) {
	keys := []gaterun.Key{inCopy, asFailure}
	if experiment == verdict.Base && len(j.facts.Ignored) == 0 {
		keys = []gaterun.Key{inPlace, inCopy}
	}
	if j.request.Fresh {
		return nil, nil
	}
	var latest *facts.Run
	for _, key := range keys {
		run, err := j.runner.Recall(ctx, gate.Spec, key)
		if err != nil {
			return nil, err
		}
		stands := run != nil && (run.Result.Outcome == evidence.Passed || (key == asFailure || experiment == verdict.Base) && verdict.StillStands(*run, gate.Now))
		if stands && (latest == nil || run.Ended.After(latest.Ended)) {
			latest = run
		}
	}
	if latest == nil {
		return nil, nil
	}
	return latest, j.announce(ctx, evidence.EventGate, latest.Result, experiment)
}

func (j *judgement) treeFor(ctx context.Context, experiment verdict.Experiment) (*snapshot.Tree, error) {
	var recipe change.Recipe
	onto, donor := j.tree, j.base
	switch experiment {
	case verdict.Base:
		return j.base, nil
	case verdict.OldChecks:
		recipe = j.analysis.OldChecks()
	case verdict.OldSettings, verdict.Unsuppressed:
		recipe = j.analysis.OldSettings(experiment == verdict.Unsuppressed)
	case verdict.NewTests:
		recipe, onto, donor = j.analysis.NewTests(), j.base, j.tree
	default:
		return j.tree, nil
	}
	id, err := plumbing.Of(j.workspace).Compose(ctx, onto.ID, donor.ID, recipe.Paths, recipe.Contents)
	return snapshot.Open(ctx, j.workspace, id), err
}

// omittedFrom keeps the ignored files that came with the work out of runs that stand for the time before it.
func (j *judgement) omittedFrom(experiment verdict.Experiment) []string {
	var omitted []string
	for _, file := range j.facts.Ignored {
		if experiment == verdict.Clean || experiment == verdict.Base && file.Recent {
			omitted = append(omitted, file.Path)
		}
	}
	return omitted
}

// runInCopy runs a gate on a tree in the scratch copy. A copy that cannot be made is a run that could not be made.
func (j *judgement) runInCopy(ctx context.Context, i int, tree *snapshot.Tree, omitted []string, experiment verdict.Experiment) (facts.Run, error) {
	gate := j.facts.Gates[i]
	if late := j.tooLate(ctx, gate.Spec); late != nil {
		return *late, nil
	}
	if why := scratch.Unsafe(gate.Spec.Run + "\n" + gate.Scripts); why != "" {
		return gaterun.NotStarted(gate.Spec, evidence.CouldNotRun, why), nil
	}
	ignored, err := j.ignored()
	if err == nil && j.copy == nil {
		j.copy, err = scratch.Acquire(j.workspace)
	}
	if err == nil {
		carried := slices.Concat(ignored, j.installed)
		for _, file := range j.facts.Ignored {
			carried = append(carried, file.Path)
		}
		err = j.copy.Load(ctx, tree, carried, omitted)
	}
	if err != nil {
		return gaterun.NotStarted(gate.Spec, evidence.CouldNotRun, fmt.Sprintf("no scratch copy: %v", err)), context.Cause(ctx)
	}
	place := gaterun.Place{Tree: tree.ID, Scratch: j.copy.Dir, Env: j.copy.Env}
	for _, build := range j.buildsBefore(i, ignored) {
		if _, _, err := j.execute(ctx, build, place, experiment); err != nil {
			return facts.Run{}, err
		}
	}
	run, _, err := j.execute(ctx, gate.Spec, place, experiment)
	return run, err
}

// buildsBefore lists the builds whose ignored output a gate may read. That output must be made from the copy's own source.
func (j *judgement) buildsBefore(i int, ignored []string) []Gate {
	gate := j.facts.Gates[i]
	hasOutput := slices.ContainsFunc(ignored, func(path string) bool { return !scratch.IsSupport(j.workspace.Root, path) })
	if gate.Spec.Kind == config.KindBuild || gate.Spec.Parallel || !hasOutput && !strings.Contains(gate.Spec.Run+gate.Scripts, "ctest") && j.onDisk {
		return nil
	}
	var builds []Gate
	for _, earlier := range j.facts.Gates[:i] {
		tool, _, _ := strings.Cut(earlier.Spec.Run, " ")
		sameTool := slices.Contains([]string{"go", "cargo", "mvn", "./mvnw", "gradle", "./gradlew"}, tool) && strings.HasPrefix(gate.Spec.Run, tool+" ")
		if earlier.Spec.Kind == config.KindBuild && !sameTool && scratch.Unsafe(earlier.Spec.Run+"\n"+earlier.Scripts) == "" {
			builds = append(builds, earlier.Spec)
		}
	}
	return builds
}
