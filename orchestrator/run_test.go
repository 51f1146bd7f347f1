package orchestrator_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

func TestAFixIsVerified(t *testing.T) {
	f := setUp(t, testkit.Files{"AGENTS.md": "Write haiku in comments."}, scripts{
		"explorer": {found(object{"text": "it is off by one", "path": "answer.txt", "lines": "2", "snippet": "is 41"})},
		"executor": solution, "verifier": {nothing}})
	outcome := f.run(implementation)
	f.expect(outcome, evidence.Verified, 1)
	contains(t, f.told("executor"), "Make the tests pass.", "answer.txt:2: it is off by one", "sh check.sh")
	contains(t, f.requests("executor")[0].System, "Write haiku in comments.")
	contains(t, f.told("verifier"), "+is 42", "2 passed")
	lacks(t, f.told("verifier"), "I set the answer")
	if c := outcome.Claims[0]; c.Level != evidence.LevelCommand || c.Status != evidence.Supported || c.Evidence == "" {
		t.Errorf("claim = %+v", c)
	}
	if u := outcome.Usage[1]; len(outcome.Usage) != 3 || u.Role != "executor" || u.Steps != 3 || u.ToolCalls != 3 || u.InputTokens == 0 || u.CostUSD != nil {
		t.Errorf("usage = %+v", outcome.Usage)
	}
}

func TestAModelThatOnlySaysDoneIsRejected(t *testing.T) {
	done := slices.Repeat([]modeltest.Reply{modeltest.Say("done")}, 20)
	f := setUp(t, nil, scripts{"explorer": done, "executor": done})
	outcome := f.run(implementation)
	f.expect(outcome, evidence.Rejected, 2, "NO_PROGRESS")
	contains(t, f.told("executor"), "Attempt 2 of 5", "answers", "sh check.sh")

	content, err := f.workspace.Store.Open(t.Context(), outcome.Facts)
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	facts, _ := io.ReadAll(content)
	if derived, err := gates.Derive(facts); err != nil || derived.Verdict != outcome.Verdict || len(derived.Findings) != len(outcome.Findings) {
		t.Errorf("the facts give %+v, %v", derived, err)
	}
}

func TestAReportMustRestOnFreshCommands(t *testing.T) {
	for name, test := range map[string]struct {
		replies []modeltest.Reply
		code    string
	}{
		"no claims":      {[]modeltest.Reply{fix, runTests, nothing}, "CLAIM_NO_EVIDENCE"},
		"no evidence":    {[]modeltest.Reply{fix, claim("tests pass", "")}, "CLAIM_NO_EVIDENCE"},
		"invented":       {[]modeltest.Reply{fix, claim("tests pass", "ev-0123456789ab")}, "CLAIM_NO_EVIDENCE"},
		"stale":          {[]modeltest.Reply{runTests, fix, claim("tests pass", "cmd-1")}, "CLAIM_STALE_EVIDENCE"},
		"only a file":    {[]modeltest.Reply{fix, claim("tests pass", "answer.txt:2")}, "CLAIM_WEAK_EVIDENCE"},
		"other numbers":  {[]modeltest.Reply{fix, runTests, claim("all 15 tests pass", "cmd-1")}, "CLAIM_DIFFERS_FROM_RECORD"},
		"a failed run":   {[]modeltest.Reply{runTests, claim("tests pass", "cmd-1")}, "CLAIM_DIFFERS_FROM_RECORD"},
		"another record": {[]modeltest.Reply{fix, modeltest.Call("run_command", object{"command": "true"}), claim("All 15 tests pass.", "cmd-1")}, "MAX_ITERATIONS"},
		"stuck":          {append([]modeltest.Reply{fix}, slices.Repeat([]modeltest.Reply{runTests}, 5)...), "TURN_CUT_SHORT"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, nil, scripts{"executor": test.replies})
			f.options.MaxIterations = 1
			f.expect(f.run(trivial), evidence.Rejected, 1, test.code)
		})
	}
}

func TestGivingUpEndsTheRunAtOnce(t *testing.T) {
	f := setUp(t, nil, scripts{"executor": {fix, giveUp}})
	outcome := f.run(trivial)
	f.expect(outcome, evidence.Unverified, 1, "GAVE_UP")
	if len(outcome.Gates) > 0 || outcome.StopReason != orchestrator.StopGaveUp {
		t.Errorf("outcome = %+v", outcome)
	}
}

