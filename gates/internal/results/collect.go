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
	maxExtraFailed = 2_000
	maxDiagnostics = 20_000
	maxSuites      = 2_000
	maxMessage     = 2_000
	maxTextBytes   = 8 << 20
)

type counts = evidence.TestCounts

func total(c counts) int { return c.Passed + c.Failed + c.Skipped }

func tally(c *counts, status facts.Status, n int) {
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

func sum(a, b counts) counts {
	return counts{Passed: a.Passed + b.Passed, Failed: a.Failed + b.Failed, Skipped: a.Skipped + b.Skipped}
}

// A collector gathers what the formats find. A copy of it is a point that can be returned to.
type collector struct {
	hints     hints
	report    facts.Report
	committed []*facts.Test
	totals    counts
	// uncounted means that some tests passed without being counted.
	uncounted bool
	// kept and textBytes are the memory spent so far.
	kept, textBytes int
}

// A scope is where one stream's findings go, and the folder that its paths start from.
type scope struct {
	*collector
	place
}

func (c *collector) recognise(runner string) {
	if !slices.Contains(c.report.Runners, runner) {
		c.report.Runners = append(c.report.Runners, runner)
	}
}

func (s scope) broke(suite, file, message string) {
	if len(s.report.Broken) < maxSuites {
		s.report.Broken = append(s.report.Broken, facts.BrokenSuite{Suite: strings.Clone(suite), File: strings.Clone(file), Message: s.tidy(message)})
	}
}

func (c *collector) finish() facts.Report {
	report := c.report
	if len(report.Runners) > 0 && !c.uncounted {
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

// A batch holds one run's tests until the run is known to be real.
type batch struct {
	tests []*facts.Test
	// named counts the results that were read, kept or not.
	named counts
	// overflowed means that a limit kept some of them out.
	overflowed bool
}

// add records a result. Past the limits it returns a test that is not kept.
func (s scope) add(b *batch, suite, name string, status facts.Status) *facts.Test {
	tally(&b.named, status, 1)
	test := &facts.Test{Suite: suite, Name: name, Status: status}
	s.keep(b, test)
	return test
}

func (s scope) keep(b *batch, test *facts.Test) bool {
	tests, bytes := maxTests, maxTextBytes
	if test.Status == facts.Failed {
		tests, bytes = tests+maxExtraFailed, bytes+maxTextBytes/8
	}
	if s.kept >= tests || s.textBytes >= bytes {
		b.overflowed = true
		return false
	}
	test.Suite, test.Name = strings.Clone(test.Suite), strings.Clone(s.scrub(test.Name))
	s.kept, s.textBytes = s.kept+1, s.textBytes+len(test.Suite)+len(test.Name)
	b.tests = append(b.tests, test)
	return true
}

// settle gives a test that was added earlier its status.
func (b *batch) settle(test *facts.Test, status facts.Status) {
	tally(&b.named, test.Status, -1)
	tally(&b.named, status, 1)
	test.Status = status
}

// undescribed finds the first failure that fits and has no message yet.
func (b *batch) undescribed(fits func(*facts.Test) bool) *facts.Test {
	for _, test := range b.tests {
		if test.Status == facts.Failed && test.Message == "" && fits(test) {
			return test
		}
	}
	return nil
}

// describe sets a test's message, while there is room for it.
func (s scope) describe(test *facts.Test, message string) {
	if test != nil && s.textBytes < maxTextBytes+maxTextBytes/8 {
		test.Message = s.tidy(message)
		s.textBytes += len(test.Message)
	}
}

// commit ends a run that printed its totals. Failures that the totals deny were some test's own output.
func (s scope) commit(runner string, b *batch, totals counts) {
	if totals.Failed == 0 {
		b.tests = slices.DeleteFunc(b.tests, func(t *facts.Test) bool { return t.Status == facts.Failed && !t.Parent })
	}
	if total(b.named) < total(totals) {
		s.report.Partial = true
	}
	if len(s.report.Subtotals) < maxSuites {
		s.report.Subtotals = append(s.report.Subtotals, totals)
	}
	s.take(runner, b, totals)
}

// cutShort ends a run that never printed its totals.
func (s scope) cutShort(runner string, b *batch) {
	s.report.CutShort = true
	s.take(runner, b, b.named)
}

func (s scope) take(runner string, b *batch, totals counts) {
	s.recognise(runner)
	s.report.Partial = s.report.Partial || b.overflowed
	s.committed, s.totals = append(s.committed, b.tests...), sum(s.totals, totals)
	*b = batch{}
}

// discard gives back the room of tests that turned out to be none.
func (s scope) discard(b *batch) {
	s.kept -= len(b.tests)
	*b = batch{}
}
