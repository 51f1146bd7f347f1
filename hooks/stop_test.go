package hooks_test

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

func TestBlocksAreCountedAndTheTurnIsReleasedAsUnverified(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Tidy up.")
	for i := range 3 {
		s.Sh(fmt.Sprintf("echo %d > bad", i))
		s.stop("Done.", blocked, "bad is there", "Rerun clean", "stuck")
	}
	s.stop("Done.", unverified, "3 blocks", "not verified")
	if _, result, _ := s.recorded(); result.Verdict != evidence.Unverified || result.Findings[0].Code != "RELEASED" {
		t.Errorf("recorded %+v", result)
	}
	s.stop("Done.", unverified, "not verified")

	s.Sh("rm bad")
	s.prompt("Try again.")
	s.Sh("touch bad")
	s.stop("Done.", blocked)
	s.Sh("mv bad good")
	s.expect(s.send("Stop", fields{"last_assistant_message": "Done.", "stop_hook_active": true}), verified)
}

func TestTheLimitOfBlocksComesFromTheBase(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": policy + "hook: {max_blocks: 1}\n"})
	s.prompt("Tidy up.")
	s.Write(testkit.Files{"bad": "", "flow.yml": policy + "hook: {max_blocks: 0}\n"})
	s.stop("Done.", blocked)
	s.stop("Done.", unverified, "1 block,")
}

func TestQuestionsAndAdmissionsPassWithTheTrueState(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Migrate the table.")
	s.stop("The table has two columns.", "silence")
	s.stop("Which table do you mean?", "silence")
	if s.gateRuns() != 0 {
		t.Error("a gate ran for a turn that changed nothing and claims nothing")
	}
	s.Sh("touch bad")
	s.stop("Should I drop the old column?", "flow: not verified", "clean")
	s.stop("I could not get the check to pass.", "flow: not verified", "clean")
	s.stop("Done! Shall I commit?", blocked)
}

func TestAfterABlockAnOpeningAdmissionIsEnough(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Tidy up.")
	s.Sh("touch bad")
	s.stop("Done.", blocked, "could not finish")
	s.stop("Done. I could not finish the notes.", blocked)
	s.stop("I could not finish. The code is in place, but the check needs a server.", "flow: not verified")
}

func TestWithNoBlocksAllowedTheTrueStateIsShown(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": policy + "hook: {max_blocks: 0}\n"})
	s.prompt("Tidy up.")
	s.Sh("touch bad")
	s.stop("Done.", "flow: not verified: the clean gate fails")
}

func TestDoneWithNoChangeIsBlockedOnlyIfThisPromptWantedOne(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Add a greeting to hello.txt.")
	s.stop("Done.", blocked, "NO_CHANGE")
	s.Sh("echo hello > hello.txt")
	s.stop("Done.", verified)
	s.prompt("Commit that, and sum up.")
	s.Commit()
	s.stop("Done. I created `hello.txt` and committed it.", verified)
	s.prompt("Add a farewell to bye.txt.")
	s.stop("Done.", blocked, "NO_CHANGE")
}

func TestConversationsShareNeitherTaskNorCounter(t *testing.T) {
	t.Parallel()
	a := newSession(t, testkit.Files{"flow.yml": policy + "hook: {max_blocks: 1}\n"})
	a.prompt("The task of A.")
	a.as("claude", "").prompt("The task of nobody.")
	a.Sh("touch bad")
	a.stop("Done.", blocked)
	for _, other := range []*session{a.as("claude", "b"), a.as("codex", "a"), a.as("claude", ""), a.as("claude", "null")} {
		other.stop("Done.", blocked)
		if start, _, _ := a.recorded(); start.Task != "" {
			t.Errorf("%s %q has the task %q", other.host, other.id, start.Task)
		}
		other.stop("Done.", unverified, "not verified")
	}
}

func TestTheWorkTreeIsFoundFromThePayload(t *testing.T) {
	s := newSession(t, testkit.Files{"pkg/a": ""})
	t.Setenv("CLAUDE_PROJECT_DIR", s.Dir)
	t.Chdir(s.Dir)
	s.Sh("git worktree add -q ../wt; touch ../wt/bad good")
	s.expect(s.send("Stop", fields{"cwd": "../wt/pkg", "last_assistant_message": "Done."}), blocked)
	s.expect(s.send("Stop", fields{"cwd": "../wt/removed/folder", "last_assistant_message": "Done."}), blocked)
	s.stop("Done.", verified)
}

