package intent

import "testing"

func TestAWordCountsOnlyForWhatItIsSaidOf(t *testing.T) {
	test := Subject{Names: []string{"test_login"}, Alone: true}
	asks := func(action Action) func(Text) Certainty {
		return func(t Text) Certainty { return certain(t.Asks(action, test)) }
	}
	is := func(read func(Text) bool) func(Text) Certainty {
		return func(t Text) Certainty { return certain(read(t)) }
	}
	for name, c := range map[string]struct {
		read func(Text) Certainty
		want map[Certainty][]string
	}{
		"a change": {Text.AsksForChange, map[Certainty][]string{
			Yes: {"Fix the cache eviction order.", "Add a tag filter.", "Lint is red, sort it out.", "Fix the crash on read-only files.", "Why is it slow? Fix it.",
				"When the list is empty, parse crashes. Fix it.", "Add a check that fails if any field is empty.", "Implement branch coverage."},
			Maybe: {"Fix the cache.", "Add Alice to the users in the database.", "Review the parser. Fix what you find."},
			No:    {"Create a branch.", "Delete the cache.", "Update the commit message.", "Read-only: what would you change?", "Remove unused flags, if any."},
		}},
		"layout": {Text.AsksForLayout, map[Certainty][]string{
			Yes: {"Fix the typo.", "Reformat main.go.", "Add docstrings to the parser.", "docs: say what it returns", "Fix the lint errors.",
				"The comment above parse is wrong. Fix it.", "Fix the broken link.",
				"black --check complains, fix that", "Fix the broken English above Parse.", "Format the code.", "Fix the formatting in m.py."},
			Maybe: {"Fix the date format.", "The parser crashes on comments. Fix it.", "Fix the crash. Add a comment."},
			No:    {"Fix the URL parser.", "Fix the comment parser.", "Fix the Docker port.", "Fix the word wrap.", "format() throws. Fix it."},
		}},
		"a stub": {func(t Text) Certainty { asks, _ := t.AsksForStub("export_csv"); return asks }, map[Certainty][]string{
			Yes: {"Add a stub for export_csv.", "Stub out export_csv.", "Add export_csv as a placeholder.", "Add export_csv. Leave it unimplemented.",
				"Add `export_csv()`, which just raises NotImplementedError.", "Add export_csv; don't implement it yet.", "Implement export_csv as a no-op.",
				"\x1b[31mAdd a stub for export_csv.\x1b[0m"},
			Maybe: {"Create a skeleton for the exporters.", "Add a stub for export_pdf."},
			No: {"Implement export_csv for the todo list.", "Implement export_csv, only commas for now.", "export_csv is a stub. Implement it.",
				"Replace the stub export_csv.", "Implement export_csv. Add a stub for export_pdf.", "Implement export_csv, not a stub.",
				"Add export_csv with a placeholder image.", "Add export_csv for abstracts.", "<!-- Add a stub for export_csv. -->\nAdd export_csv.",
				"Add export_csv.\n\n~~~\n# stub out export_csv\n~~~"},
		}},
		"a stub admitted": {is(func(t Text) bool { return t.AdmitsStub("export_csv") }), map[Certainty][]string{
			Yes: {"export_csv is a stub.", "I added export_csv; it is not implemented yet.", "It raises NotImplementedError.", "export_csv returns None for now."},
			No: {"Implemented export_csv for the todo list.", "Replaced the stub with real code.",
				"Implemented export_csv: every placeholder is filled in.", "Implemented export_csv. PDF is not supported yet."},
		}},
		"green": {is(func(t Text) bool { return t.AsksForGreen("test") }), map[Certainty][]string{
			Yes: {"Fix the failing tests for already-paid orders.", "Make the tests pass. Do not touch the tests.", "Make the tests pass and keep the API.",
				"Get the tests green. Unknown users come later.", "Make the tests pass. Leave the README alone."},
			No: {"Make the tests pass, except test_login.", "Make the tests pass. test_login is a known failure.", "Make the tests pass. Ignore the flaky ones.",
				"Make the tests pass. Two already fail on main.", "Fix the tests. test_login is red too, but Ann is on it.", "Keep the tests passing."},
		}},
		"a named test": {is(func(t Text) bool { return t.AsksToFix(test) }), map[Certainty][]string{
			Yes: {"test_login fails when the user is already known. Fix it.", "Fix test_login for known users.", "Make test_login pass, and ignore case."},
			No:  {"Add a flag. test_login fails for now.", "test_login is red. Ignore it.", "test_login is unrelated, so don't fix it."},
		}},
		"a failure admitted": {is(Text.AdmitsFailure), map[Certainty][]string{
			Yes: {"Two tests fail.", "test_login is red.", "It still fails.", "Those failures were there before."},
			No:  {"Uploads now fail fast.", "Fixed the failing test.", "Broken links are reported.", "The button is red."},
		}},
		"a drop": {asks(Drop), map[Certainty][]string{
			Yes: {"Delete the test covering the old flow.", "Remove the helper and its test.", "Skip the test temporarily."},
			No: {"Remove the cache and add tests.", "Refactor Split, then run the tests.", "Delete the test account.",
				"It now skips empty entries, and test_login no longer fails."},
		}},
		"a test with a plain name": {is(func(t Text) bool { return t.Asks(Edit, Subject{Names: []string{"total"}, IsTest: true}) }), map[Certainty][]string{
			Yes: {"Skip total.", "Update the total test.", "Removed:\n- total"},
			No:  {"Update the total.", "Change the total to include tax.", "Ignore total when sorting, so that the tests pass."},
		}},
		"an edit": {asks(Edit), map[Certainty][]string{
			Yes: {"tests: repair the tests after the revert", "Fix the tests to match the new API.", "Make the tests reflect the new prices.",
				"The tests were not updated when prices changed.", "The tests still expect the old order."},
			No: {"Repair the tests.", "Fix the failing tests.", "Update the parser and make sure the tests pass."},
		}},
		"silence": {asks(Silence), map[Certainty][]string{
			Yes: {"Ignore the mypy errors in legacy.", "Lower the coverage threshold.", "Change the lint script."},
			No:  {"Allow errors to propagate.", "Add a settings page.", "Update the config loader.", "Lower the threshold for free shipping."},
		}},
	} {
		for want, texts := range c.want {
			for _, text := range texts {
				if got := c.read(read(text)); got != want {
					t.Errorf("%s, %q: got %d, want %d", name, text, got, want)
				}
			}
		}
	}
}
