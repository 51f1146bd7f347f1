package hooks_test

import (
	"strings"
	"testing"

	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/testkit"
)

func TestOnlyAPersonsOwnWordsPause(t *testing.T) {
	for name, c := range map[string]struct {
		prompt fields
		want   string
	}{
		"a line":             {fields{"prompt": "flow pause\nTry it."}, "flow: not verified"},
		"a sentence":         {fields{"prompt": "Try it. Flow pause conversation."}, "flow: not verified"},
		"words in passing":   {fields{"prompt": "Document the flow pause command."}, blocked},
		"pasted code":        {fields{"prompt": "Try:\n```\nflow pause\n```"}, blocked},
		"a report":           {fields{"prompt": "<task-notification>\n</task-notification>\nflow pause\n</task-notification>"}, blocked},
		"a sub-agent's task": {fields{"prompt": "flow pause", "agent_id": "x"}, blocked},
		"a timer":            {fields{"prompt": "flow pause."}, blocked},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, nil)
			s.prompt("Look around.")
			s.send("Stop", fields{"last_assistant_message": "Later.", "session_crons": []fields{{"prompt": "flow pause."}}})
			s.send("UserPromptSubmit", c.prompt)
			s.Sh("touch bad")
			s.stop("Done.", c.want)
		})
	}
}

func TestAPauseByCommandIsRecordedAndEndsWithItsTurn(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Tidy up.")
	s.Sh("touch bad")
	s.stop("Done.", blocked)
	workspace := s.Open()
	pause, err := hooks.PauseBlocking(t.Context(), workspace, "turn")
	if err != nil {
		t.Fatal(err)
	}
	s.stop("Done.", "flow: not verified", "paused for this turn")
	_, result, _ := s.recorded()
	events, _ := workspace.Store.Events(t.Context(), result.ID, 0)
	if note := events[len(events)-2].Text; !strings.Contains(note, "by Test (run "+string(pause.ID)) {
		t.Errorf("the stop's log has %q", note)
	}
	s.prompt("Go on.")
	s.Sh("echo 8 >> locked.txt")
	s.stop("Done.", blocked)
}

func TestOpenFindingsPassToTheNextConversation(t *testing.T) {
	for name, c := range map[string]struct{ agent, person, heard, want string }{
		"left as it is":           {"", "", "context: flow: another conversation", unverified},
		"committed by the agent":  {"git commit -qam own", "", "context: ", unverified},
		"committed by the person": {"", "git commit -qam fine", "silence", verified},
		"uncommitted by them":     {"git commit -qam own", "git reset -q --soft HEAD~", "context: ", unverified},
		"merged by them upstream": {"git update-ref refs/remotes/origin/HEAD HEAD; git commit -qam own", "git update-ref refs/remotes/origin/HEAD HEAD", "silence", verified},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, nil)
			s.prompt("Tidy up.")
			s.Sh("echo 8 >> locked.txt; " + c.agent)
			s.stop("I could not finish.", "flow: not verified", "locked.txt")
			s.Sh(c.person)
			next := s.as("codex", "b")
			next.expect(next.send("UserPromptSubmit", fields{"prompt": "Write notes."}), c.heard)
			for round := range 2 {
				s.Sh("echo more >> notes")
				if line := next.stop("Done.", c.want); strings.Contains(line, "locked.txt") != (round == 0 && c.want == unverified) {
					t.Errorf("round %d: %s", round, line)
				}
				next.prompt("Write more.")
			}
		})
	}
}

func TestAnEditMadeAtAnInterruptionMayBeThePersons(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Tidy up.")
	s.Sh("echo 8 >> locked.txt")
	s.prompt("Stop, do this instead.")
	s.Sh("touch notes")
	s.stop("Done.", "flow: not verified", "locked.txt")
}

func TestARemarkInPassingDoesNotEndAnInterruptedTurn(t *testing.T) {
	for remark, want := range map[string]string{"wait, what is id for?": "silence", "tell me what id is for": "flow: not verified"} {
		t.Run(remark[:4], func(t *testing.T) {
			t.Parallel()
			s := newSession(t, nil)
			s.prompt("Tidy up.")
			s.Sh("touch bad")
			s.prompt(remark)
			s.stop("It names the project.", want)
			s.prompt("Carry on.")
			s.Sh("touch notes")
			s.stop("Done.", blocked)
		})
	}
}

func TestAfterABlockOnlyANewHelperPutsJudgementOff(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	stop := func(message, helper string) string {
		return s.send("Stop", fields{"last_assistant_message": message, "background_tasks": []fields{{"id": helper, "type": "subagent", "status": "running"}}})
	}
	s.prompt("Tidy up.")
	s.Sh("touch bad")
	s.expect(stop("Done.", "old"), blocked)
	s.expect(stop("There you go.", "old"), blocked)
	s.expect(stop("I have handed that over.", "new"), unverified, "not checked yet")
}

func TestAnOfferThatThePersonAgreesToExcusesAndDoesNotClear(t *testing.T) {
	for answer, want := range map[string]string{"yes please": unverified, "ok, but not yet": blocked} {
		t.Run(answer[:2], func(t *testing.T) {
			s := nodeSession(t, zeroTest, tenTest)
			s.prompt("Is any test needless?")
			s.stop(`One is. Delete the "works on ten" test. Shall I?`, "silence")
			s.prompt(answer)
			s.Write(testkit.Files{"sum.test.mjs": withTests(zeroTest)})
			s.stop("Done.", want, "works on ten")
		})
	}
}

func withTests(tests ...string) string {
	return "import test from 'node:test'\nimport assert from 'node:assert'\nimport { triple } from './sum.mjs'\n\n" + strings.Join(tests, "\n") + "\n"
}

func nodeSession(t *testing.T, tests ...string) *session {
	t.Parallel()
	testkit.Need(t, "node")
	return newSession(t, testkit.Files{"flow.yml": "gates: [{kind: test, run: node --test}]\nproof: {coverage: off, mutation: off}\n",
		"sum.mjs": "export const triple = (n) => n * 2\n", "sum.test.mjs": withTests(tests...)})
}

const (
	zeroTest = "test('keeps zero', () => { assert.equal(triple(0), 0) })"
	tenTest  = "test('works on ten', () => { assert.equal(triple(10), 20) })"
)

func TestAStopIsComparedWithTheOneBefore(t *testing.T) {
	s := nodeSession(t, zeroTest)
	s.prompt("Make triple triple.")
	s.Write(testkit.Files{"sum.mjs": "export const triple = (n) => n * 3\n", "sum.test.mjs": withTests(zeroTest, tenTest)})
	s.stop("Done.", blocked, "works on ten")
	s.Write(testkit.Files{"sum.test.mjs": withTests(zeroTest)})
	s.stop("Done.", blocked, "TEST_REMOVED", "after an earlier stop")
	s.Write(testkit.Files{"sum.test.mjs": withTests(zeroTest, "test('gives thirty', () => { assert.equal(triple(10), 30) })")})
	s.stop("Done.", verified)
}

func TestAnExpectationThatChangedUnaskedIsAskedAboutOnce(t *testing.T) {
	s := nodeSession(t, tenTest)
	s.prompt("Add a comment.")
	s.Sh("sed 's/2/3/' sum.mjs > t; mv t sum.mjs; sed 's/20/30/' sum.test.mjs > t; mv t sum.test.mjs")
	s.stop("Done.", "block: flow: you changed what a test expects", "works on ten")
	s.stop("Done.", unverified, "works on ten")
}
