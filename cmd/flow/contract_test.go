package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/gates/contract/tape"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

// expectFlow runs the program in a folder with no keys but those given, and checks its status and output.
func expectFlow(t *testing.T, dir string, env []string, status int, want string, args ...string) string {
	t.Helper()
	program := exec.Command(testkit.Flow(t), args...)
	program.Dir, program.Env = dir, append(append(testkit.ToolEnv(), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir()), env...)
	out, err := program.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || program.ProcessState.ExitCode() != status || !strings.Contains(string(out), want) {
		t.Fatalf("flow %v: %v, want status %d and %q in:\n%s", args, err, status, want, out)
	}
	return string(out)
}

func TestARunIsRecordedAndReplayedElsewhere(t *testing.T) {
	project := func(gate string) (*testkit.Repo, []string) {
		repo := testkit.NewRepo(t, testkit.Files{
			"flow.yml":  "gates:\n  - run: " + gate + "\ncontracts:\n  - file: rules.yml\n",
			"rules.yml": "defaults:\n  assertions:\n    - {type: called_before, target: write_file, value: run_command}\n",
			"task.md":   "---\nkind: trivial\n---\nCreate ok.txt.\n",
		})
		return repo, []string{"FLOW_HOME=" + repo.Home}
	}
	const gate = "grep -q yes ok.txt"
	first, env := project(gate)
	server := modeltest.New(t, modeltest.List(
		modeltest.Call("write_file", map[string]string{"path": filepath.Join(first.Dir, "ok.txt"), "content": "yes\n"}),
		modeltest.Call("run_command", map[string]string{"command": gate}),
		modeltest.Call("report", `{"summary": "Created ok.txt.", "claims": [{"text": "the check passes", "evidence": "cmd-1"}]}`),
	))
	file := filepath.Join(t.TempDir(), "ok"+contract.Extension)
	expectFlow(t, first.Dir, append(env, server.Env()...), 0, "3 tool calls", "run", "task.md", "--model", modeltest.Name, "--record", file)
	server.Close()
	expectFlow(t, first.Dir, env, 0, `"function": "run_command"`, "contract", "export")
	expectFlow(t, first.Dir, env, 0, "passed: 1 check", "contract", "check", file, "--config", "rules.yml")

	second, env := project(gate)
	expectFlow(t, second.Dir, env, 0, `"verdict": "verified"`, "run", "task.md", "--replay", file, "--json")
	if got := second.Read("ok.txt"); got != "yes\n" {
		t.Errorf("the replay wrote %q", got)
	}

	stubbed, env := project(gate)
	expectFlow(t, stubbed.Dir, env, 2, "TOOLS_STUBBED", "run", "task.md", "--replay", file, "--stub-tools", "--json")
	if changed := stubbed.Sh("git status --porcelain"); changed != "" {
		t.Errorf("a stubbed run changed %s", changed)
	}

	stricter, env := project("test ! -e ok.txt")
	expectFlow(t, stricter.Dir, env, 3, "diverged at turn 4\n  expected: no further reply of the executor", "run", "task.md", "--replay", file)
}

func TestAPausedReplayGoesOnWithItsCassette(t *testing.T) {
	project := func() (*testkit.Repo, []string) {
		repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{run: test -f ok.txt}]", "task.md": "---\nkind: trivial\n---\nCreate ok.txt.\n"})
		return repo, []string{"FLOW_HOME=" + repo.Home, "OLLAMA_HOST=none://"}
	}
	pause := func(repo *testkit.Repo, env []string, flags ...string) (id string) {
		return strings.TrimSuffix(strings.Fields(expectFlow(t, repo.Dir, env, 4, "Which?", append([]string{"run", "task.md"}, flags...)...))[1], ":")
	}
	first, env := project()
	server := modeltest.New(t, modeltest.List(
		modeltest.Call("ask_user", `{"question": "Which?"}`),
		modeltest.Call("write_file", map[string]string{"path": filepath.Join(first.Dir, "ok.txt"), "content": "yes\n"}),
		modeltest.Say("Created it."), modeltest.Say("Created it."),
	))
	env = append(env, server.Env()...)
	file := filepath.Join(t.TempDir(), "ok"+contract.Extension)
	id := pause(first, env, "--model", modeltest.Name)
	expectFlow(t, first.Dir, env, 0, "verified", "resume", id, "--answer", "That.", "--record", file)
	recorded := len(server.Requests())

	for flag, status := range map[string]int{"--worktree=false": 0, "--worktree": 0, "--stub-tools": 2} {
		repo, env := project()
		// A model is at hand, and must not be asked.
		env = append(env, server.Env()...)
		packed := filepath.Join(t.TempDir(), "paused.tgz")
		id := pause(repo, env, "--replay", file, flag, "--bundle", packed)
		repo.Sh("git clone -q . ../clone")
		if status == 0 {
			expectFlow(t, repo.Dir, env, 3, "began with real tools", "resume", id, "--answer", "That.", "--replay", file, "--stub-tools")
		}
		expectFlow(t, repo.Dir, env, status, "says: Created it.", "resume", id, "--answer", "That.")

		clone := filepath.Join(repo.Dir, "..", "clone")
		expectFlow(t, clone, env, 0, "Imported", "bundle", "import", packed)
		expectFlow(t, clone, env, 3, "give --replay FILE", "resume", id, "--answer", "That.")
		expectFlow(t, clone, env, status, "says: Created it.", "resume", id, "--answer", "That.", "--replay", file, fmt.Sprintf("--stub-tools=%t", status == 2))
	}
	if len(server.Requests()) != recorded {
		t.Error("a replay asked a model")
	}
}

