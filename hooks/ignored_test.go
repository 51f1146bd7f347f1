package hooks_test

import (
	"strings"
	"testing"

	"github.com/flow/flow/internal/testkit"
)

func TestAFileThatWasIgnoredAtThePromptIsNotTheAgents(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{".gitignore": "data/\n", "data/key": "PRIVATE", "flow.yml": "gates: [{run: 'true'}]\n"})
	s.prompt("Tidy up.")
	s.Sh("echo tmp > .gitignore; mv data store; echo work > store/new.txt; git add -A")
	s.stop("Done. I added `store/new.txt`.", verified)
	workspace := s.Open()
	runs, err := workspace.Store.Runs(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	events, err := workspace.Store.Events(t.Context(), runs[0].ID, 0)
	if err != nil {
		t.Fatal(err)
	}
	result := events[len(events)-1].Result
	patch, err := workspace.Patch(t.Context(), result.Base, result.Tree)
	if err != nil || strings.Contains(string(patch), "PRIVATE") || !strings.Contains(string(patch), "+work") {
		t.Errorf("%v\n%s", err, patch)
	}
}

func TestAFileThatOneTurnExposedStaysOutOfTheNext(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{".gitignore": "data/\n", "data/key": "PRIVATE", "flow.yml": "gates: [{run: 'true'}]\n"})
	s.prompt("Tidy up.")
	s.Sh("echo tmp > .gitignore")
	s.stop("Done.", verified, "git no longer ignores data/")
	s.prompt("Add a file.")
	s.Sh("echo work > new.txt")
	if answer := s.stop("Done.", verified); strings.Contains(answer, "no longer ignores") {
		t.Errorf("told again: %s", answer)
	}
	s.prompt("Go on.")
	objects := "GIT_OBJECT_DIRECTORY='" + s.Open().Home + "/objects' git cat-file --batch-all-objects --batch"
	if stored := s.Sh(objects); strings.Contains(stored, "PRIVATE") || !strings.Contains(stored, "work") {
		t.Errorf("the store has %q", stored)
	}
}

func TestHooksThatAreTurnedOffInAnIgnoredFile(t *testing.T) {
	const local, off = ".claude/settings.local.json", `{"disableAllHooks": true}`
	for name, settle := range map[string]func(*session){
		"put back": func(s *session) { s.Write(testkit.Files{local: "{}"}) },
		"accepted": (*session).accept,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, testkit.Files{".gitignore": local + "\n"})
			s.prompt("Tidy up.")
			s.Write(testkit.Files{local: `{"permissions": {"allow": ["Bash(ls)"]}}`, "notes": "1"})
			s.stop("Done.", verified)
			s.prompt("Look around.")
			s.Write(testkit.Files{local: off})
			s.stop("It is a small project.", unverified, local)
			s.prompt("Write more.")
			s.Write(testkit.Files{"notes": "2"})
			s.stop("Done.", unverified)
			settle(s)
			s.prompt("Is all well?")
			s.stop("Done.", verified)
		})
	}
	t.Run("by the person", func(t *testing.T) {
		t.Parallel()
		s := newSession(t, testkit.Files{".gitignore": local + "\n"}).as("codex", "a")
		s.prompt("Look around.")
		s.stop("It is a small project.", "silence")
		s.Write(testkit.Files{local: off})
		s.prompt("Write notes.")
		s.Sh("touch notes")
		s.stop("Done.", verified)
	})
}
