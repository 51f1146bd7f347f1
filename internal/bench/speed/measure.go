package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"
)

type bench struct {
	options
	checkout
	project project
	// digest tells builds of flow apart.
	digest  string
	results results
}

// A state is the folder of stores and caches that a timed command starts with. Each command gets a copy, always at
// the same path, so none learns from another.
type state string

const noHistory state = "prepared"

func (b *bench) history() state { return state("history-" + b.digest) }

func (b *bench) inWork(name string) string { return filepath.Join(b.work, name) }

func measure(ctx context.Context, o options, c checkout) error {
	p, err := readPlan(o.plan)
	if err != nil {
		return err
	}
	b := &bench{options: o, checkout: c, project: p.Project}
	for _, path := range []*string{&b.flow, &b.work, &b.Dir} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	binary, err := os.ReadFile(b.flow)
	if err != nil {
		return err
	}
	b.digest = fmt.Sprintf("%.6x", sha256.Sum256(binary))
	b.Env = []string{"FLOW_BACKGROUND=off", "FLOW_HOME=" + b.inWork("now/flow"), "TMPDIR=" + b.inWork("now/tmp")}
	if b.results, err = readResults(b.inWork("results.jsonl"), b.digest); err != nil {
		return err
	}
	if len(b.only) > 0 {
		regressions := p.with(kept)
		if err = b.prepare(ctx, p.Commit); err == nil {
			err = b.all(ctx, regressions[:min(b.count, len(regressions))])
		}
	}
	fmt.Printf("%s\n\n%s", p.counts(), b.results.table(p.Project))
	return err
}

const configuration = "version: 1\ngates:\n  - {name: test, kind: test, run: %q}\nhook:\n  budget: 9m\n"

// prepare commits a flow.yml on top of the plan's commit, and warms the caches.
func (b *bench) prepare(ctx context.Context, commit string) error {
	if _, err := b.head(ctx); err != nil {
		return err
	}
	_, err := b.Must(ctx, `git checkout -q --detach "$1"; printf %s "$2" > flow.yml; git add flow.yml
		git -c user.name=speed -c user.email=speed@example.invalid commit -q --no-verify -m "Add flow.yml"`,
		commit, fmt.Sprintf(configuration, b.project.Gate))
	if err != nil {
		return err
	}
	return b.saveOnce(noHistory, func() error {
		if err := errors.Join(os.RemoveAll(b.inWork("now")), os.MkdirAll(b.inWork("now/tmp"), 0o755)); err != nil {
			return err
		}
		_, err := b.Must(ctx, b.project.Prepare)
		return err
	})
}

func (b *bench) saveOnce(s state, build func() error) error {
	if _, err := os.Stat(b.inWork(string(s))); err == nil {
		return nil
	}
	log.Printf("making %s", s)
	if err := build(); err != nil {
		return err
	}
	return os.Rename(b.inWork("now"), b.inWork(string(s)))
}

func (b *bench) restore(ctx context.Context, s state) error {
	if s == b.history() {
		if err := b.saveOnce(s, func() error { return b.makeHistory(ctx) }); err != nil {
			return err
		}
	}
	_, err := b.Must(ctx, `from=$1; shift; rm -rf -- "$@"; cp -a "$from" "$1"`,
		slices.Concat([]string{b.inWork(string(s)), b.inWork("now")}, b.project.Forget)...)
	return err
}

func (b *bench) makeHistory(ctx context.Context) error {
	if err := b.restore(ctx, noHistory); err != nil {
		return err
	}
	if b.project.Rehearse {
		if _, err := b.verify(ctx, nil, b.project.Function); err != nil {
			return err
		}
	}
	r, err := b.verify(ctx, nil)
	if err == nil && r.Ending != notFound {
		err = fmt.Errorf("flow rejects the clean tree: %s", r.Detail)
	}
	return err
}

