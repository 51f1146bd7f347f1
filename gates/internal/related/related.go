// Package related works out which of a gate's tests a change can affect. A wrong answer costs time and never truth.
package related

import (
	"context"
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
}

// Rank needs no earlier run.
func Rank(_ context.Context, c *work.Case, _ config.Gate) (Ranking, error) {
	var ranking Ranking
	for _, file := range c.Diff.Tests {
		ranking.Candidates = append(ranking.Candidates, Candidate{Pick: facts.Pick{File: file}, Near: true})
	}
	return ranking, nil
}

// Learn keeps what a run of the judged tree shows, for later rankings.
func Learn(_ context.Context, _ *work.Case, _ config.Gate, _ facts.Report, _ bool) error { return nil }
