package task

import (
	"strings"
	"testing"
)

const backlogTask = `---
id: task-7
title: Count: the items of a cart
status: To Do
assignee: [@claude]
labels: []
---

## Description

Carts cannot be counted.

## Acceptance Criteria
<!-- AC:BEGIN -->
- [ ] #1 count gives the number of items
- [x] #2 The design is agreed
- [ ] #3 README.md mentions count
<!-- AC:END -->

## Implementation Plan

1. Add count
2. Update the docs
`

const bugReport = `---
name: Bug report
about: Tell us what broke
title: [BUG] totals
labels: bug, triage
---
### Is there an existing issue for this?
- [ ] Searched the tracker

### Checks
- [X] Using the latest release
- [ ] I have read the FAQ

### Steps to reproduce
1. Create cart.py
2. Add an item

### Definition of done
- I can total an empty cart
`

func TestAsks(t *testing.T) {
	for text, want := range map[string]string{
		backlogTask: "#1 count gives the number of items|#3 README.md mentions count",
		bugReport:   "I can total an empty cart",
		"Do three things: 1. Add a to x.py. 2. Test it, and 3. Tell me. Thanks.":                                         "Add a to x.py.|Test it|Tell me.",
		"Please (1) add a, (2) add b":                                                                                    "add a|add b",
		"1. Add a. 2. Add b.":                                                                                            "Add a.|Add b.",
		"Can you do these?\n1. a flag\n2. its docs":                                                                      "a flag|its docs",
		"The cart needs work.\n\n1. Add a\n   - a detail\n2. Update b\n3. Run the tests":                                 "Add a|Update b|Run the tests",
		"Add a. Also:\n- add b\n- update c":                                                                              "add b|update c",
		"Please do the following:\n- Add a\n- Update b":                                                                  "Add a|Update b",
		"Do this:\n1. Add a\n2. Add b\n\nDone when:\n- it works":                                                         "Add a|Add b|it works",
		"## Acceptance criteria\n### API\n- a\n## Notes\n- b":                                                            "a",
		"## Criteria\n- Use one of:\n  - a\n  - b\n- c":                                                                  "Use one of:|c",
		"We need a helper which counts, in either mode.\n- [ ] a":                                                        "a",
		"# Crash when options are empty\n\n- [ ] a":                                                                      "a",
		"- [ ] T001 [P] a\n\n## Strategy\n\n1. Add the base\n2. Add the rest":                                            "T001 [P] a",
		"- [ ] a (optional)\n- [ ] If time permits, add b\n- [ ] If it is empty, c fails\n### Tests (OPTIONAL)\n- [ ] d": "a (optional)?|If time permits, add b?|If it is empty, c fails|d?",
		"1. Add an optional flag\n2. Update the docs if needed":                                                          "Add an optional flag|Update the docs if needed?",

		"To reproduce:\n1. Create a.py\n2. Add an item":                        "",
		"It crashes when I do this:\n1. Create a.py\n2. Run it":                "",
		"Fix this:\n1. Create a.py\n2. Add an item\n3. Run a.py":               "",
		"Please fix the cart.\n1. Add an item\n2. Remove it\n3. See the error": "",
		"Fix these:\n1. at total (cart.js:10:3)\n2. at main (app.js:4:1)":      "",
		"Options:\n1. Add a flag\n2. Change the default":                       "",
		"Which is better?\n1. Add a flag\n2. Change the default":               "",
		"We could (1) add a flag, or (2) change the default":                   "",
		"What I tried:\n1. Update pip\n2. Remove the cache":                    "",
		"Do not:\n1. Edit a.py\n2. Delete b.py":                                "",
		"## Out of scope\n- [ ] Add a\n- [ ] Add b":                            "",
		"Add these to TODO.md:\n1. Add a\n2. Add b":                            "",
		"Upgrade from version 1. It broke in 2. Fix it.":                       "",
		"# Update requirements.txt\n- it is old\n- it is long":                 "",
		"Fix it.\n```\n1. Add a\n2. Add b\n```":                                "",
	} {
		task, err := Parse("task.md", text)
		var got []string
		for _, item := range task.Asks() {
			got = append(got, item.Text+map[bool]string{true: "?"}[item.Optional])
		}
		if err != nil || strings.Join(got, "|") != want {
			t.Errorf("%q: got %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestForeignFrontMatterIsKeptAsText(t *testing.T) {
	for _, foreign := range []string{
		`description: "Work items"`, "state: open", "kind: bug", "steps:\n  - run: make", "remarks:\n  - first run: slow", "title: Fix: the cart", "Title: Cart", "assignee: @me", "date: 2030-01-01\ndates: soon\nstatus: open\nstage: draft",
		"stats: {words: 3, count: 2}", "stats:\n  - name: a", "state:\n  phase: review\n  since: 10:30",
		"labels:\n- a\n- b\nabout: >\n  gates: are text here", "id: 7\ntitle: Cart\nkind: feature\nstate: [open]",
	} {
		task, err := Parse("task.md", "---\n"+foreign+"\n---\n# Why is it red?")
		if err != nil || !strings.Contains(task.Shown(), foreign) || task.Classify() != Question || len(task.State) > 0 {
			t.Errorf("%q: got %+v, %v", foreign, task, err)
		}
	}
	task, err := Parse("task.md", "---\nid: 7\nholdout:\n  - run: secret\nstate: open\n# - run: secret too\n---\n# Pay")
	if err != nil || len(task.Gates) != 1 || strings.Contains(task.Shown(), "secret") || task.Title != "Pay" {
		t.Errorf("flow's keys among another tool's: %+v, %v", task, err)
	}
}

func TestASlipInOneOfFlowsKeysIsAnError(t *testing.T) {
	for front, want := range map[string]string{
		"gate:\n  - run: x":            `3: unknown key "gate"; did you mean "gates"?`,
		"Gates: [make]":                `3: unknown key "Gates"; did you mean "gates"?`,
		"max_iteration: 3":             `3: unknown key "max_iteration"; did you mean "max_iterations"?`,
		"maxIterations: 3":             `3: unknown key "maxIterations"; did you mean "max_iterations"?`,
		"hold-out:\n- run: x":          `3: unknown key "hold-out"; did you mean "holdout"?`,
		"states:\n  - query: x":        `3: unknown key "states"; did you mean "state"?`,
		"checks:\n  - run: x":          `3: unknown key "checks"`,
		"hidden:\n- name: a\n  run: x": `3: unknown key "hidden"`,
		"verify: [{name: a, run: x}]":  `3: unknown key "verify"`,
		"stat: {query: x}":             `3: unknown key "stat"; did you mean "state"?`,
		"state:\n  table: x":           "state",
		"knid: trivial":                `3: unknown key "knid"; did you mean "kind"?`,
		"kind: trival":                 `3: kind cannot be "trival"`,
		"state:\n  - qury: x":          `4: unknown key "qury"`,
		"  gates:\n    - run: x":       "3: not valid YAML",
		"gates\n  - run: x":            "not valid YAML",
	} {
		if _, err := Parse("task.md", "---\nid: 7\n"+front+"\n---\nDo it."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", front, err, want)
		}
	}
	if _, err := Parse("task.md", "---\nkind: bug\ngates: [make]\n---\nDo it."); err == nil {
		t.Error("an unknown kind among flow's own keys was let through")
	}
}
