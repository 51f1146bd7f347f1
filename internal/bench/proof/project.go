package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/bench/clone"
)

// A project says how to run one repository. Its commands are for sh, at the root, and $PROJECTS is the folder of its file.
type project struct {
	Name string
	// Setup runs once, at Tip.
	Tip, Setup string
	Gate       string
	// Sources and Tests are git pathspecs.
	Sources, Tests []string
	// Commits is how many of the last that change Sources are compared with Reference. That writes diff-cover's JSON,
	// LCOV or a Go profile to $COVERAGE, for the change since $BASE. Module is what it puts before each path.
	Commits           int
	Reference, Module string
	// Cost has the gates to time, by their titles.
	Cost map[string]string
	// Mutants is how many of the last commits that add to both Sources and Tests get mutants. Rival mutates $LINES,
	// a list of FILE:FROM-TO, and prints the number of its mutants last.
	Mutants int
	Rival   string
	// Patches are in the folder PatchesIn. Each one's Tests go behind Gate.
	Patches   []patch
	PatchesIn string `yaml:"patches_in"`
	// TracesIn has the agent's trace of each patch, which holds the issue. Select is the gate's `select:` in an exam.
	TracesIn string `yaml:"traces_in"`
	Select   string
}

// A bench is a project in its clone.
type bench struct {
	options
	project
	clone.Clone
}

func (o options) open(ctx context.Context, file string) (*bench, error) {
	file, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	b := &bench{options: o}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(&b.project); err != nil {
		return nil, err
	}
	b.Dir = filepath.Join(o.work, strings.TrimSuffix(filepath.Base(file), ".yml"))
	b.Env = []string{"PROJECTS=" + filepath.Dir(file), "FLOW_BACKGROUND=off", "FLOW_HOME=" + filepath.Join(o.work, "homes", o.digest)}
	// Without this check, git would edit a repository that the folder lies in.
	if _, err := os.Stat(filepath.Join(b.Dir, ".git")); err != nil {
		return nil, fmt.Errorf("%s must be a clone of %s: %w", b.Dir, b.Name, err)
	}
	_, err = once(b, "setup", func() (bool, error) {
		if b.Tip != "" {
			if err := b.checkOut(ctx, b.Tip); err != nil {
				return false, err
			}
		}
		_, err := b.Must(ctx, b.Setup+clone.KeepInstalled)
		return true, err
	})
	return b, err
}

// once gives the answer that is kept under a name, and finds it only if there is none yet.
func once[T any](b *bench, name string, find func() (T, error)) (T, error) {
	return keep(filepath.Join(b.work, "results", filepath.Base(b.Dir), name+".json"), b.Name+", "+name, find)
}

// keep is once for any file. The title is for the log.
func keep[T any](file, title string, find func() (T, error)) (answer T, err error) {
	content, err := os.ReadFile(file)
	if err == nil {
		return answer, json.Unmarshal(content, &answer)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return answer, err
	}
	start := time.Now()
	if answer, err = find(); err != nil {
		return answer, fmt.Errorf("%s: %w", title, err)
	}
	log.Printf("%s: %.1f s", title, time.Since(start).Seconds())
	if content, err = json.Marshal(answer); err != nil {
		return answer, err
	}
	return answer, errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file+".new", content, 0o644), os.Rename(file+".new", file))
}

func (b *bench) checkOut(ctx context.Context, commit string) error {
	_, err := b.Must(ctx, `git checkout -qf --detach "$1"; git clean -qfd`, commit)
	return err
}

// history lists the commits that change the sources, newest first.
func (b *bench) history(ctx context.Context) ([]string, error) {
	list, err := b.Must(ctx, `git rev-list --first-parent --min-parents=1 --abbrev-commit --abbrev=10 -n 200 "$@"`, slices.Concat([]string{b.Tip, "--"}, b.Sources)...)
	return strings.Fields(list.Stdout), err
}

// added gives the lines that a commit adds to some paths.
func (b *bench) added(ctx context.Context, commit string, paths []string) ([]addedLine, error) {
	diff, err := b.Must(ctx, `c=$1; shift; git diff --no-color --no-ext-diff --src-prefix=a/ --dst-prefix=b/ -M -U1000000 "$c^" "$c" -- "$@"`, append([]string{commit}, paths...)...)
	return addedLines(diff.Stdout), err
}

// A timing is in seconds.
type timing struct{ Clock, CPU float64 }

func timingOf(o clone.Outcome) timing { return timing{o.Took.Seconds(), o.CPU.Seconds()} }

// A judgement is one flow verify.
type judgement struct {
	timing
	Result evidence.Result
}

// A request is what flow verify is given. Coverage and mutation are levels.
type request struct {
	base, gate, coverage, mutation string
	// part is the gate's `select:`, if it has one.
	part  string
	fresh bool
}

// configuration is a flow.yml.
func (r request) configuration() []byte {
	text := fmt.Appendf(nil, "version: 1\nproof: {coverage: %s, mutation: %s}\ngates:\n  - name: test\n    kind: test\n    run: %q\n", r.coverage, r.mutation, r.gate)
	if r.part != "" {
		text = fmt.Appendf(text, "    select: %q\n", r.part)
	}
	return text
}

// judge has flow verify the tree that prepare makes.
func (b *bench) judge(ctx context.Context, name string, r request, prepare func() error) (judgement, error) {
	return once(b, filepath.Join(b.digest, name), func() (j judgement, err error) {
		config := b.Dir + ".flow.yml"
		if err := errors.Join(prepare(), os.WriteFile(config, r.configuration(), 0o644)); err != nil {
			return j, err
		}
		run, err := b.Run(ctx, 0, "", b.flow, "verify", "--json", "--base", r.base, "--config", config, fmt.Sprint("--fresh=", r.fresh))
		if err != nil {
			return j, err
		}
		if json.Unmarshal([]byte(run.Stdout), &j.Result) != nil || len(j.Result.Gates) == 0 {
			return j, run.Failure("flow verify")
		}
		j.timing = timingOf(run)
		return j, nil
	})
}

func (b *bench) judgeCommit(ctx context.Context, name, commit string, r request) (judgement, error) {
	r.base = commit + "^"
	return b.judge(ctx, name, r, func() error { return b.checkOut(ctx, commit) })
}

// proof is empty where flow gives none.
func (j judgement) proof() evidence.Proof {
	if j.Result.Proof == nil {
		return evidence.Proof{}
	}
	return *j.Result.Proof
}

func (j judgement) green() bool { return j.Result.Gates[0].Outcome == evidence.Passed }

// remarks logs what a reader of the tables would want to look into.
func (j judgement) remarks(title string) {
	for _, f := range j.Result.Findings {
		log.Printf("%s: %s, %s: %.200s", title, j.Result.Verdict, f.Code, f.Message)
	}
	for _, u := range j.proof().Unmeasured {
		log.Printf("%s: %s is unmeasured: %s", title, u.File, u.Reason)
	}
}