func TestTheContractsExample(t *testing.T) {
	testkit.Need(t, "python3")
	dir := filepath.Join(testkit.ModuleRoot(), "examples", "contracts")
	server := modeltest.New(t, modeltest.List(
		modeltest.Reply{Body: `{"choices":[{"message":{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"issue_refund","arguments":"{\"order_id\":42}"}}]}}]}`},
		modeltest.Reply{Body: `{"choices":[{"message":{"role":"assistant","content":"Refunded 19.99."}}]}`},
	))
	hasty := filepath.Join(t.TempDir(), "refund"+contract.Extension)
	expectFlow(t, dir, append(server.Env(), "ANTHROPIC_BASE_URL="+server.URL), 0, "refunding for real", "contract", "record", hasty, "--", "python3", "agent.py")
	expectFlow(t, dir, nil, 1, "before any call to look_up_order", "contract", "check", hasty)

	if out := expectFlow(t, dir, nil, 0, "19.99", "contract", "replay", "tests/scenarios/refund.agentrun.json", "--", "python3", "agent.py"); strings.Contains(out, "for real") {
		t.Errorf("a tool fired:\n%s", out)
	}
	expectFlow(t, dir, nil, 0, "passed: 5 checks in 1 scenario", "contract", "check")
}

func TestFlowsOwnClientsRecordAndReplayInEachProtocol(t *testing.T) {
	for _, api := range []model.API{model.Chat, model.Responses, model.Messages} {
		ask := func(server *tape.Server) string {
			defer server.Close()
			base := server.Env[slices.IndexFunc(server.Env, func(pair string) bool { return strings.HasPrefix(pair, "OPENAI_BASE_URL=") })]
			client, err := model.Open(model.Settings{Model: "m", API: api, APIKey: "none", BaseURL: strings.TrimPrefix(base, "OPENAI_BASE_URL="), Getenv: func(string) string { return "" }})
			if err != nil {
				t.Fatal(err)
			}
			reply, err := client.Complete(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Text: "Go."}}})
			if err != nil {
				t.Fatal(api, err)
			}
			return fmt.Sprint(reply.Message.Text, reply.Message.Calls, reply.Usage.InputTokens, reply.Usage.OutputTokens)
		}
		upstream := modeltest.New(t, modeltest.List(modeltest.Reply{Text: "Both.", Thinking: "Hm."}.And("a", `{"x":"é"}`).And("b", "{}")))
		recorder := new(tape.Recorder)
		proxy, err := recorder.Serve(func(name string) string {
			return map[string]string{"OPENAI_BASE_URL": upstream.URL, "ANTHROPIC_BASE_URL": upstream.URL}[name]
		})
		if err != nil {
			t.Fatal(err)
		}
		live := ask(proxy)
		player, err := tape.NewPlayer(recorder.Cassette()).Serve(func(string) string { return "" })
		if err != nil {
			t.Fatal(err)
		}
		if again := ask(player); again != live || !strings.Contains(live, `a {"x":"é"}`) {
			t.Errorf("%s: recorded %s, replayed %s", api, live, again)
		}
	}
}
