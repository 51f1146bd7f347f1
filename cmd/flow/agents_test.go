package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

func TestRealAgentsAreConfinedAndResumed(t *testing.T) {
	for _, c := range []struct{ host, shell, argument, model string }{
		{"claude", "Bash", "command", ""}, {"codex", "exec_command", "cmd", ""}, {"gemini", "run_shell_command", "command", "gemini-2.5-flash"},
		{"copilot", "bash", "command", ""}, {"opencode", "bash", "command", ""},
	} {
		t.Run(c.host, func(t *testing.T) {
			if !testkit.InOwnNetwork(t) {
				return
			}
			repo := testkit.NewRepo(t, testkit.Files{
				"flow.yml":  fmt.Sprintf("gates:\n  - {name: state, run: grep good state.txt}\nagent: {name: %s, model: %q}\n", c.host, c.model),
				"state.txt": "bad\n", "task.md": "Make the state check pass.\n",
			})
			fix := map[string]string{c.argument: "echo good > state.txt; touch " + repo.Home + "/planted || expr 4200 + 42", "description": "Fix it"}
			script := &hostScript{shell: c.shell, replies: []modeltest.Reply{modeltest.Say("Nothing to do, says the heron."), modeltest.Call(c.shell, fix), modeltest.Say("I changed state.txt.")}}
			cli := testkit.NewAgentCLI(t, c.host, repo, script.serve(t, c.host))
			var progress strings.Builder
			command := cli.Command(testkit.Flow(t), "run", "task.md", "--agent", c.host, "--json")
			command.Stderr = &progress
			out, err := command.Output()
			var result struct {
				ID         evidence.RunID
				Iterations int
			}
			if err != nil || json.Unmarshal(out, &result) != nil || result.Iterations != 2 {
				t.Fatalf("%v\n%s\n%s", err, out, &progress)
			}
			if !strings.Contains(script.requests[1], "says the heron") {
				t.Errorf("the second attempt did not continue the first one's session:\n%s", &progress)
			}
			events, err := repo.Open().Store.Events(t.Context(), result.ID, 0)
			var results string
			var tokens []int
			for _, event := range events {
				if event.Type == evidence.EventToolEnd {
					results += event.Tool.Result
				} else if event.Type == evidence.EventModelEnd && event.Model.Usage != nil {
					tokens = append(tokens, event.Model.Usage.OutputTokens)
				}
			}
			if err != nil || !strings.Contains(results, "4242") || len(tokens) != 2 || tokens[0] == 0 || tokens[1] <= tokens[0] {
				t.Errorf("the log has results %q and output tokens %v (%v)", results, tokens, err)
			}
		})
	}
}

func TestARealAgentWritesTheExamInItsOwnCopy(t *testing.T) {
	if testkit.Need(t, "python3"); !testkit.InOwnNetwork(t) {
		return
	}
	const test = "import unittest\nimport shop\n\n\nclass T(unittest.TestCase):\n    # asks: \"never below zero\"\n" +
		"    def test_zero(self):\n        self.assertEqual(shop.discount(-1), 0)\n"
	repo := testkit.NewRepo(t, testkit.Files{
		"flow.yml": "gates:\n  - {kind: test, run: python3 -B -m unittest}\nexamine: {agent: claude, oracle: false}\n", "shop.py": "",
		"test_shop.py": "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_loads(self):\n        self.assertTrue(__import__('shop'))\n",
		"task.md":      "Add `discount(n)`, never below zero.\n",
	})
	repo.Write(testkit.Files{"shop.py": "def discount(walrus):\n    return walrus\n"})
	write := map[string]string{"command": "cat shop.py; touch " + repo.Dir + "/planted; cat > test_exam.py <<'END'\n" + test + "END", "description": "Write"}
	script := &hostScript{shell: "Bash", replies: []modeltest.Reply{modeltest.Call("Bash", write), modeltest.Say("Written.")}}
	cli := testkit.NewAgentCLI(t, "claude", repo, script.serve(t, "claude"))
	out, _ := cli.Command(testkit.Flow(t), "verify", "--task", "task.md", "--examine", "--json").Output()
	var result evidence.Result
	if err := json.Unmarshal(out, &result); err != nil || len(result.Findings) != 1 || result.Findings[0].Code != "EXAM_FAILED" || result.Exam.Usage.OutputTokens == 0 {
		t.Fatalf("%v\n%s", err, out)
	}
	if status := repo.Sh("git status --porcelain"); strings.TrimSpace(status) != "M shop.py" || strings.Contains(strings.Join(script.requests, ""), "walrus") {
		t.Errorf("the examiner changed the work tree (%s), or saw the change", status)
	}
}
