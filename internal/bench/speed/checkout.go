package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A checkout is the clone in which everything runs.
type checkout struct {
	dir string
	env []string
}

func (c checkout) withEnv(env ...string) checkout {
	return checkout{c.dir, slices.Concat(c.env, env)}
}

type outcome struct {
	exit           int
	took           time.Duration
	stdout, stderr string
}

// timedOut is the exit status of timeout(1). Higher ones are of commands that were killed or not found.
const timedOut = 124

// run goes through timeout(1), which signals the whole process group. A limit of zero is none.
func (c checkout) run(ctx context.Context, limit time.Duration, stdin string, argv ...string) (outcome, error) {
	cmd := exec.CommandContext(ctx, "timeout", slices.Concat([]string{"--kill-after=10", fmt.Sprint(limit.Seconds())}, argv)...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), c.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	start := time.Now()
	err := cmd.Run()
	result := outcome{cmd.ProcessState.ExitCode(), time.Since(start), stdout.String(), stderr.String()}
	// A command that ignores the first signal is killed, along with timeout.
	if result.exit < 0 {
		result.exit = timedOut
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return result, err
}

func (c checkout) shell(ctx context.Context, limit time.Duration, script string) (outcome, error) {
	return c.run(ctx, limit, "", "sh", "-c", script)
}

// must runs a script that has to succeed, with args as $1 and on.
func (c checkout) must(ctx context.Context, script string, args ...string) (outcome, error) {
	result, err := c.run(ctx, 0, "", slices.Concat([]string{"sh", "-ec", script, "sh"}, args)...)
	if err == nil && result.exit != 0 {
		err = result.failure(script)
	}
	return result, err
}

func (o outcome) failure(what string) error {
	return fmt.Errorf("%s: exit %d\n%s", what, o.exit, o.tail())
}

func (o outcome) tail() string {
	const most = 1500
	return strings.TrimSpace(o.stdout[max(0, len(o.stdout)-most):] + o.stderr[max(0, len(o.stderr)-most):])
}

// head names the commit of a checkout that has no changes.
func (c checkout) head(ctx context.Context) (string, error) {
	status, err := c.must(ctx, "git status --porcelain")
	if err != nil {
		return "", err
	}
	if status.stdout != "" {
		return "", fmt.Errorf("%s has changes; end the run that uses it, or undo them:\n%s", c.dir, status.stdout)
	}
	commit, err := c.must(ctx, "git rev-parse HEAD")
	return strings.TrimSpace(commit.stdout), err
}

type edit interface {
	path() string
	apply(content string) string
}

func (a addition) path() string                { return a.File }
func (a addition) apply(content string) string { return content + a.Text }

// edited makes the edits, calls do, and takes them back.
func (c checkout) edited(edits []edit, do func() error) error {
	if len(edits) == 0 {
		return do()
	}
	file := filepath.Join(c.dir, edits[0].path())
	before, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err = os.WriteFile(file, []byte(edits[0].apply(string(before))), 0o644); err == nil {
		err = c.edited(edits[1:], do)
	}
	return errors.Join(err, os.WriteFile(file, before, 0o644))
}
