package lab

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
)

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
	at := place{Tree: tree.ID, Scratch: l.copy.Dir, Env: l.copy.Env, Caches: filepath.Join(filepath.Dir(l.copy.Dir), "flow-caches")}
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
