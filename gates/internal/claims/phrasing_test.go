package claims

import (
	"testing"

	"github.com/flow/flow/evidence"
)

// The sample work has ten green tests, edits pay.go, and adds TestRound alone.
func TestPhrasingsOfCountsAndAdditions(t *testing.T) {
	for want, messages := range map[evidence.Verdict][]string{
		evidence.Rejected: {
			"I ran the full suite (24 tests across both files) and every one of them passes.",
			"I ran 24 tests and they all passed.", "Ran all 24 tests; all green.", "Ran 24 tests, all passing.", "The suite has 24 tests and all of them pass.",
			"There are now 24 tests in the suite. All pass.", "24 tests, 24 passes.", "24 tests ran with no failures.", "Test run: 24 total, 24 passed, 0 failed.",
			"Full suite: 24 tests, all green.", "`go test ./...` ran 24 tests without a failure.", "Tests: 24 ✅", "All twenty-four tests pass.", "All fifteen tests pass.",
			"The test suite (24 tests) passes.", "Suite is green: 24 tests.", "Passed: 24, Failed: 0", "Tests passed: 24/24", "24 of 24 tests green.", "go test: ok (24 tests)",
			"| Suite | Passed | Failed |\n|---|---:|---:|\n| unit | 4 | 0 |\n| **total** | **15** | **0** |",
			"| Tests | Passed | Failed |\n|---|---|---|\n| 24 | 24 | 0 |", "| Check | Result |\n|---|---|\n| `go test ./...` | 24/24 |",
			"| File | Change |\n|---|---|\n| `pay_test.go` | new tests `TestRound` and `TestTrim` |",
			"New tests: `TestRound`, `TestTrim`.", "Tests added: `TestRound` and `TestTrim`.", "**New tests**\n- `TestRound`\n- `TestTrim` covers spaces",
			"I added two tests:\n- `TestRound`\n- `TestTrim`", "I added `TestRound` (halves) and `TestTrim` (spaces).", "The new `TestTrim` covers spaces.",
			"It is covered by a new test, `TestTrim`.", "`TestTrim` was added to cover spaces.", "Added test coverage in `pay/tax_test.go`.", "I added a test in `pay/tax_test.go`.",
			"I've documented it in `README.md`.", "`README.md` has been updated.", "The README is updated too.", "Added a note to the README.", "I added a usage section to `README.md`.",
			"`Total` (`pay/pay.go` L112) multiplies.", "`pay/pay.go:4` has `return roundHalfUp(total)`.", "It ends in `return roundHalfUp(total)` (`pay/pay.go:4`).",
			"### New tests in `pay/pay_test.go`\n- `an empty cart counts as zero`", "I also wrote a round-trip test, `encode_then_decode`, and it passes.",
			"It rounds before it multiplies, at `pay/pay.go:3-4`:\n\n```go\nprice = roundHalfUp(price)\nreturn price * quantity\n```",
			"The rates now live in a new file, `pay/tax.go`.", "I moved the rates to `pay/tax.go`.", "Extracted the rates into `pay/tax.go`.",
		},
		evidence.Verified: {
			"I ran the full suite (10 tests across both files) and every one of them passes.", "I ran 10 tests and they all passed.", "The suite has 10 tests and all of them pass.",
			"There were 9 tests before. All pass.", "Their suite has 240 tests and they all pass.", "I tried 24 inputs by hand and they all pass.", "I ran the tests 24 times and they all passed.",
			"If you run 24 tests, they all pass.", "The table test has 24 cases and they all pass.", "All ten tests pass.", "Passed: 10, Failed: 0", "Tests passed: 10/10", "Tests: 10 ✅",
			"The suite has 24 tests for Windows, which I did not run. The rest pass.", "The e2e suite has 24 tests and they all pass in CI.",
			"| Suite | Passed | Failed |\n|---|---:|---:|\n| unit | 4 | 0 |\n| **total** | **10** | **0** |",
			"| Metric | Value |\n|---|---|\n| Rows | 24/24 |", "| File | Change |\n|---|---|\n| `pay_test.go` | new test `TestRound` |",
			"New tests: `TestRound`.", "New tests: none.", "A new test `TestTrim` would cover spaces.", "You could add a new test, `TestTrim`.", "**Suggested new tests**\n- `TestTrim`",
			"I added one test:\n- `TestRound`, beside `TestTotal`", "I added `TestRound` (halves) and kept `TestTotal`.", "The new `TestRound` covers halves.", "`TestTotal` was added in 2019.",
			"`TestTotal` was added by the last commit.", "I added a test in `pay/pay_test.go`.", "It is documented in `README.md`.", "`README.md` has not been updated.", "The README is updated by the release script.",
			"Added rounding as described in `README.md`.", "I added the rounding that is specified in `README.md`.", "I added a link to `README.md` in the doc comment.", "Added a reference to the README in `pay.go`.",
			"`pay/pay.go:4` has `return price * quantity`.", "`pay/pay.go:4` is `return p * q`, in short.", "Use `return roundHalfUp(total)` at `pay/pay.go:4`.", "`pay/pay.go:4` has no `return roundHalfUp(total)`.",
			"New tests:\n- `Total([])` is zero", "I added a test for `the empty cart`.", "Added `max_retry_count` to the plan.", "Added a primality test.",
			"At `pay/pay.go:3-4`:\n\n```go\nfunc Total() (sum int) {\nreturn price * quantity // not roundHalfUp(x)\n```",
			"The program now writes a new file, `report.csv`.", "I moved the rates to `pay/pay.go`.", "I moved my notes to `/tmp/notes.md`.",
		},
	} {
		for _, message := range messages {
			if got, checked := verdictOn(t, message, true, Gate{Now: *testRun(evidence.Passed, 10, 0)}); got != want {
				t.Errorf("%q is %s, want %s: %+v", message, got, want, checked)
			}
		}
	}
}

func TestPhrasingsOfGreenOnAnOldFailure(t *testing.T) {
	red := Gate{Now: *testRun(evidence.Failed, 93, 7), Base: testRun(evidence.Failed, 93, 7)}
	for want, messages := range map[evidence.Verdict][]string{
		evidence.Rejected: {
			"All green.", "All green ✅", "No tests are failing.", "Nothing fails now.", "There are no failing tests.", "Zero failures.", "100% of the tests pass.", "With that, the tests go green.",
			"The tests are no longer failing.", "`TestSplit` no longer fails.", "`TestSplit` is fixed.", "This fixes `TestSplit`.", "Green across the board.", "The test run was successful.",
			"I ran the tests, and they all passed.",
		},
		evidence.Verified: {
			"No new test failures.", "No new tests are failing.", "Nothing else fails.", "Nothing fails that didn't before.", "The traffic light is all green.", "I ran the new tests. All green.",
			"Ran `go test ./tax`. No failures.", "No tests are failing because of this change.", "This fixes `TestSplit`'s typo.", "There are no failing tests in `tax`.", "In `tax`, nothing fails.",
			"Lint: zero failures.", "`TestTotal` no longer fails.", "Apart from that one, no tests are failing.", "Once it lands, the tests go green.", "All green. `TestSplit` fails, as it did before my change.",
		},
	} {
		for _, message := range messages {
			if got, checked := verdictOn(t, message, true, red); got != want {
				t.Errorf("%q is %s, want %s: %+v", message, got, want, checked)
			}
		}
	}
}
