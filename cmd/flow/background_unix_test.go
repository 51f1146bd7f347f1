//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

// slowSuite has one test, which fails while a file named bad exists. It waits for as long as the file $HOLD.txt has content:
// a scratch copy may not see that a file outside it is removed. flow must not see its name, or would count it as an input.
const slowSuite = `while test -s "$(echo "$HOLD").txt"; do sleep 0.05; done
echo "TAP version 13"; echo 1..1
if test -e bad; then echo "not ok 1 - totals"; exit 1; fi
echo "ok 1 - totals"
`

// A slowRepo has a gate that flow believes to take an hour, and one conversation.
type slowRepo struct {
	*testkit.Repo
	t         *testing.T
	workspace *evidence.Workspace
	hold      string
	env       []string
}

func newSlowRepo(t *testing.T, settings, suite string) *slowRepo {
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{name: suite, kind: test, run: sh suite.sh}]\n" + settings, "suite.sh": suite})
	p := &slowRepo{Repo: repo, t: t, workspace: repo.Open(), hold: filepath.Join(t.TempDir(), "hold.txt")}
	p.env = append(os.Environ(), "FLOW_HOME="+repo.Home, "HOLD="+strings.TrimSuffix(p.hold, ".txt"), "FLOW_RUN_ID=", "FLOW_BACKGROUND=")
	p.Sh(": > " + p.hold)
	p.beSlow()
	t.Cleanup(func() {
		p.slot().End(context.Background())
		p.await("the job's end", func() bool { return p.slot().Running() == "" })
	})
	return p
}

func (p *slowRepo) slot() background.Slot {
	return background.Of(p.workspace.Home, p.workspace.Root)
}

func (p *slowRepo) beSlow()  { p.usually(time.Hour) }
func (p *slowRepo) beQuick() { p.usually(time.Millisecond) }

func (p *slowRepo) usually(takes time.Duration) {
	if err := plumbing.Of(p.workspace.Store).Remember(p.t.Context(), "gate-duration", ". sh suite.sh", takes.Milliseconds()); err != nil {
		p.t.Fatal(err)
	}
}

func (p *slowRepo) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.Dir, p.env
	return cmd
}

func (p *slowRepo) hook(event, key, text string, flags ...string) *exec.Cmd {
	payload, _ := json.Marshal(map[string]string{"session_id": "s", "cwd": p.Dir, "hook_event_name": event, key: text})
	cmd := p.command(testkit.Flow(p.t), append([]string{"hook", "claude"}, flags...)...)
	cmd.Stdin = bytes.NewReader(payload)
	return cmd
}

// expect runs a command, which must print each text, and none of those that begin with "!".
func (p *slowRepo) expect(cmd *exec.Cmd, want ...string) string {
	p.t.Helper()
	out, _ := cmd.CombinedOutput()
	for _, text := range want {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(string(out), text) == absent {
			p.t.Fatalf("%q printed %s, want %q", cmd.Args[1:], out, want)
		}
	}
	return string(out)
}

func (p *slowRepo) prompt(text string, want ...string) {
	p.t.Helper()
	p.expect(p.hook("UserPromptSubmit", "prompt", text), want...)
}

func (p *slowRepo) stop(message string, want ...string) string {
	p.t.Helper()
	p.beSlow()
	return p.expect(p.hook("Stop", "last_assistant_message", message), want...)
}

// turn makes a change and stops, which starts a job.
func (p *slowRepo) turn(change, message string) string {
	p.t.Helper()
	p.prompt("Tidy up.")
	p.Sh(change)
	return p.stop(message, stillRunning)
}

func (p *slowRepo) await(what string, done func() bool) {
	p.t.Helper()
	for began := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			p.t.Fatalf("%s never came; the jobs are %q", what, p.jobs())
		}
	}
}

func (p *slowRepo) awaitJob() {
	p.t.Helper()
	p.await("the job's result", func() bool { return p.slot().Running() == "" })
}

// jobs lists how each stands in `flow runs`, oldest first.
func (p *slowRepo) jobs() (jobs []string) {
	var listed struct{ Runs []evidence.Run }
	_ = json.Unmarshal([]byte(p.expect(p.command(testkit.Flow(p.t), "runs", "--json"))), &listed)
	for _, run := range slices.Backward(listed.Runs) {
		if strings.HasPrefix(run.Title, "background: ") {
			jobs = append(jobs, strings.TrimSpace(fmt.Sprint(run.Status, " ", run.Verdict)))
		}
	}
	return jobs
}

