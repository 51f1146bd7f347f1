package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

// ranTests is a run of tests written as "TestA passed", each perhaps with a message after that.
func ranTests(written ...string) facts.Run {
	run := ended(evidence.Passed)
	run.Report = facts.Report{Runners: []string{"go test"}, Counts: &evidence.TestCounts{}}
	for _, text := range written {
		words := append(strings.SplitN(text, " ", 3), "")
		test := facts.Test{Suite: "shop", Name: words[0], Status: facts.Status(words[1]), Message: words[2]}
		switch run.Report.Tests = append(run.Report.Tests, test); test.Status {
		case facts.Failed:
			run.Result.Outcome, run.Result.ExitCode = evidence.Failed, 1
			run.Report.Counts.Failed++
		case facts.Skipped:
			run.Report.Counts.Skipped++
		default:
			run.Report.Counts.Passed++
		}
	}
	return run
}

func ranPart(trial facts.Trial, run facts.Run) option {
	return func(f *facts.Facts) {
		run.Result.Name, run.Result.Evidence = "test", evidence.RecordID(fmt.Sprint(trial))
		run.Result.Selected = &evidence.Selection{Tests: len(run.Report.Tests), Of: 100}
		f.Add(trial, run)
	}
}

func inQuestion(mix facts.Mix, written ...string) option {
	return ranPart(facts.Trial{Tree: mix, Only: facts.InQuestion}, ranTests(written...))
}

func retried(written ...string) option {
	return ranPart(facts.Trial{Try: 1, Only: facts.Failures}, ranTests(written...))
}

func TestAPartStandsForAComparisonOnlyIfItLeavesNoDoubt(t *testing.T) {
	now := func(totals string) option { return gate("test", ranTests("TestOther passed", "TestTotals "+totals)) }
	const wholeBase, wholeOld = "needs old checks, old code", "needs old checks, new code"
	edited, added := edit(facts.TestEdit{Fate: facts.Edited}), edit(facts.TestEdit{Fate: facts.Added})
	checkTable(t, []example{
		{"a test outside the part is not new", given(now("passed"), inQuestion(facts.Base, "TestTotals passed")), ""},
		{"nor is it removed", given(now("passed"), added, ran(facts.Base, ranTests("TestOther passed")), inQuestion(facts.OldChecks)), ""},
		{"a new failure", given(now("failed"), inQuestion(facts.Base, "TestTotals passed"), retried("TestTotals failed")), "TEST_FAILED rejected"},
		{"an old one", given(now("failed want 1"), inQuestion(facts.Base, "TestTotals failed want 1")), "OLD_FAILURE unverified"},
		{"one that fails otherwise alone", given(now("failed want"), inQuestion(facts.Base, "TestTotals failed no table")), wholeBase},
		{"a failure that the part left out", given(now("failed"), inQuestion(facts.Base, "TestOther passed")), wholeBase},
		{"a new test is left out of the base", given(now("failed"), added, inQuestion(facts.Base), retried("TestTotals failed")), "TEST_FAILED rejected"},
		{"a skip that the part left out", given(now("skipped"), inQuestion(facts.Base, "TestOther passed")), wholeBase},
		{"a test that vanished unedited", given(now("passed"), inQuestion(facts.Base, "TestGone passed")), wholeBase},
		{"what passes alone is tried whole", given(now("failed"), inQuestion(facts.Base, "TestTotals passed"), retried("TestTotals passed")), "needs second try"},
		{"and compared whole", given(now("failed"), inQuestion(facts.Base, "TestTotals passed"), retried("TestTotals passed"),
			ran(facts.Retry, ranTests("TestOther passed", "TestTotals failed"))), wholeBase},
		{"unless there is no time", given(now("failed"), inQuestion(facts.Base, "TestTotals passed"), retried("TestTotals passed"),
			ran(facts.Retry, ended(evidence.Deferred))), "FLAKY unverified"},
		{"a test seems fixed", given(now("passed"), inQuestion(facts.Base, "TestTotals failed")), "needs new code, scratch copy"},
		{"and is", given(now("passed"), inQuestion(facts.Base, "TestTotals failed"), inQuestion(facts.Control, "TestTotals passed")), ""},
		{"or only needs the others", given(now("passed"), inQuestion(facts.Base, "TestTotals failed"), inQuestion(facts.Control, "TestTotals failed")), wholeBase},
		{"an edited expectation", given(now("passed"), edited, inQuestion(facts.Base, "TestTotals passed"), inQuestion(facts.OldChecks, "TestTotals failed")),
			"EXPECTATION_CHANGED unverified"},
		{"a weakened test", given(now("passed"), edited, inQuestion(facts.Base, "TestTotals failed"), inQuestion(facts.OldChecks, "TestTotals failed"),
			inQuestion(facts.Control, "TestTotals passed")), "TEST_WEAKENED rejected"},
		{"an unedited test fails alone", given(now("passed"), added, inQuestion(facts.Base), inQuestion(facts.OldChecks, "TestOther failed")), wholeOld},
		{"an old failure was left out", given(now("passed"), added, ran(facts.Base, ranTests("TestOther failed")), inQuestion(facts.OldChecks)), wholeOld},
	})
}

func TestAPartIsAskedForFirstAndShownAsItRan(t *testing.T) {
	options := given(gate("test", ranTests("TestOther passed", "TestTotals passed")), edit(facts.TestEdit{Fate: facts.Added}))
	if _, trials := decide(factsWith(options...)); !slices.Equal(trials, []facts.Trial{{Tree: facts.Base, Only: facts.InQuestion}}) {
		t.Errorf("wanted %v", trials)
	}
	if _, trials := decide(factsWith(append(options, firstRelease)...)); !slices.Equal(trials, []facts.Trial{{Tree: facts.Base}}) {
		t.Errorf("the first release wanted %v", trials)
	}
	result, _ := decide(factsWith(append(options, inQuestion(facts.Base, "TestOther failed"), inQuestion(facts.OldChecks, "TestOther passed"),
		inQuestion(facts.Control, "TestOther passed"))...))
	if result.Verdict != evidence.Verified || len(result.Comparisons) != 3 || result.Comparisons[0].Gate.Selected == nil ||
		!slices.Equal(result.Progress.New, []string{"TestTotals"}) || !slices.Equal(result.Progress.Fixed, []string{"TestOther"}) {
		t.Errorf("%+v\n%+v", result, result.Progress)
	}
}
