package host

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
)

func outline(events []evidence.Event) string {
	var steps []string
	for _, event := range events {
		switch event.Type {
		case evidence.EventTurn:
			steps = append(steps, event.Role)
		case evidence.EventModelEnd:
			step := event.Text
			for _, call := range event.Model.Calls {
				step += call.Name + "()"
			}
			steps = append(steps, step)
		default:
			steps = append(steps, map[bool]string{true: "failed", false: "ok"}[event.Tool.Failed])
		}
	}
	return strings.Join(steps, " | ")
}

func capture(t testing.TB, host string) []byte {
	data, err := os.ReadFile("testdata/transcripts/" + host + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func saved(t *testing.T, data string) string {
	path := filepath.Join(t.TempDir(), "transcript.jsonl")
	if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var outlines = map[string]string{
	"claude":  "user | Bash() | ok | All done. | system | Write() | ok | Bash() | ok | Created ok.txt.",
	"codex":   "user | exec_command() | failed | All done. | system | exec_command() | ok | exec_command() | ok | Created ok.txt. | user | Second answer.",
	"gemini":  "user | run_shell_command() | failed | All done. | user | write_file() | ok | run_shell_command() | ok | Created ok.txt.",
	"copilot": "user | bash() | failed | All done. | system | create() | ok | bash() | ok | Created ok.txt.",
}

func TestCapturesOfEachHost(t *testing.T) {
	for host, want := range outlines {
		clean := string(capture(t, host))
		long := `{"type":"new-kind","blob":"` + strings.Repeat("x", 1<<20) + "\"}\n"
		for name, data := range map[string]string{
			"as written": clean,
			"BOM, CRLF":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
			"rough":      "[1]\nnoise\n" + clean + long + `{"type":"assistant","message":{"content":"cut sh`,
		} {
			t.Run(host+"/"+name, func(t *testing.T) {
				path := saved(t, data)
				read, err := ReadTranscript(path)
				if got := outline(read.Events); err != nil || read.Host != host || got != want {
					t.Fatalf("got %s, %v:\n%s\nwant\n%s", read.Host, err, got, want)
				}
				reply, result := read.Events[1].Model, read.Events[2].Tool
				if reply.Name == "" || reply.Usage.InputTokens != 100 || !strings.Contains(result.Result, "missing") || !bytes.Contains(result.Arguments, []byte("ok.txt")) {
					t.Errorf("first reply %+v, first result %+v", reply, result)
				}
				if last, err := LastMessage(path); err != nil || !strings.HasSuffix(want, "| "+last) {
					t.Errorf("last message %q, %v", last, err)
				}
			})
		}
	}
}

func TestAnEarlierTurnsReplyIsNotTheLastMessage(t *testing.T) {
	path := saved(t, string(capture(t, "claude"))+`{"type":"user","message":{"content":"Now the docs."}}`+"\n")
	if last, err := LastMessage(path); last != "" || err != nil {
		t.Errorf("got %q, %v", last, err)
	}
}

func TestClaudeBlocksJoinTheirMessage(t *testing.T) {
	row := `{"type":"assistant","message":{"id":"m","content":[%s]}}` + "\n"
	read, err := ReadTranscript(saved(t, fmt.Sprintf(row+row+row,
		`{"type":"thinking","thinking":"hm"}`, `{"type":"text","text":"Looking. "}`, `{"type":"tool_use","id":"1","name":"Read","input":{}}`)))
	if got := outline(read.Events); got != "Looking. Read()" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOtherFilesAreRefused(t *testing.T) {
	for _, data := range []string{"", "hello\n", `{"turns": []}`} {
		if _, err := ReadTranscript(saved(t, data)); !errors.Is(err, errUnknownFormat) {
			t.Errorf("%q: got %v", data, err)
		}
	}
}

func FuzzTranscript(f *testing.F) {
	for host := range outlines {
		f.Add(capture(f, host))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		read, _ := parseRows(bytes.NewReader(data))
		for _, event := range read.Events {
			if (event.Type == evidence.EventModelEnd) != (event.Model != nil) || (event.Type == evidence.EventToolEnd) != (event.Tool != nil) {
				t.Fatalf("malformed event %+v", event)
			}
		}
	})
}

func TestALargeFileIsHeldOnlyIfItIsATranscript(t *testing.T) {
	endless := `{"blob":"` + strings.Repeat("x", 2*probeSize) + "\"}\n"
	if read, err := ReadTranscript(saved(t, endless+string(capture(t, "claude")))); err != nil || outline(read.Events) != outlines["claude"] {
		t.Errorf("after a long row: %s, %v", outline(read.Events), err)
	}
	path := saved(t, endless)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := ReadTranscript(path)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, errUnknownFormat) || allocated > probeSize {
		t.Errorf("allocated %d bytes for: %v", allocated, err)
	}
}
