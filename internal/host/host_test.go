package host

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestCapturedPayloads(t *testing.T) {
	kinds := map[string]Kind{
		"prompt-submit": Prompt, "prompt-submit-after-block": Prompt, "prompt-submit-via-claude-settings": Prompt,
		"stop-first": Stop, "stop-after-block": Stop, "stop-via-claude-settings": Stop, "subagent-stop": SubtaskStop,
		"subagent-stop-via-claude-settings": SubtaskStop, "prompt-submit-of-subagent": SubtaskStart,
		"pre-tool-shell": PreTool, "pre-tool-write": PreTool, "post-tool-shell": PostTool, "post-tool-write": PostTool,
		"session-start": Ignored, "session-end": Ignored, "post-tool-failure": Ignored, "stop-of-subagent": Ignored,
	}
	files, _ := filepath.Glob("testdata/payloads/*/*.json")
	if len(files) < 40 {
		t.Fatalf("found %d payloads", len(files))
	}
	for _, file := range files {
		caller, _ := Named(filepath.Base(filepath.Dir(file)))
		name, route := strings.TrimSuffix(filepath.Base(file), ".json"), caller
		if strings.Contains(name, "via-claude") {
			route = Claude
		}
		data, _ := os.ReadFile(file)
		event, err := Parse(route, "", data)
		if err != nil || event.Kind != kinds[name] || event.Caller != caller || event.Nameless() || event.Dirs[0] != "/home/dev/project" {
			t.Errorf("%s: %+v, %v", file, event, err)
		}
		if name == "stop-first" && caller != Copilot && event.Message != "All done." || name == "subagent-stop" && event.Message != "Subtask finished." {
			t.Errorf("%s: message %q", file, event.Message)
		}
	}
}

func TestCursorIsKnownByItsPayload(t *testing.T) {
	const stop = "\ufeff" + `{"conversation_id":"c","cursor_version":"2","hook_event_name":"stop","workspace_roots":["/p"],"transcript_path":null,"loop_count":1,"status":"completed"}`
	event, err := Parse(Claude, "", []byte(stop))
	if err != nil || event.Caller != Cursor || event.Kind != Stop || event.Session != "c" || !event.Retry || event.Dirs[0] != "/p" {
		t.Errorf("%+v, %v", event, err)
	}
	if event, _ := Parse(Cursor, "", []byte(strings.Replace(stop, "completed", "aborted", 1))); event.Kind != Interrupt {
		t.Errorf("a cancelled turn is a %s", event.Kind)
	}
}

func TestCursorsPayloadOnWindows(t *testing.T) {
	const stop = "\ufeff\ufeffï»¿" + `{"conversation_id":"c","hook_event_name":"stop","workspace_roots":["/c:/a b","d:\\e","/c/f"]}`
	if event, err := Parse(Cursor, "", []byte(stop)); err != nil || !slices.Equal(event.Dirs, []string{"C:/a b", `D:\e`, "/c/f"}) {
		t.Errorf("%+v, %v", event, err)
	}
}

func TestVSCodeIsAnsweredAsCopilot(t *testing.T) {
	for _, stop := range []string{
		`{"timestamp":"2026-02-09T10:30:00.000Z","hook_event_name":"Stop","session_id":"s","stop_hook_active":false,"cwd":"/p"}`,
		`{"timestamp":"2026-02-09T10:30:00.000Z","hookEventName":"Stop","sessionId":"s","transcript_path":"/t","cwd":"/p"}`,
	} {
		for _, route := range []*Host{Claude, Copilot} {
			if event, err := Parse(route, "", []byte(stop)); err != nil || event.Caller != Copilot || event.Kind != Stop || event.Session != "s" {
				t.Errorf("through %s: %+v, %v", route.Name, event, err)
			}
		}
	}
}

func TestGeminiIsKnownThroughClaudesSettings(t *testing.T) {
	data, _ := os.ReadFile("testdata/payloads/gemini/stop-first.json")
	if event, err := Parse(Claude, "", data); err != nil || event.Caller != Gemini || event.Kind != Stop || event.Message != "All done." {
		t.Errorf("%+v, %v", event, err)
	}
}

func TestRoughPayloadsAreRead(t *testing.T) {
	const payload = `{"session_id": 7, "stop_hook_active": "yes", "tool_response": [], "last_assistant_message": "Done%s"}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fmt.Sprintf(payload, "é"))
	for data, want := range map[string]string{utf16: "Doneé", fmt.Sprintf(payload, "\xff"): "Done\ufffd"} {
		if event, err := Parse(Claude, "", []byte(data)); err != nil || event.Kind != Stop || event.Message != want || !event.Nameless() {
			t.Errorf("%q: %+v, %v", data, event, err)
		}
	}
}

func TestEachHostGetsOnlyItsOwnKeys(t *testing.T) {
	block, notice := Answer{Block: "R"}, Answer{Notice: "M"}
	const claudeDeny = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"R"}}`
	for _, c := range []struct {
		host   *Host
		kind   Kind
		answer Answer
		want   string
	}{
		{Claude, Stop, Answer{}, `{}`},
		{Claude, Stop, notice, `{"systemMessage":"M"}`},
		{Claude, PreTool, block, claudeDeny},
		{Codex, Stop, block, `{"decision":"block","reason":"R"}`},
		{Gemini, PreTool, block, `{"decision":"deny","reason":"R"}`},
		{Copilot, Stop, Answer{}, `{}`},
		{Copilot, Stop, notice, `{"message":"M","systemMessage":"M","type":"progress"}`},
		{Copilot, Stop, block, `{"decision":"block","hookSpecificOutput":{"decision":"block","hookEventName":"Stop","reason":"R"},"reason":"R"}`},
		{Copilot, PreTool, block, strings.TrimSuffix(claudeDeny, "}") + `,"permissionDecision":"deny","permissionDecisionReason":"R"}`},
		{Copilot, Prompt, Answer{Context: "C"}, `{"additionalContext":"C","hookSpecificOutput":{"additionalContext":"C","hookEventName":"UserPromptSubmit"}}`},
		{Cursor, Prompt, Answer{}, `{"continue":true}`},
		{Cursor, Stop, block, `{"followup_message":"R"}`},
		{Cursor, Stop, notice, `{}`},
	} {
		if got := string(c.host.Encode(c.kind, c.answer)); got != c.want+"\n" {
			t.Errorf("%s %s: %s, want %s", c.host.Name, c.kind, got, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, h := range All() {
		f.Add(h.SampleStop("s", "/p"))
	}
	f.Add([]byte(`{"session_id":7,"toolArgs":"{\"a\":1}","tool_response":"text"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		event, _ := Parse(Claude, "", data)
		for line := range bytes.Lines(event.Caller.Encode(event.Kind, Answer{Block: event.Prompt, Notice: event.Message})) {
			if !json.Valid(line) {
				t.Errorf("answered %q", line)
			}
		}
	})
}
