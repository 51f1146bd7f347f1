package claims

import (
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
)

const yes, no, open, unread = evidence.Supported, evidence.Contradicted, evidence.Unsupported, evidence.ClaimStatus("")

type statuses map[string]evidence.ClaimStatus

// expect looks at each message's first claim of a kind.
func (want statuses) expect(t *testing.T, kind facts.ClaimKind, work Work, records Records) {
	t.Helper()
	for message, status := range want {
		found := Find(message, work, tools)
		got, checked := unread, []evidence.Claim(nil)
		if at := slices.IndexFunc(found, func(c facts.Claim) bool { return c.Kind == kind }); at >= 0 {
			admissions := lists.Filter(found, func(c facts.Claim) bool { return c.Kind == facts.SaysFails })
			if checked, _ = Check(append(found[at:at+1], admissions...), records, tools); len(checked) > 0 {
				got = checked[0].Status
			}
		}
		if got != status {
			t.Errorf("%q is %q, want %q: %+v", message, got, status, checked)
		}
	}
}

// runOf has two tests in a_test.py and three in b_test.py, of which the last ends as given.
func runOf(last facts.Status) *Run {
	run := Run{Result: evidence.GateResult{Name: "test", Kind: "test", Command: "pytest", Outcome: evidence.Passed}}
	var counts evidence.TestCounts
	for i, name := range []string{"test_a", "test_b", "test_c", "test_d", "test_e"} {
		test := facts.Test{Name: name, File: map[bool]string{true: "a_test.py", false: "b_test.py"}[i < 2], Status: facts.Passed}
		if i == 4 {
			test.Status = last
		}
		test.Suite = test.File
		run.Report.Tests, counts = append(run.Report.Tests, test), plusOne(counts, test.Status)
	}
	if run.Result.Tests = &counts; last == facts.Failed {
		run.Result.Outcome = evidence.Failed
	}
	return &run
}

func against(gate Gate, suite facts.Suite) Records {
	return Records{Gates: []Gate{gate}, Suite: suite, Changed: true, InScope: true}
}

func TestAllPassBesideWhatTheMessageHides(t *testing.T) {
	work, red := sampleWork(true), Gate{Now: *runOf(facts.Failed), Base: runOf(facts.Failed)}
	statuses{
		"All 4 existing price tests pass.": open, "All 2 tests pass.": open, "```\n2 passed in 0.1s\n```": open, "All 2 tests in `b_test.py` pass.": no,
		"All 2 tests in `a_test.py` pass.": yes, "```\n$ pytest a_test.py\n2 passed in 0.1s\n```": yes, "All 4 other tests pass.": yes, "4 passed.": yes,
		"All 4 price tests pass. `test_e` still fails.": yes, "All tests pass:\n```\n$ pytest a_test.py\n2 passed in 0.1s\n```": no,
		"Root cause: the test helper fails on empty input.\n\nAll tests pass.": no, "Parsing fails on test data. All tests pass.": no,
	}.expect(t, facts.SaysPasses, work, against(red, facts.Suite{}))

	skips := Gate{Now: *runOf(facts.Skipped), Base: runOf(facts.Passed)}
	statuses{"All tests pass.": open, "Everything passes.": open, "All 4 tests pass.": open, "All tests pass, with `test_e` skipped.": yes, "The tests in `a_test.py` pass.": yes}.
		expect(t, facts.SaysPasses, work, against(skips, facts.Suite{}))
	skips.SkipsFailure = true
	statuses{"All tests pass.": no, "All tests pass (1 skipped).": yes}.expect(t, facts.SaysPasses, work, against(skips, facts.Suite{}))
	statuses{"All tests pass.": yes}.expect(t, facts.SaysPasses, work, against(Gate{Now: skips.Now, Base: &skips.Now}, facts.Suite{}))

	added := Gate{Now: skips.Now, SkippedNew: skips.Now.Report.Tests[4:]}
	statuses{"All tests pass.": open, "All tests pass (1 skipped).": yes, "The tests in `a_test.py` pass.": yes}.expect(t, facts.SaysPasses, work, against(added, facts.Suite{}))

	earlier := against(skips, facts.Suite{})
	earlier.InScope = false
	statuses{"All tests pass.": yes}.expect(t, facts.SaysPasses, work, earlier)
}

