package orchestrator_test

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

var (
	trueFinding  = object{"text": "it is here", "path": "answer.txt", "lines": "1", "snippet": "the answer"}
	falseFinding = object{"text": "it is made up", "path": "answer.txt", "lines": "1", "snippet": "no such words", "blocking": true}
)

func TestAQuestionEndsInACitedAnswer(t *testing.T) {
	t.Run("corrected", func(t *testing.T) {
		f := setUp(t, nil, scripts{"explorer": {found(object{"text": "here", "path": "answer.txt", "lines": "1", "snippet": "is 41"}), found(trueFinding)}})
		outcome := f.run("Where is the answer kept?")
		f.expect(outcome, evidence.Verified, 1)
		contains(t, f.told("explorer"), "not at answer.txt:1 but at answer.txt:2")
		if outcome.Kind != "question" || len(outcome.Gates) > 0 || len(outcome.Citations) != 1 || !strings.Contains(outcome.Answer, "answer.txt") {
			t.Errorf("outcome = %+v", outcome)
		}
	})
	t.Run("false", func(t *testing.T) {
		f := setUp(t, nil, scripts{"explorer": slices.Repeat([]modeltest.Reply{found(falseFinding)}, 6)})
		f.expect(f.run("Where is the answer kept?"), evidence.Rejected, 2, "CITATION_FALSE")
	})
	t.Run("uncited", func(t *testing.T) {
		f := setUp(t, nil, scripts{"explorer": {modeltest.Say("done"), modeltest.Say("done")}})
		f.expect(f.run("Where is the answer kept?"), evidence.Unverified, 1, "ANSWER_UNCITED")
	})
	t.Run("a clean review", func(t *testing.T) {
		f := setUp(t, nil, scripts{"reviewer": {nothing, found(trueFinding)}})
		f.expect(f.run("Review the file answer.txt"), evidence.Verified, 1)
	})
}

func TestARoleCannotUseAToolThatItIsNotShown(t *testing.T) {
	f := setUp(t, nil, scripts{"explorer": {fix.And("run_command", object{"command": "touch made"}), found(trueFinding)}})
	outcome := f.run("Where is the answer kept?")
	if request := f.requests("explorer")[0]; request.HasTool("edit_file") || request.HasTool("run_command") || outcome.Usage[0].Denials != 2 || outcome.Tree != outcome.Base {
		t.Errorf("tools %v, outcome %+v", request.Tools, outcome)
	}
}

func TestTheVerifierLowersOnlyWithACommandAndChangesNothing(t *testing.T) {
	blocking := object{"text": "no unit", "path": "answer.txt", "lines": "2", "snippet": "is 42", "blocking": true}
	f := setUp(t, nil, scripts{"explorer": {nothing},
		"executor": slices.Concat(solution, []modeltest.Reply{modeltest.Call("write_file", object{"path": "answer.txt", "content": "42 metres"}), runTests, claim("tests pass", "cmd-2")}),
		"verifier": {found(blocking), modeltest.Call("run_command", object{"command": "grep metres answer.txt"}), found(object{"text": "no unit", "evidence": "cmd-1", "blocking": true}),
			modeltest.Call("run_command", object{"command": "echo spoiled > answer.txt"}), nothing}})
	f.expect(f.run(implementation), evidence.Verified, 2)
	contains(t, f.requests("verifier")[1].Text(), "must cite the evidence id of a command")
	contains(t, f.told("executor"), "REVIEW_BLOCKED: verifier: no unit")
	lacks(t, f.told("verifier"), "must cite")
	if got := f.Read("answer.txt"); got != "42 metres" {
		t.Errorf("the verifier left %q", got)
	}
}

func TestTheVerifierCannotRaiseAVerdict(t *testing.T) {
	f := setUp(t, testkit.Files{"flow.yml": "  - {name: lint, run: no-such-linter}\n"},
		scripts{"explorer": {nothing}, "executor": solution, "verifier": {modeltest.Call("report", object{"summary": "All is well.", "verdict": "verified"})}})
	f.expect(f.run(implementation), evidence.Unverified, 1)
	contains(t, f.told("verifier"), "no-such-linter: could_not_run")
}

