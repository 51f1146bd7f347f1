package main

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/flow/flow/internal/story"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

func TestAskExitsByItsCitations(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates:\n  - {name: test, kind: test, run: 'true'}\n"})
	server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.Text(), "Question: lie") {
			return modeltest.Say("\x1b[2JIt failed [verdict: \"rejected\"].")
		}
		return modeltest.Say(`Its gate passed [step 1: "gate test: passed"].`)
	})
	flow := func(args ...string) (string, int) {
		command := exec.Command(testkit.Flow(t), args...)
		command.Dir, command.Env = repo.Dir, append(append(command.Environ(), server.Env()...), "FLOW_HOME="+repo.Home)
		out, _ := command.Output()
		return string(out), command.ProcessState.ExitCode()
	}
	flow("verify")
	var answer story.Answer
	out, status := flow("ask", "why is it verified?", "--model", modeltest.Name, "--json")
	if err := json.Unmarshal([]byte(out), &answer); err != nil || status != 0 || !answer.Supported || len(answer.Citations) != 1 {
		t.Fatalf("exit %d: %s", status, out)
	}
	for _, format := range []string{"text", "markdown"} {
		out, status = flow("ask", string(answer.ID), "lie", "--model", modeltest.Name, "--format", format)
		if status != 2 || !strings.Contains(out, "these words are not there") || strings.Contains(out, "\x1b") {
			t.Errorf("exit %d: %s", status, out)
		}
	}
	if _, status = flow("ask", string(answer.ID)); status != 3 {
		t.Errorf("an ID alone was taken for a question: exit %d", status)
	}
}
