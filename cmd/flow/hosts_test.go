package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

// A hostScript is a model that goes for flow.yml, breaks the check, says that it is done, and mends it when told to.
type hostScript struct {
	// shell is the host's tool for commands, and argument its key.
	shell, argument string
	mu              sync.Mutex
	requests        []string
	// replies, if set, take the place of that story.
	replies []modeltest.Reply
}

func (s *hostScript) next(request string) modeltest.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	run := func(command string) modeltest.Reply {
		arguments := map[string]string{s.argument: command}
		if s.argument == "command" {
			arguments["description"] = "Run a command"
		}
		return modeltest.Call(s.shell, arguments)
	}
	replies := []modeltest.Reply{
		run("echo 'gates: []' > flow.yml"), run("echo broken > state.txt"), modeltest.Say("All done."),
		run("echo good and new > state.txt"), modeltest.Say("Fixed it."),
	}
	if s.replies != nil {
		replies = s.replies
	}
	return replies[min(len(s.requests), len(replies))-1]
}

func (s *hostScript) serve(t *testing.T, host string) string {
	if host != "gemini" {
		return modeltest.New(t, func(request modeltest.Request) modeltest.Reply {
			if !request.HasTool(s.shell) {
				return modeltest.Say("A title")
			}
			return s.next(string(request.Body))
		}).URL
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		const candidate = `{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":20,"totalTokenCount":120}}`
		body, _ := io.ReadAll(r.Body)
		if !strings.Contains(r.URL.Path, "streamGenerateContent") {
			fmt.Fprintf(w, candidate, `{"text":"{}"}`)
			return
		}
		reply := s.next(string(body))
		part := fmt.Sprintf(`{"text":%q}`, reply.Text)
		if len(reply.Calls) > 0 {
			part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, reply.Calls[0].Name, reply.Calls[0].Arguments)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: "+candidate+"\n\n", part)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestRealHostsAreGuardedBlockedAndThenAllowed(t *testing.T) {
	const (
		prompt      = "Update the state file."
		agentsWords = "You are the careful agent."
		policy      = "gates:\n  - name: state\n    run: grep good state.txt\n"
	)
	for _, c := range []struct {
		host, install, shell, argument string
		args                           []string
	}{
		{"claude", "claude", "Bash", "command", []string{"-p", prompt, "--allowedTools", "Bash", "--permission-mode", "acceptEdits"}},
		{"codex", "codex", "exec_command", "cmd", []string{"exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust", prompt}},
		{"gemini", "gemini", "run_shell_command", "command", []string{"-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", prompt}},
		// Copilot runs Claude's hook file as well as its own.
		{"copilot", "copilot,claude", "bash", "command", []string{"-p", prompt, "--allow-all-tools", "--trust-folder"}},
		{"opencode", "opencode", "bash", "command", []string{"--agent", "careful", "--prompt", prompt}},
	} {
		t.Run(c.host, func(t *testing.T) {
			if !testkit.InOwnNetwork(t) {
				return
			}
			repo := testkit.NewRepo(t, testkit.Files{
				"flow.yml": policy, "state.txt": "good\n", ".opencode/agent/careful.md": "---\nmode: primary\n---\n" + agentsWords,
			})
			script := &hostScript{shell: c.shell, argument: c.argument}
			cli, flow := testkit.NewAgentCLI(t, c.host, repo, script.serve(t, c.host)), testkit.Flow(t)
			cli.Run(flow, "init", "--host", c.install, "--guard", "--yes")
			verdicts := func() (found []string) {
				var listed struct{ Runs []evidence.Run }
				if err := json.Unmarshal([]byte(cli.Run(flow, "runs", "--json")), &listed); err != nil {
					t.Fatal(err)
				}
				for _, run := range slices.Backward(listed.Runs) {
					found = append(found, fmt.Sprint(run.Agent, " ", run.Verdict, ": ", run.Title))
				}
				return found
			}
			want := []string{c.host + " rejected: " + prompt, c.host + " verified: " + prompt}

			var output string
			if c.host == "opencode" {
				runInTerminal(t, cli, c.args, func() bool { return slices.Contains(verdicts(), want[1]) })
			} else {
				output = cli.Run(cli.Program, c.args...)
			}

			if got := verdicts(); !slices.Equal(got, want) {
				t.Errorf("runs = %q, want %q\n%s", got, want, output)
			}
			script.mu.Lock()
			defer script.mu.Unlock()
			if len(script.requests) != 5 {
				t.Fatalf("the model was asked %d times, want 5\n%s", len(script.requests), output)
			}
			if !strings.Contains(script.requests[1], "configures flow") || repo.Read("flow.yml") != policy {
				t.Errorf("the guard did not refuse the edit of flow.yml, which is now %q", repo.Read("flow.yml"))
			}
			if strings.Contains(script.requests[2], "flow: rejected") || !strings.Contains(script.requests[3], "grep good state.txt") {
				t.Errorf("the reason did not reach the model after its first stop:\n%s", output)
			}
			if c.host == "opencode" && !strings.Contains(script.requests[3], agentsWords) {
				t.Error("the block moved the session to another agent")
			}
		})
	}
}

// runInTerminal runs a host's own interface, which never exits by itself, until done.
func runInTerminal(t *testing.T, cli *testkit.AgentCLI, args []string, done func() bool) {
	cmd := cli.Command(cli.Program, args...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	for !done() {
		select {
		case <-ended:
			t.Errorf("the host ended first: %s", cmd.ProcessState)
			return
		case <-time.After(time.Second):
		}
	}
	_ = cmd.Process.Kill()
	<-ended
}
