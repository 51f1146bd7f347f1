package orchestrator_test

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles/model/modeltest"
)

type object = map[string]any

const (
	policy = "gates:\n  - {name: test, kind: test, run: sh check.sh}\n"
	// check speaks TAP, so that it has counts and costs next to nothing.
	check = `echo 'TAP version 13'; echo 1..2; echo 'ok 1 - starts'
if grep -q 42 answer.txt; then echo 'ok 2 - answers'; else echo 'not ok 2 - answers'; exit 1; fi
`
	trivial        = "---\nkind: trivial\n---\nMake the tests pass."
	implementation = "Make the tests pass."
	complexTask    = "---\nkind: complex\n---\nMake the tests pass."
)

var (
	fix      = modeltest.Call("edit_file", object{"path": "answer.txt", "old_text": "41", "new_text": "42"})
	runTests = modeltest.Call("run_command", object{"command": "sh check.sh"})
	nothing  = modeltest.Call("report", object{"summary": "Nothing to add."})
	giveUp   = modeltest.Call("give_up", object{"reason": "It cannot be done."})
	solution = []modeltest.Reply{fix, runTests, claim("2 tests pass", "cmd-1")}
)

func claim(text, evidence string) modeltest.Reply {
	return modeltest.Call("report", object{"summary": "I set the answer.", "claims": []object{{"text": text, "evidence": evidence}}})
}

func found(finding object) modeltest.Reply {
	return modeltest.Call("report", object{"summary": "The answer is in answer.txt.", "findings": []object{finding}})
}

// scripts gives each role its replies, in order.
type scripts map[string][]modeltest.Reply

type fixture struct {
	*testkit.Repo
	t         *testing.T
	workspace *evidence.Workspace
	server    *modeltest.Server
	options   orchestrator.Options
}

// setUp makes a repository whose test fails. The flow.yml among files is added to the usual one.
func setUp(t *testing.T, files testkit.Files, replies scripts) *fixture {
	t.Helper()
	t.Parallel()
	all := testkit.Files{"check.sh": check, "answer.txt": "the answer\nis 41\n"}
	maps.Copy(all, files)
	all["flow.yml"] = policy + files["flow.yml"]
	f := &fixture{t: t, Repo: testkit.NewRepo(t, all)}
	var mu sync.Mutex
	replies = maps.Clone(replies)
	f.server = modeltest.New(t, func(request modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		role := roleOf(request)
		if len(replies[role]) == 0 {
			return modeltest.Fail(400, "the script has nothing more for the "+role)
		}
		reply := replies[role][0]
		replies[role] = replies[role][1:]
		return reply
	})
	f.workspace, f.options.Team.Model = f.Open(), f.server.Model()
	return f
}

func roleOf(request modeltest.Request) string {
	role, _, _ := strings.Cut(strings.TrimPrefix(request.System, "You are the "), ".")
	return role
}

func (f *fixture) run(task string) orchestrator.Outcome {
	f.t.Helper()
	f.options.Task = task
	outcome, err := orchestrator.Run(f.t.Context(), f.workspace, f.options)
	if err != nil {
		f.t.Fatal(err)
	}
	return outcome
}

func (f *fixture) resume(id evidence.RunID, answer string) orchestrator.Outcome {
	f.t.Helper()
	outcome, err := orchestrator.Resume(f.t.Context(), f.workspace, id, answer, f.options)
	if err != nil {
		f.t.Fatal(err)
	}
	return outcome
}

func (f *fixture) requests(role string) []modeltest.Request {
	return slices.DeleteFunc(f.server.Requests(), func(r modeltest.Request) bool { return roleOf(r) != role })
}

// told returns all that a role had been told by its last request.
func (f *fixture) told(role string) string {
	f.t.Helper()
	requests := f.requests(role)
	if len(requests) == 0 {
		f.t.Fatalf("the %s was never asked", role)
	}
	return requests[len(requests)-1].Text()
}

func (f *fixture) expect(outcome orchestrator.Outcome, verdict evidence.Verdict, attempts int, codes ...string) {
	f.t.Helper()
	var got []string
	for _, finding := range outcome.Findings {
		got = append(got, finding.Code)
	}
	missing := slices.ContainsFunc(codes, func(code string) bool { return !slices.Contains(got, code) })
	if outcome.Status != evidence.Finished || outcome.Verdict != verdict || outcome.Iterations != attempts || missing {
		f.t.Fatalf("got %s, %s after %d with %v (%s); want %s after %d with %v", outcome.Status, outcome.Verdict, outcome.Iterations, got, outcome.Summary, verdict, attempts, codes)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}
