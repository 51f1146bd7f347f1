package task

import (
	"slices"
	"strings"
	"testing"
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
			task, err := Parse("task", text)
			if got := task.Classify(); err != nil || got != want {
				t.Errorf("%.70q is %s (%v), want %s", text, got, err, want)
			}
		}
	}
}

func TestATasksChecksAreNeverTakenForProse(t *testing.T) {
	for _, opening := range []string{"---\u00a0\n", "---\ndue date: soon\n", "---\ntítulo: x\n", "---\nnotes\n"} {
		if task, err := Parse("task.md", opening+"gates:\n  - run: x\n---\u00a0\nDo it."); err == nil && (len(task.Gates) != 1 || task.Body != "Do it.") {
			t.Errorf("%q: got %+v", opening, task)
		}
	}
}

func TestTaskFrontMatter(t *testing.T) {
	task, err := Parse("task.md", "\ufeff\r\n--- \r\nkind: Question\r\ngates:\r\n  - {name: shown, run: a}\r\n  - {name: named, run: b}\r\nholdout:\r\n  - named\r\n  - run: c\r\nallow: [TestOld]\r\n---\r\n\r\n# Pay the order\r\n")
	if err != nil {
		t.Fatal(err)
	}
	var held []string
	for _, gate := range task.Gates {
		if gate.Holdout && gate.Acceptance {
			held = append(held, gate.Run)
		}
	}
	if task.Body != "# Pay the order" || task.Title != "Pay the order" || task.Kind != "question" || strings.Join(held, "") != "bc" || task.Allow[0].Any != "TestOld" {
		t.Errorf("task = %+v", task)
	}
	if task, err := Parse("task.md", "---\nJust a rule above some prose.\n"); err != nil || !strings.Contains(task.Body, "prose") {
		t.Errorf("a Markdown rule: %+v, %v", task, err)
	}
	for text, want := range map[string]string{
		"---\nkind: question\ngatse: []\n---\n": `task.md:3: unknown key "gatse"`,
		"---\ngates: []\nFix it.\n":             "task.md:1: the front matter that starts here never ends",
		"---\nholdout: [secret]\n---\n":         `task.md:2: this task has no gate or state check named "secret"`,
	} {
		if _, err := Parse("task.md", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestCriteria(t *testing.T) {
	for body, want := range map[string][]string{
		"# Task\n- background\n- [x] boxed\n\n**Done when:**\n1. first\n   goes on\n2) second\n\n```\n- code\n```\n## Notes\n- not one\n": {
			"boxed", "first goes on", "second"},
		"Acceptance\n==========\n* a\n* b\n\nNotes\n-----\n* c":                 {"a", "b"},
		"## Requirements ##\n- a\n  - b\n      - c\n- d\n\t- e":                 {"a", "b", "c", "d", "e"},
		"## Criteria\n- wrapped\nat the margin\n- loose\n\n  more on it\n\n- c": {"wrapped at the margin", "loose", "c"},
		"Fix it.\nDone when:\n- a\nOut of scope:\n- b":                          {"a"},
		"Done when:\n- prints:\n  like so:\n- `a_b` is **kept**":                {"prints: like so:", "`a_b` is **kept**"},
		"- [ ] a\n  - [X] b\n  - detail\n- [ ]\n- [x](link)\n\n> 1. [ ] c":      {"a", "b", "c"},
		"## Criteria\n- a\n\n~~~\n# Notes\n- [ ] code\n~~~\n- b":                {"a", "b"},
		"````\n```\n- [ ] code\n```\n````\n\nText\n\n    - [ ] code":            nil,
		"## Criteria\n- use ``` for code\n- b\n- and ``` again":                 {"use ``` for code", "b", "and ``` again"},
		"## Criteria\n<!--\n- [ ] template\n\n-->\n- a\n\n* * *":                {"a"},
		"<task>\n- [ ] a\n\n</task>":                                            {"a"},
	} {
		for _, text := range []string{body, strings.ReplaceAll(body, "\n", "\r\n")} {
			if task, err := Parse("task", text); err != nil || !slices.Equal(task.Criteria(), want) {
				t.Errorf("%q: got %q (%v), want %q", text, task.Criteria(), err, want)
			}
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	body := strings.Repeat("- ", 100_000) + "[ ] too deep\n" + strings.Repeat("> ", 100_000) + "x\n\n- [ ] a"
	if got := (Task{Body: body}).Criteria(); !slices.Equal(got, []string{"a"}) {
		t.Errorf("got %q", got)
	}
}

func TestImageLinks(t *testing.T) {
	for body, want := range map[string][]string{
		"![a](a.png \"title\") [b](<my shot.JPG>) ![again](a.png) [doc](a.md)":      {"a.png", "my shot.JPG"},
		"![a][shot] and ![b]\r\n\r\n[shot]: a.png\r\n[b]: b.gif\r\n[no]: c.png":     {"a.png", "b.gif"},
		"[![small](s.png)](l.webp?raw=true) ![c](shot(1).png)":                      {"l.webp", "s.png", "shot(1).png"},
		"<p align=center>\n  <img width=9\n  src='a.png'>\n</p>":                    {"a.png"},
		"`![a](a.png)`\n\n~~~\n![b](b.png)\n~~~\n\n    ![c](c.png)\n":               nil,
		"<!-- <img src='a.png'> -->\n\nText <!-- ![b](b.png) <img src='c.png'> -->": nil,
	} {
		if task, err := Parse("task", body); err != nil || !slices.Equal(task.ImageLinks(), want) {
			t.Errorf("%q: got %q (%v), want %q", body, task.ImageLinks(), err, want)
		}
	}
}

func FuzzTask(f *testing.F) {
	f.Add("## Acceptance\n- a\n  b\n![x](a.png) Why?")
	f.Add("---\nholdout:\n  - run: x\n---\nbody")
	f.Fuzz(func(t *testing.T, text string) {
		task, err := Parse("t.md", text)
		if err != nil && !strings.HasPrefix(err.Error(), "t.md:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		if slices.Contains(task.ImageLinks(), "") {
			t.Error("an image has no address")
		}
		if task.Kind == "" && len(task.Criteria()) > 0 && ReadOnly(task.Classify()) {
			t.Error("a task with criteria is taken to need no change")
		}
	})
}
