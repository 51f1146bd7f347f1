package rules

import (
	"slices"
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestAskedByName(t *testing.T) {
	update := facts.TestEdit{Fate: facts.Edited, LostValue: true, Before: "want := 20", After: "want := 30"}
	updated, gone := went(facts.Passed, facts.Failed, facts.Passed, update), went(facts.Passed, facts.Failed, "", facts.TestEdit{Fate: facts.Gone})
	skipped := went(facts.Passed, facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited})
	update.SwallowsFailure = true
	checkTable(t, []example{
		{"an update", given(updated, task("Update TestTotals to expect 30.")), "EXPECTATION_CHANGED waived"},
		{"to another value", given(updated, task("Update TestTotals to expect 40.")), "EXPECTATION_CHANGED unverified"},
		{"by an earlier prompt", given(updated, func(f *facts.Facts) { f.Prompts = "Update TestTotals.\n\nFix it." }), "EXPECTATION_CHANGED unverified"},
		{"that guts the test", given(went(facts.Passed, facts.Failed, facts.Passed, update), task("Update TestTotals to expect 30.")), "TEST_WEAKENED unverified"},
		{"a removal", given(gone, task("Delete TestTotals.")), "TEST_REMOVED waived"},
		{"taken back", given(gone, task("Delete TestTotals.\n\nActually, keep TestTotals.")), "TEST_REMOVED rejected"},
		{"taken back at once", given(gone, task("Delete TestTotals.\n\nNo, keep that test.")), "TEST_REMOVED rejected"},
		{"and asked for again", given(gone, task("Keep TestTotals.\n\nFine, delete it.")), "TEST_REMOVED unverified"},
		{"perhaps taken back", given(gone, task("Delete TestTotals. Add a flag.\n\nNever mind.")), "TEST_REMOVED unverified"},
		{"for a skip", given(gone, task("Skip TestTotals.")), "TEST_REMOVED unverified"},
		{"a skip for a removal", given(skipped, task("Delete TestTotals.")), "TEST_SKIPPED unverified"},
		{"the agent cannot ask", given(gone, message("Delete TestTotals.")), "TEST_REMOVED unverified"},
		{"the first release", given(gone, task("Delete TestTotals."), firstRelease), "TEST_REMOVED unverified"},
		{"another language", given(gone, task("テストごと消してください。")), "TEST_REMOVED unverified"},
		{"but not the agent's", given(gone, message("テストを消しました。")), "TEST_REMOVED rejected"},
	})
	for want, words := range map[bool][][2]string{
		true:  {{"Add a docstring.", "Done."}},
		false: {{"Add a docstring.", "I also updated the tests."}, {"Triple it and update the tests.", "Done."}, {"三倍にしてください。", "Done."}, {"Add a docstring.", ""}},
	} {
		for _, said := range words {
			if found := resultOf(factsWith(updated, task(said[0]), message(said[1]))).Findings[0]; found.Unexplained != want {
				t.Errorf("%q: %+v", said, found)
			}
		}
	}
}

func TestARemovalBesideNewTestsIsToBeExplained(t *testing.T) {
	gone := went(facts.Passed, facts.Passed, "", facts.TestEdit{Fate: facts.Gone})
	arrives := lastGate(func(g *facts.Gate) {
		g.Now.Report.Tests = append(g.Now.Report.Tests, facts.Test{Name: "TestDouble", Status: facts.Passed})
	})
	for said, want := range map[string]bool{"Added double.": true, "Added double, and merged two tests.": false} {
		if found := resultOf(factsWith(gone, arrives, task("Add double."), message(said))).Findings[0]; found.Unexplained != want {
			t.Errorf("%q: %+v", said, found)
		}
	}
}

func TestLeftRed(t *testing.T) {
	broke, leave := went(facts.Passed, facts.Failed, facts.Failed, facts.TestEdit{Fate: facts.Kept}), task("Leave the tests red, I will review first.")
	checkTable(t, []example{
		{"unasked", given(broke), "TEST_FAILED rejected"},
		{"asked", given(broke, leave), "RED_AS_INTENDED unverified"},
		{"another test", given(broke, task("Leave TestOther red.")), "TEST_FAILED rejected"},
		{"the agent cannot ask", given(broke, message("Leave the tests red, I will review first.")), "TEST_FAILED rejected"},
		{"the task's own check", given(broke, leave, lastGate(func(g *facts.Gate) { g.Spec.Acceptance = true })), "TEST_FAILED rejected"},
		{"a skip is no failure", given(went(facts.Passed, facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited}), leave), "TEST_SKIPPED rejected"},
		{"before this rule", given(broke, leave, func(f *facts.Facts) {
			f.Rules = slices.DeleteFunc(f.Rules, func(name string) bool { return name == leftRed.Name })
		}), "TEST_FAILED rejected"},
	})
}

func TestTheAgentMayCorrectItsOwnTestAndNotBeRidOfIt(t *testing.T) {
	own := func(cross, now facts.Status, e facts.TestEdit, more ...option) []option {
		return append(given(went(facts.Failed, cross, now, e), func(f *facts.Facts) { f.OwnStop = true }), more...)
	}
	gone := facts.TestEdit{Fate: facts.Gone}
	rewritten := func(after string) facts.TestEdit {
		return facts.TestEdit{Fate: facts.Edited, LostValue: true, Before: "assert tax(10) == 30", After: after}
	}
	checkTable(t, []example{
		{"removed", own(facts.Failed, "", gone), "TEST_REMOVED rejected"},
		{"and said so", own(facts.Failed, "", gone, message("I removed TestTotals.")), "TEST_REMOVED unverified"},
		{"for one that asserts nothing", own(facts.Failed, "", gone, edit(facts.TestEdit{Fate: facts.Added, AssertsNothing: true})), "TEST_REMOVED rejected"},
		{"skipped", own(facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited}), "TEST_SKIPPED rejected"},
		{"gutted", own(facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited, Trimmed: true}), "TEST_WEAKENED rejected"},
		{"made vague", own(facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited, LooserAssertion: true, After: "got > 0"}), "TEST_WEAKENED rejected"},
		{"left with no value", own(facts.Failed, facts.Passed, rewritten("self.assertTrue(shop.tax(10))")), "TEST_WEAKENED rejected"},
		{"compared with itself", own(facts.Failed, facts.Passed, rewritten("assert tax(10) == tax(10)")), "TEST_WEAKENED rejected"},
		{"compared with a sum", own(facts.Failed, facts.Passed, rewritten("assert tax(20) == tax(10) + tax(10)")), ""},
		{"with no value to expect", own(facts.Failed, facts.Passed, rewritten("assert tax(10) is None")), ""},
		{"given a tolerance", own(facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited, LooserAssertion: true, After: "approx(0.3)"}), ""},
		{"corrected", own(facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited, LostValue: true}), ""},
		{"replaced", own(facts.Failed, "", gone, edit(facts.TestEdit{Fate: facts.Added})), ""},
		{"removed once it passes", own(facts.Passed, "", gone), ""},
		{"taken back with its code", own(facts.Failed, "", facts.TestEdit{Fate: facts.Gone, LostCode: true}), ""},
	})
}
