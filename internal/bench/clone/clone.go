// Package clone runs and times the benchmarks' commands in a clone of a real project.
package clone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Clone is a folder to run commands in, with additions to their environment.
type Clone struct {
	Dir string
	Env []string
}

func (c Clone) WithEnv(env ...string) Clone {
	return Clone{c.Dir, slices.Concat(c.Env, env)}
}

type Outcome struct {
	Exit int
	// CPU is that of the command and of all that it waited for.
	Took, CPU      time.Duration
	Stdout, Stderr string
}

// TimedOut is the exit status of timeout(1). Higher ones are of commands that were killed or not found.
const TimedOut = 124

// Run goes through timeout(1), which signals the whole process group. A limit of zero is none.
func (c Clone) Run(ctx context.Context, limit time.Duration, stdin string, argv ...string) (Outcome, error) {
	cmd := exec.CommandContext(ctx, "timeout", slices.Concat([]string{"--kill-after=10", fmt.Sprint(limit.Seconds())}, argv)...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env = c.Dir, append(os.Environ(), c.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	start := time.Now()
	err := cmd.Run()
	if cmd.ProcessState == nil {
		return Outcome{}, err
	}
	state := cmd.ProcessState
	result := Outcome{state.ExitCode(), time.Since(start), state.UserTime() + state.SystemTime(), stdout.String(), stderr.String()}
	// A command that ignores the first signal is killed, along with timeout.
	if result.Exit < 0 {
		result.Exit = TimedOut
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return result, err
}

// Must runs a script that has to succeed, with args as $1 and on.
func (c Clone) Must(ctx context.Context, script string, args ...string) (Outcome, error) {
	result, err := c.Run(ctx, 0, "", slices.Concat([]string{"sh", "-ec", script, "sh"}, args)...)
	if err == nil && result.Exit != 0 {
		err = result.Failure(script)
	}
	return result, err
}

func (o Outcome) Failure(what string) error {
	return fmt.Errorf("%s: exit %d\n%s", what, o.Exit, o.Tail())
}

func (o Outcome) Tail() string {
	const most = 1500
	return strings.TrimSpace(o.Stdout[max(0, len(o.Stdout)-most):] + o.Stderr[max(0, len(o.Stderr)-most):])
}

// KeepInstalled is a script that ignores all untracked files. That holds for older commits too, whose .gitignore may not.
const KeepInstalled = "\ngit ls-files --others --directory | sed 's,^,/,' >> .git/info/exclude"

// Median is NaN for no values.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	values = slices.Sorted(slices.Values(values))
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
