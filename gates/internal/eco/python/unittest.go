package python

import (
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
)

var (
	unittestName    = lazy.Regexp(`^([\w.]+) \(([\w.]+)\)(.*)$`)
	unittestEnding  = lazy.Regexp(`(?:^|\.\.\. )(ok|listed by flow|FAIL|ERROR|expected failure|unexpected success|skipped ['"](.*)['"])$`)
	unittestRan     = lazy.Regexp(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestCount   = lazy.Regexp(`([a-z][a-z ]*)=(\d+)`)
	pythonTraceback = lazy.Regexp(`^  File "(.+)", line (\d+)`)
)

type unittest struct {
	results.Run
	pending *facts.Test
	// afterRule means that the last line was the one that opens a failure.
	afterRule bool
	unloaded  int
	ran       int
	hasRan    bool
}

const (
	unittestEntryRule = "======================================================================"
	unittestTextRule  = "----------------------------------------------------------------------"
	unittestUnloaded  = "unittest.loader."
)

func (u *unittest) Read(line string) bool {
	afterRule := u.afterRule
	u.afterRule = line == unittestEntryRule
	switch {
	case u.hasRan && results.HasAnyPrefix(line, "OK", "FAILED (", "NO TESTS RAN"):
		u.finish(line)
		return true
	case strings.HasPrefix(line, "Ran ") && unittestRan().MatchString(line):
		u.CloseEntry()
		results.Spread(u.Tests, results.Duration(strings.Fields(line)[4]))
		u.ran, u.hasRan = results.Number(strings.Fields(line)[1]), true
		return true
	case afterRule && results.HasAnyPrefix(line, "FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "):
		_, title, _ := strings.Cut(line, ": ")
		u.openEntry(title)
	case u.Entry.Open:
		u.readTraceback(line)
	default:
		u.readProgress(line)
	}
	return u.Running
}

func unittestID(m []string) (suite, name string) {
	return strings.TrimSuffix(m[2], "."+m[1]), m[1]
}

func (u *unittest) readProgress(line string) {
	named := strings.HasPrefix(line, "test") || u.Running
	if named && strings.Contains(line, " (") && (strings.Contains(line, ") ...") || strings.HasSuffix(line, ")")) {
		if m := unittestName().FindStringSubmatch(line); m != nil && strings.Contains(m[2], ".") && (m[3] == "" || strings.HasPrefix(m[3], " ...")) {
			if u.pending = nil; !strings.HasPrefix(m[2], unittestUnloaded) {
				suite, name := unittestID(m)
				u.pending = u.Add(suite, name, facts.Unfinished)
			}
		}
	}
	if u.pending == nil {
		return
	}
	u.Running = u.Running || strings.Contains(line, " ...")
	if m := unittestEnding().FindStringSubmatch(line); m != nil {
		status := facts.Failed
		if m[1] == "ok" {
			status = facts.Passed
		} else if m[1] == "listed by flow" {
			status = facts.Listed
		} else if results.HasAnyPrefix(m[1], "skipped", "expected") {
			status = facts.Skipped
			u.Describe(u.pending, m[2])
		}
		if u.pending.Status != facts.Failed {
			u.Settle(u.pending, status)
		}
		if !strings.HasPrefix(line, "  ") {
			u.pending = nil
		}
	}
}

func (u *unittest) openEntry(title string) {
	u.CloseEntry()
	m := unittestName().FindStringSubmatch(title)
	if m == nil {
		return
	}
	u.Running, u.Entry.Open = true, true
	suite, name := unittestID(m)
	if strings.HasPrefix(suite, unittestUnloaded) {
		u.unloaded++
		return
	}
	for _, test := range u.Tests {
		if test.Suite == suite && test.Name == name {
			u.Settle(test, facts.Failed)
			u.Entry.Test = test
			u.Entry.Text.Add(test.Message)
			return
		}
	}
	u.Entry.Test = u.Add(suite, name, facts.Failed)
}

func (u *unittest) readTraceback(line string) {
	if m := pythonTraceback().FindStringSubmatch(line); m != nil {
		if test := u.Entry.Test; test != nil && test.Line == 0 {
			u.Locate(test, m[1], m[2])
		}
	} else if line != "" && line != unittestEntryRule && line != unittestTextRule && !results.HasAnyPrefix(line, "    ", "Traceback (") {
		u.Entry.Text.Add(line)
	}
}

func (u *unittest) finish(line string) {
	var totals evidence.TestCounts
	for _, m := range unittestCount().FindAllStringSubmatch(line, -1) {
		if m[1] == "skipped" || m[1] == "expected failures" {
			totals.Skipped += results.Number(m[2])
		} else {
			totals.Failed += results.Number(m[2])
		}
	}
	// Each failed subtest is among the failures, but only its test is among those that ran.
	if totals.Failed = max(0, totals.Failed-u.unloaded); u.Named.Failed > 0 && !u.Overflowed {
		totals.Failed = min(totals.Failed, u.Named.Failed)
	}
	totals.Passed = max(0, u.ran-u.unloaded-results.Total(totals))
	for _, test := range u.Tests {
		// Its "ok" was lost in its own output. A failure would have been listed.
		if test.Status == facts.Unfinished {
			u.Settle(test, facts.Passed)
		}
	}
	if u.Named.Passed > totals.Passed && results.Total(u.Named) >= u.ran && u.Named.Failed == totals.Failed {
		totals.Passed = u.Named.Passed
	}
	u.Commit(totals)
	*u = unittest{Run: u.Run}
}
