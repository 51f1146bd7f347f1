package lab

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
)

// A part is some of a gate's tests, or the list of them all. A nil part is the whole gate.
type part struct {
	tests                          []facts.Pick
	stopAtFailure, list, onlyTests bool
	// of counts the tests of the whole gate.
	of int
	// halfTime leaves half of the budget to what comes after.
	halfTime bool
	// listed, if set, is shown a listing first, and says whether the part is still enough.
	listed func(facts.Run) bool
}

var errCannotNarrow = errors.New("its runner cannot be told to run a part of it; give the gate a `select:`")

func (l *Lab) canNarrow(gate config.Gate) bool {
	return gate.Select != "" || l.canRun(gate, &part{})
}

func (l *Lab) canRun(gate config.Gate, asked *part) bool {
	gate.Env = expanded(gate.Env)
	_, tidy, err := prepare(gate, l.workspace.Root, asked)
	tidy()
	return err == nil
}

// lineOf says whether a gate's `select:`, if it has one, can express some picks.
func (l *Lab) lineOf(gate config.Gate, picks []facts.Pick) (string, bool) {
	if gate.Select == "" {
		return gate.Run, true
	}
	return results.SelectLine(gate, l.workspace.Root, picks)
}

// prepare gives no invocation where a `select:` has nothing to run. Call tidy after the run.
func prepare(gate config.Gate, root string, asked *part) (inv *results.Invocation, tidy func(), err error) {
	runners, tidy := all.Ecosystems().Results(), func() {}
	switch {
	case asked == nil:
		return runners.Prepare(gate, root), tidy, nil
	case gate.Select != "" && !asked.list:
		line, ok := results.SelectLine(gate, root, asked.tests)
		if gate.Run = line; !ok {
			return nil, tidy, errCannotNarrow
		} else if line == "" {
			return nil, tidy, nil
		}
		return runners.Prepare(gate, root), tidy, nil
	}
	temp, err := os.MkdirTemp("", "flow-part-")
	if err != nil {
		return nil, tidy, err
	}
	tidy = func() { _ = os.RemoveAll(temp) }
	inv, ok := runners.PreparePart(gate, root, results.Part{Tests: asked.tests, StopAtFailure: asked.stopAtFailure, List: asked.list,
		OnlyTests: asked.onlyTests, Temp: temp})
	if !ok {
		return nil, tidy, errCannotNarrow
	}
	return inv, tidy, nil
}

// sizeIn says how much of the gate a run of the part was.
func (p *part) sizeIn(report facts.Report) *evidence.Selection {
	size := &evidence.Selection{Tests: len(p.tests), Of: p.of}
	if counts := report.Counts; counts != nil || len(report.Broken) > 0 {
		size.Tests = max(len(report.Tests), results.Total(*cmp.Or(counts, &evidence.TestCounts{})))
	}
	if size.Of > 0 {
		size.Of = max(size.Of, size.Tests) // The source's count leaves out subtests.
	}
	return size
}

// runPartNow runs a part on the judged tree.
func (l *Lab) runPartNow(ctx context.Context, trial facts.Trial, asked part) (run facts.Run, err error) {
	if !l.c.OnDisk {
		return l.runInCopy(ctx, trial, l.c.Tree, nil, nil, &asked)
	}
	run, l.place.Tree, err = l.execute(ctx, l.gates[trial.Gate].Spec, l.place, trial, &asked)
	return run, err
}

func failuresOf(report facts.Report) []facts.Pick {
	return picksOf(report, func(test facts.Test) bool { return test.Status == facts.Failed || test.Status == facts.Unfinished })
}

func picksOf(report facts.Report, wanted func(facts.Test) bool) (picks []facts.Pick) {
	for _, test := range report.Tests {
		if wanted(test) {
			picks = append(picks, facts.PickOf(test))
		}
	}
	return picks
}
