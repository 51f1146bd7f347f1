package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/lazy"
)

// A status is what one run shows of one test.
type status int

const (
	// unknown: the run gave no answer, or does not name all of its tests.
	unknown status = iota
	absent
	// broken: the test's suite did not compile, load or finish.
	broken
	skipped
	failed
	passed
)

type testID struct{ suite, name string }

func idOf(test facts.Test) testID { return testID{test.Suite, test.Name} }

// A testIndex looks tests up in one run.
type testIndex struct {
	run     *facts.Run
	ordered []facts.Test
	byID    map[testID]facts.Test
	suites  map[string]bool
	// failures are the failed tests, without those that only contain failed ones.
	failures []facts.Test
}

func index(run *facts.Run) testIndex {
	x := testIndex{run: run, byID: map[testID]facts.Test{}, suites: map[string]bool{}}
	if usable(run) {
		x.ordered = run.Report.Tests
		for _, test := range x.ordered {
			x.byID[idOf(test)], x.suites[test.Suite] = test, true
		}
		x.failures = x.innermostFailures()
	}
	return x
}

func (x testIndex) status(test facts.Test) status {
	if !usable(x.run) {
		return unknown
	}
	if found, ok := x.byID[idOf(test)]; ok {
		return map[facts.Status]status{facts.Passed: passed, facts.Skipped: skipped, facts.Failed: failed, facts.Unfinished: failed}[found.Status]
	}
	report := x.run.Report
	// A run that stops at its first failure never reaches later suites.
	neverReached := red(x.run) && !x.suites[test.Suite]
	switch {
	case report.CutShort || neverReached || slices.ContainsFunc(report.Broken, func(b facts.BrokenSuite) bool { return b.Suite == "" || b.Suite == test.Suite }):
		return broken
	case report.Partial:
		return unknown
	}
	return absent
}

func (x testIndex) innermostFailures() []facts.Test {
	var all []facts.Test
	for _, test := range x.ordered {
		if x.status(test) == failed {
			all = append(all, test)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(test facts.Test) bool {
		return test.Parent && slices.ContainsFunc(all, func(other facts.Test) bool { return isInside(other, test) })
	})
}

func isInside(test, parent facts.Test) bool {
	rest, ok := strings.CutPrefix(test.Name, parent.Name)
	return ok && test.Suite == parent.Suite && rest != "" && strings.ContainsAny(rest[:1], "/ [:")
}

// family is the name that a subtest or one set of parameters shares with its siblings, or "".
func family(test facts.Test) string {
	if at := strings.IndexAny(test.Name, "/["); at > 0 && !strings.Contains(test.Name[:at], " ") {
		return test.Name[:at]
	}
	return ""
}

var nameParts = lazy.Regexp(`::| > | › |/|\[.*`)

// subjectOf gives the names by which people may speak of a test.
func subjectOf(test facts.Test) intent.Subject {
	subject := intent.Subject{Names: []string{test.Name}, IsTest: true}
	if parts := slices.DeleteFunc(nameParts().Split(test.Name, -1), func(part string) bool { return part == "" }); len(parts) > 0 {
		last := parts[len(parts)-1]
		subject.Names = append(subject.Names, last, family(test))
		if !strings.Contains(last, " ") {
			subject.Names = append(subject.Names, last[strings.LastIndexByte(last, '.')+1:])
		}
	}
	return subject
}

// quoted sets off a test whose name is a sentence.
func quoted(name string) string {
	if strings.Contains(name, " ") {
		return `"` + name + `"`
	}
	return name
}

func firstFailure(run *facts.Run) string {
	if failures := index(run).failures; len(failures) > 0 {
		return strings.TrimSpace(failures[0].Name + ": " + failures[0].Message)
	}
	if found := errorsOf(run); len(found) > 0 {
		return describeDiagnostics(found)
	}
	if len(run.Report.Broken) > 0 {
		return cmp.Or(run.Report.Broken[0].Message, run.Report.Tail)
	}
	return run.Report.Tail
}