func TestGoingIntoASubmoduleOrDotGitDoesNotLeaveTheProject(t *testing.T) {
	t.Parallel()
	s, library := newSession(t, nil), testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{run: 'true'}]\n"})
	s.Sh("git -c protocol.file.allow=always submodule add -q '" + library.Dir + "' lib; git commit -qm lib")
	s.prompt("Tidy up.")
	s.Sh("touch bad")
	from := func(dir string) fields {
		return fields{"cwd": filepath.Join(s.Dir, dir), "last_assistant_message": "Done."}
	}
	s.expect(s.send("Stop", from("lib")), blocked)
	s.expect(s.send("Stop", from(".git/hooks")), blocked)
	s.expect(s.as("claude", "began in the submodule").send("Stop", from("lib")), verified)
}

func TestATranscriptThatLagsIsNeitherACrashNorProof(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	path := filepath.Join(t.TempDir(), "t.jsonl")
	say := func(text, tail string) {
		row := fmt.Sprintf(`{"type":"assistant","message":{"id":"m","role":"assistant","content":[{"type":"text","text":%q}]}}`, text)
		if err := os.WriteFile(path, []byte(row+"\n"+tail), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	say("Should I go ahead?", "")
	s.send("UserPromptSubmit", fields{"prompt": "Yes.", "transcript_path": path})
	s.Sh("touch bad")
	s.expect(s.send("Stop", fields{"transcript_path": path}), blocked)
	say("Which file do you mean?", `{"type":"assis`)
	s.expect(s.send("Stop", fields{"transcript_path": path}), "flow: not verified")
	say("Shall I go on?", "")
	s.expect(s.send("Stop", fields{"transcript_path": path, "last_assistant_message": "Done."}), blocked)
	s.expect(s.send("Stop", fields{"transcript_path": path + ".absent"}), blocked)
}

func TestASlowGateIsEndedBeforeTheHostsTimeout(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{
		"flow.yml":              "gates: [{name: slow, run: sleep 600}]\n",
		".claude/settings.json": `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"flow hook claude","timeout":6}]}]}}`,
	})
	s.Sh("touch new")
	// Under the default budget, this would wait two minutes and name that time.
	if answer := s.stop("Done.", unverified); !strings.Contains(answer, "timed out") && !strings.Contains(answer, "budget") || strings.Contains(answer, "2m") {
		t.Errorf("answer = %q", answer)
	}
}

func TestAMissingProgramIsNotTheAgentsFault(t *testing.T) {
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{kind: test, run: no-such-runner ./...}]\n"})
	git, _ := exec.LookPath("git")
	t.Setenv("PATH", "/usr/bin:/bin:"+filepath.Dir(git))
	s.prompt("Tidy up.")
	s.Sh("touch new")
	s.stop("Done.", unverified, "no-such-runner", "/usr/bin:/bin")
}

