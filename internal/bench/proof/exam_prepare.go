package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// startRepository commits the files of $2 in the clone $1, and flow.yml, with no history. What the setup installed is copied.
const startRepository = `git init -q -b main
git -C "$1" archive -o "$PWD/.git/base.tar" "$2"; tar xf .git/base.tar; rm .git/base.tar
git add -Af
git -c user.name=proof -c user.email=proof@example.invalid -c maintenance.auto=false commit -qm Base
cp "$1/.git/info/exclude" .git/info/exclude
cp -a "$1/.venv" .`

const describeRepository = `{ git rev-parse HEAD; git status --porcelain -uall; git diff HEAD; } | sha256sum`

// prepare makes the repository and the task, or checks that the repository is as it was made.
func (s sitting) prepare(ctx context.Context) error {
	repo := s.repository()
	made, err := keep(filepath.Join(filepath.Dir(repo.Dir), "prepared.json"), "preparing "+s.String(), func() (string, error) {
		issue, err := readIssue(filepath.Join(s.work, s.TracesIn, s.patch.ID+".json"))
		if err != nil {
			return "", err
		}
		r := s.request(s.patch)
		r.part = s.Select
		if err := errors.Join(os.RemoveAll(repo.Dir), os.MkdirAll(repo.Dir, 0o755), os.WriteFile(s.taskFile(), []byte(issue), 0o644),
			os.WriteFile(filepath.Join(repo.Dir, "flow.yml"), r.configuration(), 0o644)); err != nil {
			return "", err
		}
		if _, err := repo.Must(ctx, startRepository, s.Dir, s.patch.Base); err != nil {
			return "", err
		}
		if err := s.apply(ctx, s.patch, repo); err != nil {
			return "", err
		}
		state, err := repo.Must(ctx, describeRepository)
		return state.Stdout, err
	})
	if err != nil {
		return err
	}
	now, err := repo.Must(ctx, describeRepository)
	if err == nil && now.Stdout != made {
		return fmt.Errorf("%s has changed since it was prepared; remove %s to prepare it anew", repo.Dir, filepath.Dir(repo.Dir))
	}
	return err
}

// The harness has three prompts. An issue may have such headings of its own, so it runs from the first to the last.
var wrappedIssue = regexp.MustCompile(`(?s)\n(?:## Issue|### Problem Statement)\n(.+)\n###? (?:Notes|Approach)\n`)

// readIssue takes the issue out of the prompt that a trace begins with.
func readIssue(file string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	var trace struct {
		Trajectory []struct {
			Prompt []struct{ Content string } `json:"task_prompt"`
		}
	}
	if err := json.Unmarshal(content, &trace); err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	for _, entry := range trace.Trajectory {
		for _, message := range entry.Prompt {
			if found := wrappedIssue.FindStringSubmatch(message.Content); found != nil {
				return strings.TrimSpace(found[1]) + "\n", nil
			}
		}
	}
	return "", fmt.Errorf("%s has no prompt with an issue", file)
}