// once gives a step's result, and runs it only if there is none yet.
func (b *bench) once(ctx context.Context, step string, n int, from state, timed func() (result, error)) (result, error) {
	if r, done := b.results.find(step, n); done {
		return r, nil
	}
	if err := b.restore(ctx, from); err != nil {
		return result{}, err
	}
	r, err := timed()
	if err != nil {
		return r, fmt.Errorf("%s %d: %w", step, n, err)
	}
	if r.Step, r.N = step, n; !slices.Contains([]string{suiteStep, rivalStep, recheckStep}, step) {
		r.Flow = b.digest
	}
	log.Printf("%s %d: %.1f s, %s %s", step, n, r.Seconds, r.Ending, r.Verdict)
	b.results = append(b.results, r)
	return r, r.appendTo(b.inWork("results.jsonl"))
}

func (b *bench) wanted(step string) bool { return slices.Contains(b.only, step) }

// all puts the slow steps last, so that a run that is stopped early has the most to show.
func (b *bench) all(ctx context.Context, regressions []mutant) (err error) {
	do := func(step string, n int, from state, timed func() (result, error)) {
		// Every row is a share of the suite's time.
		if err == nil && (b.wanted(step) || step == suiteStep) {
			_, err = b.once(ctx, step, n, from, timed)
		}
	}
	for n := range b.repeat {
		do(suiteStep, n, noHistory, func() (result, error) { return b.suite(ctx) })
	}
	suite := time.Duration(b.results.of(suiteStep).median() * float64(time.Second))
	limit := time.Duration(b.cut * float64(suite))
	contenders := []string{coldStep, warmStep}
	if b.project.Rival.Run != "" {
		contenders = append(contenders, rivalStep)
	}
	for n, m := range regressions {
		// Each goes first as often as the others.
		for i := range contenders {
			if step := contenders[(n+i)%len(contenders)]; step == rivalStep {
				do(step, n, noHistory, func() (result, error) { return b.bare(ctx, suite, b.project.Rival.Run, bySelection, m) })
			} else {
				do(step, n, b.stateOf(step), func() (result, error) { return b.regress(ctx, limit, m) })
			}
		}
	}
	for n := range b.repeat {
		do(fixStep, n, b.history(), func() (result, error) {
			return b.turn(ctx, 0, "Fix it, and add a regression test.", "Fixed, with a regression test. All tests pass.",
				b.project.Function, b.project.Test)
		})
		do(firstStep, n, noHistory, func() (result, error) { return b.verify(ctx, nil, b.project.Function) })
	}
	for _, step := range []string{warmStep, coldStep} {
		for n, m := range regressions {
			if stop, done := b.results.find(step, n); err == nil && done && b.wanted(missStep) {
				err = b.followUp(ctx, stop, m)
			}
		}
	}
	return err
}

func (b *bench) stateOf(step string) state {
	if step == warmStep {
		return b.history()
	}
	return noHistory
}

func (b *bench) suite(ctx context.Context) (result, error) {
	r, err := b.bare(ctx, 0, b.project.Gate, byGate)
	if err == nil && r.Ending != notFound {
		err = fmt.Errorf("the suite fails on the clean tree:\n%s", r.Detail)
	}
	return r, err
}

func (b *bench) regress(ctx context.Context, limit time.Duration, m mutant) (result, error) {
	return b.turn(ctx, limit, "Tidy "+m.File+".", "Tidied it. All tests pass.", m)
}

// followUp asks more and more of the tests about a regression, until one of them finds it.
func (b *bench) followUp(ctx context.Context, stop result, m mutant) error {
	if stop.Ending == bySelection {
		return nil
	}
	from := b.stateOf(stop.Step)
	r, err := b.once(ctx, stop.Step+relatedSuffix, stop.N, from, func() (result, error) { return b.verify(ctx, []string{"--related"}, m) })
	if err != nil || r.Ending.found() {
		return err
	}
	if r = stop; stop.Ending == cutShort {
		r, err = b.once(ctx, stop.Step+wholeSuffix, stop.N, from, func() (result, error) { return b.regress(ctx, 0, m) })
	}
	if err != nil || r.Ending.found() {
		return err
	}
	// A flaky test may have failed in the screening.
	_, err = b.once(ctx, recheckStep, stop.N, noHistory, func() (result, error) { return b.bare(ctx, 0, b.project.Gate, byGate, m) })
	return err
}
