package claims

import "testing"

func TestOnlySkippedTestsLoosenACount(t *testing.T) {
	for message, want := range map[string]bool{
		"All 9 tests pass (1 skipped).": true, "9 tests pass; `test_slow` is skipped.": true, "# pass 9\n# todo 1": true,
		"9 tests pass, with the network test skipped.": true, "I skipped TestSlow. 9 tests pass.": true,
		"Added the todo list. All 9 tests pass.": false, "Pending orders are ignored now. All 9 tests pass.": false,
		"The parser skips blank lines. All 9 tests pass.": false,
	} {
		if got := tellsOfSkips().MatchString(message); got != want {
			t.Errorf("%q: got %v", message, got)
		}
	}
}
