//go:build unix

package main

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

// TestQueueScripts is TestScripts with an empty Postgres database at $QUEUE.
func TestQueueScripts(t *testing.T) {
	t.Parallel()
	server, bin := testkit.Postgres(t), filepath.Dir(testkit.Flow(t))
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script/queue/postgres",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("QUEUE", server.NewDatabase())
			return setUpScript(env, bin)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"repo": makeRepo, "exits": expectStatus},
	})
}

// inBackground runs a program for the rest of the test, and shows what it said if that fails.
func inBackground(t *testing.T, command *exec.Cmd) {
	var said strings.Builder
	command.Stderr = &said
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = command.Process.Kill()
		if _ = command.Wait(); t.Failed() {
			t.Log(said.String())
		}
	})
}

func TestTheUIFollowsAQueuedRun(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{run: grep 42 answer.txt}]", "task.md": "Write the answer."})
	queue := testkit.Postgres(t).URL
	env := []string{"FLOW_HOME=" + repo.Home, "FLOW_QUEUE=" + queue}
	out := strings.Fields(expectFlow(t, repo.Dir, env, 0, "Queued", "submit", "task.md"))
	id := out[len(out)-1]
	address, stop := startUI(t, "--queue", queue)
	defer stop()
	get := func(path string) io.Reader {
		response, err := http.Get(strings.Replace(address, "?", path, 1))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = response.Body.Close() })
		return response.Body
	}
	expect := func(body io.Reader, want string) {
		t.Helper()
		if text, err := io.ReadAll(body); !strings.Contains(string(text), want) {
			t.Errorf("%s is not in (%v):\n%s", want, err, text)
		}
	}
	expect(get("?"), "Write the answer.")
	live := get("events?run=" + id + "&")
	worker := exec.Command(testkit.Flow(t), "worker", "--agent-command", "echo 42 > answer.txt")
	worker.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	inBackground(t, worker)
	expect(live, `"verdict":"verified"`)
	expect(get("runs/"+id+"?"), `class="add" data-n="1">&#43;42`)
}

// postgresOnASocket starts a server and gives it a Unix socket, by which a test in its own network can reach it.
func postgresOnASocket(t *testing.T) string {
	address, err := url.Parse(testkit.Postgres(t).URL)
	if err != nil {
		t.Fatal(err)
	}
	dir, server := t.TempDir(), address.Host
	listener, err := net.Listen("unix", filepath.Join(dir, ".s.PGSQL.5432"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) { _, _ = io.Copy(to, from); _ = to.Close() }
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", server)
			if err != nil {
				_ = near.Close()
				continue
			}
			go pipe(near, far)
			go pipe(far, near)
		}
	}()
	address.Host, address.RawQuery = "", url.Values{"host": {dir}, "port": {"5432"}}.Encode()
	return address.String()
}

func TestAnAgentOnAWorker(t *testing.T) {
	const variable = "FLOW_TEST_QUEUE"
	if os.Getenv(variable) == "" {
		t.Setenv(variable, postgresOnASocket(t))
	}
	if !testkit.InOwnNetwork(t) {
		return
	}
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{run: grep good state.txt}]", "state.txt": "bad\n", "task.md": "Make the state check pass.\n"})
	script := &hostScript{shell: "Bash", replies: []modeltest.Reply{modeltest.Say("Nothing to do, says the heron."),
		modeltest.Call("Bash", map[string]string{"command": "echo good > state.txt", "description": "Fix it"}), modeltest.Say("I changed state.txt.")}}
	cli := testkit.NewAgentCLI(t, "claude", repo, script.serve(t, "claude"))
	cli.Env = append(cli.Env, "FLOW_QUEUE="+os.Getenv(variable))
	inBackground(t, cli.Command(testkit.Flow(t), "worker", "--agent", "claude"))
	out := cli.Run(testkit.Flow(t), "submit", "task.md", "--wait")
	if !strings.Contains(out, "executor: Bash echo good") || !strings.Contains(out, "2 attempts") || !strings.Contains(script.requests[1], "says the heron") {
		t.Errorf("the agent did not work in one session of two attempts:\n%s", out)
	}
}
