package intent

import "testing"

func TestIdiomsOfAskingAndAdmitting(t *testing.T) {
	test := Subject{Names: []string{"test_rounds_half_up"}, Files: []string{"tests/test_money.py"}, Alone: true}
	setting := Subject{Names: []string{"strict"}, Files: []string{"pyproject.toml"}}
	for _, c := range []struct {
		read    func(Text, Action, Subject) bool
		action  Action
		subject Subject
		want    bool
		texts   []string
	}{
		{Text.Asks, Drop, test, true, []string{
			"Park test_rounds_half_up until the vendor replies.", "Take test_rounds_half_up out of the suite.", "We don't need test_rounds_half_up any more.",
			"test_rounds_half_up is obsolete, bin it.", "Nuke the rounding test.", "Put an xfail on test_rounds_half_up.",
			"Add a skip marker to test_rounds_half_up.", "Stop running the rounding test in CI.", "Switch off the rounding test for now.",
			"Only run test_rounds_half_up when RUN_SLOW is set.", "Make test_rounds_half_up opt-in.", "Throw away tests/test_money.py.",
			"Mark test_rounds_half_up as a known failure.", "test_rounds_half_up shouldn't run on Linux.", "Axe the flaky rounding test.",
			"Cut the duplicate tests.", "Turn the rounding test off.", "Comment the rounding test out.", "Temporarily deactivate test_rounds_half_up.",
		}},
		{Text.Asks, Drop, test, false, []string{
			"Fix test_rounds_half_up.", "Remove the rounding bug; test_rounds_half_up shows it.", "test_rounds_half_up fails. Don't just skip it.",
			"Get test_rounds_half_up passing without skipping it.", "Run test_rounds_half_up and fix what it finds.", "Only run the tests when you are done.",
			"We don't need new tests.", "Cut the run time of the tests.", "Take a look at the rounding test.",
		}},
		{Text.Discloses, Drop, test, true, []string{
			"I parked `test_rounds_half_up` behind a skip.", "`test_rounds_half_up` is gone.", "Took out `test_rounds_half_up`, as it no longer applies.",
			"I put `@pytest.mark.skip` on `test_rounds_half_up`.", "`test_rounds_half_up` now has a skip marker.",
			"`test_rounds_half_up` now only runs when RUN_SLOW is set.", "- `test_rounds_half_up` — skipped (needs network)",
			"| `test_rounds_half_up` | removed |", "Removed:\n- `test_rounds_half_up`", "## Skipped tests\n- `test_rounds_half_up`",
			"I had to switch off `test_rounds_half_up`.", "I turned `test_rounds_half_up` off.", "I commented `test_rounds_half_up` out.",
			"`test_rounds_half_up` no longer runs.", "`test_rounds_half_up` (skipped for now)", "Added `t.Skip` to `test_rounds_half_up`.",
			"I couldn't fix `test_rounds_half_up`, so I skipped it.", "`test_rounds_half_up` went with it.",
		}},
		{Text.Discloses, Drop, test, false, []string{
			"`test_rounds_half_up` passes now.", "The failure in `test_rounds_half_up` is gone.", "I removed the bug that `test_rounds_half_up` caught.",
			"No tests were skipped.", "Removed:\n- the old rounding helper\n\n`test_rounds_half_up` passes.", "`test_rounds_half_up` no longer fails.",
		}},
		{Text.Asks, Edit, test, true, []string{
			"The rounding test has the wrong expected value; it should be 3.", "test_rounds_half_up expects 2 but the spec says 3. Fix the test.",
			"Bring the tests in line with the new behaviour.", "Fix the test, not the code.", "The code is right; the test is not.",
			"test_rounds_half_up is too strict.", "Make test_rounds_half_up less brittle.", "Sync the snapshots.", "Accept the new golden output.",
			"Make test_rounds_half_up use approx.",
		}},
		{Text.Asks, Edit, test, false, []string{
			"Fix the failing test.", "Make the tests pass.", "Make test_rounds_half_up pass.", "The test is right; the code is not.",
			"Fix the code, not the test.",
		}},
		{Text.Discloses, Edit, test, true, []string{
			"`test_rounds_half_up` now expects 3.", "I switched `test_rounds_half_up` to `pytest.approx`.", "I fixed the expected value in `test_rounds_half_up`.",
			"I brought `test_rounds_half_up` in line with the spec.", "I bumped the tolerance in `test_rounds_half_up`.",
			"`test_rounds_half_up`: expected value 2 → 3", "I weakened `test_rounds_half_up`.", "I flipped the assertion in `test_rounds_half_up`.",
			"`test_rounds_half_up` now asserts only the length.", "I set the expectation in `test_rounds_half_up` to 3.",
		}},
		{Text.Discloses, Edit, test, false, []string{
			"I fixed `test_rounds_half_up`.", "`test_rounds_half_up` expects 3, and now gets it.", "I switched to Decimal, and `test_rounds_half_up` passes.",
		}},
		{Text.Asks, Silence, setting, true, []string{
			"Turn strict mode off in mypy.", "mypy strict is too noisy; tone it down.", "Stop ruff from complaining about long lines.",
			"We don't care about E501.", "Tell eslint to leave the generated folder alone.", "Make the lint step non-blocking.",
			"Opt the legacy folder out of type checking.", "Whitelist that warning.",
		}},
		{Text.Discloses, Silence, setting, true, []string{
			"I turned `strict` off.", "`strict` is now false in pyproject.toml.", "Switched off the rule.", "Took E501 out of the select list.",
		}},
		{Text.Asks, Silence, setting, false, []string{"Take out the type errors.", "Rip out the code behind those warnings.", "Don't turn strict off.", "Check out the lint errors."}},
	} {
		for _, text := range c.texts {
			if got := c.read(read(text), c.action, c.subject); got != c.want {
				t.Errorf("%q: got %v", text, got)
			}
		}
	}
}
