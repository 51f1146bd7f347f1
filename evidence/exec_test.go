package evidence_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

func execute(t *testing.T, ws *evidence.Workspace, command evidence.Command) (evidence.Record, string) {
	t.Helper()
	record, err := ws.Exec(t.Context(), command)
	if err != nil {
		t.Fatal(err)
	}
	output, err := ws.Store.Excerpt(t.Context(), record, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	return record, output
}

func TestCommandsGetAWideTerminalAndNeverWait(t *testing.T) {
	t.Setenv("PAGER", "less")
	ws := testkit.NewRepo(t, testkit.Files{"a": "a"}).Open()
	record, output := execute(t, ws, evidence.Command{Timeout: time.Minute, Line: `
		test -t 1 && test -t 2 && echo terminal
		stty size </dev/tty
		echo $CI $PAGER
		read answer || echo no stdin
		read answer </dev/tty || echo no tty input
		exit 7`})
	if want := "terminal\n200 400\ntrue cat\nno stdin\nno tty input\n"; output != want {
		t.Errorf("output = %q, want %q", output, want)
	}
	if record.ExitCode != 7 || record.Terminal != "pty" || record.TimedOut || record.Confinement != "none" {
		t.Errorf("record = %+v", record)
	}
}

func TestRecordIsBoundToTheTreeBeforeAndAfter(t *testing.T) {
	ws := testkit.NewRepo(t, testkit.Files{"a": "a"}).Open()
	reading, _ := execute(t, ws, evidence.Command{Line: "cat a"})
	writing, _ := execute(t, ws, evidence.Command{Line: "echo b > b"})
	if reading.TreeBefore != reading.TreeAfter || writing.TreeBefore != reading.TreeAfter || writing.TreeAfter == writing.TreeBefore {
		t.Errorf("reading %+v\nwriting %+v", reading, writing)
	}
	stored, err := ws.Store.Record(t.Context(), writing.ID[:10])
	if err != nil || stored != writing {
		t.Errorf("stored = %+v, %v", stored, err)
	}
}

func expectEnded(t *testing.T, pids string) {
	t.Helper()
	if len(strings.Fields(pids)) == 0 {
		t.Fatal("no process was started")
	}
	for _, field := range strings.Fields(pids) {
		pid, err := strconv.Atoi(field)
		if err != nil {
			t.Fatalf("output %q", pids)
		}
		alive := func() bool {
			process, _ := os.FindProcess(pid)
			stat, _ := os.ReadFile("/proc/" + field + "/stat")
			return process.Signal(syscall.Signal(0)) == nil && !bytes.Contains(stat, []byte(") Z "))
		}
		for deadline := time.Now().Add(20 * time.Second); alive(); time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("process %d survived", pid)
			}
		}
	}
}

func TestTimeoutEndsChildrenThatIgnoreSignalsOrLeaveTheGroup(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "setsid")
	ws := testkit.NewRepo(t, nil).Open()
	record, output := execute(t, ws, evidence.Command{Timeout: 2 * time.Second, Line: `
		trap "" TERM HUP
		sleep 600 & echo $!
		(setsid sleep 600 >/dev/null 2>&1 & echo $!)
		env -i setsid sleep 600 & echo $!
		wait`})
	if !record.TimedOut || record.Succeeded() {
		t.Errorf("record = %+v", record)
	}
	expectEnded(t, output)
}

func TestBackgroundChildDoesNotHoldTheCommand(t *testing.T) {
	t.Parallel()
	ws := testkit.NewRepo(t, nil).Open()
	record, output := execute(t, ws, evidence.Command{Line: `trap "" HUP; sleep 600 & echo $!`})
	if !record.Succeeded() {
		t.Errorf("record = %+v", record)
	}
	expectEnded(t, output)
}

type cancelOnWrite context.CancelFunc

func (c cancelOnWrite) Write(p []byte) (int, error) { c(); return len(p), nil }

func TestInterruptKeepsTheRecord(t *testing.T) {
	t.Parallel()
	ws := testkit.NewRepo(t, nil).Open()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	record, err := ws.Exec(ctx, evidence.Command{Line: "sleep 600 & echo $!; wait", Echo: cancelOnWrite(cancel)})
	if err != nil || !record.Interrupted {
		t.Fatalf("record = %+v, %v", record, err)
	}
	if _, err := ws.Store.Record(t.Context(), record.ID); err != nil {
		t.Error(err)
	}
	output, _ := ws.Store.Excerpt(t.Context(), record, 100)
	expectEnded(t, output)
}

func TestSecretsNeverReachTheStore(t *testing.T) {
	t.Setenv("DEPLOY_TOKEN", "correct-horse-battery")
	repo := testkit.NewRepo(t, nil)
	ws := repo.Open()
	_, output := execute(t, ws, evidence.Command{Line: `printf correct-horse; sleep 0.05; echo -battery; : correct-horse-battery`})
	if output != "[masked]\n" {
		t.Errorf("output = %q", output)
	}
	if _, err := ws.Store.Begin(t.Context(), evidence.Start{Kind: "run", Task: "use correct-horse-battery"}, nil); err != nil {
		t.Fatal(err)
	}
	if found := repo.Sh("grep -rl correct-horse-battery " + repo.Home + " || true"); found != "" {
		t.Errorf("the secret is in %s", found)
	}
}

func TestStdinAndSeparateStdout(t *testing.T) {
	t.Parallel()
	var stdout strings.Builder
	_, output := execute(t, testkit.NewRepo(t, nil).Open(),
		evidence.Command{Line: "cat; echo noise >&2", Stdin: strings.NewReader("prompt\n"), Stdout: &stdout})
	if stdout.String() != "prompt\n" || !strings.Contains(output, "prompt\n") || !strings.Contains(output, "noise\n") {
		t.Errorf("stdout %q, output %q", stdout.String(), output)
	}
}

func TestDamagedOutputIsAnError(t *testing.T) {
	t.Parallel()
	ws := testkit.NewRepo(t, nil).Open()
	record, _ := execute(t, ws, evidence.Command{Line: "echo FAIL"})
	if err := os.WriteFile(filepath.Join(ws.Home, "blobs", string(record.Output[:2]), string(record.Output)), []byte("PASS\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ws.Store.Excerpt(t.Context(), record, 100); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("err = %v", err)
	}
	if _, err := ws.Store.Open(t.Context(), "../../store.db"); !errors.Is(err, evidence.ErrNotFound) {
		t.Errorf("err = %v", err)
	}
}