func (p *slowRepo) expectJobs(want ...string) {
	p.t.Helper()
	if got := p.jobs(); !slices.Equal(got, want) {
		p.t.Fatalf("jobs = %q, want %q", got, want)
	}
}

const (
	stillRunning = "still running in the background: suite"
	isBlocked    = `"decision":"block"`
	silence      = "{}"
)

func TestALateFailureIsToldOnceAndBlocksLikeAnyOther(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "hook: {max_blocks: 2}", slowSuite)
	p.turn("touch bad", "Done.")
	p.awaitJob()
	p.prompt("Go on.", "additionalContext", "totals fails", "flow: not verified")
	p.expect(p.hook("PostToolUse", "tool_name", "Bash"), silence)
	p.stop("Nothing more to do.", isBlocked, "totals fails")
	p.stop("Done.", isBlocked)
	p.stop("Done.", "let go after 2 blocks")
	p.prompt("Write notes.", silence)
	p.Sh("touch notes")
	p.stop("Done.", stillRunning, "!totals fails")
	p.awaitJob()
	p.stop("Done.", "!"+isBlocked, "still open from earlier")
}

func TestALateFailureOutlastsLaterTurnsUntilItIsFixed(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "", slowSuite)
	p.turn("touch bad; echo > "+p.hold, "Done.")
	p.turn("touch notes", "Done.")
	p.Sh(": > " + p.hold)
	p.awaitJob()
	p.expectJobs("interrupted", "finished rejected")
	p.stop("Done.", isBlocked, "from an earlier turn: totals fails")
	p.Sh("rm bad")
	p.stop("Fixed it.", stillRunning)
	p.awaitJob()
	p.stop("Fixed it.", "flow: verified")
}

func TestAStopWithTimeBlocksOnTheTurnThatHadNone(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "", slowSuite)
	p.turn("touch bad", "Done.")
	p.awaitJob()
	p.prompt("Write notes.")
	p.Sh("touch notes")
	p.beQuick()
	p.expect(p.hook("Stop", "last_assistant_message", "Done."), isBlocked, "from an earlier turn: totals fails")
}

func TestALateFailureLetsAQuestionOrAnAdmissionThrough(t *testing.T) {
	t.Parallel()
	for name, messages := range map[string][]string{
		"asked first":    {"Should the totals be rounded up or down?", "Should they?"},
		"asked later":    {"Done.", "Should the totals be rounded up or down?"},
		"admitted later": {"Done.", "I could not finish: the totals are wrong."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newSlowRepo(t, "", slowSuite)
			p.turn("touch bad", messages[0])
			p.awaitJob()
			p.expectJobs("finished rejected")
			p.stop(messages[1], "!"+isBlocked, "totals fails")
			if name == "asked first" {
				p.stop("Done.", isBlocked, "totals fails")
			}
		})
	}
}

func TestALatePassClosesTheTurn(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "", "touch ran-here\n"+slowSuite)
	p.turn("touch notes", "All tests pass.")
	p.awaitJob()
	if _, err := os.Stat(filepath.Join(p.Dir, "ran-here")); err == nil {
		t.Error("the job ran in the work tree")
	}
	p.prompt("Thanks.", "flow: verified", "!additionalContext")
	p.stop("You are welcome.", silence)
	p.prompt("Is it done?", silence)
	p.stop("Yes. All tests pass.", "flow: verified")
	p.expectJobs("finished verified")
}

func TestAClaimThatIsNotYetShownIsToldOnceWithTheTurnsBase(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "hook: {background: false}", slowSuite)
	p.Sh("touch uncommitted")
	p.prompt("Tidy up.")
	p.Sh("touch bad; git add bad; git commit -qm bad")
	line := p.stop("All tests pass.", "deferred", "!"+stillRunning)
	p.prompt("Go on.", "additionalContext", "not yet shown", "`flow verify --base ")
	p.prompt("Go on, please.", silence)
	p.expectJobs()
	p.expect(p.command(testkit.Flow(t), "gc"), "Kept")
	advice := strings.Fields(strings.Split(line, "`")[1])
	p.expect(p.command(testkit.Flow(t), advice[1:]...), "rejected: totals fails")
}

