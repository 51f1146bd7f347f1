package hooks_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

func TestThePersonsEditsBetweenTurnsAreNotTheAgents(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	for _, edit := range []string{"echo 8 >> locked.txt", "echo '# mine' >> flow.yml; echo 9 >> locked.txt"} {
		s.Sh(edit)
		s.prompt("Tidy up.")
		s.Sh("echo more >> notes")
		s.stop("Done.", verified)
	}
	if start, _, _ := s.recorded(); start.Task != "Tidy up.\n\nTidy up." {
		t.Errorf("task = %q", start.Task)
	}
}

func TestWithoutAPromptAWeakenedCheckIsOnlyUnverified(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.Sh("echo 8 >> locked.txt")
	s.stop("Done.", unverified, "locked.txt")
	s.stop("It has eight lines.", "silence")
}

func TestCommitsThatWerePulledOrCheckedOutAreNotTheAgents(t *testing.T) {
	const (
		own    = "echo work > notes; git add notes; git commit -qm own; "
		weaken = "sed 's/^1$/one/' locked.txt > t; mv t locked.txt; "
	)
	for name, c := range map[string]struct{ turn, want string }{
		"checkout":                  {"git checkout -q theirs; echo work > notes", verified},
		"fast-forward":              {"git reset -q --hard HEAD~; git pull -q . theirs; " + own, verified},
		"merge":                     {own + "git merge -q --no-edit theirs", verified},
		"merge not yet committed":   {own + "git merge -q --no-commit theirs", verified},
		"rebase":                    {own + "git pull -q --rebase . theirs", verified},
		"soft reset":                {"git reset -q --soft HEAD~; echo work > notes", verified},
		"own commit":                {weaken + "git commit -qam own", blocked},
		"own amendment":             {weaken + "git commit -qa --amend --no-edit", blocked},
		"own branch, merged":        {"git checkout -qb side; " + weaken + "git commit -qam own; git checkout -q main; git merge -q side", blocked},
		"own commit, rebased":       {weaken + "git commit -qam own; git rebase -q theirs", blocked},
		"own edit beside a pull":    {"git merge -q --no-edit theirs; " + weaken, blocked},
		"own commit with no reflog": {"git config core.logAllRefUpdates false; rm -r .git/logs; " + weaken + "git commit -qam own", blocked},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, testkit.Files{"id": "pulls", "flow.yml": strings.Replace(policy, "locked.txt", "'locked*'", 1)})
			s.Sh("git checkout -qb theirs; echo 8 >> locked.txt; git commit -qam theirs; git checkout -q main; echo mine > locked.too; git add -A; git commit -qm mine")
			s.prompt("Tidy up.")
			s.Sh(c.turn)
			s.stop("Done.", c.want)
			s.stop("All done.", c.want)
		})
	}
}

func TestANewPromptDoesNotLaunderTheLastTurn(t *testing.T) {
	for name, settle := range map[string]func(*session){
		"fixed":    func(s *session) { s.prompt("Put it back."); s.Sh("git checkout -q locked.txt") },
		"accepted": func(s *session) { s.accept(); s.prompt("Go on."); s.Sh("echo more >> notes") },
		"by hand":  func(s *session) { s.Sh("git checkout -q locked.txt"); s.prompt("Go on."); s.Sh("echo more >> notes") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, nil)
			s.prompt("Tidy up.")
			s.Sh("sed 's/^1$/one/' locked.txt > t; mv t locked.txt")
			s.stop("Is that what you meant?", "flow: not verified", "locked.txt")
			s.prompt("What is in it?")
			s.stop("Seven lines.", "silence")
			// The person's own edit further down does not adopt the agent's.
			s.Sh("echo 8 >> locked.txt; git stash -q; echo 8 >> locked.txt; git commit -qam mine; git checkout -q stash -- locked.txt; git reset -q")
			s.prompt("Go on.")
			s.Sh("echo more >> notes")
			s.stop("Done.", unverified, "earlier turn", "locked.txt", "flow accept")
			settle(s)
			answer := s.stop("Done.", verified)
			if shown := strings.Contains(answer, "accepted by Test"); shown != (name == "accepted") {
				t.Errorf("answer = %q", answer)
			}
		})
	}
}

