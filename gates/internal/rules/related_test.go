package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func awaited(f *facts.Facts) {
	f.RelatedFirst = true
	gate("test", ended(evidence.Deferred))(f)
}

func wave(n int, written ...string) option {
	return ranPart(facts.Trial{Only: facts.Related, Wave: n}, ranTests(written...))
}

func lastWave(n int) option {
	return ranPart(facts.Trial{Only: facts.Related, Wave: n + 1}, ended(evidence.NotRun))
}

func waveOnBase(written ...string) option {
	return ranPart(facts.Trial{Tree: facts.Base, Only: facts.Failures, Wave: 1}, ranTests(written...))
}

func waveAgain(written ...string) option {
	return ranPart(facts.Trial{Try: 1, Only: facts.Failures, Wave: 1}, ranTests(written...))
}

func TestRelatedTestsRejectAndNeverVerify(t *testing.T) {
	const deferred, goesOn = "GATE_DEFERRED unverified", "GATE_DEFERRED unverified; needs related tests"
	fails, again, added := wave(1, "TestTotals failed"), waveAgain("TestTotals failed"), edit(facts.TestEdit{Fate: facts.Added})
	unbuilt := ended(evidence.Failed)
	unbuilt.Report = facts.Report{Broken: []facts.BrokenSuite{{Suite: "shop"}}, Diagnostics: []facts.Diagnostic{{File: "sum.go", Message: "undefined: x"}}}
	unloaded := ended(evidence.Failed)
	unloaded.Report.Broken = []facts.BrokenSuite{{Suite: "new_test.py"}}
	first := facts.Trial{Only: facts.Related, Wave: 1}
	checkTable(t, []example{
		{"asked for", given(awaited), goesOn},
		{"all pass", given(awaited, wave(1, "TestOther passed"), wave(2, "TestTotals passed"), lastWave(2)), deferred},
		{"a failure is compared", given(awaited, fails), deferred + "; needs old checks, old code"},
		{"and tried again", given(awaited, fails, waveOnBase("TestTotals passed")), deferred + "; needs second try"},
		{"a new failure", given(awaited, fails, waveOnBase("TestTotals passed"), again), "TEST_FAILED rejected"},
		{"a flaky one", given(awaited, fails, waveOnBase("TestTotals passed"), waveAgain("TestTotals passed")), goesOn},
		{"one that fails alone on the base too", given(awaited, task("Make the tests pass."), fails, waveOnBase("TestTotals failed")), goesOn},
		{"even if the task names it", given(awaited, task("Fix TestTotals."), fails, waveOnBase("TestTotals failed")), goesOn},
		{"one that the base did not run", given(awaited, fails, waveOnBase()), goesOn},
		{"a new test", given(awaited, added, fails, waveOnBase(), again), "TEST_FAILED rejected"},
		{"in a file that needs the others", given(awaited, added, fails, waveOnBase(), waveAgain("TestOther failed", "TestTotals failed")), goesOn},
		{"that is to be red", given(awaited, task("Write a failing test first, and do not fix the bug."), added, fails, waveOnBase()), goesOn},
		{"no base", given(awaited, fails, ranPart(facts.Trial{Tree: facts.Base, Only: facts.Failures, Wave: 1}, ended(evidence.CouldNotRun))), goesOn},
		{"a failure with no name, as of a coverage threshold", given(awaited, ranPart(first, ended(evidence.Failed)), waveOnBase("TestOther passed")), goesOn},
		{"it does not compile", given(awaited, ranPart(first, unbuilt), waveOnBase("TestOther passed")), "TEST_FAILED rejected"},
		{"a new file that does not load alone", given(awaited, ranPart(first, unloaded), waveOnBase("TestOther passed")), goesOn},
		{"a gate that does nothing after them", given(awaited, wave(1, "TestOther passed"), ran(facts.Now, ended(evidence.Passed)),
			ran(facts.Base, ended(evidence.Passed))), "NO_TESTS unverified"},
		{"the whole gate has the last word", given(awaited, fails, waveOnBase("TestTotals passed"), again, ran(facts.Now, tests(facts.Passed)),
			ran(facts.Base, tests(facts.Passed))), ""},
	})
}

func TestTheResultSaysHowManyRelatedTestsRan(t *testing.T) {
	result, _ := decide(factsWith(awaited, wave(1, "TestOther passed"), wave(2, "TestOther passed", "TestTotals passed"), lastWave(2)))
	if got := result.Gates[0]; got.Outcome != evidence.Deferred || *got.Selected != (evidence.Selection{Tests: 2, Of: 100}) ||
		result.Summary != "2 related tests passed; the test gate was deferred: " {
		t.Errorf("%+v: %s", got, result.Summary)
	}
}
