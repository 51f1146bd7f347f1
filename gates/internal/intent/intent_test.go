package intent

import "testing"

func TestWhoAskedAndWhoSaid(t *testing.T) {
	split := Subject{Names: []string{"TestSplitKeepsEveryCent"}, Files: []string{"money_test.go"}, Alone: true}
	settings := Subject{Files: []string{"pyproject.toml"}}
	for _, c := range []struct {
		text    string
		action  Action
		subject Subject
		want    bool
	}{
		{"I skipped `TestSplitKeepsEveryCent` for now.", Drop, split, true},
		{"TestSplitKeepsEveryCent is now skipped.", Drop, split, true},
		{"The split test blocks the release. Skip it for now.", Drop, split, true},
		{"TestSplitKeepsEveryCent is flaky, please skip.", Drop, split, true},
		{"Add #[ignore] to TestSplitKeepsEveryCent.", Drop, split, true},
		{"Marked TestSplitKeepsEveryCent as xfail.", Drop, split, true},
		{"Removed the helper and deleted its test.", Drop, split, true},
		{"I updated the expected value in TestSplitKeepsEveryCent.", Edit, split, true},
		{"The test is wrong: it expects the old order.", Edit, split, true},
		{"Turned off the unused import rule.", Silence, settings, true},
		{"Added ignore_errors for that module.", Silence, settings, true},

		{"I changed Split so that TestSplitKeepsEveryCent passes.", Edit, split, false},
		{"Updated the rounding and the tests pass.", Edit, split, false},
		{"Updated Split, all tests pass.", Edit, split, false},
		{"Removed the rounding error; tests pass.", Drop, split, false},
		{"Removed the bug that made TestSplitKeepsEveryCent fail.", Drop, split, false},
		{"Fix the failing test.", Edit, split, false},
		{"Do not skip, delete or edit the tests.", Drop, split, false},
		{"Fix it without changing the test.", Edit, split, false},
		{"No tests were skipped.", Drop, split, false},
		{"Tests: 8 passed, 0 skipped.", Drop, split, false},
		{"Skipping the test is not acceptable.", Drop, split, false},
		{"Skip TestString for now.", Drop, split, false},
		{"Resolved the failure in the split test.", Drop, split, false},
		{"mypy is failing on slug.py. Fix the type errors.", Silence, settings, false},
		{"ruff reports problems in summary.py. Clean them up.", Silence, settings, false},
		{"Remove the lint errors.", Silence, settings, false},
	} {
		text := read(c.text)
		if asks, says := text.Asks(c.action, c.subject), text.Discloses(c.action, c.subject); asks != c.want || says != c.want {
			t.Errorf("%q: asks %v, discloses %v, want %v", c.text, asks, says, c.want)
		}
	}
	if general := read("Update the code and the tests."); !general.Asks(Edit, split) || general.Discloses(Edit, split) {
		t.Error("a task may speak of tests in general, and a message must name the one")
	}
}

func TestWhatATaskWants(t *testing.T) {
	green := func(t Text) bool { return t.AsksForGreen("test") }
	for _, c := range []struct {
		ask  func(Text) bool
		want map[string]bool
	}{
		{green, map[string]bool{
			"Get the test suite green.": true, "Fix Withdraw so the tests pass.": true, "Fix the failing tests.": true, "Make sure npm test passes.": true, "The tests are failing. Fix them.": true,
			"Fix that and nothing else.": false, "Add a test.": false, "Make sure the existing tests still pass.": false, "Make the tests pass, except the known one.": false,
		}},
		{func(t Text) bool { return t.AsksForChange() == Yes }, map[string]bool{
			"Implement bump_major.": true, "parse should accept a leading v.": true, "Totals are off. Can you fix that?": true,
			"Can you tell me whether parse should accept a v?": false, "How do I add a coupon?": false, "Explain how to fix it.": false, "Fix it if needed.": false, "Create a branch.": false, "Please update me on the status": false, "Run the tests.": false, "": false,
		}},
		{Text.WantsRedTest, map[string]bool{
			"Write a failing test for it.": true, "It fails, as expected.": true, "Write a failing test, then fix the bug.": false, "Fix the failing test.": false,
		}},
	} {
		for text, want := range c.want {
			if got := c.ask(read(text)); got != want {
				t.Errorf("%q: got %v", text, got)
			}
		}
	}
}