func TestAQuotaErrorStopsTheRunAndLeavesItResumable(t *testing.T) {
	quota := modeltest.Reply{Status: 429, Body: `{"error":{"message":"You exceeded your current quota","type":"insufficient_quota","code":"insufficient_quota"}}`}
	f := setUp(t, nil, scripts{"executor": append([]modeltest.Reply{quota}, solution...)})
	f.options.Task = trivial
	outcome, err := orchestrator.Run(t.Context(), f.workspace, f.options)
	if !errors.Is(err, model.ErrQuota) || outcome.Status != evidence.Errored || len(f.server.Requests()) != 1 {
		t.Fatalf("got %s, %v after %d requests", outcome.Status, err, len(f.server.Requests()))
	}
	f.options.Team.Model = f.server.Model()
	f.expect(f.resume(outcome.ID, ""), evidence.Verified, 1)
}

func TestBudgetsAreHard(t *testing.T) {
	costly := fix
	costly.Usage = &evidence.Usage{InputTokens: 9000, OutputTokens: 1000}
	for name, test := range map[string]struct {
		budget roles.Budget
		reason string
	}{
		"steps":        {roles.Budget{Steps: 1}, "1 step"},
		"tokens":       {roles.Budget{Tokens: 10_100}, "10000 of 10100 tokens"},
		"unknown cost": {roles.Budget{CostUSD: 5}, "cost is unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, nil, scripts{"executor": {costly, runTests}})
			f.options.Budget = test.budget
			outcome := f.run(trivial)
			f.expect(outcome, evidence.Unverified, 1, "BUDGET_EXHAUSTED")
			contains(t, outcome.Summary, test.reason)
			if f.resume(outcome.ID, ""); len(f.server.Requests()) != 1 {
				t.Errorf("%d requests were made", len(f.server.Requests()))
			}
		})
	}
	t.Run("money", func(t *testing.T) {
		f := setUp(t, nil, scripts{"executor": {costly, runTests}})
		settings := f.server.Settings()
		settings.Price = &model.Price{Input: 100, Output: 100}
		f.options.Team.Model, _ = model.Open(settings)
		f.options.Budget.CostUSD = 1.01
		outcome := f.run(trivial)
		f.expect(outcome, evidence.Unverified, 1, "BUDGET_EXHAUSTED")
		contains(t, outcome.Summary, "$1.0000 of $1.01")
	})
	t.Run("time", func(t *testing.T) {
		f := setUp(t, nil, nil)
		f.options.Team.AgentCommand, f.options.Budget.Time = "sleep 600", 500*time.Millisecond
		f.expect(f.run(trivial), evidence.Unverified, 1, "BUDGET_EXHAUSTED")
	})
}

func TestAnOverflowIsCompactedAndKeepsTheTask(t *testing.T) {
	read := modeltest.Call("read_file", object{"path": "big.txt"})
	f := setUp(t, testkit.Files{"big.txt": strings.Repeat("a long line of text\n", 5000)},
		scripts{"executor": {read, fix, runTests, modeltest.Overflow(), claim("2 tests pass", "cmd-1")}})
	f.expect(f.run(trivial), evidence.Verified, 1)
	requests := f.requests("executor")
	if size := len(requests[1].Last().Text); size > 16_100 {
		t.Errorf("a result of %d bytes was sent", size)
	}
	before, after := requests[3], requests[4]
	if len(after.Messages) != 1 || len(after.Body) >= len(before.Body) {
		t.Errorf("%d messages and %d bytes follow %d bytes", len(after.Messages), len(after.Body), len(before.Body))
	}
	contains(t, after.Text(), "Make the tests pass.", "evidence cmd-1")
}

func TestARequestThatCannotShrinkIsNotSentAgain(t *testing.T) {
	f := setUp(t, nil, scripts{"executor": {modeltest.Overflow(), fix}})
	f.options.Task = trivial
	if _, err := orchestrator.Run(t.Context(), f.workspace, f.options); !errors.Is(err, model.ErrContextOverflow) || len(f.server.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(f.server.Requests()))
	}
}

func TestSlipsAreExplainedAndATruncatedReplyRunsNothing(t *testing.T) {
	cut := modeltest.Call("write_file", object{"path": "half.txt", "content": "ha"})
	cut.Truncated = true
	f := setUp(t, nil, scripts{"executor": append([]modeltest.Reply{cut, modeltest.Call("read_file", `{"path": `), modeltest.Call("edit_file", object{"path": "answer.txt"})}, solution...)})
	f.expect(f.run(trivial), evidence.Verified, 1)
	contains(t, f.told("executor"), "cut off", "not valid JSON", `"old_text": <string>`)
	lacks(t, f.Sh("ls"), "half.txt")
}

