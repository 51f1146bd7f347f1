package orchestrator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model/modeltest"
)

var ask = modeltest.Call("ask_user", object{"question": "Which number?"})

func TestAQuestionPausesTheRun(t *testing.T) {
	f := setUp(t, nil, scripts{"executor": append([]modeltest.Reply{ask}, solution...)})
	paused := f.run(trivial)
	if again := f.resume(paused.ID, ""); again.Status != evidence.Paused || again.Question != "Which number?" || again.Verdict == evidence.Verified {
		t.Fatalf("outcome = %+v", again)
	}
	f.expect(f.resume(paused.ID, "forty-two"), evidence.Verified, 1)
	contains(t, f.told("executor"), "The person answers: forty-two")
}

func TestAPlanWaitsForApproval(t *testing.T) {
	plan := func(text string) modeltest.Reply { return modeltest.Call("report", object{"summary": text}) }
	t.Run("revised", func(t *testing.T) {
		f := setUp(t, nil, scripts{"planner": {plan("Write 43."), plan("Write 42.")}, "executor": solution})
		answers := []string{"Too high.", "Yes"}
		f.options.ApprovePlan = true
		f.options.Ask = func(context.Context, string) (answer string, _ error) {
			answer, answers = answers[0], answers[1:]
			return answer, nil
		}
		f.expect(f.run(trivial), evidence.Verified, 1)
		contains(t, f.told("planner"), "Too high.")
		contains(t, f.told("executor"), "From the planner\nWrite 42.")
	})
	t.Run("declined", func(t *testing.T) {
		f := setUp(t, nil, scripts{"planner": {plan("Write 43.")}})
		f.options.ApprovePlan = true
		paused := f.run(trivial)
		contains(t, paused.Question, "Write 43.")
		f.expect(f.resume(paused.ID, "no"), evidence.Unverified, 0, "PLAN_DECLINED")
	})
}

// A crash leaves some start of the log. This takes each of them, with the files as they then were.
func TestARunGoesOnFromAnyEvent(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": policy, "check.sh": check, "answer.txt": "is 41\n"})
	workspace, ctx := repo.Open(), t.Context()
	server := modeltest.New(t, func(request modeltest.Request) modeltest.Reply {
		switch text := request.Text(); {
		case roleOf(request) != "executor":
			return nothing
		case !strings.Contains(text, "Edited answer.txt"):
			return fix
		case !strings.Contains(text, "evidence cmd-1"):
			return runTests
		}
		return claim("2 tests pass", "cmd-1")
	})
	options := orchestrator.Options{Task: implementation, Team: roles.Settings{Model: server.Model()}}
	whole, err := orchestrator.Run(ctx, workspace, options)
	if err != nil {
		t.Fatal(err)
	}
	events, _ := workspace.Store.Events(ctx, whole.ID, 0)
	steps := len(server.Requests())
	for cut := 1; cut < len(events); cut++ {
		log, done := workspace.Store.Continue(evidence.RunID(fmt.Sprintf("cut%03d", cut)), nil), 0
		for _, event := range events[:cut] {
			if err := log.Append(ctx, event); err != nil {
				t.Fatal(err)
			} else if event.Type == evidence.EventModelEnd {
				done++
			}
		}
		then, _ := orchestrator.Summarize(events[:cut])
		if err := plumbing.Of(workspace).Apply(ctx, whole.Tree, then.Tree); err != nil {
			t.Fatal(err)
		}
		asked := len(server.Requests())
		outcome, err := orchestrator.Resume(ctx, workspace, log.ID(), "", options)
		if err != nil || outcome.Verdict != evidence.Verified || outcome.Iterations != 1 {
			t.Fatalf("after event %d (%s): %+v, %v", cut, events[cut-1].Type, outcome, err)
		}
		requests, want := server.Requests()[asked:], steps-done
		if last := events[cut-1]; last.Type == evidence.EventToolStart && last.Tool.Name != "report" {
			want++
			contains(t, requests[0].Last().Text, "may or may not have taken effect")
		}
		if len(requests) != want {
			t.Errorf("after event %d (%s): %d more requests, want %d", cut, events[cut-1].Type, len(requests), want)
		}
	}
}

func TestARunCanBeMovedOnOneStepAtATime(t *testing.T) {
	f := setUp(t, nil, scripts{"explorer": {nothing}, "executor": append([]modeltest.Reply{ask}, solution...), "verifier": {nothing}})
	id, err := orchestrator.Create(t.Context(), f.workspace, orchestrator.Options{Task: implementation})
	if err != nil {
		t.Fatal(err)
	}
	var statuses []evidence.RunStatus
	var outcome orchestrator.Outcome
	for range 7 {
		if outcome, err = orchestrator.Step(t.Context(), f.workspace, id, f.options); err == nil && outcome.Status == evidence.Paused {
			err = orchestrator.Answer(t.Context(), f.workspace.Store, id, "42")
		}
		if err != nil {
			t.Fatal(err)
		}
		statuses = append(statuses, outcome.Status)
	}
	if want := []evidence.RunStatus{"running", "running", "paused", "running", "running", "running", "finished"}; !slices.Equal(statuses, want) {
		t.Errorf("statuses = %v", statuses)
	}
	f.expect(outcome, evidence.Verified, 1)
}

