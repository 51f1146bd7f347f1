package results

import (
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/shell"
)

// A Run holds the tests of one run of a runner until the run is known to be real. A Format embeds it, and adds Read.
// Commit, CutShort, Take and Discard each leave it ready for the next run.
type Run struct {
	Scope
	Runner string
	// Running is set by a line that only this runner prints.
	Running bool
	Tests   []*facts.Test
	// Named counts the results that were read, kept or not.
	Named evidence.TestCounts
	// Overflowed means that a limit kept some of them out.
	Overflowed bool
	// Entry is the failure whose text is being printed.
	Entry Failure
}

// NewRun has no tests yet.
func (s Scope) NewRun(runner string) Run { return Run{Scope: s, Runner: runner} }

// Active implements Format.
func (r *Run) Active() bool { return r.Running }

// End implements Format.
func (r *Run) End() {
	if r.CloseEntry(); r.Running {
		r.CutShort()
	}
}

// CloseEntry ends the text of a failure.
func (r *Run) CloseEntry() { r.Entry.Close(r.Scope) }

// Add records a result. Past the limits it returns a test that is not kept.
func (r *Run) Add(suite, name string, status facts.Status) *facts.Test {
	Tally(&r.Named, status, 1)
	test := &facts.Test{Suite: suite, Name: name, Status: status}
	r.Keep(test)
	return test
}

// Keep adds a test to the run without counting it, and reports whether there was room.
func (r *Run) Keep(test *facts.Test) bool {
	tests, bytes := maxTests, MaxTextBytes
	if test.Status == facts.Failed {
		tests, bytes = tests+MaxExtraFailed, bytes+MaxTextBytes/8
	}
	if r.kept >= tests || r.TextBytes >= bytes {
		r.Overflowed = true
		return false
	}
	test.Suite, test.Name = strings.Clone(test.Suite), strings.Clone(r.Scrub(test.Name))
	r.kept, r.TextBytes = r.kept+1, r.TextBytes+len(test.Suite)+len(test.Name)
	r.Tests = append(r.Tests, test)
	return true
}

// Settle gives a test that was added earlier its status.
func (r *Run) Settle(test *facts.Test, status facts.Status) {
	Tally(&r.Named, test.Status, -1)
	Tally(&r.Named, status, 1)
	test.Status = status
}

// Undescribed finds the first failure that fits and has no message yet.
func (r *Run) Undescribed(fits func(*facts.Test) bool) *facts.Test {
	for _, test := range r.Tests {
		if test.Status == facts.Failed && test.Message == "" && fits(test) {
			return test
		}
	}
	return nil
}

// Commit ends a run that printed its totals. Failures that the totals deny were some test's own output.
func (r *Run) Commit(totals evidence.TestCounts) {
	if totals.Failed == 0 {
		r.Tests = slices.DeleteFunc(r.Tests, func(t *facts.Test) bool { return t.Status == facts.Failed && !t.Parent })
	}
	if Total(r.Named) < Total(totals) {
		r.Report.Partial = true
	}
	if len(r.Report.Subtotals) < MaxSuites {
		r.Report.Subtotals = append(r.Report.Subtotals, totals)
	}
	r.Take(totals)
}

// CutShort ends a run that never printed its totals.
func (r *Run) CutShort() {
	r.Report.CutShort = true
	r.Take(r.Named)
}

// Take moves the tests into the report.
func (r *Run) Take(totals evidence.TestCounts) {
	r.Recognise(r.Runner)
	r.Report.Partial = r.Report.Partial || r.Overflowed
	r.committed, r.totals = append(r.committed, r.Tests...), Sum(r.totals, totals)
	*r = r.NewRun(r.Runner)
}

// Discard gives back the room of tests that turned out to be none.
func (r *Run) Discard() {
	r.kept -= len(r.Tests)
	*r = r.NewRun(r.Runner)
}

// Marks are the words or symbols with which a runner gives each result.
type Marks struct{ Passed, Failed, Skipped shell.Words }

// Status is "" for anything else.
func (m Marks) Status(mark string) facts.Status {
	switch {
	case m.Passed.Has(mark):
		return facts.Passed
	case m.Failed.Has(mark):
		return facts.Failed
	case m.Skipped.Has(mark):
		return facts.Skipped
	}
	return ""
}
