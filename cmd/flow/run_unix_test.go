//go:build unix

package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

// A terminalRun is flow on a real terminal.
type terminalRun struct {
	t        *testing.T
	repo     *testkit.Repo
	command  *exec.Cmd
	terminal *os.File
	screen   *bufio.Reader
	seen     string
}

func startOnTerminal(t *testing.T, replies ...modeltest.Reply) *terminalRun {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{name: made, run: test -f made}]", "task.md": "Fix the typo."})
	command := exec.CommandContext(t.Context(), testkit.Flow(t), "run", "task.md", "--model", modeltest.Name)
	command.Dir = repo.Dir
	command.Env = append(append(os.Environ(), modeltest.New(t, modeltest.List(replies...)).Env()...), "FLOW_HOME="+repo.Home, "TERM=xterm")
	return onTerminal(t, repo, command)
}

func onTerminal(t *testing.T, repo *testkit.Repo, command *exec.Cmd) *terminalRun {
	terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 100})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = terminal.Close() })
	return &terminalRun{t: t, repo: repo, command: command, terminal: terminal, screen: bufio.NewReader(terminal)}
}

func (r *terminalRun) await(text string) {
	r.t.Helper()
	for !strings.HasSuffix(r.seen, text) {
		next, _, err := r.screen.ReadRune()
		if err != nil {
			r.t.Fatalf("%q never appeared in:\n%s", text, r.seen)
		}
		r.seen += string(next)
	}
}

func (r *terminalRun) exitCode() int {
	_, _ = io.Copy(io.Discard, r.screen)
	_ = r.command.Wait()
	return r.command.ProcessState.ExitCode()
}

func TestARunAtATerminalShowsItsStepAndAsks(t *testing.T) {
	r := startOnTerminal(t, modeltest.Call("ask_user", `{"question": "Which \u001b]0;title\u0007file?"}`), modeltest.Call("run_command", `{"command": "touch made"}`),
		modeltest.Say("done"), modeltest.Say("done"))
	r.await("s  executor, step 1: thinking")
	r.await("Which file?")
	_, _ = r.terminal.WriteString("made\n")
	r.await("gate made")
	if code := r.exitCode(); code != 0 || strings.Contains(r.seen, "\x1b]") {
		t.Errorf("exit %d after:\n%q", code, r.seen)
	}
}

func TestCtrlCLeavesNoProcessAndLosesNoRecord(t *testing.T) {
	testkit.Need(t, "flock")
	// The child holds a lock for as long as it lives.
	r := startOnTerminal(t, modeltest.Call("run_command", `{"command": "flock .held sh -c 'trap \"\" INT TERM; echo last words; touch .begun; sleep 600' & wait"}`))
	r.await("run_command")
	for {
		if _, err := os.ReadFile(filepath.Join(r.repo.Dir, ".begun")); err == nil {
			break
		}
		r.await("\x1b[K")
	}
	_, _ = r.terminal.WriteString("\x03")
	r.await("flow resume ")
	if code := r.exitCode(); code != 3 {
		t.Errorf("exit %d", code)
	}
	held := flock.New(filepath.Join(r.repo.Dir, ".held"))
	defer held.Close()
	patience, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := held.TryLockContext(patience, 10*time.Millisecond); err != nil {
		t.Error("the command's child is still alive")
	}
	store := r.repo.Open().Store
	run, _ := store.Run(t.Context(), "")
	records, _ := store.Records(t.Context(), run.ID)
	if run.Status != evidence.Interrupted || len(records) != 1 || !records[0].Interrupted {
		t.Fatalf("run %+v with records %+v", run, records)
	}
	if output, _ := store.Excerpt(t.Context(), records[0], 100); !strings.Contains(output, "last words") {
		t.Errorf("the record has %q", output)
	}
}

func TestARerunAtATerminalShowsItsCommandsAndAsks(t *testing.T) {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{name: test, kind: test, run: echo once >> $RUNS}]"})
	env := []string{"FLOW_HOME=" + repo.Home, "RUNS=" + filepath.Join(repo.Dir, "..", "runs")}
	expectFlow(t, repo.Dir, env, 0, "verified", "verify")
	expectFlow(t, repo.Dir, env, 0, "Wrote", "bundle", "create", "-o", "../evidence.tgz")
	for keys, agreed := range map[string]bool{"\n": false, "no\n": false, "\x03": false, "\x04": false, "y\n": true} {
		before := repo.Read("../runs")
		command := exec.CommandContext(t.Context(), testkit.Flow(t), "bundle", "verify", "../evidence.tgz", "--rerun")
		command.Dir, command.Env = repo.Dir, append(os.Environ(), env...)
		r := onTerminal(t, repo, command)
		r.await("test: echo once >> $RUNS")
		r.await("Run them? [y/N] ")
		_, _ = r.terminal.WriteString(keys)
		if code := r.exitCode(); (code == 0) != agreed || (repo.Read("../runs") != before) != agreed {
			t.Errorf("after %q: exit %d, and the gate's runs went from %q to %q", keys, code, before, repo.Read("../runs"))
		}
	}
}
