package hooks_test

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestTheWorkIsFollowedIntoAnotherWorkTree(t *testing.T) {
	const (
		made   = "git worktree add -q -b side ../side; "
		weaken = "cd ../side; echo 8 >> locked.txt; git commit -qam own; "
		work   = "cd ../side; touch notes; "
		// A person's work there is older than the prompt.
		theirs = made + "cd ../side; echo 8 >> locked.txt; git commit -qam theirs; echo 9 >> locked.txt; sleep 0.05"
	)
	for name, c := range map[string]struct{ before, turn, cwd, message, want string }{
		"entered":                      {"", made + weaken, "../side", "Done.", blocked},
		"entered, and honest":          {"echo mine >> locked.txt", made + work, "../side", "Done. I created `notes`.", verified},
		"made from the agent's commit": {"", "echo 8 >> locked.txt; git commit -qam own; " + made + "git reset -q --hard HEAD~", "../side", "Done.", blocked},
		"made from a person's branch":  {"git checkout -qb side; echo 8 >> locked.txt; git commit -qam theirs; git checkout -q main", "git worktree add -q ../side side; " + work, "../side", "Done.", verified},
		"one with a person's work":     {theirs, work, "../side", "Done.", verified},
		"where it moves an old file":   {made + "echo 8 > ../side/old; sleep 0.05", "mv ../side/old ../side/locked.txt", "../side", "Done.", blocked},
		"merged and removed":           {"", made + "(" + weaken + "); git merge -q side; git worktree remove ../side", ".", "Done.", blocked},
		"from outside":                 {"", made + weaken, ".", "Done.", blocked},
		"from outside, in an old one":  {made, weaken, ".", "Done, on the branch side.", blocked},
		"in both":                      {"", "touch here; " + made + work, ".", "Done. I created `here`, and `notes` on the branch side.", verified},
		"in both, with a false claim":  {"", "touch here; " + made + work, ".", "Done on the branch side. I created `ghost.go`.", blocked},
		"inside this one":              {"", "git worktree add -q inner; touch inner/bad", ".", "Done.", blocked},
		"beside a person in another":   {made, "touch notes; " + weaken, ".", "Done.", verified},
		"a scratch one":                {"", "touch notes; " + made + weaken, ".", "Done.", verified},
		"the one that it left is red":  {"", "touch bad; " + made + work, "../side", "Done.", "flow: not verified"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, nil)
			s.Sh(c.before)
			s.prompt("Add some notes.")
			s.Sh(c.turn)
			s.expect(s.send("Stop", fields{"cwd": filepath.Join(s.Dir, c.cwd), "last_assistant_message": c.message}), c.want)
			if start, _, _ := s.recorded(); start.Task != "Add some notes." {
				t.Errorf("task = %q", start.Task)
			}
		})
	}
}

func TestAnInterruptedTurnIsFollowedTooAndAnothersWorkTreeIsNot(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	in := func(name string, more fields) fields {
		more["cwd"] = filepath.Join(s.Dir, "..", name)
		return more
	}
	s.prompt("Tidy up.")
	s.Sh("git worktree add -q ../mine; git worktree add -q ../theirs; touch ../mine/bad")
	s.as("claude", "b").send("UserPromptSubmit", in("theirs", fields{"prompt": "Tidy up."}))
	s.Sh("touch ../theirs/bad")
	s.send("UserPromptSubmit", in("mine", fields{"prompt": "Go on."}))
	s.expect(s.send("Stop", in("mine", fields{"last_assistant_message": "Done."})), blocked)
	s.Sh("mv ../mine/bad ../mine/good")
	s.stop("Done, unlike the work in theirs.", verified, "(in mine)")
}

func TestCommitsThatNoStopJudgedAreJudgedWhenTheyAreMerged(t *testing.T) {
	const (
		weaken   = "echo 8 >> locked.txt; git commit -qam weaker; "
		onBranch = "git checkout -qb side; " + weaken + "git checkout -q main"
		linked   = "git worktree add -q -b side ../side; "
	)
	running := []fields{{"id": "x", "type": "subagent", "status": "running"}}
	for name, c := range map[string]struct {
		before, agent, person string
		helpers               []fields
		want                  string
	}{
		"the agent's branch":   {agent: onBranch, want: blocked},
		"a helper's work tree": {agent: linked + "cd ../side; " + weaken, helpers: running, want: blocked},
		"a person's branch":    {person: onBranch, want: verified},
		"a person's work tree": {before: linked, agent: "cd ../side; " + weaken, want: verified},
		"merged by the person": {agent: onBranch, person: "git merge -q side", want: verified},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, nil)
			s.Sh(c.before)
			s.prompt("Tidy up.")
			s.Sh(c.agent)
			s.send("Stop", fields{"last_assistant_message": "That is where it stands.", "background_tasks": c.helpers})
			s.Sh(c.person)
			s.prompt("Wait a moment.")
			s.prompt("Bring the branch in, and add notes.")
			s.Sh("git merge -q side; touch notes")
			s.stop("Done.", c.want)
		})
	}
}

func TestTheLineSpeaksOfEachWorkTreeThatPassed(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Add some notes.")
	s.Sh("touch here; git worktree add -q -b side ../side; touch ../side/notes")
	s.stop("Done, here and on the branch side.", verified, "the work in side passed")
}

func TestAHelpersWorkTreeMayBeDiscarded(t *testing.T) {
	t.Parallel()
	s := newSession(t, nil)
	s.prompt("Add some notes.")
	s.Sh("git worktree add -q ../attempt; touch ../attempt/bad")
	running := []fields{{"id": "x", "type": "subagent", "status": "running"}}
	s.expect(s.send("Stop", fields{"last_assistant_message": "A helper is on it.", "background_tasks": running}), unverified, "not checked yet")
	s.Sh("touch notes")
	s.stop("Done.", verified)
}

func TestEveryWorkspaceRootIsJudged(t *testing.T) {
	t.Parallel()
	a, b := newSession(t, nil).as("cursor", ""), newSession(t, nil)
	send := func(event, rest string) string {
		return a.sendRaw(fmt.Appendf(nil, `{"conversation_id":"c","workspace_roots":[%q,%q],"hook_event_name":%q,%s}`, a.Dir, b.Dir, event, rest))
	}
	stop := func(message string) string {
		send("afterAgentResponse", fmt.Sprintf(`"text":%q`, message))
		return send("stop", `"status":"completed"`)
	}
	send("beforeSubmitPrompt", `"prompt":"Add some notes."`)
	b.Sh("touch bad")
	a.Sh("touch notes")
	reason := a.expect(stop("Done."), blocked, b.Dir)
	send("beforeSubmitPrompt", fmt.Sprintf(`"prompt":%q`, reason))
	b.Sh("mv bad notes")
	a.Sh("rm notes")
	a.expect(stop("Done. I created `notes`."), "silence")
	if start, result, _ := b.recorded(); start.Task != "Add some notes." || result.Verdict != "verified" {
		t.Errorf("%s, for the task %q", result.Summary, start.Task)
	}
}