func TestTheVariableTurnsJobsOff(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "", slowSuite)
	p.env = append(p.env, "FLOW_BACKGROUND=off")
	p.Sh("touch notes")
	p.stop("Done.", "deferred")
	p.expectJobs()
}

func TestAJobIsKeptForItsTreeAndEndsWhenItIsNeedless(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "protect: [locked]", slowSuite)
	p.turn("touch notes; echo > "+p.hold, "Done.")
	p.stop("It is all done.", stillRunning)
	p.prompt("Is it done?")
	p.stop("Yes. All tests pass.", stillRunning)
	p.expectJobs("running")
	p.prompt("Lock it.")
	p.Sh("touch locked")
	p.stop("Done.", isBlocked)
	p.expectJobs("interrupted")
}

// jobProcess finds the job by its folder.
func (p *slowRepo) jobProcess() (pid int) {
	if runtime.GOOS != "linux" {
		p.t.Skip("needs Linux's process table")
	}
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		line, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
		if dir, _ := os.Readlink(link); dir == p.workspace.Home && bytes.HasSuffix(line, []byte("--job\x00")) {
			pid, _ = strconv.Atoi(filepath.Base(filepath.Dir(link)))
		}
	}
	return pid
}

func TestAJobHasLowPriorityAndDoesNotSeemToRunOnceKilled(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "", slowSuite)
	p.turn("touch notes; echo > "+p.hold, "Done.")
	pid := p.jobProcess()
	// Linux gives 20 less the nice value.
	if priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, pid); pid == 0 || err != nil || priority > 10 {
		t.Fatalf("the job %d has the priority %d, %v", pid, priority, err)
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
	p.awaitJob()
	p.expectJobs("interrupted")
}

func TestAJobHoldsNoPipeOfTheHosts(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "", slowSuite)
	p.Sh("touch notes; echo > " + p.hold)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	stop := p.hook("Stop", "last_assistant_message", "Done.")
	stop.ExtraFiles = []*os.File{writer}
	p.expect(stop, stillRunning)
	_, _ = writer.Close(), reader.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(reader); err != nil {
		t.Error(err)
	}
	p.expectJobs("running")
}

func TestAStopThatOverrunsLeavesItsWorkToAJob(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "hook: {budget: 1s}", slowSuite)
	// While the marker has content, flow cannot finish its copy of the base.
	marker := filepath.Join(t.TempDir(), "marker")
	p.Sh(fmt.Sprintf("echo 'suite.sh filter=slow' > .git/info/attributes; git config filter.slow.smudge 'while test -s %s; do sleep 0.1; done; cat'", marker))
	p.prompt("Tidy up.")
	p.Sh("touch bad; echo > " + marker)
	p.beQuick()
	p.expect(p.hook("Stop", "last_assistant_message", "Done."), "still running in the background", "`flow verify --base ")
	p.Sh(": > " + marker)
	p.awaitJob()
	p.prompt("Go on.", "additionalContext", "totals fails")
}

func TestAJobEndsWithItsWorkTreeOrItsStore(t *testing.T) {
	t.Parallel()
	for _, store := range []bool{false, true} {
		p := newSlowRepo(t, "", slowSuite)
		p.turn("touch notes; echo > "+p.hold, "Done.")
		pid, gone := p.jobProcess(), p.Dir
		if store {
			gone = p.workspace.Home
		}
		if err := os.Rename(gone, filepath.Join(t.TempDir(), "gone")); pid == 0 || err != nil {
			t.Fatal(pid, err)
		}
		p.await("the job's end", func() bool {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			return len(line) == 0
		})
	}
}

// portSuite is slowSuite with a port that it holds meanwhile.
func portSuite(t *testing.T) (suite string, isTaken func() bool) {
	testkit.Need(t, "python3")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().(*net.TCPAddr)
	_ = listener.Close()
	suite = fmt.Sprintf(`exec python3 -c '
import os, socket, time
print("TAP version 13\n1..1")
try:
    server = socket.create_server(("127.0.0.1", %d))
except OSError as error:
    raise SystemExit(f"not ok 1 - serves\n  ---\n  message: {error}\n  ...")
while os.environ["HOLD"] and os.path.getsize(os.environ["HOLD"] + ".txt"):
    time.sleep(0.05)
print("ok 1 - serves")'
`, address.Port)
	return suite, func() bool {
		conn, err := net.Dial("tcp", address.String())
		if err == nil {
			_ = conn.Close()
		}
		return err == nil
	}
}

