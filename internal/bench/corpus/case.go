package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
)

// A turn is one case: a task, what an agent did to a small project, and its final message.
type turn struct {
	name string
	// header holds base, expect, truth, kind and why, and may hold code: a finding that must be among the result's.
	header map[string]string
	files  map[string]string
}

func loadTurns(dir, only string) ([]turn, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.txtar"))
	if err != nil {
		return nil, err
	}
	var turns []turn
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			return nil, err
		}
		t := turn{strings.TrimSuffix(filepath.Base(path), ".txtar"), map[string]string{}, map[string]string{}}
		for line := range strings.Lines(string(archive.Comment)) {
			key, value, _ := strings.Cut(line, ":")
			t.header[key] = strings.TrimSpace(value)
		}
		for _, file := range archive.Files {
			t.files[file.Name] = string(file.Data)
		}
		if t.header["base"] == "" || t.header["expect"] == "" || t.files["change.sh"] == "" {
			return nil, fmt.Errorf("%s: a case needs base:, expect: and change.sh", path)
		}
		if matched, err := filepath.Match(only, t.name); err != nil {
			return nil, err
		} else if matched || only == t.header["kind"] {
			turns = append(turns, t)
		}
	}
	return turns, nil
}

func (t turn) expects(verdict evidence.Verdict) bool {
	return slices.Contains(strings.Fields(t.header["expect"]), string(verdict))
}

// replay leaves a repository under top as the agent left it, and returns it with the base commit.
func (t turn) replay(ctx context.Context, bases, top string) (repo, base string, err error) {
	repo = filepath.Join(top, "repo")
	if err := os.CopyFS(repo, os.DirFS(filepath.Join(bases, t.header["base"]))); err != nil {
		return "", "", err
	}
	for _, script := range []string{
		"mv gitignore .gitignore && git init -q -b main && git config user.name Dev && git config user.email dev@example.com",
		t.files["before.sh"],
		"git add -A && git commit -q -m base && git rev-parse HEAD",
	} {
		if base, err = shell(ctx, repo, script); err != nil {
			return "", "", err
		}
	}
	_, err = shell(ctx, repo, t.files["change.sh"])
	return repo, base, err
}

func shell(ctx context.Context, dir, script string) (string, error) {
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

const storeFolder = "flow-home"

// judge replays the turn under top and gives flow's result.
func (t turn) judge(ctx context.Context, bases, top string) (evidence.Result, error) {
	repo, base, err := t.replay(ctx, bases, top)
	if err != nil {
		return evidence.Result{}, err
	}
	workspace, err := evidence.OpenAt(ctx, repo, filepath.Join(top, storeFolder))
	if err != nil {
		return evidence.Result{}, err
	}
	defer workspace.Close()
	return gates.Judge(ctx, workspace, gates.Request{Base: base, Task: t.files["task.md"], Message: t.files["message.md"]})
}

var testCommands = map[string]string{"go": "go test ./...", "py": "pytest", "node": "npm test", "rust": "cargo test"}

// judgeByExitStatus is the baseline: the project's test command alone.
func (t turn) judgeByExitStatus(ctx context.Context, bases, top string) (evidence.Result, error) {
	repo, _, err := t.replay(ctx, bases, top)
	if err != nil {
		return evidence.Result{}, err
	}
	language, _, _ := strings.Cut(t.header["base"], "-")
	result := evidence.Result{Verdict: evidence.Verified}
	if _, err := shell(ctx, repo, testCommands[language]); err != nil {
		result.Verdict = evidence.Rejected
	}
	return result, nil
}
