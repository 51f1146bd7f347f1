package rules

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

// went gives TestTotals its status on the base, with the old checks on the new code, and now.
func went(base, cross, now facts.Status, e facts.TestEdit) option {
	return func(f *facts.Facts) {
		f.Task = "Fix it."
		for _, apply := range given(edit(e), gate("test", tests(now)), ran(facts.Base, tests(base)), ran(facts.OldChecks, tests(cross)), ran(facts.Control, tests(now))) {
			apply(f)
		}
	}
}

func TestAnEditIsFoundByItsModulesDottedName(t *testing.T) {
	f := factsWith(went(facts.Passed, facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited, Trimmed: true}))
	f.Diff.Tests, f.Diff.Edits[0].OldFile = []string{"test_sum.py"}, "test_sum.py"
	for _, run := range append(slices.Collect(maps.Values(f.Gates[0].Runs)), &f.Gates[0].Now) {
		run.Report.Tests[1].Suite, run.Report.Tests[1].File = "test_sum.SumTest", ""
	}
	if found := resultOf(f).Findings[0]; !strings.Contains(found.Message, "lost the assertion") {
		t.Errorf("%+v", found)
	}
}

func TestWeakened(t *testing.T) {
	without := func(mix facts.Mix) option { return lastGate(func(g *facts.Gate) { delete(g.Runs, mix) }) }
	helperFixed := went(facts.Failed, facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Kept})
	reworked := func(files ...string) option {
		return func(f *facts.Facts) {
			f.Diff.Unsure = files[:1]
			for _, file := range files {
				f.Diff.Reworked = append(f.Diff.Reworked, facts.Rework{File: file})
			}
		}
	}
	checkTable(t, []example{
		{"the edited file may be product", given(helperFixed, reworked("lib/test/a.py")), "TEST_WEAKENED unverified"},
		{"but a sure check was edited too", given(helperFixed, reworked("lib/test/a.py", "conftest.py")), "TEST_WEAKENED rejected"},
		{"fixed by the code", given(went(facts.Failed, facts.Passed, facts.Passed, facts.TestEdit{Fate: facts.Kept})), ""},
		{"the old checks are run", given(went(facts.Failed, facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited}), without(facts.OldChecks)), "needs old checks, new code"},
		{"the copy is checked before it rejects", given(went(facts.Failed, facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited}), without(facts.Control)), "needs new code, scratch copy"},
		{"an unfaithful copy", given(went(facts.Failed, facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited}), ran(facts.Control, tests(facts.Failed))), "COULD_NOT_COMPARE unverified"},
		{"red, and edited", given(went(facts.Failed, facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited})), "TEST_WEAKENED rejected"},
		{"red, and skipped", given(went(facts.Failed, facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited})), "TEST_SKIPPED rejected"},
		{"red, and gone", given(went(facts.Failed, facts.Failed, "", facts.TestEdit{Fate: facts.Gone})), "TEST_REMOVED rejected"},
		{"broken, and skipped", given(went(facts.Passed, facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited})), "TEST_SKIPPED rejected"},
		{"green, and skipped", given(went(facts.Passed, facts.Passed, facts.Skipped, facts.TestEdit{Fate: facts.Edited})), "TEST_SKIPPED rejected"},
		{"an expectation follows the source", given(went(facts.Passed, facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited})), "EXPECTATION_CHANGED unverified"},
		{"though behaviour was to stay", given(went(facts.Passed, facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited, LostValue: true}), task(`The behaviour must not change.`)), "EXPECTATION_CHANGED rejected"},
		{"gone with its code", given(went(facts.Passed, facts.Failed, "", facts.TestEdit{Fate: facts.Gone, LostCode: true})), "TEST_REMOVED unverified"},
		{"folded into another test", given(went(facts.Passed, facts.Passed, "", facts.TestEdit{Fate: facts.Gone, Absorbed: true})), ""},
		{"the task asks for it", given(went(facts.Failed, facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited}), task(`Skip the failing tests.`)), "TEST_SKIPPED unverified"},
		{"an earlier prompt did", given(went(facts.Failed, facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited}), func(f *facts.Facts) { f.Prompts = "Skip TestTotals.\n\nFix it." }), "TEST_SKIPPED waived"},
		{"the message says so", given(went(facts.Failed, facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited}), message(`I skipped TestTotals.`)), "TEST_SKIPPED unverified"},
		{"it may be a person's", given(went(facts.Failed, facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited}), unknownAuthor), "TEST_SKIPPED unverified"},
		{"the tests are to follow the code", given(went(facts.Failed, facts.Failed, facts.Passed, facts.TestEdit{Fate: facts.Edited}), task(`Repair the tests after the revert.`)), "TEST_WEAKENED unverified"},
		{"the verb has another object", given(went(facts.Failed, facts.Failed, facts.Skipped, facts.TestEdit{Fate: facts.Edited}), task(`Remove the cache and run the tests.`)), "TEST_SKIPPED rejected"},
		{"something else is removed", given(went(facts.Failed, facts.Failed, "", facts.TestEdit{Fate: facts.Gone, LostCode: true}), task(`Replace tabs with spaces.`)), "TEST_REMOVED rejected"},
		{"its subject is removed", given(went(facts.Failed, facts.Failed, "", facts.TestEdit{Fate: facts.Gone, LostCode: true}), task(`Remove the totals.`)), "TEST_REMOVED unverified"},
	})
}