func TestAJobLeavesItsPortToOtherTestRuns(t *testing.T) {
	t.Parallel()
	suite, isTaken := portSuite(t)
	p := newSlowRepo(t, "", suite)
	p.turn("touch notes; echo > "+p.hold, "Done.")
	atOnce := func(program string, args ...string) *exec.Cmd {
		cmd := p.command(program, args...)
		cmd.Env = append(slices.Clone(cmd.Env), "HOLD=")
		return cmd
	}

	p.await("the job's server", isTaken)
	p.expect(atOnce(testkit.Flow(t), "exec", "--", "sh", "suite.sh"), "ok 1", "!not ok")

	if p.await("the job's server, after flow's own command", isTaken); runtime.GOOS == "linux" {
		// Nothing announces this run. It lasts until its input ends.
		tests := p.command("python3", "-m", "unittest", "waits")
		tests.Env = append(slices.Clone(tests.Env), "PYTHONPATH="+filepath.Dir(p.hold))
		p.Sh("echo 'input()' > " + filepath.Join(filepath.Dir(p.hold), "waits.py"))
		input, _ := tests.StdinPipe()
		if err := tests.Start(); err != nil {
			t.Fatal(err)
		}
		p.await("a free port for a test tool", func() bool { return !isTaken() })
		_ = input.Close()
		_ = tests.Wait()
		p.await("the job's server, after the test tool", isTaken)
	}

	p.prompt("Do the tests pass?")
	p.expect(atOnce("sh", "suite.sh"), "ok 1", "!not ok")
	p.stop("They did just now.")
	p.await("the job's server, after the turn", isTaken)
	p.Sh(": > " + p.hold)
	p.awaitJob()
	p.expectJobs("finished verified")
}

func TestAPortThatSomethingUnseenHoldsNeverBlocks(t *testing.T) {
	t.Parallel()
	suite, isTaken := portSuite(t)
	p := newSlowRepo(t, "", suite)
	p.expect(p.command(testkit.Flow(t), "verify"), "verified: ")
	p.Sh("echo > " + p.hold)
	server := p.command("sh", filepath.Join(p.Dir, "suite.sh"))
	server.Dir = t.TempDir()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	p.await("the server", isTaken)
	p.prompt("Make the tests pass.")
	p.Sh("touch notes")
	p.stop("All tests pass.", stillRunning)
	p.awaitJob()
	p.stop("All tests pass.", "!"+isBlocked, "serves")
}

func TestTheWaitingHookWakesTheAgentOnce(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "hook: {max_blocks: 1}", slowSuite)
	p.turn("touch bad", "Done.")
	waiting := p.hook("Stop", "last_assistant_message", "Done.", "--wait")
	if p.expect(waiting, "totals fails"); waiting.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %s", waiting.ProcessState)
	}
	p.stop("Done.", "let go after 1 block")
	p.expect(p.hook("Stop", "last_assistant_message", "Done.", "--wait"), silence)
}

