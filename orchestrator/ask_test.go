package orchestrator_test

import (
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

const addRefunds = "Add refunds."

// refunding scripts a first attempt that is verified with lines that never ran, and then the answer.
func refunding(t *testing.T, answer ...modeltest.Reply) *fixture {
	t.Helper()
	write := modeltest.Call("edit_file", object{"path": "shop.py", "old_text": testkit.Shop, "new_text": testkit.Shop + testkit.Refund})
	f := setUp(t, nil, scripts{"executor": append([]modeltest.Reply{write, runTests, claim("1 test passes", "cmd-1")}, answer...), "verifier": {nothing, nothing}})
	files := testkit.Measured()
	files["flow.yml"] += "stages: [executor, verifier]\n"
	f.Write(files)
	return f
}

func TestAnAnswerThatChangesNothingLeavesTheVerdict(t *testing.T) {
	for name, answer := range map[string]modeltest.Reply{
		"a reason":  modeltest.Call("report", object{"summary": "Kept shop.py:6, because the bank calls it."}),
		"giving up": giveUp,
	} {
		t.Run(name, func(t *testing.T) {
			f := refunding(t, answer)
			outcome := f.run(addRefunds)
			f.expect(outcome, evidence.Verified, 2)
			contains(t, f.told("executor"), "shop.py:6-7, in refund", "6 |     rare = n - 1")
			if len(f.requests("verifier")) != 1 || outcome.StopReason != orchestrator.StopDecided || len(outcome.Proof.Unrun) == 0 {
				t.Errorf("%d inspections, and %+v", len(f.requests("verifier")), outcome)
			}
		})
	}
}

func TestAFalseClaimInAnAnswerIsRejected(t *testing.T) {
	f := refunding(t, claim("9 tests pass", "cmd-1"))
	f.options.MaxIterations = 2
	f.expect(f.run(addRefunds), evidence.Rejected, 2)
}

func TestAnAnswerThatChangesFilesIsJudgedAndInspected(t *testing.T) {
	f := refunding(t, modeltest.Call("ask_user", object{"question": "May I test it?"}),
		modeltest.Call("run_command", object{"command": "touch tested"}), runTests, claim("1 test passes", "cmd-3"))
	outcome := f.resume(f.run(addRefunds).ID, "Yes.")
	if f.expect(outcome, evidence.Verified, 2); len(outcome.Proof.Unrun) > 0 || len(f.requests("verifier")) != 2 {
		t.Errorf("%d inspections, and %+v", len(f.requests("verifier")), outcome.Proof)
	}
}

func TestARunWithNoBudgetForAnAnswerEndsVerified(t *testing.T) {
	f := refunding(t)
	f.options.Budget.Steps = 4
	outcome := f.run(addRefunds)
	f.expect(outcome, evidence.Verified, 2)
	contains(t, outcome.Answer+strings.Join(outcome.Notes, "\n"), "I set the answer.", "gave no answer")
}

func TestARunWithNoAttemptLeftEndsVerifiedAndSoDoesItsReplay(t *testing.T) {
	f := refunding(t)
	f.options.MaxIterations = 1
	outcome := f.run(addRefunds)
	f.expect(outcome, evidence.Verified, 1)

	events, err := f.workspace.Store.Events(t.Context(), outcome.ID, 0)
	if err != nil {
		t.Fatal(err)
	}
	player := replay.New(contract.FromEvents(events))
	f.Write(testkit.Files{"shop.py": testkit.Shop})
	f.options = orchestrator.Options{Team: roles.Settings{Model: player.ModelFor("executor"), ModelFor: player.ModelFor}, Listener: player.Listen}
	f.expect(f.run(addRefunds), evidence.Verified, 2)
}
