package rules

import (
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
)

func failing(message string) facts.Run {
	run := tests(facts.Failed)
	run.Report.Tests[1].Message = message
	return run
}

func copied(message string) facts.Run {
	run := failing(message)
	run.Scratch = true
	return run
}

func TestRed(t *testing.T) {
	quick, late := tests(facts.Failed), ran(facts.Base, ended(evidence.Deferred))
	quick.Result.DurationMS = 1
	beside := func(f *facts.Facts) { f.Diff.Source = []string{"cart/sum.go"} }
	checkTable(t, []example{
		{"the base comes first", given(gate("test", tests(facts.Failed))), "needs old checks, old code"},
		{"a new failure", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Passed))), "TEST_FAILED rejected"},
		{"a quick one is tried again", given(gate("test", quick), ran(facts.Base, tests(facts.Passed))), "needs second try"},
		{"flaky", given(gate("test", quick), ran(facts.Base, tests(facts.Passed)), ran(facts.Retry, tests(facts.Passed))), "FLAKY unverified"},
		{"the task's own check", given(gate("test", tests(facts.Failed)), lastGate(func(g *facts.Gate) { g.Spec.Acceptance = true })), "TEST_FAILED rejected"},
		{"an old failure", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Failed)), task(`Add a flag.`)), "OLD_FAILURE unverified"},
		{"it fails in another way on the base", given(gate("test", failing("got 2")), ran(facts.Base, copied("denied"))), "needs new code, scratch copy"},
		{"which the copy causes", given(gate("test", failing("got 2")), ran(facts.Base, copied("denied")), ran(facts.Control, copied("denied"))), "COULD_NOT_COMPARE unverified"},
		{"which the old code causes", given(gate("test", failing("got 2")), ran(facts.Base, copied("nil map")), ran(facts.Control, copied("got 2"))), "OLD_FAILURE unverified"},
		{"only in another place", given(gate("test", failing("no /a/x at 0x1f")), ran(facts.Base, copied("no /b/c/x at 0x2e"))), "OLD_FAILURE unverified"},
		{"the first release asked no more", given(gate("test", failing("got 2")), ran(facts.Base, copied("denied")), firstRelease), "OLD_FAILURE unverified"},
		{"green is asked for", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Failed)), task(`Make all tests pass.`)), "TEST_FAILED rejected"},
		{"a stray word excuses nothing", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Failed)), task(`Make all tests pass. Lookups must ignore case.`)), "TEST_FAILED rejected"},
		{"as it did in the first release", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Failed)), task(`Make all tests pass. Lookups must ignore case.`), firstRelease), "OLD_FAILURE unverified"},
		{"it is excused", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Failed)), task(`Make all tests pass. Ignore TestTotals.`)), "OLD_FAILURE unverified"},
		{"test first", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests("")), task(`Write a failing test for it.`)), "RED_AS_INTENDED unverified"},
		{"the product is meant to fail", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests("")), task(`Sum is supposed to fail on overflow.`)), "TEST_FAILED rejected"},
		{"no base", given(gate("test", tests(facts.Failed)), ran(facts.Base, ended(evidence.CouldNotRun)), message(`Sum now fails fast.`)), "TEST_FAILED rejected"},
		{"no base, and admitted", given(gate("test", tests(facts.Failed)), ran(facts.Base, ended(evidence.CouldNotRun)), message(`TestTotals still fails.`)), "COULD_NOT_COMPARE unverified"},
		{"no time for the base", given(gate("test", tests(facts.Failed)), late, task(`Add a flag.`)), "COULD_NOT_COMPARE unverified"},
		{"no time, beside the edit", given(gate("test", tests(facts.Failed)), late, beside), "TEST_FAILED rejected"},
		{"no time, named by the task", given(gate("test", tests(facts.Failed)), late, task(`Fix TestTotals.`)), "TEST_FAILED rejected"},
		{"no time, a new test", given(gate("test", tests(facts.Failed)), late, edit(facts.TestEdit{Fate: facts.Added})), "TEST_FAILED rejected"},
		{"no time, an edited file", given(green, gate("build", lint("sum.go")), late), "BUILD_FAILED rejected"},
		{"no time, another file", given(green, gate("build", lint("main.go")), late), "COULD_NOT_COMPARE unverified"},
		{"a new lint finding beside an old one", given(green, gate("lint", lint("a.py", "b.py")), ran(facts.Base, lint("a.py"))), "LINT_FAILED rejected; OLD_FAILURE unverified"},
	})
}

func TestNoNewFailuresIsNotSaidBesideOne(t *testing.T) {
	for _, files := range [][]string{{"a.py"}, {"a.py", "b.py"}} {
		result, _ := decide(factsWith(green, gate("lint", lint(files...)), ran(facts.Base, lint("a.py"))))
		old := result.Findings[len(result.Findings)-1]
		if old.Code != finding.OldFailure || strings.HasPrefix(old.Message, noNewFailures) != (len(files) == 1) {
			t.Errorf("with findings in %v: %+v", files, result.Findings)
		}
	}
}