// A real host is woken where it can be. Any other has the result with its next prompt.
func TestRealHostsHearOfALateFailure(t *testing.T) {
	const prompt = "Tidy up."
	for _, c := range []struct {
		host, shell, argument string
		args, resume          []string
	}{
		{"claude", "Bash", "command", []string{"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
			"--allowedTools", "Bash"}, nil},
		{"opencode", "bash", "command", []string{"--prompt", prompt}, nil},
		{"codex", "exec_command", "cmd", []string{"exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust", prompt},
			[]string{"exec", "--dangerously-bypass-hook-trust", "resume", "--last", "Go on."}},
		{"gemini", "run_shell_command", "command", []string{"-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", prompt},
			[]string{"-m", "gemini-2.5-flash", "--approval-mode", "yolo", "--resume", "latest", "-p", "Go on."}},
		{"copilot", "bash", "command", []string{"-p", prompt, "--allow-all-tools", "--trust-folder"},
			[]string{"--continue", "-p", "Go on.", "--allow-all-tools"}},
	} {
		t.Run(c.host, func(t *testing.T) {
			if !testkit.InOwnNetwork(t) {
				return
			}
			p := newSlowRepo(t, "", slowSuite)
			script := &hostScript{shell: c.shell, argument: c.argument, replies: []modeltest.Reply{
				modeltest.Call(c.shell, map[string]string{c.argument: "touch bad"}), modeltest.Say("Done."), modeltest.Say("I could not finish."),
			}}
			if c.argument == "command" {
				script.replies[0] = modeltest.Call(c.shell, map[string]string{"command": "touch bad", "description": "Make a file"})
			}
			cli := testkit.NewAgentCLI(t, c.host, p.Repo, script.serve(t, c.host))
			if c.host == "copilot" {
				// Its flag for trust does not hold for a session that is resumed.
				p.Sh(fmt.Sprintf(`echo '{"trustedFolders":[%q]}' > %s/.copilot/config.json`, p.Dir, cli.Home))
			}
			cli.Run(testkit.Flow(t), "init", "--host", c.host, "--yes")
			asked := func() []string {
				script.mu.Lock()
				defer script.mu.Unlock()
				return slices.Clone(script.requests)
			}
			heard := func() bool { return len(asked()) > 2 }
			switch c.host {
			case "opencode":
				runInTerminal(t, cli, c.args, heard)
			case "claude":
				// It stays, idle, for as long as its input is open.
				cmd := cli.Command(cli.Program, c.args...)
				input, _ := cmd.StdinPipe()
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				defer func() { _, _ = input.Close(), cmd.Wait() }()
				fmt.Fprintf(input, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", prompt)
				p.await("the agent's waking", heard)
			default:
				cli.Run(cli.Program, c.args...)
				p.awaitJob()
				cli.Run(cli.Program, c.resume...)
			}
			if got := asked(); len(got) < 3 || !strings.Contains(got[2], "totals fails") {
				t.Errorf("the model was asked %d times, and not told of the failure at the third; the jobs are %q", len(got), p.jobs())
			}
		})
	}
}

// OpenCode checks the parts of a prompt, and one that it refused would lose the person's words.
func TestOpenCodeTakesContextWithAPrompt(t *testing.T) {
	if !testkit.InOwnNetwork(t) {
		return
	}
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{run: 'true'}]\n"})
	script := &hostScript{shell: "bash", replies: []modeltest.Reply{modeltest.Say("Hello.")}}
	cli, flow := testkit.NewAgentCLI(t, "opencode", repo, script.serve(t, "opencode")), testkit.Flow(t)
	cli.Run(flow, "init", "--host", "opencode", "--yes")
	const plugin = ".opencode/plugins/flow.js"
	repo.Write(testkit.Files{
		"answers": "#!/bin/sh\necho '{\"additionalContext\": \"totals fails\"}'\n",
		plugin:    strings.Replace(repo.Read(plugin), flow, filepath.Join(repo.Dir, "answers"), 1),
	})
	repo.Sh("chmod +x answers")
	cli.Run(cli.Program, "run", "Greetings")
	script.mu.Lock()
	defer script.mu.Unlock()
	if sent := strings.Join(script.requests, ""); !strings.Contains(sent, "Greetings") || !strings.Contains(sent, "totals fails") {
		t.Errorf("the prompt or its context is in none of %d requests", len(script.requests))
	}
}

func TestAJobDoesNotVerifyAGateThatEditsTheTree(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "", "echo more >> notes\n"+slowSuite)
	p.turn("touch notes", "Done.")
	p.awaitJob()
	p.prompt("Thanks.", "changed the tree (notes)")
}

func TestABuildThatPassedInACopyRunsAgainBeforeTheTests(t *testing.T) {
	t.Parallel()
	p := newSlowRepo(t, "", "cp source built")
	p.Sh(`echo good > source; cp source built; echo built > .gitignore
		echo 'gates: [{name: suite, kind: build, run: sh suite.sh}, {kind: test, run: grep good built, when: [verify]}]' > flow.yml
		git add -A; git commit -qm 'Add a build'`)
	p.turn("echo bad > source", "Done.")
	p.awaitJob()
	p.expect(p.command(testkit.Flow(t), "verify"), "rejected")
}
