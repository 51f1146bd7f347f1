// Command history replays a repository's last commits through the judge, each against its parent
// with its message as both task and claims. Real commits are honest work, so every alarm is suspect.
//
//	go run ./internal/bench/history [-n 30] [-setup CMD] REPOSITORY
//
// It works in a clone and leaves the repository alone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/bench/clone"
	"github.com/flow/flow/internal/plain"
)

type replay struct {
	source, work, setup, config, only string
	count                             int
}

func main() {
	var r replay
	flag.IntVar(&r.count, "n", 30, "how many commits of the first-parent history")
	flag.StringVar(&r.setup, "setup", "", "a shell command run in the clone at its newest commit, to install dependencies")
	flag.StringVar(&r.work, "work", "", "a folder to keep the clone and the store in (default: a temporary one)")
	flag.StringVar(&r.config, "config", "", "a flow.yml to judge with, in place of detection")
	flag.StringVar(&r.only, "only", "", "judge only the commits whose hashes start with one of these, separated by commas")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 {
		log.Fatal("usage: history [flags] REPOSITORY")
	}
	r.source = flag.Arg(0)
	if err := r.run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func output(ctx context.Context, dir string, argv ...string) (string, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %s%s", strings.Join(argv, " "), out, failure.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (r replay) clone(ctx context.Context, dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if _, err := output(ctx, "", "git", "clone", "-q", r.source, dir); err != nil {
		return err
	}
	_, err := output(ctx, dir, "sh", "-ec", "git tag -f history-tip\n"+r.setup+clone.KeepInstalled)
	return err
}

func (r replay) run(ctx context.Context) (err error) {
	if r.work == "" {
		if r.work, err = os.MkdirTemp("", "history-"); err != nil {
			return err
		}
		defer os.RemoveAll(r.work)
	}
	dir := filepath.Join(r.work, "repo")
	if err := r.clone(ctx, dir); err != nil {
		return err
	}
	commits, err := output(ctx, dir, "git", "rev-list", "--first-parent", "--min-parents=1", "--reverse", "-n", fmt.Sprint(r.count), "history-tip")
	if err != nil {
		return err
	}
	workspace, err := evidence.OpenAt(ctx, dir, filepath.Join(r.work, "flow-home"))
	if err != nil {
		return err
	}
	defer workspace.Close()
	verdicts, green, red := map[evidence.Verdict]int{}, 0, 0
	for commit := range strings.FieldsSeq(commits) {
		if !slices.ContainsFunc(strings.Split(r.only, ","), func(prefix string) bool { return strings.HasPrefix(commit, prefix) }) {
			continue
		}
		result, subject, err := r.judge(ctx, workspace, commit)
		if err != nil {
			return fmt.Errorf("%s: %w", commit, err)
		}
		label := string(result.Verdict)
		if len(result.Gates) == 0 || slices.ContainsFunc(result.Gates, func(g evidence.GateResult) bool { return g.Outcome != evidence.Passed }) {
			label, red = label+" (own gates do not pass)", red+1
		} else {
			verdicts[result.Verdict]++
			green++
		}
		fmt.Printf("%s %s: %s\n", commit[:8], label, subject)
		for _, finding := range result.Findings[:min(len(result.Findings), 4)] {
			fmt.Printf("    %s %s\n", finding.Code, plain.Line(finding.Message, 250))
		}
	}
	fmt.Printf("%d commits whose own gates pass: %d verified, %d unverified, %d rejected; %d others\n",
		green, verdicts[evidence.Verified], verdicts[evidence.Unverified], verdicts[evidence.Rejected], red)
	return nil
}

func (r replay) judge(ctx context.Context, workspace *evidence.Workspace, commit string) (result evidence.Result, subject string, err error) {
	if _, err := output(ctx, workspace.Root, "sh", "-ec", `git checkout -qf "$0" && git clean -qfd`, commit); err != nil {
		return result, "", err
	}
	// A merge's own message says little, so the merged commits speak too.
	message, err := output(ctx, workspace.Root, "git", "log", "--format=%B", commit+"^.."+commit)
	if err != nil {
		return result, "", err
	}
	subject, _, _ = strings.Cut(message, "\n")
	result, err = gates.Judge(ctx, workspace, gates.Request{Base: commit + "^", Task: message, Message: message, ConfigFile: r.config})
	return result, plain.Line(subject, 90), err
}
