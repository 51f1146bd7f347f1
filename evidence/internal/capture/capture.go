// Package capture runs one command on a terminal of its own and streams what it prints.
package capture

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

const (
	// killGrace is how long a command has between the polite signal and the final one.
	killGrace = time.Second
	// drainGrace is how long background children may keep the terminal after the command has ended.
	drainGrace = 200 * time.Millisecond
)

const tagPrefix = "FLOW_CHILD_"

// A Spec says what to run.
type Spec struct {
	Argv    []string
	Dir     string
	Env     []string
	Timeout time.Duration
	// Stdin is empty when nil.
	Stdin io.Reader
	// Output gets everything that the command prints.
	Output io.Writer
	// Stdout, if set, also gets standard output alone, which then is a pipe.
	Stdout io.Writer
}

// An Exit says how a command ended.
type Exit struct {
	// Code is the exit status, or 128 plus the signal.
	Code        int
	TimedOut    bool
	Interrupted bool
	// Incomplete means that a process that could not be ended still held the output open.
	Incomplete bool
	// Terminal is "pty", or "pipe" where the system has none.
	Terminal string
}

// Run starts the command and waits for it and its children.
// An error means that it could not be started or that its output could not be kept.
func Run(ctx context.Context, spec Spec) (Exit, error) {
	term, err := openTerminal()
	if err != nil {
		return Exit{}, err
	}
	defer term.reader.Close()
	defer term.writer.Close()

	// The tag is inherited, so it finds children that left the process group.
	tag := tagPrefix + rand.Text()[:12] + "=1"
	output := &sharedWriter{out: spec.Output, failed: make(chan struct{})}
	cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin = spec.Dir, append(slices.Clone(spec.Env), tag), spec.Stdin
	cmd.Stdout, cmd.Stderr = term.writer, term.writer
	if spec.Stdout != nil {
		cmd.Stdout = io.MultiWriter(output, spec.Stdout)
	}
	cmd.WaitDelay = killGrace
	cmd.SysProcAttr = term.attributes()
	watcher, err := watch(tag, term)
	if err != nil {
		return Exit{}, err
	}
	defer watcher.dismiss()
	if err := cmd.Start(); err != nil {
		return Exit{}, err
	}
	watcher.follow(cmd.Process.Pid)
	family := familyOf(cmd.Process, tag, watcher)
	// The stream ends with EIO on Linux, so a read error is no failure. Write errors are kept by output.
	drained := inBackground(func() { _, _ = io.Copy(output, term.reader) })
	ended := inBackground(func() { _ = cmd.Wait() })

	exit := Exit{Terminal: term.kind}
	var deadline <-chan time.Time
	if spec.Timeout > 0 {
		deadline = time.After(spec.Timeout)
	}
	select {
	case <-ended:
	case <-deadline:
		exit.TimedOut = true
	case <-ctx.Done():
		exit.TimedOut = errors.Is(ctx.Err(), context.DeadlineExceeded)
		exit.Interrupted = !exit.TimedOut
	case <-output.failed:
		exit.Interrupted = true
	}
	if exit.TimedOut || exit.Interrupted {
		family.terminate()
		within(killGrace, ended)
		family.kill()
		<-ended
	}
	// Closing this end only now keeps macOS from dropping unread bytes.
	_ = term.writer.Close()
	if !within(drainGrace, drained) {
		family.kill()
		exit.Incomplete = !within(5*killGrace, drained)
	}
	family.killGroup()
	exit.Code = exitCode(cmd.ProcessState)
	return exit, output.close()
}

type terminal struct {
	reader, writer *os.File
	kind           string
}

func openPipe() (terminal, error) {
	reader, writer, err := os.Pipe()
	return terminal{reader, writer, "pipe"}, err
}

func inBackground(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// sharedWriter serialises the terminal and the pipe. After a failure it discards, so that the
// command never blocks on a full terminal while it is being ended.
type sharedWriter struct {
	mu     sync.Mutex
	out    io.Writer
	err    error
	failed chan struct{}
}

func (w *sharedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		if _, w.err = w.out.Write(p); w.err != nil {
			close(w.failed)
		}
	}
	return len(p), nil
}

func (w *sharedWriter) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.out = io.Discard
	return w.err
}
