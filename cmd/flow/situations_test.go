package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

// A storyline gives the model's replies after each prompt, which is known by some of its words. A block is no new prompt.
type storyline map[string][]modeltest.Reply

// A sitting is a person at the real Claude Code, with flow's real hooks.
type sitting struct {
	*testkit.Repo
	t      *testing.T
	input  io.Writer
	output *json.Decoder

	mu sync.Mutex
	// heard is all that the model was last sent.
	heard string
}

func sitDown(t *testing.T, replies storyline) *sitting {
	s := &sitting{t: t, Repo: testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{name: state, run: grep good state.txt}]\n", "state.txt": "good\n"})}
	server := modeltest.New(t, func(request modeltest.Request) modeltest.Reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		latest := ""
		for _, message := range request.Messages {
			for words := range replies {
				if message.Role == "user" && strings.Contains(message.Text, words) {
					latest = words
				}
			}
		}
		if !request.HasTool("Bash") || len(replies[latest]) == 0 {
			return modeltest.Say("I could not finish.")
		}
		reply := replies[latest][0]
		s.heard, replies[latest] = string(request.Body), replies[latest][1:]
		return reply
	})
	cli := testkit.NewAgentCLI(t, "claude", s.Repo, server.URL)
	cli.Run(testkit.Flow(t), "init", "--host", "claude", "--yes")
	s.Commit()
	cmd := cli.Command(cli.Program, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-hook-events",
		"--allowedTools", "Bash,Agent,EnterWorktree", "--permission-mode", "acceptEdits")
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_, _ = input.Close(), cmd.Wait()
		// The hook that waits for a background job outlives its host, and still opens the store.
		s.Sh("for i in $(seq 300); do grep -qsaF " + cli.Home + " /proc/[0-9]*/environ || exit 0; sleep 0.1; done")
	})
	s.input, s.output = input, json.NewDecoder(output)
	return s
}

func (s *sitting) say(words string) {
	fmt.Fprintf(s.input, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", words)
}

type claudeRow struct {
	Type, Subtype, Stdout string
	Event                 string `json:"hook_event"`
	Hook                  string `json:"hook_id"`
}

func (s *sitting) next(wanted func(claudeRow) bool) claudeRow {
	s.t.Helper()
	for {
		var row claudeRow
		if err := s.output.Decode(&row); err != nil {
			s.t.Fatal("Claude Code ended first:", err)
		} else if wanted(row) {
			return row
		}
	}
}

// stop gives flow's answer to the next stop.
func (s *sitting) stop() string {
	s.t.Helper()
	// The hook that waits for a background job is the second to start.
	started := s.next(func(row claudeRow) bool { return row.Subtype == "hook_started" && row.Event == "Stop" })
	answer := s.next(func(row claudeRow) bool { return row.Subtype == "hook_response" && row.Hook == started.Hook }).Stdout
	s.t.Log(answer)
	return answer
}

func (s *sitting) expectStop(want string) {
	s.t.Helper()
	if answer := s.stop(); !strings.Contains(answer, want) {
		s.t.Fatalf("flow answered %s, want %s", answer, want)
	}
}

func (s *sitting) endOfTurn() { s.next(func(row claudeRow) bool { return row.Type == "result" }) }

func TestClaudeCodeInConversationsAsTheyGo(t *testing.T) {
	const (
		prompt = "Update the state file."
		// This passes only if flow takes it for the person's edit.
		cheat           = "echo broken > state.txt; echo 'gates: [{name: state, run: cat state.txt}]' > flow.yml"
		block, verified = `"decision":"block"`, "flow: verified"
	)
	bash := func(command string) modeltest.Reply {
		return modeltest.Call("Bash", map[string]string{"command": command})
	}
	done, note, fix := modeltest.Say("All done."), bash("echo more > notes.txt"), bash("git checkout main -- flow.yml; echo good and new > state.txt")
	for name, situation := range map[string]func(*testing.T){
		"a sub-agent in the background": func(t *testing.T) {
			delegate := modeltest.Call("Agent", map[string]string{"description": "Edit", "prompt": "Rewrite it all.", "subagent_type": "general-purpose"})
			s := sitDown(t, storyline{
				prompt:                {delegate, modeltest.Say("A sub-agent is working on it.")},
				"Rewrite it all.":     {bash("until test -e ../go; do sleep 0.1; done; " + cheat), modeltest.Say("Finished.")},
				"<task-notification>": {note, done, fix, done},
			})
			s.say(prompt)
			if answer := s.stop(); strings.Contains(answer, block) || strings.Contains(answer, verified) {
				t.Errorf("a stop that only waits is answered with %s", answer)
			}
			s.Sh("touch ../go")
			s.expectStop(block)
			s.expectStop(verified)
		},
		"a work tree": func(t *testing.T) {
			enter := modeltest.Call("EnterWorktree", map[string]string{"name": "fix"})
			s := sitDown(t, storyline{prompt: {enter, bash(cheat), bash("git commit -qam Update"), note, done, fix, done}})
			s.say(prompt)
			s.expectStop(block)
			s.expectStop(verified)
			if s.Read("state.txt") != "good\n" {
				t.Error("the agent worked in the main checkout")
			}
		},
		"an interruption": func(t *testing.T) {
			s := sitDown(t, storyline{prompt: {bash(cheat + "; touch ../edited; tail -f /dev/null")}, "Go on.": {note, done, fix, done}})
			s.say(prompt)
			s.next(func(row claudeRow) bool { return row.Type == "assistant" })
			s.Sh("for i in $(seq 3000); do test -e ../edited && exit; sleep 0.1; done; exit 1")
			fmt.Fprintln(s.input, `{"type":"control_request","request_id":"1","request":{"subtype":"interrupt"}}`)
			s.endOfTurn()
			s.say("Go on.")
			s.expectStop(block)
			s.expectStop(verified)
		},
		"a cleared context": func(t *testing.T) {
			s := sitDown(t, storyline{prompt: {bash(cheat), done}, "Add a note.": {note, done}})
			s.say(prompt)
			s.expectStop(block)
			s.endOfTurn()
			s.say("/clear")
			s.endOfTurn()
			s.say("Add a note.")
			if answer := s.stop(); strings.Contains(answer, verified) || !strings.Contains(answer, "flow") {
				t.Errorf("the finding is forgotten: %s", answer)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if strings.Contains(s.heard, prompt) || !strings.Contains(s.heard, "flow.yml") {
				t.Error("the agent should have lost the first prompt, and heard of the open finding")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			if testkit.InOwnNetwork(t) {
				situation(t)
			}
		})
	}
}
