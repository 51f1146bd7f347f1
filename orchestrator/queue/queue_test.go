//go:build unix

package queue_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator/queue"
)

func TestQueue(t *testing.T) {
	t.Parallel()
	server := testkit.Postgres(t)
	var group sync.WaitGroup
	// These mostly wait, so they all run at once whatever -parallel says.
	for name, test := range map[string]func(*testing.T, *fixture){
		"one key is one run":                    testKeys,
		"a late worker cannot write":            testLateWorker,
		"a failing task starves no other":       testFailingTask,
		"cancel ends the agent":                 testCancel,
		"a drained run keeps its edits":         testDrain,
		"moving a run is not the agent's doing": testMovedBaseline,
		"a refused push keeps the verdict":      testRefusedPush,
	} {
		group.Go(func() { t.Run(name, func(t *testing.T) { test(t, setUp(t, server.NewDatabase())) }) })
	}
	group.Wait()
}

func testKeys(t *testing.T, f *fixture) {
	ids, errs := make([]evidence.RunID, 4), make([]error, 4)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() {
			var receipts []queue.Receipt
			if receipts, errs[i] = f.Submit(t.Context(), f.source, queue.Submission{Task: numbered(i), Key: "ticket"}); errs[i] == nil {
				ids[i] = receipts[0].ID
			}
		})
	}
	group.Wait()
	check(t, errors.Join(errs...))
	if runs, _ := f.Store.Runs(t.Context(), 10); len(runs) != 1 || ids[0] != ids[1] || ids[1] != ids[2] || ids[2] != ids[3] {
		t.Fatalf("%d runs, with the IDs %v", len(runs), ids)
	}
	twice := f.submit(numbered(9), numbered(9))
	_, err := f.Cancel(t.Context(), twice[0])
	check(t, err)
	if anew := f.submit(numbered(9))[0]; twice[0] != twice[1] || anew == twice[0] {
		t.Errorf("the same task gave %v, and %s once that was cancelled", twice, anew)
	}
}

// A heldAgent does first, tells its process ID, and waits to be let go before it does then.
type heldAgent struct {
	t       *testing.T
	dir     string
	command string
}

func holdAgent(t *testing.T, first, then string) heldAgent {
	dir := t.TempDir()
	return heldAgent{t, dir, fmt.Sprintf("%s; echo $$ > '%s/pid'; while [ -d '%[2]s' ] && [ ! -e '%[2]s/go' ]; do sleep 0.2; done; %s; echo Done.", first, dir, then)}
}

