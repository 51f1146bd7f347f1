package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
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
	byID    map[testID]*facts.Test
	// suites have a test in the run, and brokenSuites did not compile, load or finish.
	suites, brokenSuites map[string]bool
	// failures are the failed tests, without those that only contain failed ones.
	failures []facts.Test
	// aroundFailure holds the names that a failed test is inside of.
	aroundFailure map[testID]bool
}

func index(run *facts.Run) testIndex {
	x := testIndex{run: run}
	if !usable(run) {
		return x
	}
	x.ordered, x.byID = run.Report.Tests, make(map[testID]*facts.Test, len(run.Report.Tests))
	x.suites, x.brokenSuites, x.aroundFailure = map[string]bool{}, map[string]bool{}, map[testID]bool{}
	for i, test := range x.ordered {
		x.byID[idOf(test)], x.suites[test.Suite] = &x.ordered[i], true
	}
	for _, suite := range run.Report.Broken {
		x.brokenSuites[suite.Suite] = true
	}
	x.failures = lists.Filter(x.ordered, func(test facts.Test) bool { return x.status(test) == failed })
	for _, test := range x.failures {
		for _, parent := range parentsOf(test.Name) {
			x.aroundFailure[testID{test.Suite, parent}] = true
		}
	}
	x.failures = slices.DeleteFunc(x.failures, x.holdsFailure)
	return x
}

func (x testIndex) holdsFailure(test facts.Test) bool {
	return test.Parent && x.aroundFailure[idOf(test)]
}

func statusOf(ended facts.Status) status {
	switch ended {
	case facts.Passed:
		return passed
	case facts.Skipped:
		return skipped
	case facts.Failed, facts.Unfinished:
		return failed
	case facts.Listed:
	}
	return unknown
}

func (x testIndex) status(test facts.Test) status {
	if x.byID == nil {
		return unknown
	}
	if found, ok := x.byID[idOf(test)]; ok {
		return statusOf(found.Status)
	}
	report := &x.run.Report
	// A run that stops at its first failure never reaches later suites.
	neverReached := red(x.run) && !x.suites[test.Suite]
	switch {
	case report.CutShort || neverReached || x.brokenSuites[""] || x.brokenSuites[test.Suite]:
		return broken
	case report.Partial:
		return unknown
	}
	return absent
}

// parentsOf lists the names that a test of this name would be inside of.
func parentsOf(name string) (parents []string) {
	for i := range len(name) {
		if strings.IndexByte("/ [:", name[i]) >= 0 {
			parents = append(parents, name[:i])
		}
	}
	return parents
}

// family is the name that a subtest or one set of parameters shares with its siblings, or "".
func family(test facts.Test) string {
	if at := strings.IndexAny(test.Name, "/["); at > 0 && !strings.Contains(test.Name[:at], " ") {
		return test.Name[:at]
	}
	return ""
}

var nameParts = lazy.Regexp(`::| > | › |/|\[.*`)

// parentsFirst puts subtests and a table's rows after all other tests.
func parentsFirst(tests []facts.Test) []facts.Test {
	isRow := func(test facts.Test) bool { return family(test) != "" }
	return append(slices.DeleteFunc(slices.Clone(tests), isRow), lists.Filter(tests, isRow)...)
}

// subjectOf gives the names by which people may speak of a test.
func subjectOf(name string) intent.Subject {
	test := facts.Test{Name: name}
	subject := intent.Subject{Names: []string{test.Name}, IsTest: true}
	if parts := slices.DeleteFunc(nameParts().Split(test.Name, -1), func(part string) bool { return part == "" }); len(parts) > 0 {
		last := parts[len(parts)-1]
		subject.Names = append(subject.Names, last, family(test))
		if !strings.Contains(last, " ") {
			subject.Names = append(subject.Names, last[strings.LastIndexByte(last, '.')+1:])
		}
	}
	subject.Names = slices.Clip(subject.Names)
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
