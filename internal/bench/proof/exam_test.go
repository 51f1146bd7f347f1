package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestReadIssue(t *testing.T) {
	const issue = "Title\n## Issue\nIts own.\n## Notes\nThese too.\n"
	for prompt, want := range map[string]string{
		"Fix.\n## Setup\nx\n## Issue\n" + issue + "\n\n## Notes\n- A hint\n## When done\n": issue,
		"Fix.\n### Problem Statement\n" + issue + "\n### Approach\n1. A hint\n### Rules\n": issue,
		"Fix.\n## Issue\nWith no end.\n": "",
	} {
		file := filepath.Join(t.TempDir(), "trace.json")
		if err := os.WriteFile(file, fmt.Appendf(nil, `{"trajectory": [{}, {"task_prompt": [{"content": %q}]}]}`, prompt), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := readIssue(file); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", prompt, got, err)
		}
	}
}

func TestNumbersIgnoreTheOrderOfProjects(t *testing.T) {
	a := &bench{project: project{Patches: []patch{{ID: "a1"}, {ID: "a3"}}}}
	b := &bench{project: project{Patches: []patch{{ID: "b1"}, {ID: "b2"}}}}
	if got, other := sittings([]*bench{a, b}), sittings([]*bench{b, a}); len(got) != 4 || !slices.Equal(got, other) {
		t.Errorf("got %+v and %+v", got, other)
	}
}

func TestExamHalf(t *testing.T) {
	var h examHalf
	for i, result := range []string{
		`{"verdict": "rejected", "findings": [{"code": "EXAM_FAILED"}, {"code": "EXAM_FAILED"}],
		  "exam": {"tests": [{"name": "a"}], "usage": {"steps": 4, "input_tokens": 900, "output_tokens": 70, "duration_ms": 5000}}}`,
		`{"verdict": "unverified", "findings": [{"code": "FLAKY"}],
		  "exam": {"tests": [], "usage": {"steps": 2, "input_tokens": 100, "output_tokens": 10, "duration_ms": 1000}}}`,
	} {
		if err := h.add(i+7, examRun{timing: timing{Clock: 9}, Result: json.RawMessage(result)}); err != nil {
			t.Fatal(err)
		}
	}
	if got, want := h.cells(), []any{2, 1, 1, "EXAM_FAILED: 1 [7]; FLAKY: 1 [8]", 1, "3", "500; 40", "3 s; 9 s"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
