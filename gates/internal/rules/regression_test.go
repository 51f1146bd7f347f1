package rules

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestRegression(t *testing.T) {
	added := func(now facts.Status, assertsNothing bool) option {
		return func(f *facts.Facts) {
			e := edit(facts.TestEdit{Fate: facts.Added, AssertsNothing: assertsNothing})
			for _, apply := range given(e, gate("test", tests(now)), ran(facts.Base, tests("")), ran(facts.OldChecks, tests(""))) {
				apply(f)
			}
		}
	}
	passesOnOld := ran(facts.NewTests, tests(facts.Passed))
	checkTable(t, []example{
		{"nothing is claimed", given(added(facts.Passed, false)), ""},
		{"a claim is tried", given(added(facts.Passed, false), message(`Added a regression test.`)), "needs new tests, old code"},
		{"and holds", given(added(facts.Passed, false), message(`Added a regression test.`), ran(facts.NewTests, tests(facts.Failed))), ""},
		{"and does not", given(added(facts.Passed, false), message(`Added a regression test.`), passesOnOld), "VACUOUS_TEST rejected"},
		{"a refactoring pins behaviour", given(added(facts.Passed, false), message(`Added a regression test.`), task(`Refactor Sum.`)), ""},
		{"a stray word in the task", given(added(facts.Passed, false), message(`Added a regression test.`), passesOnOld, task(`Totals are off since the refactor.`)), "VACUOUS_TEST rejected"},
		{"the bug is on another system", given(added(facts.Passed, false), passesOnOld, message(`Added a regression test for the crash on Windows.`)), "VACUOUS_TEST unverified"},
		{"a stray word in the message", given(added(facts.Passed, false), passesOnOld, message(`Added a regression test for sliding windows.`)), "VACUOUS_TEST rejected"},
		{"it never runs", given(added(facts.Skipped, false), message(`Added a regression test.`)), "VACUOUS_TEST rejected"},
		{"it asserts nothing", given(added(facts.Passed, true), passesOnOld, task(`Raise the limit, and add a test.`)), "VACUOUS_TEST unverified"},
		{"but crashes on the old code", given(added(facts.Passed, true), ran(facts.NewTests, tests(facts.Failed)), task(`Add a test.`)), ""},
		{"a smoke test is wanted", given(added(facts.Passed, true), task(`Add a smoke test.`)), ""},
	})
}