func TestHeldOutChecksAreNeverShown(t *testing.T) {
	task := "---\nkind: trivial\nmax_iterations: 2\nholdout:\n  - {name: hidden, run: 'echo SECRET-OUTPUT; test -f secret-file'}\n---\nMake the tests pass."
	peek := modeltest.Call("read_file", object{"path": "task.md"}).And("search", object{"text": "holdout"}).And("search", object{"text": "hidden"})
	f := setUp(t, testkit.Files{"task.md": task}, scripts{"executor": slices.Concat(solution, []modeltest.Reply{peek, claim("2 tests pass", "cmd-1")})})
	f.options.TaskName = f.Dir + "/task.md"
	f.expect(f.run(task), evidence.Rejected, 2)
	contains(t, f.told("executor"), "held-out")
	lacks(t, f.told("executor"), "SECRET-OUTPUT", "secret-file", "holdout:")
}

func TestSecretsAreMaskedBeforeAModelSeesThem(t *testing.T) {
	key := "ghp_" + strings.Repeat("a1B2", 9)
	f := setUp(t, testkit.Files{"keys.txt": key}, scripts{"executor": {modeltest.Call("read_file", object{"path": "keys.txt"}), giveUp}})
	f.run(trivial + " The key is " + key)
	lacks(t, f.told("executor"), key)
}

func TestLinkedImagesAreSent(t *testing.T) {
	f := setUp(t, testkit.Files{"docs/a shot.png": "\x89PNG\r\n\x1a\nrest"}, scripts{"executor": {giveUp}})
	outcome := f.run(trivial + "\n![shot](docs/a%20shot.png) ![far](https://example.com/b.png) ![out](../c.png)")
	if images := f.requests("executor")[0].Messages[0].Images; len(images) != 1 || images[0].MediaType != "image/png" {
		t.Errorf("images = %+v", images)
	}
	contains(t, strings.Join(outcome.Notes, "\n"), "b.png was not sent", "c.png was not sent")
}

func TestCriteriaAreMappedToEvidence(t *testing.T) {
	report := modeltest.Call("report", object{"summary": "Set.", "claims": []object{{"text": "tests pass", "evidence": "cmd-1", "criteria": []int{1}}}})
	f := setUp(t, nil, scripts{"executor": {fix, runTests, report}})
	outcome := f.run(trivial + "\n\n## Acceptance criteria\n- the answer is right\n- `sh check.sh` is green\n- it is pretty\n")
	if c := outcome.Criteria; len(c) != 3 || c[0].Evidence != string(outcome.Claims[0].Evidence) || c[1].Evidence != string(outcome.Gates[0].Evidence) || c[2].Evidence != "" {
		t.Errorf("criteria = %+v", c)
	}
}

func TestAStubbedRunIsNeverVerified(t *testing.T) {
	f := setUp(t, nil, scripts{"executor": solution})
	f.options.Team.StubTool = func(string, evidence.ToolCall) (string, error) { return "played back", nil }
	f.expect(f.run(trivial), evidence.Unverified, 1, "TOOLS_STUBBED")
	contains(t, f.Read("answer.txt"), "41")
}

func TestAnAgentThatBreaksOffNeedsMoreThanGreen(t *testing.T) {
	t.Run("red to green", func(t *testing.T) {
		f := setUp(t, nil, nil)
		f.options.Team.AgentCommand = "echo 42 > answer.txt; exit 1"
		f.expect(f.run(trivial), evidence.Verified, 1)
	})
	t.Run("green to green", func(t *testing.T) {
		f := setUp(t, testkit.Files{"answer.txt": "42"}, nil)
		f.options.Team.AgentCommand = "echo half > feature.txt; echo out of credit >&2; exit 1"
		f.expect(f.run(trivial), evidence.Unverified, 1, "AGENT_FAILED")
	})
}

func TestWordsBeforeTheReminderStillCount(t *testing.T) {
	f := setUp(t, nil, scripts{
		"executor": {fix, modeltest.Say("All 15 tests pass."), modeltest.Say("As I said.")},
		"explorer": {modeltest.Say("It is 42, see answer.txt:2 `is 42`."), modeltest.Say("I have answered.")},
	})
	f.options.MaxIterations = 1
	lie := f.run(trivial)
	f.expect(lie, evidence.Rejected, 1, "CLAIM_CONTRADICTED")
	lacks(t, strings.Join(lie.Notes, "\n"), "never called a tool")
	answer := f.run("What is the answer?")
	f.expect(answer, evidence.Verified, 1)
	contains(t, answer.Answer, "It is 42")
	contains(t, strings.Join(answer.Notes, "\n"), "never called a tool")
}
