// Package related works out which of a gate's tests a change can affect. A wrong answer costs time and never truth.
package related

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
)

// A Candidate is one test definition, or a test file that has no outline.
type Candidate struct {
	facts.Pick
	// Near means that the change edited it, or that it leads to the changed code in a few steps. The others only may.
	Near bool
	// Takes is its time in the last run that had it, or zero.
	Takes time.Duration
}

// A Ranking is what a change means for one gate's tests.
type Ranking struct {
	// Candidates are all the tests that the change can affect, in the order that finds a failure soonest.
	Candidates []Candidate
	// Total counts the gate's tests in its last whole run, or else in the source. It is zero if unknown.
	Total int
	// Timed is what the gate's tests themselves took, and Files how many files they are in.
	Timed time.Duration
	Files int
}

// PerFile is the cost of starting on a test file: its share of the gate's time that no test accounts for.
func (r Ranking) PerFile(gate time.Duration) time.Duration {
	if r.Timed == 0 || r.Files == 0 {
		return 0
	}
	return max(gate-r.Timed, 0) / time.Duration(r.Files)
}

// Rank needs no earlier run. Imports decide which tests it lists, and the graph of names and the gate's history their order.
func Rank(ctx context.Context, c *work.Case, gate config.Gate) (Ranking, error) {
	past, _, err := histories.Get(ctx, c.Workspace.Store, historyKey(gate))
	if err != nil {
		return Ranking{}, err
	}
	x, err := open(ctx, c, gate, past.Runners)
	if err != nil {
		return Ranking{}, err
	}
	changed := x.changedFiles()
	edits := x.edits(changed)
	reached, everything := x.reach(changed)
	if err := x.spread(ctx, reached, changed, edits); err != nil {
		return Ranking{}, err
	}
	reachesCode := everything || slices.ContainsFunc(reached, func(f *file) bool { return slices.Contains(x.families, f.family) })
	tests, scorer := x.catalogue(past).tests, newScorer(past, reached, changed, edits)
	visited, _, err := lastVisitors.Get(ctx, c.Workspace.Store, historyKey(gate))
	if err != nil {
		return Ranking{}, err
	}
	scorer.ranDefinition, scorer.ranFile = visited.of(scorer.definitions), visited.of(scorer.files)
	var affected []scored
	ranking, files := Ranking{Total: cmp.Or(past.Total, len(tests))}, map[string]bool{}
	for _, t := range tests {
		if r := past.Tests[t.key()]; r.Ran {
			ranking.Timed, files[t.File] = ranking.Timed+r.Takes, true
		}
		if candidate, ok := scorer.score(t, reachesCode); ok {
			affected = append(affected, candidate)
		}
	}
	ranking.Candidates, ranking.Files = order(affected), len(files)
	return ranking, nil
}
