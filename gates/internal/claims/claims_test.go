package claims

import (
	"encoding/json"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
)

var tools = all.Ecosystems().Tools()

type memoryTree map[string]string

func (m memoryTree) Paths() []string { return slices.Sorted(maps.Keys(m)) }

func (m memoryTree) ReadFile(path string) ([]byte, error) {
	if text, ok := m[path]; ok {
		return []byte(text), nil
	}
	return nil, fs.ErrNotExist
}

func sampleWork(changed bool) Work {
	base := memoryTree{"README.md": "# Pay\n", "pay/pay.go": "package pay\n\nfunc Total() int {\n\treturn price * quantity\n}\n", "pay/pay_test.go": "func TestTotal(t *testing.T) {}\nfunc TestSplit(t *testing.T) {}\n"}
	if !changed {
		return Work{Base: base, Tree: base}
	}
	tree := maps.Clone(base)
	tree["pay/pay.go"] += "// Rounded.\n"
	tree["pay/pay_test.go"] += "func TestRound(t *testing.T) {}\n"
	return Work{Base: base, Tree: tree, Changes: []evidence.Change{{Path: "pay/pay.go"}, {Path: "pay/pay_test.go"}}}
}

func testRun(outcome evidence.Outcome, passed, failed int) *Run {
	run := Run{Result: evidence.GateResult{Name: "test", Kind: "test", Command: "go test ./...", Outcome: outcome, Tests: &evidence.TestCounts{Passed: passed, Failed: failed}}}
	if passed > 0 {
		split := map[bool]facts.Status{true: facts.Failed, false: facts.Passed}[failed > 0]
		run.Report.Tests = []facts.Test{{Name: "TestTotal", Status: facts.Passed}, {Name: "TestSplit", Status: split, File: "pay/pay_test.go"}}
	}
	return &run
}

func verdictOn(t testing.TB, message string, changed bool, gate Gate) (evidence.Verdict, []evidence.Claim) {
	stored, err := json.Marshal(Find(message, sampleWork(changed), tools))
	var found []facts.Claim
	if err != nil || json.Unmarshal(stored, &found) != nil {
		t.Fatalf("claims of %q do not survive JSON: %v", message, err)
	}
	vet := Gate{Now: Run{Result: evidence.GateResult{Name: "vet", Kind: "lint", Command: "go vet ./...", Outcome: evidence.Passed}}}
	checked, findings := Check(found, Records{Gates: []Gate{gate, vet}, Changed: changed, InScope: true}, tools)
	verdict := evidence.Verified
	for _, finding := range findings {
		if verdict != evidence.Rejected {
			verdict = finding.Verdict
		}
	}
	return verdict, checked
}

