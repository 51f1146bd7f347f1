package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
)

// A copyJob is a gate's run on a tree in the scratch copy.
type copyJob struct {
	tree             *snapshot.Tree
	carried, omitted []string
	asked            *part
	spots            coverage.Spots
	// limit, if set, takes the place of the gate's timeout.
	limit time.Duration
	// selectLine, if set, takes the place of the gate's `select:`.
	selectLine string
	// isExperiment ends the job at a build that fails.
	isExperiment bool
}

func (l *Lab) runInCopy(ctx context.Context, trial facts.Trial, tree *snapshot.Tree, carried, omitted []string, asked *part) (
	facts.Run, error,
) {
	tried, err := l.runJob(ctx, trial, copyJob{tree: tree, carried: carried, omitted: omitted, asked: asked})
	return tried.Run, err
}

func (l *Lab) takeCopy() (err error) {
	if l.copy == nil {
		l.copy, err = acquireCopy(l.workspace, "")
	}
	return err
}

// runJob takes a copy that cannot be made for a run that could not be made.
func (l *Lab) runJob(ctx context.Context, trial facts.Trial, job copyJob) (attempt, error) {
	g := l.gates[trial.Gate]
	if late := l.tooLate(ctx, g.Spec, job.asked != nil); late != nil {
		return attemptOf(*late), nil
	}
	ignored, err := l.c.Ignored()
	if err = cmp.Or(err, l.takeCopy()); err != nil {
		return attemptOf(noCopy(g.Spec, err)), context.Cause(ctx)
	}
	wanted := load{tree: job.tree, omitted: job.omitted, env: os.Environ(), outside: l.c.OutsidePaths(job.tree),
		ignored: slices.DeleteFunc(slices.Concat(ignored, l.c.Installed, job.carried), l.c.HoldsStore)}
	g.Spec.Timeout, g.Spec.Select = cmp.Or(job.limit, g.Spec.Timeout), cmp.Or(job.selectLine, g.Spec.Select)
	steps := append(l.buildsBefore(trial.Gate, ignored), g)
	for _, step := range steps {
		wanted.env = append(wanted.env, pairs(expanded(step.Spec.Env))...)
		wanted.outside = append(wanted.outside, l.survey.Around(step.Spec)...)
		wanted.commands += step.Spec.Run + "\n" + step.Scripts + "\n"
	}
	tried, err := l.runSteps(ctx, trial, wanted, steps, job)
	// Links to the dependencies are quick, and clones are faithful. An editor may also have opened a file by chance.
	if isLinked := l.copy.means == landlock && !l.copy.clones; err == nil && (tried.stray != "" || isLinked && tried.refused) {
		l.copy.clones = l.copy.means != overlay
		tried, err = l.runSteps(ctx, trial, wanted, steps, job)
	}
	if tried.stray != "" {
		return attemptOf(noCopy(g.Spec, fmt.Errorf("it read %s from the work tree, and not from the copy", tried.stray))), err
	}
	endedEarly := tried.Result.Outcome == evidence.Failed && len(tried.Report.Tests)+len(tried.Report.Diagnostics) == 0
	if l.copy.means == landlock && tried.refused && endedEarly {
		return attemptOf(noCopy(g.Spec, errors.New("it was refused a write outside the copy; confine.writable in flow.yml allows one"))), err
	}
	return tried, err
}

func attemptOf(run facts.Run) attempt { return attempt{Observation: Observation{Run: run}} }

func noCopy(gate config.Gate, why error) facts.Run {
	return notStarted(gate, evidence.CouldNotRun, fmt.Sprintf("no scratch copy: %v", why))
}

// An attempt is a gate's run in a copy, with what casts doubt on it.
type attempt struct {
	Observation
	// stray is a file that was read from the wrong tree.
	stray string
	// refused says that the gate, or a build before it, was refused a write.
	refused bool
}

