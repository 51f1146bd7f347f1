package results

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

// Limits on what is kept. Totals stay right beyond them.
const (
	maxTests       = 50_000
	MaxExtraFailed = 2_000
	maxDiagnostics = 20_000
	MaxSuites      = 2_000
	maxMessage     = 2_000
	MaxTextBytes   = 8 << 20
)

func Total(c evidence.TestCounts) int { return c.Passed + c.Failed + c.Skipped }

// Tally adds n tests of a status to the counts.
func Tally(c *evidence.TestCounts, status facts.Status, n int) {
	switch status {
	case facts.Passed:
		c.Passed += n
	case facts.Failed:
		c.Failed += n
	case facts.Skipped:
		c.Skipped += n
	case facts.Unfinished:
	}
}

func Sum(a, b evidence.TestCounts) evidence.TestCounts {
	return evidence.TestCounts{Passed: a.Passed + b.Passed, Failed: a.Failed + b.Failed, Skipped: a.Skipped + b.Skipped}
}

// A Collector gathers what the formats find. A copy of it is a point that can be returned to.
type Collector struct {
	Hints     Hints
	Report    facts.Report
	committed []*facts.Test
	totals    evidence.TestCounts
	// Uncounted means that some tests passed without being counted.
	Uncounted bool
	// kept and textBytes are the memory spent so far.
	kept, TextBytes int
}

// A Scope is where one stream's findings go, and the folder that its paths start from.
type Scope struct {
	*Collector
	Place
}

// Recognise notes that a runner ran, even if it ran no test.
func (c *Collector) Recognise(runner string) {
	if !slices.Contains(c.Report.Runners, runner) {
		c.Report.Runners = append(c.Report.Runners, runner)
	}
}

// Broke notes a suite that did not compile or load, or that crashed.
func (s Scope) Broke(suite, file, message string) {
	if len(s.Report.Broken) < MaxSuites {
		broken := facts.BrokenSuite{Suite: strings.Clone(suite), File: strings.Clone(file), Message: s.tidy(message)}
		s.Report.Broken = append(s.Report.Broken, broken)
	}
}

func (c *Collector) finish() facts.Report {
	report := c.Report
	if len(report.Runners) > 0 && !c.Uncounted {
		report.Counts = &c.totals
	}
	seen := make(map[[2]string]int, len(c.committed))
	report.Tests = slices.Grow(report.Tests, len(c.committed))
	for _, test := range c.committed {
		id := [2]string{test.Suite, test.Name}
		if seen[id]++; seen[id] > 1 {
			test.Name = fmt.Sprintf("%s #%d", test.Name, seen[id])
		}
		report.Tests = append(report.Tests, *test)
	}
	return report
}

// A Batch holds one run's tests until the run is known to be real.
type Batch struct {
	Tests []*facts.Test
	// Named counts the results that were read, kept or not.
	Named evidence.TestCounts
	// Overflowed means that a limit kept some of them out.
	Overflowed bool
}

// Add records a result. Past the limits it returns a test that is not kept.
func (s Scope) Add(b *Batch, suite, name string, status facts.Status) *facts.Test {
	Tally(&b.Named, status, 1)
	test := &facts.Test{Suite: suite, Name: name, Status: status}
	s.Keep(b, test)
	return test
}

// Keep adds a test to a batch without counting it, and reports whether there was room.
func (s Scope) Keep(b *Batch, test *facts.Test) bool {
	tests, bytes := maxTests, MaxTextBytes
	if test.Status == facts.Failed {
		tests, bytes = tests+MaxExtraFailed, bytes+MaxTextBytes/8
	}
	if s.kept >= tests || s.TextBytes >= bytes {
		b.Overflowed = true
		return false
	}
	test.Suite, test.Name = strings.Clone(test.Suite), strings.Clone(s.Scrub(test.Name))
	s.kept, s.TextBytes = s.kept+1, s.TextBytes+len(test.Suite)+len(test.Name)
	b.Tests = append(b.Tests, test)
	return true
}

// Settle gives a test that was added earlier its status.
func (b *Batch) Settle(test *facts.Test, status facts.Status) {
	Tally(&b.Named, test.Status, -1)
	Tally(&b.Named, status, 1)
	test.Status = status
}

// Undescribed finds the first failure that fits and has no message yet.
func (b *Batch) Undescribed(fits func(*facts.Test) bool) *facts.Test {
	for _, test := range b.Tests {
		if test.Status == facts.Failed && test.Message == "" && fits(test) {
			return test
		}
	}
	return nil
}

// Describe sets a test's message, while there is room for it.
func (s Scope) Describe(test *facts.Test, message string) {
	if test != nil && s.TextBytes < MaxTextBytes+MaxTextBytes/8 {
		test.Message = s.tidy(message)
		s.TextBytes += len(test.Message)
	}
}

// Commit ends a run that printed its totals. Failures that the totals deny were some test's own output.
func (s Scope) Commit(runner string, b *Batch, totals evidence.TestCounts) {
	if totals.Failed == 0 {
		b.Tests = slices.DeleteFunc(b.Tests, func(t *facts.Test) bool { return t.Status == facts.Failed && !t.Parent })
	}
	if Total(b.Named) < Total(totals) {
		s.Report.Partial = true
	}
	if len(s.Report.Subtotals) < MaxSuites {
		s.Report.Subtotals = append(s.Report.Subtotals, totals)
	}
	s.Take(runner, b, totals)
}

// CutShort ends a run that never printed its totals.
func (s Scope) CutShort(runner string, b *Batch) {
	s.Report.CutShort = true
	s.Take(runner, b, b.Named)
}

// Take moves a batch into the report, and empties it.
func (s Scope) Take(runner string, b *Batch, totals evidence.TestCounts) {
	s.Recognise(runner)
	s.Report.Partial = s.Report.Partial || b.Overflowed
	s.committed, s.totals = append(s.committed, b.Tests...), Sum(s.totals, totals)
	*b = Batch{}
}

// Discard gives back the room of tests that turned out to be none.
func (s Scope) Discard(b *Batch) {
	s.kept -= len(b.Tests)
	*b = Batch{}
}