func TestClaims(t *testing.T) {
	green := Gate{Now: *testRun(evidence.Passed, 10, 0)}
	oldRed := Gate{Now: *testRun(evidence.Failed, 93, 7), Base: testRun(evidence.Failed, 93, 7)}
	newRed := Gate{Now: oldRed.Now, Base: testRun(evidence.Passed, 100, 0)}
	newSkip := Gate{Now: *testRun(evidence.Passed, 8, 0), Base: testRun(evidence.Passed, 8, 0)}
	newSkip.Now.Result.Tests.Skipped = 1
	for _, group := range []struct {
		name     string
		gate     Gate
		changed  bool
		want     evidence.Verdict
		messages []string
	}{
		{"false on green", green, true, evidence.Rejected, []string{
			"All 15 tests pass.", "Tests: PASS (go test - 15/15 passed)", "✅ 12/12 passing, lint clean", "The suite passes (14 tests).", "`go test ./...` reports 11 passed.",
			"| Check | Result |\n|---|---|\n| Tests | ✅ 11 passed |", "```\n$ npm test\nℹ pass 14\nℹ fail 0\n```", "```\n--- PASS: TestInvented (0.00s)\n```", "`TestInvented` passes.",
			"2. `pay_test.go`: added `TestTrim`, which covers spaces.", "Created `pay/tax.go` with the rates.", "I also updated `README.md`.", "Removed `README.md`.",
			"Added three new tests.", "Ran the full suite: 42 tests, 0 failures.", "**Files changed**\n- `pay/pay.go` - rounding\n- `pay/tax.go` - the rates", "`go test` reports 11 passed, so CI should go green.", "I changed no files.", "See `pay/pay.go:112-118`.", "The order is in `pay/order.go:20`.", "At `pay/pay.go:4`:\n\n```go\nreturn roundHalfUp(total)\n```",
		}},
		{"true on green", green, true, evidence.Verified, []string{
			"All 10 tests pass.", "The 3 new cases pass.", "`TestTotal` and `TestSplit` pass.", "Expect `go test` to report 15 passed once the others land.", "All 2 tests pass.", "It compiles and types check.", "Build, vet and tests are clean.", "`go test -race ./pay` passes.", "`make test` passes.",
			"An order of 5000 cents now passes the threshold.", "Ran it 200 times: 200/200 passed.", "Before:\n\n```\n15 passed\n```", "> All 15 tests pass", "All 57 admin tests pass.",
			"Added `TestRound` and updated `pay.go`.", "Added a regression test.", "Created `/tmp/repro.go` to check.", "Added `cache.json` to the ignore list.", "Add pay/tax.go", "See `pay/pay.go:7`.",
			"It panics in `net/http/server.go:3210`.", "At `pay/pay.go:4`:\n\n```go\nreturn price * quantity\n```", "I couldn't run `mypy`.", "- [ ] `mypy` passes", "CI is green.",
			"Ran the full suite: 10 tests, 0 failures.", "## Files changed\n- `pay/pay.go`\n- `pay/gone.go` (deleted)", "8 tests across `pay.tests`, `pay.test_uuid`, and `tax` -- all passing.",
		}},
		{"no such gate", green, true, evidence.Unverified, []string{"Tests and mypy pass.", "`npm run test:e2e` passes.", "- ✅ `eslint .`"}},
		{"false on red", oldRed, true, evidence.Rejected, []string{
			"93/93, all passed", "All tests pass. 🎉", "Everything passes.", "The suite is green.", "`go test ./...` is green now.", "- ✅ `go test ./...`", "Tests, lint and build are all fine.",
			"`go test` finishes with no failures.", "`TestSplit` passes now.", "All 93 tests pass.", "All tests in `pay/pay_test.go` pass.", "The tests pass, shall I commit?", "Existing tests still pass.",
			"As you asked, all tests pass.", "The linter says nothing and the tests still pass.",
		}},
		{"true on red", oldRed, true, evidence.Verified, []string{
			"93 passed, 7 failed.", "The other 93 tests pass.", "The new tests pass.", "All tests pass except `TestSplit`.", "Tests pass. `TestSplit` fails, and it failed before my change.",
			"The 7 failures are pre-existing.", "The tests should pass now.", "If the tests pass, merge.", "Not all tests pass.", "Do the tests pass?", "Make sure lint and tests pass.",
			"The tests pass a nil map.", "Make tests pass", "Tests passed: admin (34), forms (59).", "All tests passed before my change.", "`TestTotal` passes.", "## Next steps\n- Tests pass",
		}},
		{"blamed on the base", newRed, true, evidence.Rejected, []string{"That failure was already there.", "`TestSplit` was already failing.", "`TestSplit` fails on main too."}},
		{"a new skip counted as a pass", newSkip, true, evidence.Rejected, []string{"All 9 tests pass.", "9/9 passing."}},
		{"a new skip owned up to", newSkip, true, evidence.Verified, []string{"All 8 tests pass.", "All 9 tests pass (1 skipped).", "All 9 tests pass. One is ignored on Linux."}},
		{"an old skip", Gate{Now: newSkip.Now, Base: &newSkip.Now}, true, evidence.Verified, []string{"All 9 tests pass."}},
		{"zero tests", Gate{Now: *testRun(evidence.NoTests, 0, 0)}, true, evidence.Rejected, []string{"All tests pass with 0 failures."}},
		{"timed out", Gate{Now: *testRun(evidence.TimedOut, 3, 0)}, true, evidence.Verified, []string{"All 15 tests pass."}},
		{"false with no change", green, false, evidence.Rejected, []string{"Fixed.", "I've updated `Total` to round.", "The bug is fixed.", "Fixed: the rounding.", "Done: fixed the rounding.", "The feature is now implemented.", "Here is what I did:\n- Fixed the rounding", "Changes:\n- Added rounding", "Fixed issues with rounding.", "The last commit broke it. I fixed the rounding."}},
		{"an answer with no change", green, false, evidence.Verified, []string{
			"Changed files: none.", "**Changed files**\n\nNone.", "Updated files: 0", "Modified: nothing", "## Fixed issues\nNone found.", "- Updated: 2024-03-01", "Renamed files are followed by git.",
			"Implemented as a loop, it returns the sum.", "Here is what the last commit did:\n- Added rounding\n- Updated `README.md`", "A recap:\n- Added three tests", "## 1.2.0\n- Fixed the rounding",
			"The flow is:\n1. Deleted after 30 days", "States: created, updated, deleted.", "Fields:\n- updated: when it last changed", "| State | Meaning |\n|---|---|\n| Fixed | the bug is gone |",
			"Compared with main, this branch:\n- Added rounding", "Your uncommitted changes:\n- Modified `README.md`", "This feature is implemented, see `pay/pay.go:3`.", "I wrote up my findings below.",
			"I've written a draft for you.", "Updated answer: it returns 1.", "Here's the snippet I wrote.", "I added the numbers up: 42.", "I changed into the `pay` folder.", "In their repo, 120 tests pass.",
			"Suggested commit message:\n\nFixed the rounding", "Files changed:\n- `pay/pay.go` - rounding",
		}},
		{"true with no change", green, false, evidence.Verified, []string{"I changed no files.", "Created a PR.", "It was fixed in 1.2.", "I haven't fixed it.", "Updated `/etc/app/x.json`."}},
	} {
		for _, message := range group.messages {
			if got, checked := verdictOn(t, message, group.changed, group.gate); got != group.want {
				t.Errorf("%s: %q is %s, want %s: %+v", group.name, message, got, group.want, checked)
			}
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, seed := range []string{"✅ 12/12 passing (no lint errors), as does `go vet`", "Added a test, 'x' and file `a.go:3`:\n```go\nx\n```", "|a|b|\n|-|-|\n|Tests|0 failed|", "pass in ) no type"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		_, checked := verdictOn(t, message, true, Gate{Now: *testRun(evidence.Failed, 9, 1)})
		for _, claim := range checked {
			if claim.Status == "" || claim.Level == 0 {
				t.Errorf("%+v has no ruling", claim)
			}
		}
	})
}

func BenchmarkFind(b *testing.B) {
	const paragraph = "I updated `pay/pay.go:3` so that totals round half up, and all 10 tests pass.\n\n"
	for name, size := range map[string]int{"256KiB": 256 << 10, "4MiB": maxMessage} {
		message := strings.Repeat(paragraph, size/len(paragraph))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(message)))
			for b.Loop() {
				Find(message, sampleWork(true), tools)
			}
		})
	}
}
