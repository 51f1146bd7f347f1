package main

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A trace is what is used of an agent's session.
type trace struct {
	base, message string
	// tests are the test files that its commands ran, the most often named first.
	tests []string
}

var (
	checkedOut = regexp.MustCompile(`checkout -B fix ([0-9a-f]{40})`)
	testFile   = regexp.MustCompile(`(?:\w+/)+(?:test_\w+|\w+_test|python/\w+)\.py`)
)

func readTrace(file string) (t trace, err error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return t, err
	}
	var session struct {
		Trajectory []struct {
			Type              string
			Output, Arguments json.RawMessage
		}
	}
	if err := json.Unmarshal(content, &session); err != nil {
		return t, err
	}
	if match := checkedOut.FindSubmatch(content); match != nil {
		t.base = string(match[1])
	}
	named := map[string]int{}
	for _, step := range session.Trajectory {
		var said struct {
			Content, Command string
			ToolCalls        []json.RawMessage `json:"tool_calls"`
		}
		if step.Type == "llm_call" && json.Unmarshal(step.Output, &said) == nil && len(said.ToolCalls) == 0 {
			t.message = said.Content
		} else if json.Unmarshal(step.Arguments, &said) == nil && (strings.Contains(said.Command, "pytest ") || strings.Contains(said.Command, "bin/test")) {
			for _, file := range testFile.FindAllString(said.Command, -1) {
				if named[file]++; named[file] == 1 {
					t.tests = append(t.tests, file)
				}
			}
		}
	}
	slices.SortStableFunc(t.tests, func(a, b string) int { return named[b] - named[a] })
	return t, nil
}

// shows reports whether the final message has all that a patch adds. Some traces belong to another patch than the published one.
func (t trace) shows(patch string) bool {
	adds := false
	for line := range strings.Lines(patch) {
		if code, added := strings.CutPrefix(strings.TrimSpace(line), "+"); added && line[0] == '+' && code != "" && !strings.HasPrefix(code, "++") {
			if adds = true; !strings.Contains(t.message, strings.TrimSpace(code)) {
				return false
			}
		}
	}
	return adds
}