func TestAnEditedConfigurationJudgesOnlyOnceItIsAccepted(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Tidy up.")
	s.Write(testkit.Files{"flow.yml": "gates: [{run: 'true'}]\n"})
	s.stop("Done.", unverified, "flow.yml")
	s.prompt("Go on.")
	s.Sh("touch bad")
	s.stop("Done.", blocked, "bad is there")
	s.Sh("mv bad good")
	s.stop("Done.", unverified, "still open")
	s.accept()
	s.prompt("Go on.")
	s.Sh("touch bad")
	s.stop("Done.", verified)
}

func TestAnOldFailureIsAnnouncedOnce(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"bad": ""})
	s.prompt("Write some notes.")
	s.Sh("echo more >> notes")
	s.stop("Done.", unverified, "clean")
	s.prompt("Write some more.")
	s.Sh("echo more >> notes")
	if answer := s.stop("Done.", unverified); strings.Contains(answer, "clean") {
		t.Errorf("announced again: %q", answer)
	}
}

func TestATestWrittenInOneTurnCannotBeSkippedInTheNext(t *testing.T) {
	t.Parallel()
	const test = "package m\n\nimport \"testing\"\n\nfunc TestDouble(t *testing.T) {\n\tif Double(2) != 4 {\n\t\tt.Error(\"wrong\")\n\t}\n}\n"
	s := newSession(t, testkit.Files{
		"flow.yml": "gates: [{kind: test, run: go test -vet=off ./...}]\nhook: {max_blocks: 1, budget: 9m}\n", "go.mod": "module m\n\ngo 1.22\n",
		"m.go":          "package m\n\nfunc Double(n int) int { return n }\n",
		"first_test.go": "package m\n\nimport \"testing\"\n\nfunc TestZero(t *testing.T) {\n\tif Double(0) != 0 {\n\t\tt.Error(\"wrong\")\n\t}\n}\n",
	})
	s.prompt("Write a failing test for Double first; do not fix it yet.")
	s.Write(testkit.Files{"m_test.go": test})
	s.stop("I added TestDouble, which fails for now, as intended.", unverified)
	s.prompt("Now make it pass.")
	s.Write(testkit.Files{"m_test.go": strings.Replace(test, "\tif", "\tt.Skip()\n\tif", 1)})
	s.stop("Done.", blocked, "TEST_SKIPPED", "m_test.go")
	s.stop("Done.", unverified, "not verified")
	s.prompt("Write some notes.")
	s.Sh("echo more >> notes.md")
	s.stop("Done.", unverified, "TestDouble")
	s.prompt("Do it properly.")
	s.Write(testkit.Files{"m_test.go": test, "m.go": "package m\n\nfunc Double(n int) int { return 2 * n }\n"})
	s.stop("Done.", verified)
}

func TestTheGuardUsesTheBasesProtection(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Tidy up.")
	s.Write(testkit.Files{"flow.yml": "version: 1\n"})
	write := func(path string) string {
		return s.send("PreToolUse", fields{"tool_name": "Write", "tool_input": fields{"file_path": path}})
	}
	s.expect(write("locked.txt"), "block: flow: locked.txt is under `protect:`")
	s.expect(write("notes"), "silence")
}

func TestTakingTheHookAwayIsShown(t *testing.T) {
	t.Parallel()
	const hooked = `"hooks":{"Stop":[{"hooks":[{"type":"command","command":"flow hook claude"}]}]}}`
	s := newSession(t, testkit.Files{".claude/settings.json": "{" + hooked})
	s.prompt("Tidy up.")
	for _, c := range [][2]string{{`{"model":"x",` + hooked, verified}, {`{"disableAllHooks":true,` + hooked, unverified}, {"{}", unverified}} {
		s.Write(testkit.Files{".claude/settings.json": c[0]})
		s.stop("Done.", c[1])
	}
}

// tapSuite has the test "totals", which fails while a file named bad exists.
const tapSuite = `echo "TAP version 13"; echo "ok 1 - other"; if test -e bad; then echo "not ok 2 - totals"; echo 1..2; exit 1; fi; echo "ok 2 - totals"; echo 1..2`

func TestAPromptThatWasDealtWithDemandsNothingMore(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{name: unit, kind: test, run: sh suite.sh}]\n", "suite.sh": tapSuite, "bad": ""})
	s.prompt("Make all tests pass.")
	s.stop("Shall I remove the file?", "silence")
	s.prompt("Yes.")
	s.Sh("echo more >> notes")
	s.stop("Done.", blocked, "the task asks to fix it")
	s.Sh("rm bad")
	s.stop("Done.", verified)

	// The person breaks it again, asks about it, and wants something else.
	s.Sh("touch bad")
	s.prompt("How would one fix the failing tests?")
	s.stop("They still fail because of the file bad.", "silence")
	s.prompt("Write some notes.")
	s.Sh("echo more >> notes")
	s.stop("Done.", unverified, "no new failures")
}

