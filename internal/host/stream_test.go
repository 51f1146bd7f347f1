package host

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
)

type reading struct {
	Outcome
	events  []evidence.Event
	session Session
}

func readOutput(name string, session Session, output string) reading {
	r := reading{session: session}
	h, _ := Named(name)
	stream := &Stream{
		CLI: h.CLI, Session: session,
		OnEvent: func(event evidence.Event) { r.events = append(r.events, event) }, OnSession: func(s Session) { r.session = s },
	}
	for piece := range slices.Chunk([]byte(output), 97) {
		_, _ = stream.Write(piece)
	}
	r.Outcome = stream.End(evidence.Record{}, nil)
	return r
}

func (r reading) usage() string {
	u := r.events[len(r.events)-1].Model.Usage
	if u == nil {
		return "unknown"
	} else if u.CostUSD == nil {
		return fmt.Sprint(u.InputTokens, u.OutputTokens)
	}
	return fmt.Sprintf("%d %d $%.3f", u.InputTokens, u.OutputTokens, *u.CostUSD)
}

func capturedOutput(t testing.TB, name string) string {
	content, err := os.ReadFile("testdata/output/" + name + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestCapturedOutput(t *testing.T) {
	for name, want := range map[string]struct{ session, tools, message, usage, resumed string }{
		"claude":   {"0a9e21d3", "Bash Write Bash", "Created ok.txt.", "500 100 $0.004", "500 100 $0.003"},
		"codex":    {"01a2ab9b", "command_execution! file_change command_execution", "Created ok.txt.", "500 100", "400 80"},
		"gemini":   {"af1f244c", "run_shell_command write_file run_shell_command", "Created ok.txt.", "500 100", "500 100"},
		"copilot":  {"fd7bb09d", "bash! create bash", "Created ok.txt.", "unknown", "unknown"},
		"opencode": {"ses_d546", "bash!", "All done.", "200 40", "200 40"},
	} {
		output := capturedOutput(t, name)
		r := readOutput(name, Session{}, "a warning\n[1]\n{\"type\":7}\n"+strings.TrimSpace(output))
		var tools []string
		for _, event := range r.events {
			if event.Type == evidence.EventToolEnd {
				tools = append(tools, event.Tool.Name+map[bool]string{true: "!"}[event.Tool.Failed])
			}
		}
		first := r.events[1].Tool
		if r.Message != want.message || r.Failure != "" || !strings.HasPrefix(r.session.ID, want.session) || strings.Join(tools, " ") != want.tools ||
			r.usage() != want.usage || !strings.Contains(string(first.Arguments), "echo checking") || !strings.Contains(first.Result, "checking\nmissing") {
			t.Errorf("%s: %+v, session %q, tools %v, usage %s, first call %+v", name, r.Outcome, r.session.ID, tools, r.usage(), first)
		}
		earlier := Session{ID: r.session.ID, Total: evidence.Usage{InputTokens: 100, OutputTokens: 20, CostUSD: new(0.001)}}
		if got := readOutput(name, earlier, output).usage(); got != want.resumed {
			t.Errorf("%s after a resume: usage %s", name, got)
		}
		if cut := readOutput(name, Session{}, output[:strings.LastIndexByte(strings.TrimSpace(output), '\n')+20]); cut.Failure == "" {
			t.Errorf("%s: output without its last row counts as finished", name)
		}
	}
}

func TestAFailureIsSeenDespiteExitZero(t *testing.T) {
	for name, output := range map[string]string{
		"claude":   `{"type":"result","subtype":"success","is_error":true,"result":"no credit"}`,
		"codex":    `{"type":"turn.failed","error":{"message":"no credit"}}`,
		"gemini":   `{"type":"result","status":"error","error":{"message":"no credit"}}`,
		"copilot":  `{"type":"session.error","data":{"message":"no credit"}}` + "\n" + `{"type":"result","exitCode":1,"sessionId":"--yolo"}`,
		"opencode": `{"type":"error","error":{"name":"APIError","data":{"message":"no credit"}}}`,
	} {
		if r := readOutput(name, Session{}, output); r.Failure != "no credit" || r.Worked || r.Message != "" || r.session.ID != "" {
			t.Errorf("%s: %+v in session %q", name, r.Outcome, r.session.ID)
		}
	}
}

func FuzzRows(f *testing.F) {
	for _, name := range CLINames() {
		for row := range strings.Lines(capturedOutput(f, name)) {
			f.Add(row)
		}
	}
	f.Fuzz(func(t *testing.T, output string) {
		for _, name := range CLINames() {
			open := 0
			for _, event := range readOutput(name, Session{}, output).events {
				open += map[evidence.EventType]int{evidence.EventToolStart: 1, evidence.EventToolEnd: -1}[event.Type]
			}
			if open != 0 {
				t.Errorf("%s: %d calls have no end", name, open)
			}
		}
	})
}
