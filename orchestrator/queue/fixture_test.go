//go:build unix

package queue_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator/queue"
	"github.com/flow/flow/roles/model/modeltest"
)

// patience bounds every wait. It is no measure of speed.
const patience = 10 * time.Minute

type fixture struct {
	*queue.Queue
	t      testing.TB
	url    string
	repo   *testkit.Repo
	source *queue.Source
	// env is added to the environment of workers.
	env []string
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setUp opens a queue, and makes a repository whose test fails until answer.txt holds 42.
func setUp(t testing.TB, url string) *fixture {
	t.Helper()
	f := &fixture{t: t, url: url, repo: testkit.NewRepo(t, testkit.Files{
		"flow.yml":   "gates:\n  - {name: test, kind: test, run: sh check.sh}\n",
		".gitignore": "installed\n",
		"answer.txt": "41\n",
		"check.sh":   "echo 'TAP version 13'; echo 1..1\nif grep -q '^42' answer.txt; then echo 'ok 1 - answers'; else echo 'not ok 1 - answers'; exit 1; fi\n",
	})}
	var err error
	f.Queue, err = queue.Open(t.Context(), url)
	check(t, err)
	f.source, err = queue.FindSource(t.Context(), f.repo.Dir, "", "")
	check(t, err)
	t.Cleanup(func() { _, _ = f.Close(), f.source.Close() })
	return f
}

func numbered(n int) string {
	return fmt.Sprintf("---\nkind: trivial\n---\nMake the tests pass, as task-%d.", n)
}

func (f *fixture) submit(tasks ...string) (ids []evidence.RunID) {
	f.t.Helper()
	var submissions []queue.Submission
	for _, task := range tasks {
		submissions = append(submissions, queue.Submission{Task: task, MaxIterations: 1})
	}
	receipts, err := f.Submit(f.t.Context(), f.source, submissions...)
	check(f.t, err)
	for _, receipt := range receipts {
		ids = append(ids, receipt.ID)
	}
	return ids
}

func (f *fixture) submitNumbered(from, count int) []evidence.RunID {
	f.t.Helper()
	tasks := make([]string, count)
	for i := range tasks {
		tasks[i] = numbered(from + i)
	}
	return f.submit(tasks...)
}

func (f *fixture) wait(id evidence.RunID) queue.Standing {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), patience)
	defer cancel()
	standing, err := f.Wait(ctx, id, nil)
	check(f.t, err)
	return standing
}

func (f *fixture) waitVerified(id evidence.RunID) {
	f.t.Helper()
	if standing := f.wait(id); standing.Verdict != evidence.Verified || standing.Error != "" {
		f.t.Fatalf("run %s is %s: %s %s\n%s", id, standing.Verdict, standing.Summary, standing.Error, f.story(id))
	}
}

func (f *fixture) events(id evidence.RunID) []evidence.Event {
	f.t.Helper()
	events, err := f.Store.Events(f.t.Context(), id, 0)
	check(f.t, err)
	return events
}

// story has a line for each event.
func (f *fixture) story(id evidence.RunID) string {
	var lines strings.Builder
	for _, event := range f.events(id) {
		fmt.Fprintf(&lines, "%s %.100q\n", event.Type, event.Text)
	}
	return lines.String()
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// A worker is a process with a FLOW_HOME of its own, as on another machine.
type worker struct {
	*exec.Cmd
	t   testing.TB
	dir string
}

func (f *fixture) startWorker(args ...string) *worker {
	f.t.Helper()
	dir, err := os.MkdirTemp("", "flow-worker-")
	check(f.t, err)
	w := &worker{exec.Command(testkit.Flow(f.t), append([]string{"worker", "--queue", f.url}, args...)...), f.t, dir}
	w.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "FLOW_HOME=" + filepath.Join(dir, "flow")}, f.env...)
	log, err := os.Create(filepath.Join(dir, "log"))
	check(f.t, err)
	defer log.Close()
	w.Dir, w.Stderr = dir, log
	check(f.t, w.Start())
	f.t.Cleanup(func() {
		if w.kill(); f.t.Failed() {
			f.t.Logf("worker %d:\n%.6000s", w.Process.Pid, w.log())
		}
		_ = os.RemoveAll(dir)
	})
	return w
}

func (w *worker) log() string {
	text, _ := os.ReadFile(filepath.Join(w.dir, "log"))
	return string(text)
}

func (w *worker) awaitLog(text string) {
	w.t.Helper()
	eventually(w.t, "a worker logs "+text, func() bool { return strings.Contains(w.log(), text) })
}

func (w *worker) signal(signal syscall.Signal) { check(w.t, w.Process.Signal(signal)) }

func (w *worker) kill() {
	_ = w.Process.Kill()
	_ = w.Wait()
}

func (w *worker) drain() {
	w.t.Helper()
	w.awaitLog("worker started")
	w.signal(syscall.SIGTERM)
	check(w.t, w.Wait())
}

var (
	taskName  = regexp.MustCompile(`task-\d+`)
	commandID = regexp.MustCompile(`cmd-\d+`)
)

// solve writes the answer, runs the tests and reports. It goes by the conversation alone, and
// starts over after an interruption.
func solve(request modeltest.Request) modeltest.Reply {
	last := request.Last().Text
	switch id := commandID.FindString(last); {
	case id != "" && strings.Contains(last, "\nok 1"):
		return modeltest.Call("report", map[string]any{"summary": "I set the answer.", "claims": []map[string]string{{"text": "1 test passes", "evidence": id}}})
	case request.Step() > 0 && strings.Contains(last, "answer.txt"):
		return modeltest.Call("run_command", map[string]string{"command": "sh check.sh"})
	}
	return modeltest.Call("write_file", map[string]string{"path": "answer.txt", "content": "42 for " + taskName.FindString(request.Text()) + "\n"})
}
