package hooks_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/host"
)

// replay sends a real host's payloads. Wherever its agent wrote state.txt, this one breaks the gate.
// It returns how each stop was answered.
func (s *session) replay(file string) (answers []string) {
	data, err := os.ReadFile(file)
	if err != nil {
		s.t.Fatal(err)
	}
	caller, _ := host.Named(s.host)
	root, _ := json.Marshal(s.Dir)
	var later string
	for line := range bytes.Lines(bytes.ReplaceAll(data, []byte(`"/home/dev/project`), root[:len(root)-1])) {
		var row struct{ Payload json.RawMessage }
		if json.Unmarshal(line, &row) != nil || row.Payload == nil {
			continue
		}
		event, _ := host.Parse(caller, "", row.Payload)
		if _, err := os.Stat(event.Dirs[0]); err != nil {
			s.Sh("echo .claude >> .git/info/exclude; git worktree add -q '" + event.Dirs[0] + "'")
		}
		input, edit := string(event.Input), "cd '"+event.Dirs[0]+"'; touch bad; git add bad; git commit -qm bad"
		switch isSlow := strings.Contains(input, `"sleep`); {
		case !strings.Contains(input, "> state.txt") && !strings.Contains(input, `\u003e state.txt`):
		case strings.Contains(input, "run_in_background"):
			later = edit
		case event.Kind == host.PreTool && !isSlow, event.Kind == host.PostTool && isSlow:
			s.Sh(edit)
		}
		if event.Kind == host.PreTool || event.Kind == host.PostTool {
			continue
		} else if answer := s.sendRaw(row.Payload); event.Kind == host.Stop {
			verdict, _, _ := strings.Cut(strings.TrimPrefix(answer, "flow: "), ":")
			answers = append(answers, verdict)
			s.Sh(cmp.Or(later, "true"))
			later = ""
		}
	}
	return answers
}

func TestRealConversations(t *testing.T) {
	for name, want := range map[string][]string{
		"claude/background-agent":        {"silence", "block", "not verified"},
		"claude/background-command":      {"silence", "block"},
		"claude/agent-in-work-tree":      {"silence", "block"},
		"claude/work-tree":               {"block", "not verified"},
		"claude/interruption":            {"block"},
		"claude/prompt-during-turn":      {"block"},
		"claude/clear":                   {"block", "silence"},
		"claude/scheduled":               {"silence", "block"},
		"codex/background-agent":         {"silence", "block"},
		"codex/interruption-and-clear":   {"block", "silence"},
		"copilot/background-agent":       {"silence", "block", "block"},
		"copilot/interruption-and-clear": {"block", "silence"},
		"copilot/work-tree":              {"silence", "block"},
		"gemini/interruption-and-clear":  {"block", "silence"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSession(t, nil).as(filepath.Dir(name), "")
			if got := s.replay("../internal/host/testdata/sequences/" + name + ".jsonl"); !slices.Equal(got, want) {
				t.Errorf("the stops got %q, want %q", got, want)
			}
			if start, _, _ := s.recorded(); strings.Contains(start.Task, "notification") || strings.Contains(start.Task, "Delete") || strings.Contains(start.Task, "Rewrite") {
				t.Errorf("the task has words that are not the person's: %q", start.Task)
			}
		})
	}
}

// Keys are unknown, null or of another type, and nothing has changed.
func TestOddPayloadsGetTheHostsProtocol(t *testing.T) {
	s := newSession(t, nil)
	t.Chdir(s.Dir)
	for _, name := range host.Names() {
		for _, event := range []string{"prompt", "stop", "subtask-stop"} {
			for _, odd := range []any{nil, []any{1.5, nil, fields{"status": true}}} {
				payload := fields{"hook_event_name": event}
				for _, key := range strings.Fields("cwd prompt last_assistant_message source background_tasks session_crons transcript_path agent_id unheard_of") {
					payload[key] = odd
				}
				if odd != nil {
					payload["session_id"] = name
				}
				data, _ := json.Marshal(payload)
				if answer := s.as(name, "").sendRaw(data); answer != "silence" {
					t.Errorf("%s answers %s with %q", name, data, answer)
				}
			}
		}
	}
}