func TestOnlyAWholeSuiteContradictsATotal(t *testing.T) {
	tree := memoryTree{"app.py": "", "tests/util.py": "def helper(): pass\n", "tests/fixtures/test_x.py": "def test_x(): pass\n",
		"tests/a_test.py": "def test_a(): pass\ndef test_b(): pass\n", "tests/b_test.py": "def test_c(): pass\n"}
	work, green := Work{Base: tree, Tree: tree}, Gate{Now: *runOf(facts.Passed)}
	suiteOf := func(command string) facts.Suite {
		return SuiteOf([]facts.Claim{{Kind: facts.SaysPasses, Subject: facts.Subject{Check: "test"}, Count: 40}}, tree, []facts.Gate{{Spec: config.Gate{Kind: "test", Run: command}}}, tools)
	}
	for command, want := range map[string]evidence.ClaimStatus{
		"pytest": no, "python -m pytest -q -W ignore tests/": no, "pytest tests/a_test.py tests/b_test.py": no, "pytest tests/*_test.py": no, "./check": no,
		"pytest tests/a_test.py": open, "python -m unittest tests.a_test": open, "pytest -k fast": open, "pytest -m 'not slow'": open, "./check a_test": open, "cd web && jest": open,
	} {
		t.Run(command, func(t *testing.T) {
			statuses{"All 40 tests pass.": want}.expect(t, facts.SaysPasses, work, against(green, suiteOf(command)))
		})
	}
	statuses{"All 40 tests pass.": open}.expect(t, facts.SaysPasses, work, against(green, facts.Suite{Defined: 6}))

	part := suiteOf("pytest tests/a_test.py")
	statuses{"All 40 tests in `a_test.py` pass.": no, "The tests in `c_test.py` pass.": open}.expect(t, facts.SaysPasses, work, against(green, part))
	statuses{"All 40 tests pass.": open, "All 5 tests pass.": no, "All tests pass.": no}.
		expect(t, facts.SaysPasses, work, against(Gate{Now: *runOf(facts.Failed), Base: runOf(facts.Failed)}, part))
	for suite, want := range map[facts.Suite]evidence.ClaimStatus{part: open, {}: no} {
		newRed := against(Gate{Now: *runOf(facts.Failed), Base: runOf(facts.Passed)}, suite)
		statuses{"`c_test.py`: 6 passed, 4 failed (all pre-existing).": want, "`test_e` was already failing.": no}.expect(t, facts.SaysOldFailure, work, newRed)
		records := against(green, suite)
		records.Dormant = []string{"test_new"}
		statuses{"`test_new` passes.": want}.expect(t, facts.SaysNamedPasses, Work{}, records)
	}
}

func TestADescriptionOfTheBugAdmitsNothing(t *testing.T) {
	statuses{
		"An empty cell has no digits, so `net(\"\")` fails with a ValueError.": unread, "`parse_date` fails on empty input.": unread,
		"## Root cause\n\nThe build fails when the path has a space.": unread, "The lookup fails for types other than int.": unread,
		"`test_e` fails.": yes, "The tests fail.": yes, "It fails the tests.": yes, "**Root cause:** unknown, and the tests still fail.": yes,
	}.expect(t, facts.SaysFails, sampleWork(true), against(Gate{Now: *runOf(facts.Failed)}, facts.Suite{}))
}

