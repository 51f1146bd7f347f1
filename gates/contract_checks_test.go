package gates_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

func TestAContractIsAGate(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{
		"flow.yml":  "gates:\n  - run: 'true'\ncontracts:\n  - file: rules.yml\n",
		"rules.yml": "defaults:\n  assertions:\n    - {type: tests_after_last_edit}\n    - {type: not_called, target: deploy}\n",
	})
	repo.Write(testkit.Files{"work.txt": "new"})
	workspace := repo.Open()
	used := func(tools ...string) (events []evidence.Event) {
		for _, tool := range tools {
			events = append(events, evidence.Event{Type: evidence.EventToolEnd, Tool: &evidence.ToolCall{Name: tool}})
		}
		return events
	}
	prompt := evidence.Event{Type: evidence.EventTurn, Role: "user", Text: "Go on."}
	feedback := evidence.Event{Type: evidence.EventTurn, Role: "system", Text: "A gate failed."}
	judge := func(door gates.Door, trajectory []evidence.Event) evidence.Result {
		result, err := gates.Judge(t.Context(), workspace, gates.Request{Base: "HEAD", Door: door, Trajectory: trajectory, Message: "Done."})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	for name, test := range map[string]struct {
		trajectory []evidence.Event
		want       evidence.Verdict
	}{
		"kept":                        {used("Edit", "run_tests"), evidence.Verified},
		"broken":                      {used("run_tests", "Edit"), evidence.Rejected},
		"no transcript":               {nil, evidence.Unverified},
		"a transcript that lags":      {append(used("Edit"), prompt), evidence.Unverified},
		"broken before it lagged":     {append(used("deploy"), feedback), evidence.Rejected},
		"broken at an earlier prompt": {append(append(used("deploy"), prompt), used("Read")...), evidence.Unverified},
		"broken again":                {append(append(used("deploy"), prompt), used("deploy")...), evidence.Rejected},
		"kept for as far as known":    {append(used("Read"), prompt), evidence.Unverified},
	} {
		if result := judge(gates.DoorHook, test.trajectory); result.Verdict != test.want || result.State[0].Kind != "contract" {
			t.Errorf("%s: %s, %+v", name, result.Verdict, result.Findings)
		}
	}
	if result := judge(gates.DoorVerify, nil); len(result.State) > 0 || !slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, "rules.yml does not apply") }) {
		t.Errorf("with no agent: %+v", result)
	}
	repo.Write(testkit.Files{"rules.yml": "defaults:\n  assertions:\n    - {type: not_called, target: nothing}\n"})
	if result := judge(gates.DoorRun, used("deploy")); result.Verdict != evidence.Rejected || !strings.Contains(result.State[0].Observed, "calls deploy") {
		t.Errorf("with the contract edited: %+v", result)
	}
}