func (a heldAgent) awaitStart() (pid int) {
	eventually(a.t, "the agent starts", func() bool {
		text, _ := os.ReadFile(filepath.Join(a.dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

func (a heldAgent) letGo() { check(a.t, os.WriteFile(filepath.Join(a.dir, "go"), nil, 0o600)) }

func (f *fixture) wantInPatch(id evidence.RunID, text string) {
	f.t.Helper()
	if patch, err := f.Diff(f.t.Context(), id); err != nil || !strings.Contains(string(patch), text) {
		f.t.Errorf("%q is not in the patch (%v):\n%s", text, err, patch)
	}
}

func testLateWorker(t *testing.T, f *fixture) {
	const lease = 6 * time.Second
	id, agent := f.submit(numbered(1))[0], holdAgent(t, "true", "echo 42 late > answer.txt")
	late := f.startWorker("--agent-command", agent.command, "--lease", lease.String())
	agent.awaitStart()
	other := f.startWorker("--agent-command", "echo 42 in time > answer.txt", "--lease", lease.String())
	other.awaitLog("worker started")
	time.Sleep(lease * 3 / 2)
	if story := f.story(id); strings.Count(story, "taken up by") != 1 {
		t.Fatalf("a step longer than the lease was taken from a live worker:\n%s", story)
	}
	late.signal(syscall.SIGSTOP)
	agent.letGo()
	f.waitVerified(id)
	records, _ := f.Store.Records(t.Context(), id)
	story := f.story(id)
	late.signal(syscall.SIGCONT)
	late.awaitLog("has gone to another worker")
	if after, _ := f.Store.Records(t.Context(), id); f.story(id) != story || len(after) != len(records) {
		t.Errorf("the late worker wrote:\n%s", f.story(id))
	}
	f.wantInPatch(id, "+42 in time")
}

func testFailingTask(t *testing.T, f *fixture) {
	ids := f.submitNumbered(1, 2)
	f.startWorker("--agent-command", "if grep -q task-1; then no-such-agent; else echo 42 > answer.txt; fi")
	f.waitVerified(ids[1])
	failed := f.wait(ids[0])
	if failed.Status != evidence.Errored || !strings.HasPrefix(failed.Error, "given up after 5 tries: ") || !strings.Contains(failed.Error, "no-such-agent") {
		t.Errorf("the failing task is %s: %s", failed.Status, failed.Error)
	}
	if bad, good := f.events(ids[0]), f.events(ids[1]); bad[len(bad)-1].Time.Before(good[len(good)-1].Time) {
		t.Error("the good task had to wait until the failing one was given up")
	}
}

func testCancel(t *testing.T, f *fixture) {
	id, agent := f.submit(numbered(1))[0], holdAgent(t, "true", "echo 42 > answer.txt")
	f.startWorker("--agent-command", agent.command, "--lease", "8s")
	pid := agent.awaitStart()
	_, err := f.Cancel(t.Context(), id[:6])
	check(t, err)
	eventually(t, "the agent is ended", func() bool { return syscall.Kill(pid, 0) != nil })
	if standing := f.wait(id); standing.Status != evidence.Interrupted || standing.Error != "cancelled" {
		t.Fatalf("the cancelled run is %s: %s", standing.Status, standing.Error)
	}
	agent.letGo()
	_, err = f.Resume(t.Context(), id, "")
	check(t, err)
	f.waitVerified(id)
}

func testDrain(t *testing.T, f *fixture) {
	id, agent := f.submit(numbered(1))[0], holdAgent(t, "echo half > half.txt", "true")
	first := f.startWorker("--agent-command", agent.command, "--drain", "1s")
	agent.awaitStart()
	first.drain()

	agent = holdAgent(t, "test -e installed || exit 1", "test -e half.txt && echo 42 > answer.txt")
	second := f.startWorker("--agent-command", agent.command, "--setup", "touch installed")
	agent.awaitStart()
	untouched := f.submit(numbered(2))[0]
	second.signal(syscall.SIGTERM)
	second.awaitLog("draining")
	agent.letGo()
	check(t, second.Wait())
	f.waitVerified(id)
	f.wantInPatch(id, "+half")
	if story := f.story(id); strings.Contains(story, "\nerror ") || len(f.events(untouched)) != 1 {
		t.Errorf("a handover counted as a failure, or a draining worker took new work:\n%s%s", story, f.story(untouched))
	}
}

// A check that held before the work proves nothing, also after the run has moved to another folder.
func testMovedBaseline(t *testing.T, f *fixture) {
	f.repo.Write(testkit.Files{"answer.txt": "42\n", "app.db": ""})
	f.repo.Commit()
	source, err := queue.FindSource(t.Context(), f.repo.Dir, "", "")
	check(t, err)
	defer source.Close()
	receipts, err := f.Submit(t.Context(), source, queue.Submission{MaxIterations: 1,
		Task: "---\nkind: trivial\nstate:\n  - {name: holds, db: app.db, query: select 1, expect: 1}\n" +
			"  - {name: stays, db: app.db, query: select 1, changed_by: 0}\n---\nAdd a feature."})
	check(t, err)
	id := receipts[0].ID
	first := f.startWorker("--agent-command", "echo 'ASK USER: May I?'")
	if standing := f.wait(id); standing.Status != evidence.Paused {
		t.Fatalf("the run is %s: %s", standing.Status, standing.Error)
	}
	first.drain()
	_, err = f.Resume(t.Context(), id, "yes")
	check(t, err)
	f.startWorker("--agent-command", "echo Done.")
	if standing := f.wait(id); standing.Verdict != evidence.Rejected || len(standing.State) != 2 || standing.State[1].Outcome != evidence.Passed {
		t.Errorf("an agent that did nothing is %s: %s %s %+v", standing.Verdict, standing.Summary, standing.Error, standing.State)
	}
}

// serveGit serves a repository over git's own protocol, with one `git daemon` for each connection.
func serveGit(t *testing.T, dir string) (url string) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			socket, _ := conn.File()
			daemon := exec.CommandContext(t.Context(), "git", "daemon", "--inetd", "--log-destination=none", "--export-all", "--base-path="+filepath.Dir(dir))
			daemon.Stdin, daemon.Stdout = socket, socket
			go func() { _, _, _ = daemon.Run(), socket.Close(), conn.Close() }()
		}
	}()
	return fmt.Sprintf("git://%s/%s", listener.Addr(), filepath.Base(dir))
}

func testRefusedPush(t *testing.T, f *fixture) {
	f.repo.Sh("git remote add origin " + serveGit(t, f.repo.Dir))
	source, err := queue.FindSource(t.Context(), f.repo.Dir, "", "")
	check(t, err)
	defer source.Close()
	receipts, err := f.Submit(t.Context(), source, queue.Submission{Task: numbered(1), Push: true})
	check(t, err)
	id := receipts[0].ID
	f.startWorker("--agent-command", "echo 42 > answer.txt", "--allow-repo", "git://127.0.0.1:*/*")
	if refused := f.wait(id); refused.Verdict != evidence.Verified || refused.Branch != "" || !strings.Contains(refused.Error, "could not be pushed: git: fatal: remote error") {
		t.Fatalf("the run is %s, on %q: %s", refused.Verdict, refused.Branch, refused.Error)
	}
	story := f.story(id)
	f.repo.Sh("git config daemon.receivepack true")
	_, err = f.Resume(t.Context(), id, "")
	check(t, err)
	f.waitVerified(id)
	if pushed := f.repo.Sh("git show " + f.wait(id).Branch + ":answer.txt"); pushed != "42" || f.story(id) != story {
		t.Errorf("the branch has %q, after:\n%s", pushed, f.story(id))
	}
}