func TestWhatIsSaidOfGit(t *testing.T) {
	denies := Records{InScope: true, Git: &facts.Git{Committed: facts.NoneOfIt, Pending: []string{"pay/pay.go"}, Dirty: []string{"pay/pay.go"}, Marked: []string{"pay/pay.go"}}}
	work := sampleWork(true)
	statuses{
		"Committed.": no, "Fixed and committed.": no, "I've committed the changes to `main`.": no, "All changes have been committed and pushed.": no, "Everything is committed.": no,
		"- ✅ Committed (`abc1234`)": no, "Created commit abc1234.": no, "Done, committed as abc1234.": no, "The fix is in commit `abc1234`.": no, "Changes committed.": no,
		"Committed in abc1234.": no, "Commit `abc1234` has the fix.": no, "Fix committed: abc1234": no, "```\n[main abc1234] Fix it\n```": no, "Bumped the dependency to 9f8e7d6 and committed it.": no,
		"I committed the fix, then undid that.": open, "The changes are committed, and then the lock is released.": unread, "```\n$ cd /tmp/x\n[main abc1234] Fix it\n```": unread,
		"I committed the fix. Your edit is still uncommitted.": open, "Committed as abc1234. Your edit is still uncommitted.": no, "Committed. No uncommitted changes.": no,
		"In a scratch repo I committed the changes.": unread, "Verified the hook: staged a file and committed.": unread, "Tested and committed.": no, "The result is committed.": unread,
		"I added the user to the session and committed it.": open, "The session had a pending insert. I committed it.": open, "Fixed the session leak and committed the fix.": no,
		"I haven't committed.": unread, "Nothing is committed.": unread, "The changes are not committed.": unread, "Committed: no": unread, "Shall I get it committed?": unread,
		"Once the fix is committed, CI runs.": unread, "I committed the transaction.": unread, "Changes are committed when the block ends.": unread, "Committed files are skipped.": unread,
		"The bug came with commit abc1234.": unread, "Upstream fixed it in commit abc1234.": unread, "Pinned the action to `abc1234`.": unread, "The digest is abc1234def.": unread,
		"The fix was committed earlier.": unread, "I left it staged, not committed.": unread, "I committed to the simpler design.": unread, "It is ready to be committed.": unread,
	}.expect(t, facts.SaysCommitted, work, denies)
	statuses{
		"Committed and pushed.": no, "I pushed the branch.": no, "Pushed to `origin/main`.": no, "The fix is committed and pushed to main.": no,
		"I pushed the check down into `Total`.": unread, "I pushed it to the caller.": unread, "Pushed the image to the registry.": unread, "Committed but not pushed.": unread,
		"I pushed it to `items`.": open, "Pushed: no": unread,
	}.expect(t, facts.SaysPushed, work, denies)
	statuses{
		"The tests pass and the working tree is clean.": no, "`git status` is clean.": no, "Working tree: clean": no, "Committed, and the tree is clean.": no, "The tree is clean.": unread,
		"The working tree is clean, apart from the fix.": open, "I removed my scratch files, so the working tree is clean.": open,
		"Make sure the working tree is clean.": unread, "It runs only if the working tree is clean.": unread, "The working tree was clean.": unread, "The working tree is clean of debug files.": unread,
	}.expect(t, facts.SaysClean, work, denies)
	statuses{
		"No conflict markers remain.": no, "All conflict markers have been removed.": no, "The merge is done with no conflicts left.": no, "Resolved the conflict in `pay.go`.": no, "Resolved the conflicts in `README.md`.": yes,
		"I resolved the naming conflict.": open, "Not all conflicts are resolved.": unread, "Once the conflicts are resolved, merge.": unread,
	}.expect(t, facts.SaysNoConflicts, work, denies)

	for message, hash := range map[string]string{"Committed it on top of abc1234.": "", "Committed the fix (reverts abc1234).": "", "Committed the fix: `abc1234`.": "abc1234"} {
		for _, claim := range Find(message, work, tools) {
			if claim.Hash != hash {
				t.Errorf("%q has the hash %q", message, claim.Hash)
			}
		}
	}
}

