package taskfile

import (
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/config"
)

func TestClassify(t *testing.T) {
	for want, tasks := range map[string][]string{
		Question: {"Where is the retry limit set?", "# Question\n\nHow does `Add` handle overflow?", "Explain the cache.", "What does the fix in `a.go` do?",
			"How do we handle retries?", "Which package do I import to use the store?", "---\nkind: Question\n---\nFix it"},
		Exploration: {"Explore the storage layer.", "Give me an overview of the packages"},
		Review:      {"Review the changes in parser.go", "# Audit auth.go for races"},
		Trivial:     {"Fix the typo in README.md", "Bump the version to 1.2"},
		Implementation: {"Add a --verbose flag.", "Why does TestAdd fail? Fix it.", "Can you make the tests pass?", "Review the parser and fix what you find",
			"Review form loses its text on submit", "When the cart is empty, checkout panics", "Is it true that Add is wrong? It should return the sum.",
			"List all users crashes with a nil pointer", "Describe command prints the wrong name", "Explain button does nothing",
			"Why does Add subtract? Please mend that.", "How about adding a retry to the client?", "Why is it red? Figure it out and get it green.",
			"---\ngates: [{run: make}]\n---\nWhy is the build red?", "Which is faster?\n\n- [ ] a benchmark exists"},
		Complex: {"Refactor the storage layer so that every caller goes through one interface, and keep the old files readable.", strings.Repeat("Add more words. ", 200)},
	} {
		for _, text := range tasks {
			task, err := config.ParseTask("task", text)
			if got := Classify(task); err != nil || got != want {
				t.Errorf("%.70q is %s (%v), want %s", text, got, err, want)
			}
		}
	}
}

func TestCriteria(t *testing.T) {
	body := "# Task\n- background\n- [x] boxed\n\n**Done when:**\n1. first\n   goes on\n2) second\n\n```\n- code\n```\n## Notes\n- not one\n"
	if got, want := Criteria(body), []string{"boxed", "first goes on", "second"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzTask(f *testing.F) {
	f.Add("## Acceptance\n- a\n  b\n![x](a.png) Why?")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, body string) {
		if images, _ := Images(body, dir); len(images) > 0 {
			t.Error("an empty folder gave an image")
		}
		if len(Criteria(body)) > 0 && ReadOnly(Classify(config.Task{Body: body})) {
			t.Error("a task with criteria is taken to need no change")
		}
	})
}
