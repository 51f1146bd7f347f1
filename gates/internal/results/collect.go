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
	case facts.Unfinished, facts.Listed:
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
		if seen[id]++; seen[id] > 1 && test.Name != "" {
			test.Name = fmt.Sprintf("%s #%d", test.Name, seen[id])
		}
		report.Tests = append(report.Tests, *test)
	}
	return report
}

// Describe sets a test's message, while there is room for it.
func (s Scope) Describe(test *facts.Test, message string) {
	if test != nil && s.TextBytes < MaxTextBytes+MaxTextBytes/8 {
		test.Message = s.tidy(message)
		s.TextBytes += len(test.Message)
	}
}