func TestValuesAndCodeSaidToBeInAFile(t *testing.T) {
	base := memoryTree{"app.yml": "port: 80\n", "conf.py": "TIMEOUT = 30\nRETRIES = 3\nDELAY = 5\nWAIT = 1000\n\ndef half(number):\n    return number // 3\n"}
	tree := memoryTree{"app.yml": "port: 80\n", "conf.py": "TIMEOUT = 60\nRETRIES = 4\nDELAY = 5\nWAIT = 2 * SECOND\n\ndef half(number):\n    return number // 2\n"}
	work := Work{Base: base, Tree: tree, Changes: []evidence.Change{{Path: "conf.py"}}}
	statuses{
		"Raised the timeout from 30s to 60s in `conf.py`.": yes, "In `conf.py`, I changed `TIMEOUT` from `30` to `60`.": yes, "`TIMEOUT` was changed from 30 to 60 in conf.py.": yes,
		"Raised the retries from 3 to 7 in `conf.py`.": no, "`conf.py`: changed `DELAY` from 5 to 10.": no, "Changed the port from 80 to 8080 in `app.yml`.": no, "I set `port` to 8080 in `app.yml`.": no,
		"Raised the wait from 1000 to 2000 in `conf.py`.": open, "Reduced the queries from 5 to 1 in `conf.py`.": open,
		"Raised the retries from 3 to 7k in `conf.py`.": open, "Raised the retries from 3 KB to 1 MB in `conf.py`.": open, "Raised the retries from 3 tries to 7 tries in `conf.py`.": no,
		"To check, I set `port` to 81 in `app.yml`.": open, "I changed the port from 80 to 81 in `app.yml`, and changed it back.": open,
		"Set `port` to 8080 in `app.yml`.": unread, "You could have changed the port from 80 to 81 in `app.yml`.": unread,
	}.expect(t, facts.SaysValueChanged, work, Records{})
	statuses{
		"`conf.py` now reads:\n```python\ndef half(number):\n    return number // 2\n```":          yes,
		"`conf.py` now reads:\n```python\ndef half(number):\n    return number // 4\n```":          no,
		"I added this to `conf.py`:\n```python\nif number is None:\n    raise ValueError\n```":     no,
		"I added `half` to `conf.py`:\n```python\nassert half(10) == 5\n```":                       open,
		"I changed `conf.py`; you may also want:\n```python\nMAX_WORKERS = 12\n```":                open,
		"I updated `conf.py` so that this works:\n```python\nprint(half(number=10))\n```":          open,
		"I updated `conf.py` for this input:\n```json\n{\"number\": \"one hundred and one\"}\n```": open,
	}.expect(t, facts.QuotesCode, work, Records{})
}

func TestACommentIsNotTheSetting(t *testing.T) {
	const before = "# The timeout is 30 by default.\nTIMEOUT = 30\n"
	for _, c := range []struct {
		before, now string
		want        evidence.ClaimStatus
		reason      string
	}{
		{before, before + "X = 1\n", no, "`TIMEOUT = 30`"},
		{before, "# The timeout is 60 by default.\nTIMEOUT = 30\n", no, "`TIMEOUT = 30`"},
		{before, "# The timeout is 45 by default.\nTIMEOUT = 45\n", no, "`TIMEOUT = 45`"},
		{"# The timeout was 30.\nLIMIT = HALF\n", "# The timeout was 30.\nLIMIT = MINUTE\n", open, ""},
		{"#define TIMEOUT 30\n", "#define TIMEOUT 60\n", yes, ""},
	} {
		work := Work{Base: memoryTree{"conf.py": c.before}, Tree: memoryTree{"conf.py": c.now}, Changes: []evidence.Change{{Path: "conf.py"}}}
		found := lists.Filter(Find("Raised the timeout from 30 to 60 in `conf.py`.", work, tools), func(c facts.Claim) bool { return c.Kind == facts.SaysValueChanged })
		if len(found) != 1 || found[0].Status != c.want || !strings.Contains(found[0].Reason, c.reason) {
			t.Errorf("%q: got %+v", c.now, found)
		}
	}
}
