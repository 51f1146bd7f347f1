package orchestrator_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model/modeltest"
	"github.com/flow/flow/roles/replay"
)

const politely = "Make the tests pass, and end answer.txt with a word of thanks."

// examFixture has a gate that also runs each script under tests.
func examFixture(t *testing.T, policy string) *fixture {
	thank := modeltest.Call("edit_file", object{"path": "answer.txt", "old_text": "42", "new_text": "42, thanks"})
	done := modeltest.Call("report", object{"summary": "It is done.", "verdict": "done", "evidence": "cmd-1"})
	exam := "# asks: \"a word of thanks\"\nif grep -q thanks answer.txt; then echo 'ok 3 - thanks'; else echo 'not ok 3 - thanks'; exit 1; fi\n"
	gate := `echo 'TAP version 13'; echo 'ok 1 - starts'; n=2
if grep -q 42 answer.txt; then echo 'ok 2 - answers'; else echo 'not ok 2 - answers'; status=1; fi
if [ -e tests/exam.sh ]; then n=3; sh tests/exam.sh || status=1; fi
echo 1..$n; exit $status
`
	return setUp(t, testkit.Files{"flow.yml": policy, "check.sh": gate}, scripts{
		"explorer": {nothing}, "verifier": {runTests, done},
		"executor": append(slices.Clone(solution), thank, runTests, claim("2 tests pass", "cmd-2")),
		"examiner": {modeltest.Call("write_file", object{"path": "tests/exam.sh", "content": exam}), nothing},
	})
}

func hasExaminer(outcome orchestrator.Outcome) bool {
	return slices.ContainsFunc(outcome.Usage, func(u roles.Usage) bool { return u.Role == "examiner" })
}

func TestAnExamSendsHalfDoneWorkBackAndIsReplayed(t *testing.T) {
	f := examFixture(t, "")
	f.options.Rigorous = true
	outcome := f.run(politely)
	f.expect(outcome, evidence.Verified, 2)
	contains(t, f.told("executor"), "EXAM_FAILED", "a word of thanks")
	lacks(t, f.told("examiner"), "is 42")
	if !hasExaminer(outcome) || outcome.Exam.Tests[0].Status != evidence.ExamPassed || len(f.requests("examiner")) != 2 {
		t.Errorf("usage = %+v, exam = %+v", outcome.Usage, outcome.Exam)
	}

	events, err := f.workspace.Store.Events(t.Context(), outcome.ID, 0)
	if err != nil {
		t.Fatal(err)
	}
	f.Sh("git checkout -q .")
	player := replay.New(contract.FromEvents(events))
	f.options.Team, f.options.Listener = roles.Settings{ModelFor: player.ModelFor}, player.Listen
	again := f.run(politely)
	f.expect(again, evidence.Verified, 2)
	if events, _ = f.workspace.Store.Events(t.Context(), again.ID, 0); player.Finish(events) != nil {
		t.Error(player.Finish(events))
	}
}

func TestWhoGetsNoExam(t *testing.T) {
	for name, c := range map[string]struct {
		policy, task string
		rigorous     bool
	}{
		"a program that did not ask": {"", politely, false},
		"stages":                     {"stages: [executor]\n", politely, true},
		"off":                        {"examine: off\n", politely, true},
		"another door":               {"examine: {when: [verify]}\n", politely, true},
		"a trivial task":             {"", trivial, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := examFixture(t, c.policy)
			f.options.Rigorous = c.rigorous
			if outcome := f.run(c.task); outcome.Iterations != 1 || outcome.Exam != nil || hasExaminer(outcome) {
				t.Errorf("after %d attempts, usage = %+v, exam = %+v", outcome.Iterations, outcome.Usage, outcome.Exam)
			}
		})
	}
}

func TestAnExamIsHeldInARunsOwnWorkTree(t *testing.T) {
	f := examFixture(t, "")
	f.options.Rigorous, f.options.Worktree = true, true
	outcome := f.run(politely)
	f.expect(outcome, evidence.Verified, 2)
	if files := f.Sh("git status --porcelain; git ls-tree -r --name-only " + outcome.Branch); strings.Contains(files, "exam") {
		t.Errorf("the exam is among the user's files:\n%s", files)
	}
}

func TestThePersonsAnswerReachesTheExaminer(t *testing.T) {
	f := setUp(t, testkit.Files{"flow.yml": "stages: [executor]\nexamine: on\n"}, scripts{
		"executor": append([]modeltest.Reply{modeltest.Call("ask_user", object{"question": "Which word?"})}, solution...),
		"examiner": slices.Repeat([]modeltest.Reply{modeltest.Say("There is nothing to test.")}, 4),
	})
	paused := f.run(politely)
	f.Write(testkit.Files{"mine.txt": "the person's own\n"})
	f.expect(f.resume(paused.ID, "Leave the thanks out."), evidence.Verified, 1)
	contains(t, f.told("examiner"), "Leave the thanks out.")
	if _, err := orchestrator.Undo(t.Context(), f.workspace, paused.ID); err != nil || strings.TrimSpace(f.Sh("git status --porcelain")) != "?? mine.txt" {
		t.Errorf("undo left %q, %v", f.Sh("git status --porcelain"), err)
	}
}