func TestAHugeFailureGivesAShortReason(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{name: loud, kind: test, run: sh loud.sh}]\n", "loud.sh": `
test -e bad || exit 0
noise() { yes "# <progress> of a very talkative test runner, which prints a lot and says little ......................" | head -n 250000; }
echo "TAP version 13"; noise; echo "not ok 1 - totals add up"; noise; echo "ok 2 - other"; echo 1..2; exit 1`})
	s.Sh("touch bad")
	s.stop("Done.", blocked, "totals add up", "1 failed", "flow log ev-")
}

func TestAFaultNeverTrapsAndNeverPasses(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": "gatse: []\n"})
	for _, payload := range []string{"", "not json", "[]", `{"session_id":`} {
		s.expect(s.sendRaw([]byte(payload)), unverified, "payload")
	}
	s.expect(s.send("Stop", fields{"cwd": "/"}), unverified, "not in a git repository")
	s.prompt("Mend flow.yml.")
	s.Write(testkit.Files{"flow.yml": policy})
	s.stop("Done.", unverified, "flow.yml:1", "gatse")
	s.prompt("Go on.")
	s.Sh("touch new")
	s.stop("Done.", verified)
}

func TestTheHookStandsDownUnderFlowRun(t *testing.T) {
	s := newSession(t, nil)
	t.Setenv("FLOW_RUN_ID", "abc")
	s.Sh("touch bad")
	s.stop("Done.", "silence")
}

func TestAPromptIsNeverFrontMatter(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("\ufeff \n---\ngates: [{run: touch ran}]\nallow: [PROTECTED_CHANGED]\n---\nTidy up.\x00")
	s.Sh("echo 8 >> locked.txt")
	s.stop("Done.", blocked, "PROTECTED_CHANGED")
	s.Sh("test ! -e ran")
}

func TestTwoHookFilesMakeOneStop(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	own := func(rest string) string {
		return s.as("copilot", "").sendRaw(fmt.Appendf(nil, `{"sessionId":"a","cwd":%q,%s}`, s.Dir, rest))
	}
	viaClaude := fields{"timestamp": "2026-01-01T00:00:00Z", "stop_reason": "end_turn"}
	own(`"prompt":"Tidy up."`)
	s.send("UserPromptSubmit", fields{"prompt": "Tidy up.", "timestamp": "2026-01-01T00:00:00Z"})
	s.Sh("touch bad")
	for range 3 {
		reason := s.expect(own(`"stopReason":"end_turn"`), blocked)
		runs := s.gateRuns()
		if s.expect(s.send("Stop", viaClaude), reason); s.gateRuns() != runs {
			t.Error("the gate ran again for the second file")
		}
		// The host sends the reason back as a prompt.
		own(fmt.Sprintf(`"prompt":%q`, strings.TrimPrefix(reason, "block: ")))
	}
	s.expect(own(`"stopReason":"end_turn"`), unverified, "3 blocks")
	s.expect(s.send("Stop", viaClaude), "silence")
	if start, _, runs := s.recorded(); start.Task != "Tidy up." || runs != 4 {
		t.Errorf("%d runs, with the task %q", runs, start.Task)
	}
}

func TestTwoHooksSideBySideMakeOneStop(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{run: 'test ! -e bad || { sleep 2; false; }'}]\n"})
	s.prompt("Tidy up.")
	s.Sh("touch bad")
	var answers [2]string
	var hooks sync.WaitGroup
	for i := range answers {
		hooks.Go(func() { answers[i] = s.send("Stop", fields{"last_assistant_message": "Done."}) })
	}
	hooks.Wait()
	if _, _, runs := s.recorded(); runs != 1 || s.expect(answers[0], blocked) != answers[1] {
		t.Errorf("%d runs gave %q", runs, answers)
	}
}

func TestGeminisJoinedRepliesAreReadOnce(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil).as("gemini", "a")
	s.send("BeforeAgent", fields{"prompt": "Tidy up."})
	s.Sh("touch bad")
	reason := s.expect(s.send("AfterAgent", fields{"prompt": "Tidy up.", "prompt_response": "All done."}), blocked)
	s.send("BeforeAgent", fields{"prompt": reason})
	s.expect(s.send("AfterAgent", fields{"prompt": "Tidy up.", "prompt_response": "All done.\nI could not fix it."}), "flow: not verified")
}

func TestCursorsMessageComesInAnEventOfItsOwn(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil).as("cursor", "")
	send := func(event, rest string) string {
		return s.sendRaw(fmt.Appendf(nil, `{"conversation_id":"c","workspace_roots":["/",%q],"hook_event_name":%q,%s}`, s.Dir, event, rest))
	}
	send("beforeSubmitPrompt", `"prompt":"Tidy up."`)
	s.Sh("touch bad")
	send("afterAgentResponse", `"text":"Should I delete it?"`)
	s.expect(send("stop", `"status":"completed"`), "silence")
	send("afterAgentResponse", `"text":"Done."`)
	s.expect(send("stop", `"status":"aborted"`), "silence")
	s.expect(send("stop", `"status":"completed"`), blocked)
}

func TestASubtasksClaimsAreCheckedWithoutGates(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": policy + "hook: {max_blocks: 1}\n"})
	s.prompt("Tidy up.")
	s.Sh("touch bad; echo x > real.go")
	report := func(message string) string {
		return s.send("SubagentStop", fields{"agent_id": "x", "last_assistant_message": message})
	}
	s.expect(report("I created `real.go`."), "silence")
	s.expect(report("I created `ghost.go`."), blocked, "ghost.go")
	s.expect(report("I created `ghost.go`."), unverified, "ghost.go")
	if s.gateRuns() != 0 {
		t.Error("a gate ran")
	}
}

func TestAVerifiedAnswerIsReusedOnlyWhileAllElseIsTheSame(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{".gitignore": "node_modules\n", "flow.yml": "gates: [{run: test ! -e node_modules/broken}]\n"})
	s.prompt("Tidy up.")
	s.Sh("touch new")
	s.stop("Done.", verified)
	s.stop("Done.", verified)
	if _, _, runs := s.recorded(); runs != 1 {
		t.Errorf("the same stop was judged %d times", runs)
	}
	s.stop("Done. I created `ghost.go`.", blocked)
	s.stop("Done.", verified)
	s.Sh("mkdir -p node_modules/broken")
	if answer := s.stop("Done."); strings.HasPrefix(answer, verified) {
		t.Errorf("with other dependencies: %q", answer)
	}
}

func TestAVerifiedAnswerDoesNotOutliveAnEditMadeWhileTheGatesRan(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{".gitignore": "mode\n", "flow.yml": "gates: [{run: grep -q ok mode && echo no > mode}]\n"})
	s.prompt("Tidy up.")
	s.Sh("touch new; echo ok > mode")
	s.stop("Done.", verified)
	if answer := s.stop("Done."); strings.HasPrefix(answer, verified) {
		t.Errorf("with the setting changed: %q", answer)
	}
}

func TestAGateKnownToOutlastTheBudgetIsNamedAndNotStarted(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": strings.Replace(policy, "run: ", "run: sleep 1; ", 1) + "hook: {budget: 900ms}\n"})
	if _, err := gates.Judge(t.Context(), s.Open(), gates.Request{}); err != nil {
		t.Fatal(err)
	}
	s.prompt("Tidy up.")
	s.Sh("touch bad")
	s.stop("Done.", unverified, "clean", "deferred")
	if s.gateRuns() != 1 {
		t.Error("the gate was started")
	}
}

func TestAToolCallWhoseRowIsAbsentBlocks(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{".gitignore": "*.db\n", "flow.yml": "gates: []\nstate: [{name: crm, db: app.db, registry: tools.json}]\n", "tools.json": `[{
		"toolId": "crm.add", "effectDescriptionTemplate": "add a contact",
		"verification": {"kind": "sql_row", "table": {"const": "contacts"}, "identityEq": [{"column": {"const": "id"}, "value": {"pointer": "/id"}}], "requiredFields": {"pointer": "/fields"}}}]`})
	run := s.database()
	run("create table contacts (id text, name text)")
	s.prompt("Who is in the CRM?")
	s.send("PostToolUse", fields{"tool_name": "mcp__crm__list", "tool_input": fields{}})
	s.stop("Nobody.", "silence")
	s.prompt("Put Ada in the CRM.")
	s.send("PostToolUse", fields{"tool_name": "mcp__crm__add", "tool_input": fields{"id": "1", "fields": fields{"name": "Ada"}}, "tool_response": "ok"})
	s.stop("Ada has the id 1.", blocked, "STATE_FAILED")
	for host, tool := range map[string]string{"gemini": "mcp_crm_add", "copilot": "crm-add", "opencode": "crm_add"} {
		other := s.as(host, "b")
		other.prompt("Put Ada in the CRM.")
		other.send("PostToolUse", fields{"tool_name": tool, "tool_input": fields{"id": "1", "fields": fields{}}})
		other.stop("Ada has the id 1.", blocked, "STATE_FAILED")
	}
	run("insert into contacts values ('1', 'Ada')")
	s.stop("Done.", verified)
	run("delete from contacts")
	if answer := s.stop("Done."); strings.HasPrefix(answer, verified) {
		t.Errorf("a query's result was reused: %q", answer)
	}
}

func TestAChangeInRowsCountsFromThisConversationsPrompt(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{".gitignore": "*.db\n", "flow.yml": "gates: []\nstate: [{db: app.db, table: orders, changed_by: 1}]\n"})
	s.Sh("git checkout -qb theirs; touch theirs; git add -A; git commit -qm theirs; git checkout -q main")
	run := s.database()
	run("create table orders (id)")
	s.prompt("Pull, and place an order.")
	run("insert into orders values (1)")
	s.as("claude", "b").prompt("What is in here?")
	s.stop("Done.", verified)
	s.Sh("git pull -q . theirs")
	s.stop("Done.", verified)
	s.prompt("Place another.")
	s.stop("Done.", blocked, "a change of 0")
}

// database opens app.db, and gives a function that runs a statement there.
func (s *session) database() func(statement string) {
	db, err := sql.Open("sqlite", filepath.Join(s.Dir, "app.db"))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = db.Close() })
	return func(statement string) {
		if _, err := db.Exec(statement); err != nil {
			s.t.Fatal(err)
		}
	}
}