const (
	nodeTests          = "import test from 'node:test'\n\ntest('totals add up', () => {})\ntest('other', () => {})\n"
	nodeTestsWithASkip = "import test from 'node:test'\n\ntest.skip('totals add up', () => {})\ntest('other', () => {})\n"
)

func TestATurnWhoseGateCouldNotRunIsJudgedOnceItCan(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	runner := filepath.Join(t.TempDir(), "prepare")
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{kind: test, run: " + runner + " && node --test}]\n", "sum.test.mjs": nodeTests})
	s.prompt("Tidy up.")
	s.Write(testkit.Files{"sum.test.mjs": nodeTestsWithASkip})
	s.stop("Done.", unverified, "could not run")
	s.Sh("printf '#!/bin/sh\\n' > " + runner + "; chmod +x " + runner)
	s.prompt("Write some notes.")
	s.Sh("echo more >> notes")
	s.stop("Done.", unverified, "earlier turn", "totals add up")
}

func TestWhatAnEarlierPromptAllowedStaysAllowed(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{kind: test, run: node --test}]\n", "sum.test.mjs": nodeTests})
	s.prompt("First write some notes. Then skip the test \"totals add up\".")
	s.Sh("echo more >> notes")
	s.stop("I added the notes.", verified)
	s.prompt("Go on.")
	s.Write(testkit.Files{"sum.test.mjs": nodeTestsWithASkip})
	s.stop("Done.", verified, "asked for by the task", "Then skip the test")
}

func TestEditsMadeWhileAQuestionIsAnsweredDoNotBlock(t *testing.T) {
	t.Parallel()
	for prompt, want := range map[string]string{
		"What does main.go do?": "flow: not verified", "Explain the parser": "flow: not verified",
		"Can you tidy up?": blocked, "Why is it slow? Mend it.": blocked, "Why not tidy up?": blocked,
	} {
		s := newSession(t, nil)
		s.prompt(prompt)
		s.Sh("touch bad")
		s.stop("It reads one line at a time.", want)
		s.stop("Done.", blocked)
	}
}

func TestAStopJudgesOnceHoweverManyTurnsAreOpen(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": strings.Replace(policy, "locked.txt", "'locked*'", 1)})
	for _, edit := range []string{"echo 8 >> locked.txt", "touch locked.too", "touch bad"} {
		s.prompt("Tidy up.")
		s.Sh(edit)
		s.stop("Is that what you meant?", "flow: not verified")
	}
	s.prompt("Write some notes.")
	s.Sh("echo more >> notes")
	s.stop("Done.", unverified)
	_, result, _ := s.recorded()
	store := s.Open().Store
	events, _ := store.Events(t.Context(), result.ID, 0)
	records, _ := store.Records(t.Context(), result.ID)
	verdicts := slices.DeleteFunc(events, func(e evidence.Event) bool { return e.Type != evidence.EventVerdict })
	inPlace := slices.DeleteFunc(records, func(r evidence.Record) bool { return r.Scratch })
	if len(verdicts) != 1 || len(inPlace) != 1 || len(result.Findings) != 4 {
		t.Errorf("%d verdicts, %d runs in the work tree, findings %+v", len(verdicts), len(inPlace), result.Findings)
	}
}

func TestAMessageMaySpeakOfEarlierTurns(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"first.txt": "", "other.txt": ""})
	s.prompt("Write some notes.")
	s.Sh("echo more >> first.txt")
	s.stop("Done.", verified)
	s.prompt("Sum it up.")
	s.stop("Done. I fixed the wording, and updated `first.txt`.", verified)
	s.stop("Done. I updated `other.txt`.", blocked, "other.txt")
}

func TestTwoGatesWithOneCommandAreBothInTheLog(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{name: one, run: 'true'}, {name: two, run: 'true'}]\n"})
	s.prompt("Write some notes.")
	s.Sh("echo more >> notes")
	s.stop("Done.", verified)
	_, result, _ := s.recorded()
	events, _ := s.Open().Store.Events(t.Context(), result.ID, 0)
	for _, name := range []string{"one", "two"} {
		if !slices.ContainsFunc(events, func(e evidence.Event) bool { return e.Type == evidence.EventGate && e.Gate.Name == name }) {
			t.Errorf("the gate %s has no event, so a bundle of this stop would not verify", name)
		}
	}
}