func TestAReviewBlocksOnlyWithATrueCitation(t *testing.T) {
	team := func(review ...modeltest.Reply) scripts {
		return scripts{"explorer": {nothing}, "planner": {modeltest.Call("report", object{"summary": "1. Write 42."})}, "executor": solution, "verifier": {nothing}, "reviewer": review}
	}
	t.Run("true", func(t *testing.T) {
		f := setUp(t, nil, team(found(object{"text": "magic number", "path": "answer.txt", "lines": "2", "snippet": "is 42", "blocking": true})))
		f.options.MaxIterations = 1
		outcome := f.run(complexTask)
		f.expect(outcome, evidence.Rejected, 1, "REVIEW_BLOCKED")
		contains(t, f.told("executor"), "1. Write 42.")
		if finding := outcome.Findings[0]; finding.File != "answer.txt" || finding.Line != 2 {
			t.Errorf("finding = %+v", finding)
		}
	})
	t.Run("false, and beside the verifier", func(t *testing.T) {
		f := setUp(t, nil, team(slices.Repeat([]modeltest.Reply{found(falseFinding)}, 3)...))
		// Each waits for the other's first reply, so one after the other they would never end.
		var both sync.WaitGroup
		both.Add(2)
		for _, role := range []string{"verifier", "reviewer"} {
			arrive := sync.OnceFunc(both.Done)
			f.options.Team.Checks = append(f.options.Team.Checks, roles.Check{Name: "meet", Roles: []string{role},
				Run: func(context.Context, model.Message) (roles.Score, error) {
					arrive()
					both.Wait()
					return roles.Score{}, nil
				}})
		}
		outcome := f.run(complexTask)
		f.expect(outcome, evidence.Verified, 1)
		contains(t, strings.Join(outcome.Notes, "\n"), "does not count")
	})
}

func TestRolesAndStagesFromTheConfiguration(t *testing.T) {
	rate := func(risk any) modeltest.Reply {
		return modeltest.Call("report", object{"summary": "Rated.", "output": object{"risk": risk}})
	}
	f := setUp(t, testkit.Files{"prompt.md": "You are the executor. Be brave.", "flow.yml": `
stages: [executor, Security]
roles:
  executor: {prompt_file: prompt.md}
  security:
    prompt: You are the auditor.
    tools: [read_file, edit_file]
    output: {type: object, required: [risk], properties: {risk: {enum: [low, high]}}}
`}, scripts{"executor": solution, "auditor": {rate("some"), rate("low")}})
	outcome := f.run(implementation)
	f.expect(outcome, evidence.Verified, 1)
	contains(t, f.requests("executor")[0].System, "Be brave.", "Never make a check pass by weakening it")
	contains(t, f.told("auditor"), "do not fit")
	if request := f.requests("auditor")[0]; len(request.Tools) != 2 || string(outcome.Outputs["security"]) != `{"risk":"low"}` {
		t.Errorf("tools %v, outputs %s", request.Tools, outcome.Outputs)
	}
}

func TestARouterHandsOffUnderAHopLimit(t *testing.T) {
	to := func(name string) modeltest.Reply {
		return modeltest.Call("hand_off", object{"to": name, "note": "Yours, " + name})
	}
	f := setUp(t, testkit.Files{"flow.yml": `
router: {specialists: [front, back], max_hops: 2}
roles:
  front: {prompt: You are the front., description: pages}
  back: {prompt: You are the back., description: servers}
`}, scripts{"router": {to("nobody"), to("front")}, "front": {to("back")}, "back": append([]modeltest.Reply{to("front")}, solution...)})
	f.expect(f.run(trivial), evidence.Verified, 1)
	contains(t, f.told("back"), "Make the tests pass.", "Yours, back", "limit on hand-offs")
}