// runSteps runs builds and then a gate in a newly filled copy.
func (l *Lab) runSteps(ctx context.Context, trial facts.Trial, wanted load, steps []gate, job copyJob) (tried attempt, err error) {
	defer l.copy.clear(ctx, wanted.tree.ID)
	loaded, err := l.copy.fill(ctx, wanted)
	if err == nil && job.isExperiment {
		err = os.MkdirAll(filepath.Join(l.copy.slot, slotMarks), 0o700)
	}
	if err != nil {
		return attemptOf(noCopy(l.gates[trial.Gate].Spec, err)), context.Cause(ctx)
	}
	strayRead, err := l.watchStrayReads(ctx, wanted.tree.ID)
	at := place{Tree: wanted.tree.ID, Scratch: l.copy.Dir, Env: loaded.added, Caches: filepath.Join(l.copy.slot, slotCaches),
		Sandbox: enclosure{loaded, l.Sandbox, l.c.Config.Models.Confine.Writable}}
	for i := 0; i < len(steps) && err == nil; i++ {
		if i > 0 && tried.Result.Outcome != evidence.Passed && job.isExperiment {
			tried.Unbuilt = true
			break
		} else if i > 0 && tried.Result.Outcome != evidence.Passed {
			loaded.dropCarriedOutput()
		}
		if i < len(steps)-1 {
			tried.Run, _, err = l.execute(ctx, steps[i].Spec, at, trial, nil)
		} else {
			at.Spots = job.spots
			tried.Run, err = l.listAndRun(ctx, steps[i].Spec, at, trial, job.asked)
		}
		tried.refused = tried.refused || wasRefused(tried.Run)
	}
	if err == nil && l.c.Input.InCopy && trial.IsFirstRun() && tried.Result.Outcome == evidence.Passed {
		err = l.noticeEdits(ctx, l.gates[trial.Gate], &tried.Run)
	}
	// A finding in a path dependency must have the name that it has in the work tree.
	back := moves{filepath.Join(l.copy.slot, slotTree): l.copy.surroundings()}
	for i, found := range tried.Report.Diagnostics {
		if filepath.IsAbs(found.File) {
			tried.Report.Diagnostics[i].File = filepath.ToSlash(filepath.Clean(back.path(filepath.Clean(found.File))))
		}
	}
	tried.stray, tried.Marks = strayRead(), l.copy.marks()
	return tried, err
}

// listAndRun runs the whole gate if a part needs a listing, and that fails.
func (l *Lab) listAndRun(ctx context.Context, gate config.Gate, at place, trial facts.Trial, asked *part) (facts.Run, error) {
	if asked != nil && asked.listed != nil {
		listing, _, err := l.record(ctx, gate, at, &part{list: true})
		if err != nil {
			return listing, err
		} else if !asked.listed(listing) {
			asked = nil
		}
	}
	run, _, err := l.execute(ctx, gate, at, trial, asked)
	return run, err
}

// wasRefused reports whether a run that did not pass speaks of a write that the system refused.
func wasRefused(run facts.Run) bool {
	said, _ := json.Marshal(run.Report)
	return run.Result.Outcome != evidence.Passed && results.ContainsAny(strings.ToLower(string(said)), syscall.EACCES.Error(), "eacces")
}

// buildsBefore lists the builds whose ignored output a gate may read. That output must be made from the copy's own source.
func (l *Lab) buildsBefore(i int, ignored []string) (builds []gate) {
	gate := l.gates[i]
	hasOutput := slices.ContainsFunc(ignored, func(path string) bool { return !work.IsSupport(l.workspace.Root, path) })
	needsBuild := results.ContainsAny(gate.Spec.Run+gate.Scripts, all.Footprint().NeedsBuild.List()...)
	if gate.Spec.Kind == config.KindBuild || gate.Spec.Parallel || !hasOutput && !needsBuild && l.c.OnDisk {
		return nil
	}
	for _, earlier := range l.gates[:i] {
		if mayNeed(gate.Spec, earlier.Spec) {
			builds = append(builds, earlier)
		}
	}
	return builds
}

// mayNeed reports whether a gate may read what another builds.
func mayNeed(gate, build config.Gate) bool {
	tool, _, _ := strings.Cut(build.Run, " ")
	sameTool := all.Footprint().SelfBuilding.Has(tool) && strings.HasPrefix(gate.Run, tool+" ")
	return build.Kind == config.KindBuild && !sameTool
}

// Prepares reports whether any tests may read what a gate makes: it is a build, or a check that is listed before them and is no slower.
func (l *Lab) Prepares(ctx context.Context, i int) bool {
	maker := l.gates[i].Spec
	for j, g := range l.gates {
		if j == i || g.Spec.Kind != config.KindTest && g.Spec.Kind != config.KindCheck {
			continue
		} else if mayNeed(g.Spec, maker) {
			return true
		} else if maker.Kind == config.KindCheck && work.MayPrepare(maker) && maker.Select == "" && i < j && g.Spec.Kind == config.KindTest {
			if tests := l.usual(ctx, g.Spec); tests == 0 || l.usual(ctx, maker) <= tests {
				return true
			}
		}
	}
	return false
}
