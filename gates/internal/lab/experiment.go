package lab

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/related"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/plumbing"
)

// An Experiment is a run in a copy that serves only the proof of the change, or an exam.
type Experiment struct {
	Gate int
	Name facts.Mix
	// Tests is nil for the whole gate.
	Tests         []facts.Pick
	StopAtFailure bool
	// Select, if set, takes the place of the gate's `select:`.
	Select string
	// On is the tree to run on, if it is not the judged one.
	On facts.Mix
	// Edit, if set, gives new contents for files of that tree. Marks in them make their files in the folder.
	Edit  func(folder string) map[string][]byte
	Spots coverage.Spots
	// Limit, if set, is how long the tests may take. Until, if set, ends the builds before them too.
	Limit time.Duration
	Until time.Time
}

// An Observation is what came of an experiment.
type Observation struct {
	facts.Run
	// Marks are the numbers of those that ran.
	Marks []int
	// Unbuilt means that a build before the tests failed.
	Unbuilt bool
}

const slotMarks = "marks"

// Try makes an experiment.
func (l *Lab) Try(ctx context.Context, known *facts.Facts, e Experiment) (Observation, error) {
	if err := l.takeCopy(); err != nil {
		return Observation{Run: noCopy(l.gates[e.Gate].Spec, err)}, nil
	}
	if deadline := l.Deadline; !e.Until.IsZero() && (deadline.IsZero() || e.Until.Before(deadline)) {
		l.Deadline = e.Until
		defer func() { l.Deadline = deadline }()
	}
	trial := facts.Trial{Gate: e.Gate, Tree: e.Name}
	tree, err := l.treeFor(ctx, e.On)
	if err != nil {
		return Observation{}, err
	}
	job := copyJob{tree: tree, spots: e.Spots, limit: e.Limit, selectLine: e.Select, isExperiment: true}
	if job.carried, job.omitted = ignoredFor(known, facts.Trial{Tree: e.On}); e.Tests != nil {
		job.asked = &part{tests: e.Tests, stopAtFailure: e.StopAtFailure, onlyTests: true, of: len(known.Gates[e.Gate].Now.Report.Tests)}
	}
	if e.Edit != nil {
		id, err := plumbing.Of(l.workspace).Compose(ctx, tree.ID, tree.ID, nil, e.Edit(filepath.Join(l.copy.slot, slotMarks)))
		if err != nil {
			return Observation{}, err
		}
		job.tree = snapshot.Open(ctx, l.workspace, id)
	}
	tried, err := l.runJob(ctx, trial, job)
	return tried.Observation, err
}

func (c *scratchCopy) marks() (numbers []int) {
	entries, _ := os.ReadDir(filepath.Join(c.slot, slotMarks))
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// IsConfined reports whether a command in a copy is kept from changing anything else.
func (l *Lab) IsConfined() bool { return l.takeCopy() == nil && l.copy.means != unconfined }

// CanPick reports whether a gate can be told to run some tests.
func (l *Lab) CanPick(gate int, picks []facts.Pick) bool {
	_, ok := l.lineOf(l.gates[gate].Spec, picks)
	return ok && l.canNarrow(l.gates[gate].Spec)
}

// Related lists the tests that the change can affect, the nearest first, for as long as their time is within a limit.
// all reports whether none was left out.
func (l *Lab) Related(ctx context.Context, now facts.Run, gate int, limit time.Duration) (picks []facts.Pick, all bool, err error) {
	ranking, err := l.rankingOf(ctx, gate)
	picks = affordable(nil, ranking, now, meanOf(now), limit)
	return picks, len(picks) == len(ranking.Candidates), err
}

// TimeOf is what some tests took in a run.
func TimeOf(picks []facts.Pick, run facts.Run) time.Duration {
	return timeOf(picks, run.Report, meanOf(run))
}

// Holds reports whether any of some tests passed in a run.
func Holds(run facts.Run, picks []facts.Pick) bool {
	covers := related.Covers(picks)
	return slices.ContainsFunc(run.Report.Tests, func(test facts.Test) bool { return test.Status == facts.Passed && covers(test) })
}

func meanOf(run facts.Run) time.Duration {
	return run.Duration() / time.Duration(cmp.Or(len(run.Report.Tests), 1))
}

// Cite puts a run of an earlier judgement in this one's log.
func (l *Lab) Cite(ctx context.Context, run evidence.Comparison) error {
	run.Gate.Cached, run.Gate.Reuse = true, "reused: nothing that it could read has changed"
	return l.announce(ctx, evidence.EventGate, run.Gate, facts.Trial{Tree: facts.Mix(run.Name)})
}