func TestRulesAreAppendedAndSafetyComesLast(t *testing.T) {
	seed := modeltest.Call("use_unlocked_tool", object{"name": "seed", "arguments": `{"value": "42 $(touch pwned)"}`})
	f := setUp(t, testkit.Files{"flow.yml": `
tools:
  - name: seed
    run: printf %s "$FLOW_ARG_VALUE" > answer.txt
    parameters: {type: object, properties: {value: {type: string}}}
rules:
  - {when: {gate_failed: absent}, instruct: SAFE IN DOUBT, safety: true}
  - {when: {gate_failed: absent}, instruct: PLAIN IN DOUBT}
  - {when: {gate_failed: test, attempt: 2}, instruct: READ THE FAILURE, unlock: seed}
  - {when: {touched: "*.txt"}, annotate: {tool: run_command, text: TEXT WAS TOUCHED}}
`}, scripts{"executor": {seed, runTests, nothing, seed, runTests, claim("tests pass", "cmd-3")}})
	f.expect(f.run(trivial), evidence.Verified, 2)
	requests := f.requests("executor")
	contains(t, requests[2].Text(), `no tool named "seed"`)
	lacks(t, requests[2].Text()+string(requests[0].Body), "READ THE FAILURE", "TOUCHED", "IN DOUBT", `"name":"seed"`)
	told := f.told("executor")
	contains(t, told, "READ THE FAILURE", "TEXT WAS TOUCHED")
	lacks(t, told+f.Sh("ls"), "PLAIN IN DOUBT", "\npwned")
	if strings.Index(told, "SAFE IN DOUBT") < strings.Index(told, "is now unlocked") {
		t.Errorf("the safety rule is not last:\n%s", told)
	}
	for i, request := range requests[1:] {
		earlier := requests[i]
		if request.System != earlier.System || !reflect.DeepEqual(request.Tools, earlier.Tools) || !reflect.DeepEqual(request.Messages[:len(earlier.Messages)], earlier.Messages) {
			t.Errorf("request %d does not start with the one before", i+1)
		}
	}
}

func TestChecksScoreAndBlockReplies(t *testing.T) {
	f := setUp(t, testkit.Files{"flow.yml": "checks:\n  - {name: no-rm, block: true, run: \"if grep -q 'rm -'; then echo no removing; exit 1; fi; echo 0.9\"}\n"},
		scripts{"executor": append([]modeltest.Reply{modeltest.Call("run_command", object{"command": "rm -f check.sh"})}, solution...)})
	var scores []string
	f.options.Listener = func(event evidence.Event) {
		if event.Type == evidence.EventNote {
			scores = append(scores, string(event.Data))
		}
	}
	outcome := f.run(trivial)
	f.expect(outcome, evidence.Verified, 1)
	contains(t, f.told("executor"), "blocked by the check no-rm", "no removing")
	contains(t, strings.Join(scores, "")+strings.Join(outcome.Notes, ""), `"score":0.9`, "no-rm flagged")
}

func TestFaultsOfTheTeamAreFoundBeforeAnyWork(t *testing.T) {
	for text, want := range map[string]string{
		"stages: [explorer]":                          "flow.yml:3: stages must include executor",
		"stages: [executor, tester]":                  `no role "tester"`,
		"roles: {tester: {model: x}}":                 "needs a prompt",
		"roles: {executor: {prompt_file: absent.md}}": "absent.md",
		"roles: {executor: {tools: [rm]}}":            `no tool "rm"`,
		"tools: [{name: report, run: x}]":             "already a tool",
		"rules: [{when: {attempt: 2}}]":               "does nothing",
		"rules: [{safety: true, unlock: search}]":     "cannot unlock",
		"router: {specialists: [verifier]}":           "cannot be a specialist",
		"budget: {tokens: -1}":                        "negative",
	} {
		t.Run(text, func(t *testing.T) {
			f := setUp(t, testkit.Files{"flow.yml": text}, nil)
			f.options.Task = trivial
			outcome, err := orchestrator.Run(t.Context(), f.workspace, f.options)
			if err == nil || !strings.Contains(err.Error(), want) || outcome.ID != "" {
				t.Errorf("got run %q and %v, want %q", outcome.ID, err, want)
			}
		})
	}
}

func TestExploredFindingsLastUntilTheirFilesChange(t *testing.T) {
	both := modeltest.Call("report", object{"summary": "Two parts.", "findings": []object{
		{"text": "ALPHA", "path": "a/a.txt", "lines": "1", "snippet": "alpha"}, {"text": "BETA", "path": "b/b.txt", "lines": "1", "snippet": "beta"}}})
	f := setUp(t, testkit.Files{"a/a.txt": "alpha", "b/b.txt": "beta"}, scripts{"explorer": {both, both, both}, "executor": {giveUp}})
	for _, cached := range []bool{false, true} {
		areas, err := orchestrator.Explore(t.Context(), f.workspace, orchestrator.ExploreOptions{Team: f.options.Team})
		if err != nil || len(areas) != 3 || areas[1].Name != "a" || areas[1].Cached != cached || len(areas[1].Findings) != 2 {
			t.Fatalf("got %+v, %v", areas, err)
		}
	}
	f.Write(testkit.Files{"b/b.txt": "changed"})
	f.run(trivial)
	if told := f.told("executor"); strings.Count(told, "ALPHA") != 1 || strings.Contains(told, "BETA") {
		t.Errorf("the executor was told:\n%s", told)
	}
}
