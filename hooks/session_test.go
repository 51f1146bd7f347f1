package hooks_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks"
	"github.com/flow/flow/internal/testkit"
)

// The hook finds its store and the personal settings by the environment, which parallel tests share.
func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "flow-hooks-")
	if err != nil {
		panic(err)
	}
	for _, pair := range append(testkit.ToolEnv(), "HOME="+home, "FLOW_HOME="+filepath.Join(home, "flow"), "FLOW_RUN_ID=", "CLAUDECODE=", "GEMINI_CLI=", "CODEX_THREAD_ID=") {
		name, value, _ := strings.Cut(pair, "=")
		_ = os.Setenv(name, value)
	}
	status := m.Run()
	_ = os.RemoveAll(home)
	os.Exit(status)
}

// policy has one gate, which fails while a file named bad exists and counts its runs outside the tree.
const policy = `protect: [locked.txt]
gates:
  - name: clean
    run: echo run >> "$HOME/runs-$(cat id)"; if test -e bad; then echo "bad is there"; exit 1; fi
`

// A session is one agent's conversation.
type session struct {
	*testkit.Repo
	t        *testing.T
	host, id string
}

func newSession(t *testing.T, files testkit.Files) *session {
	t.Helper()
	all := testkit.Files{"flow.yml": policy, "id": strings.ReplaceAll(t.Name(), "/", "-") + filepath.Base(filepath.Dir(t.TempDir())), "locked.txt": "1\n2\n3\n4\n5\n6\n7\n"}
	maps.Copy(all, files)
	s := &session{Repo: testkit.NewRepo(t, all), t: t, host: "claude", id: "a"}
	s.Home = os.Getenv("FLOW_HOME")
	return s
}

func (s *session) as(host, id string) *session { return &session{s.Repo, s.t, host, id} }

type fields map[string]any

type reply struct {
	Decision, Reason, SystemMessage string
	Message, AdditionalContext      string
	Followup                        string `json:"followup_message"`
	Specific                        struct {
		Reason  string `json:"permissionDecisionReason"`
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

// String is "block: …", a notice, "context: …", or "silence".
func (r reply) String() string {
	if reason := cmp.Or(r.Reason, r.Followup, r.Specific.Reason); reason != "" {
		return "block: " + reason
	} else if notice := r.SystemMessage + r.Message; notice != "" {
		return notice
	} else if context := r.Specific.Context + r.AdditionalContext; context != "" {
		return "context: " + context
	}
	return "silence"
}

func (s *session) sendRaw(payload []byte) string {
	var stdout, stderr bytes.Buffer
	if err := hooks.Answer(s.t.Context(), hooks.Call{Host: s.host, Stdin: bytes.NewReader(payload), Stdout: &stdout, Stderr: &stderr}); err != nil {
		s.t.Error(err)
	}
	var answer reply
	for line := range bytes.Lines(stdout.Bytes()) {
		if err := json.Unmarshal(line, &answer); err != nil {
			s.t.Errorf("stdout has %q", line)
		}
	}
	return answer.String()
}

func (s *session) send(event string, more fields) string {
	payload := fields{"hook_event_name": event, "session_id": s.id, "cwd": s.Dir}
	maps.Copy(payload, more)
	data, _ := json.Marshal(payload)
	return s.sendRaw(data)
}

func (s *session) prompt(text string) {
	s.t.Helper()
	s.expect(s.send("UserPromptSubmit", fields{"prompt": text}), "silence")
}

func (s *session) stop(message string, want ...string) string {
	s.t.Helper()
	return s.expect(s.send("Stop", fields{"last_assistant_message": message}), want...)
}

// expect requires an answer to start with the first text and to hold the others.
func (s *session) expect(got string, want ...string) string {
	s.t.Helper()
	for i, text := range want {
		if i == 0 && !strings.HasPrefix(got, text) || !strings.Contains(got, text) {
			s.t.Fatalf("answer = %q, want %q", got, want)
		}
	}
	if strings.HasPrefix(got, "flow:") && strings.Contains(got, "\n") || len(got) >= 8000 {
		s.t.Fatalf("the answer is too long: %q", got)
	}
	return got
}

const (
	blocked    = "block: flow: rejected"
	verified   = "flow: verified"
	unverified = "flow: unverified"
)

func (s *session) gateRuns() int {
	runs, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), "runs-"+s.Read("id")))
	return bytes.Count(runs, []byte("\n"))
}

// recorded returns the latest run's start and result, and the number of runs.
func (s *session) recorded() (evidence.Start, evidence.Result, int) {
	s.t.Helper()
	store := s.Open().Store
	runs, err := store.Runs(s.t.Context(), 100)
	if err != nil || len(runs) == 0 {
		s.t.Fatalf("runs = %v, %v", runs, err)
	}
	events, err := store.Events(s.t.Context(), runs[0].ID, 0)
	if err != nil {
		s.t.Fatal(err)
	}
	return *events[0].Start, *events[len(events)-1].Result, len(runs)
}

func (s *session) accept() {
	s.t.Helper()
	workspace := s.Open()
	open, err := hooks.OpenFindings(s.t.Context(), workspace, "")
	if err == nil {
		err = open.Record(s.t.Context(), workspace)
	}
	if err != nil || len(open.Findings) == 0 {
		s.t.Fatalf("accepted %v, %v", open.Findings, err)
	}
}
