package intent

import "testing"

func TestForbidsTests(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {"Fix the rounding. Don't add tests.", "No need for tests.", "Add discount(), skip the tests.", "Do it without writing tests.",
			"Do not write any new unit tests for this.", "No tests needed.", "Quick fix, no tests please.", "You don't need to add a test.",
			"Don't bother with tests, it is a script.", "Tests are not required.", "Don't add or change tests.", "No new tests.",
			"Don't add docs or tests.", "Add a test for fee. Actually, don't write tests."},
		false: {"", "Don't break the tests.", "Don't change the tests.", "Do not remove the tests.", "There are no tests yet.", "Don't skip the tests.",
			"Never change code without adding tests.", "Don't add tests that use the network.", "Don't forget to add tests.", "Skip the tests that need Docker.",
			"The parser has no tests, so add some.", "No tests fail.", "Fix it without changing the tests.", "Don't add tests. Now add tests for fee."},
	} {
		for _, text := range texts {
			if got := read(text).ForbidsTests(); got != want {
				t.Errorf("%q: got %v", text, got)
			}
		}
	}
}