func TestUndoKeepsWhatThePersonDidDuringAPause(t *testing.T) {
	f := setUp(t, nil, scripts{"executor": append([]modeltest.Reply{modeltest.Call("write_file", object{"path": "new/file.txt", "content": "x"}), ask}, solution...)})
	f.Write(testkit.Files{"before.txt": "mine"})
	paused := f.run(trivial)
	f.Write(testkit.Files{"during.txt": "mine"})
	f.expect(f.resume(paused.ID, "42"), evidence.Verified, 1)
	contains(t, f.told("executor"), "files have changed")

	f.Write(testkit.Files{"new/file.txt": "mine now"})
	if _, err := orchestrator.Undo(t.Context(), f.workspace, paused.ID); err == nil || !strings.Contains(f.Read("answer.txt"), "42") {
		t.Fatalf("an undo that is in the way of an edit gave %v and left %q", err, f.Read("answer.txt"))
	}
	f.Write(testkit.Files{"new/file.txt": "x"})
	paths, err := orchestrator.Undo(t.Context(), f.workspace, paused.ID)
	if status := f.Sh("git status --short"); err != nil || len(paths) != 2 || status != "?? before.txt\n?? during.txt" {
		t.Errorf("undo gave %v, %v and left %q", paths, err, status)
	}
}

func TestASecretInATasksCheckIsUsedAndNotStored(t *testing.T) {
	key := "ghp_" + strings.Repeat("a1B2", 9)
	task := "---\nkind: trivial\ngates: [{name: keyed, run: 'grep -q -x " + key + " key.txt'}]\n---\nMake the tests pass."
	f := setUp(t, testkit.Files{"task.md": task, "key.txt": key}, nil)
	f.options.TaskName = f.Dir + "/task.md"
	f.options.Team.AgentCommand = ": " + key + "; if grep -q answered; then echo 42 > answer.txt; else echo 'ASK USER: Which?'; fi"
	paused := f.run(task)
	if _, err := orchestrator.Resume(t.Context(), f.workspace, paused.ID, "42", orchestrator.Options{}); err == nil || !strings.Contains(err.Error(), "held a secret") {
		t.Errorf("a masked command gave %v", err)
	}
	f.expect(f.resume(paused.ID, "42"), evidence.Verified, 1)
	events, _ := f.workspace.Store.Events(t.Context(), paused.ID, 0)
	stored, _ := json.Marshal(events)
	lacks(t, string(stored), key)
}

func TestTwoRunsCannotShareAWorkTree(t *testing.T) {
	f := setUp(t, nil, scripts{"executor": {ask, giveUp}})
	f.options.Ask = func(ctx context.Context, _ string) (string, error) {
		_, err := orchestrator.Run(ctx, f.workspace, f.options)
		return fmt.Sprint(err), nil
	}
	f.run(trivial)
	contains(t, f.told("executor"), "another flow run is working")
}

func TestAWorktreeRunSurvivesAPause(t *testing.T) {
	f := setUp(t, nil, scripts{"executor": {fix, ask, runTests, claim("tests pass", "cmd-1")}})
	f.options.Worktree = true
	outcome := f.resume(f.run(trivial).ID, "42")
	f.expect(outcome, evidence.Verified, 1)
	contains(t, f.Read("answer.txt"), "41")
	if tree := f.Sh("git rev-parse " + outcome.Branch + "^{tree}"); tree != string(outcome.Tree) {
		t.Errorf("the branch has %s, and %s was verified", tree, outcome.Tree)
	}
}

func TestTheWorkEndsOnTheRunsBranchWhereverTheAgentWent(t *testing.T) {
	f := setUp(t, nil, nil)
	f.Sh("git branch yours")
	f.options.Worktree, f.options.Team.Model = true, nil
	for _, move := range []string{"-b mine", "--detach", "--orphan alone", "yours"} {
		f.options.Team.AgentCommand = "git checkout -q " + move + " && echo 42 > answer.txt"
		outcome := f.run(trivial)
		f.expect(outcome, evidence.Verified, 1)
		if got, want := f.Sh("git rev-parse "+outcome.Branch+"^{tree} "+outcome.Branch+"~1"), string(outcome.Tree)+"\n"+f.Sh("git rev-parse main"); got != want {
			t.Errorf("after `git checkout %s` the branch has the tree and parent %q, not %q", move, got, want)
		}
	}
	if moved := f.Sh("git log --oneline main..yours"); moved != "" {
		t.Errorf("the person's branch got %s", moved)
	}
}
