package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/flow/flow/internal/bench/clone"
)

// A checkout is the clone in which everything runs.
type checkout struct{ clone.Clone }

func (c checkout) withEnv(env ...string) checkout { return checkout{c.WithEnv(env...)} }

func (c checkout) shell(ctx context.Context, limit time.Duration, script string) (clone.Outcome, error) {
	return c.Run(ctx, limit, "", "sh", "-c", script)
}

// head names the commit of a checkout that has no changes.
func (c checkout) head(ctx context.Context) (string, error) {
	status, err := c.Must(ctx, "git status --porcelain")
	if err != nil {
		return "", err
	}
	if status.Stdout != "" {
		return "", fmt.Errorf("%s has changes; end the run that uses it, or undo them:\n%s", c.Dir, status.Stdout)
	}
	commit, err := c.Must(ctx, "git rev-parse HEAD")
	return strings.TrimSpace(commit.Stdout), err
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
	file := filepath.Join(c.Dir, edits[0].path())
	before, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err = os.WriteFile(file, []byte(edits[0].apply(string(before))), 0o644); err == nil {
		err = c.edited(edits[1:], do)
	}
	return errors.Join(err, os.WriteFile(file, before, 0o644))
}
