package results

import (
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

var (
	unittestName    = lazy.Regexp(`^(\w+) \(([\w.]+)\)(.*)$`)
	unittestEnding  = lazy.Regexp(`(?:^|\.\.\. )(ok|FAIL|ERROR|expected failure|unexpected success|skipped ['"](.*)['"])$`)
	unittestRan     = lazy.Regexp(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestCount   = lazy.Regexp(`([a-z][a-z ]*)=(\d+)`)
	pythonTraceback = lazy.Regexp(`^  File "(.+)", line (\d+)`)
)

type unittest struct {
	scope
	unittestRun
}

type unittestRun struct {
	batch
	running bool
	pending *facts.Test
	// afterRule means that the last line was the one that opens a failure.
	afterRule bool
	entry     failure
	unloaded  int
	ran       int
	hasRan    bool
}

func (u *unittest) active() bool { return u.running }

const (
	unittestEntryRule = "======================================================================"
	unittestTextRule  = "----------------------------------------------------------------------"
	unittestUnloaded  = "unittest.loader."
)

func (u *unittest) read(line string) bool {
	afterRule := u.afterRule
	u.afterRule = line == unittestEntryRule
	switch {
	case u.hasRan && hasAnyPrefix(line, "OK", "FAILED (", "NO TESTS RAN"):
		u.finish(line)
		return true
	case strings.HasPrefix(line, "Ran ") && unittestRan().MatchString(line):
		u.entry.close(u.scope)
		u.ran, u.hasRan = number(strings.Fields(line)[1]), true
		return true
	case afterRule && hasAnyPrefix(line, "FAIL: ", "ERROR: ", "UNEXPECTED SUCCESS: "):
		_, title, _ := strings.Cut(line, ": ")
		u.openEntry(title)
	case u.entry.open:
		u.readTraceback(line)
	default:
		u.readProgress(line)
	}
	return u.running
}

func unittestID(m []string) (suite, name string) {
	return strings.TrimSuffix(m[2], "."+m[1]), m[1]
}

func (u *unittest) readProgress(line string) {
	named := strings.HasPrefix(line, "test") || u.running
	if named && strings.Contains(line, " (") && (strings.Contains(line, ") ...") || strings.HasSuffix(line, ")")) {
		if m := unittestName().FindStringSubmatch(line); m != nil && strings.Contains(m[2], ".") && (m[3] == "" || strings.HasPrefix(m[3], " ...")) {
			if u.pending = nil; !strings.HasPrefix(m[2], unittestUnloaded) {
				suite, name := unittestID(m)
				u.pending = u.add(&u.batch, suite, name, facts.Unfinished)
			}
		}
	}
	if u.pending == nil {
		return
	}
	u.running = u.running || strings.Contains(line, " ...")
	if m := unittestEnding().FindStringSubmatch(line); m != nil {
		status := facts.Failed
		if m[1] == "ok" {
			status = facts.Passed
		} else if hasAnyPrefix(m[1], "skipped", "expected") {
			status = facts.Skipped
			u.describe(u.pending, m[2])
		}
		if u.pending.Status != facts.Failed {
			u.settle(u.pending, status)
		}
		if !strings.HasPrefix(line, "  ") {
			u.pending = nil
		}
	}
}

func (u *unittest) openEntry(title string) {
	u.entry.close(u.scope)
	m := unittestName().FindStringSubmatch(title)
	if m == nil {
		return
	}
	u.running, u.entry.open = true, true
	suite, name := unittestID(m)
	if strings.HasPrefix(suite, unittestUnloaded) {
		u.unloaded++
		return
	}
	for _, test := range u.tests {
		if test.Suite == suite && test.Name == name {
			u.settle(test, facts.Failed)
			u.entry.test = test
			u.entry.text.add(test.Message)
			return
		}
	}
	u.entry.test = u.add(&u.batch, suite, name, facts.Failed)
}

func (u *unittest) readTraceback(line string) {
	if m := pythonTraceback().FindStringSubmatch(line); m != nil {
		if test := u.entry.test; test != nil && test.Line == 0 {
			u.locate(test, m[1], m[2])
		}
	} else if line != "" && line != unittestEntryRule && line != unittestTextRule && !hasAnyPrefix(line, "    ", "Traceback (") {
		u.entry.text.add(line)
	}
}

func (u *unittest) finish(line string) {
	var totals counts
	for _, m := range unittestCount().FindAllStringSubmatch(line, -1) {
		if m[1] == "skipped" || m[1] == "expected failures" {
			totals.Skipped += number(m[2])
		} else {
			totals.Failed += number(m[2])
		}
	}
	// Each failed subtest is among the failures, but only its test is among those that ran.
	if totals.Failed = max(0, totals.Failed-u.unloaded); u.named.Failed > 0 && !u.overflowed {
		totals.Failed = min(totals.Failed, u.named.Failed)
	}
	totals.Passed = max(0, u.ran-u.unloaded-total(totals))
	for _, test := range u.tests {
		// Its "ok" was lost in its own output. A failure would have been listed.
		if test.Status == facts.Unfinished {
			u.settle(test, facts.Passed)
		}
	}
	if u.named.Passed > totals.Passed && total(u.named) >= u.ran && u.named.Failed == totals.Failed {
		totals.Passed = u.named.Passed
	}
	u.commit("unittest", &u.batch, totals)
	u.unittestRun = unittestRun{}
}

func (u *unittest) end() {
	if u.running {
		u.entry.close(u.scope)
		u.cutShort("unittest", &u.batch)
	}
}
