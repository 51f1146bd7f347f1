package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// The steps are the names that -only takes.
const (
	suiteStep = "suite"
	coldStep  = "cold" // a stop with no history
	warmStep  = "warm" // a stop after one flow verify
	rivalStep = "rival"
	missStep  = "misses"
	fixStep   = "fix"
	firstStep = "first"
)

var steps = []string{suiteStep, coldStep, warmStep, rivalStep, missStep, fixStep, firstStep}

// These follow up a stop that no selection blocked. The first two go behind the stop's step.
const (
	relatedSuffix = " related"
	wholeSuffix   = " whole"
	recheckStep   = "recheck"
)

// An ending says what found a regression, or why nothing did.
type ending string

const (
	bySelection ending = "selection"
	byGate      ending = "whole gate"
	// byOther is a block with no failed gate, which does not count as finding the regression.
	byOther  ending = "other block"
	notFound ending = "not found"
	cutShort ending = "cut short"
)

func (e ending) found() bool { return e == bySelection || e == byGate }

// A result is one timed command, and a line of results.jsonl.
type result struct {
	Step string
	// N numbers the regression, or else the repetition.
	N int
	// Flow is the digest of the binary. It is empty for a baseline.
	Flow    string `json:",omitempty"`
	Seconds float64
	Ending  ending
	Verdict string `json:",omitempty"`
	Detail  string `json:",omitempty"`
}

type results []result

// readResults leaves out what another build of flow gave.
func readResults(file, flow string) (all results, err error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	number := 0
	for line := range strings.Lines(string(content)) {
		var r result
		number++
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			return nil, fmt.Errorf("%s:%d: %w; delete that line", file, number, err)
		}
		if r.Flow == "" || r.Flow == flow {
			all = append(all, r)
		}
	}
	return all, err
}

func (r result) appendTo(file string) error {
	out, err := os.OpenFile(file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(out).Encode(r), out.Close())
}

func (all results) of(step string) (some results) {
	for _, r := range all {
		if r.Step == step {
			some = append(some, r)
		}
	}
	return some
}

func (all results) find(step string, n int) (result, bool) {
	for _, r := range all.of(step) {
		if r.N == n {
			return r, true
		}
	}
	return result{}, false
}
