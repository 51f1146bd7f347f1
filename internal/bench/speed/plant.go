package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/internal/bench/clone"
)

// mostMutants keeps the plan small.
const mostMutants = 500

func plant(ctx context.Context, o options, c checkout) error {
	project, err := readProject(o.project)
	if err != nil {
		return err
	}
	commit, err := c.head(ctx)
	if err != nil {
		return err
	}
	p, err := readPlan(o.plan)
	if errors.Is(err, fs.ErrNotExist) {
		p = plan{Project: project, Commit: commit, Seed: o.seed}
		p.Mutants, err = p.draw(ctx, c)
	}
	if err != nil {
		return err
	}
	if p.Commit != commit {
		return fmt.Errorf("%s is for commit %s; check that out, or name a new plan", o.plan, p.Commit)
	}
	p.Project = project
	for {
		if err := p.write(o.plan); err != nil {
			return err
		}
		next := slices.IndexFunc(p.Mutants, func(m mutant) bool { return m.Fate == "" })
		if next < 0 || len(p.with(kept)) >= o.count {
			fmt.Println(p.counts())
			return nil
		}
		m := &p.Mutants[next]
		if err := c.edited([]edit{m}, func() error { return project.screen(ctx, c.withEnv("FILE="+m.File), m) }); err != nil {
			return err
		}
		log.Printf("%s:%d %s: %s (%d kept)", m.File, m.Line, m.Kind, m.Fate, len(p.with(kept)))
	}
}

func (p project) screen(ctx context.Context, c checkout, m *mutant) error {
	result, err := c.shell(ctx, 0, p.Compile)
	if err != nil || result.Exit != 0 {
		m.Fate, m.Output = uncompiled, result.Tail()
		return err
	}
	result, err = c.shell(ctx, p.Limit, p.Screen)
	printed := func(text string) bool { return strings.Contains(result.Stdout+result.Stderr, text) }
	switch {
	case result.Exit == 0:
		m.Fate = survived
	case result.Exit >= clone.TimedOut || slices.ContainsFunc(p.Hangs, printed):
		m.Fate, m.Output = hung, result.Tail()
	default:
		m.Fate, m.Output = kept, result.Tail()
	}
	return err
}

// draw orders the product's covered lines by chance, with one mutant for each.
func (p plan) draw(ctx context.Context, c checkout) ([]mutant, error) {
	report, err := c.Must(ctx, `export COVERAGE="$(mktemp)"; trap 'rm "$COVERAGE"' EXIT; sh -c "$1" >&2; cat "$COVERAGE"`, p.Project.Cover)
	if err != nil {
		return nil, err
	}
	var mutants []mutant
	for file, covered := range coveredLines(report.Stdout, p.Project.Module) {
		matches := func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) }
		if !slices.ContainsFunc(p.Project.Sources, matches) || slices.ContainsFunc(p.Project.Tests, matches) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(c.Dir, file))
		if err != nil {
			return nil, err
		}
		for i, line := range strings.Split(string(content), "\n") {
			if !covered[i+1] {
				continue
			}
			if choices := mutantsOf(file, i+1, line); len(choices) > 0 {
				mutants = append(mutants, choices[p.lot(choices[0])%uint64(len(choices))])
			}
		}
	}
	if len(mutants) == 0 {
		return nil, errors.New("no covered line can be mutated; check the project's cover, module and sources")
	}
	slices.SortFunc(mutants, func(a, b mutant) int { return cmp.Compare(p.lot(a), p.lot(b)) })
	return mutants[:min(len(mutants), mostMutants)], nil
}

// lot depends on the seed and the place alone, so a line that is covered only sometimes moves no other.
func (p plan) lot(m mutant) uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s:%d", p.Seed, m.File, m.Line))
	return binary.BigEndian.Uint64(sum[:])
}

// coveredLines reads LCOV or a Go profile.
func coveredLines(report, module string) map[string]map[int]bool {
	covered := map[string]map[int]bool{}
	clone.EachStretch(report, module, func(file string, from, to int, ran bool) {
		for number := from; ran && number <= to; number++ {
			if covered[file] == nil {
				covered[file] = map[int]bool{}
			}
			covered[file][number] = true
		}
	})
	return covered
}
