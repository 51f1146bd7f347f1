package stats

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
)

// A tally is all that the statistics need of one run's log.
type tally struct {
	Run evidence.RunID
	// Events is the length of the log that it was made from.
	Events int64
	// Counts is false for a run that is left out.
	Counts           bool
	Started          time.Time
	Kind, Agent, Dir string
	Calls            []call
	Gates            []gateRun
	FalseClaims      int
	Flaky            []FlakyTest
	Finished         bool
	Verdict          evidence.Verdict
	Iterations       int

	seen map[string]bool
}

// A call has no pointers, since gob takes a pointer to zero for nil, and a free call would lose its price.
type call struct {
	Model                     string
	Failed, Counted, Priced   bool
	InputTokens, OutputTokens int
	CostUSD                   float64
}

func callOf(made evidence.ModelCall) call {
	c := call{Model: made.Name, Failed: made.Error != "", Counted: made.Usage != nil}
	if c.Counted {
		c.InputTokens, c.OutputTokens, c.Priced = made.Usage.InputTokens, made.Usage.OutputTokens, made.Usage.CostUSD != nil
	}
	if c.Priced {
		c.CostUSD = *made.Usage.CostUSD
	}
	return c
}

func (c call) modelCall() (made evidence.ModelCall) {
	if c.Failed {
		made.Error = "failed"
	}
	if c.Counted {
		made.Usage = &evidence.Usage{InputTokens: c.InputTokens, OutputTokens: c.OutputTokens}
	}
	if c.Priced {
		made.Usage.CostUSD = &c.CostUSD
	}
	return made
}

type gateRun struct {
	Name       string
	DurationMS int64
}

var talliedTypes = []evidence.EventType{
	evidence.EventStart, evidence.EventModelEnd, evidence.EventGate, evidence.EventVerdict, evidence.EventEnd,
}

func (t *tally) read(kind evidence.EventType, data []byte) error {
	// Few verdicts have anything to count, and they are the longest events.
	if kind == evidence.EventVerdict && !bytes.Contains(data, []byte(evidence.Contradicted)) && !bytes.Contains(data, []byte(finding.Flaky)) {
		return nil
	}
	var event evidence.Event
	if err := json.Unmarshal(data, &event); err != nil {
		return fmt.Errorf("a row is malformed: %w", err)
	}
	switch {
	case event.Start != nil:
		t.Started, t.Kind, t.Agent, t.Dir = event.Time, event.Start.Kind, event.Start.Agent, event.Start.Dir
		t.Counts = t.Kind != "exec" && t.Kind != "accept" && t.Kind != "pause"
	case !t.Counts:
	case event.Model != nil:
		t.Calls = append(t.Calls, callOf(*event.Model))
	case event.Gate != nil:
		if gate := event.Gate; event.Text == "" && !gate.Cached && gate.Evidence != "" {
			t.Gates = append(t.Gates, gateRun{gate.Name, gate.DurationMS})
		}
	case event.Result != nil && kind == evidence.EventVerdict:
		t.judged(event)
	case event.Result != nil && event.Status == evidence.Finished && !t.Finished:
		t.Finished, t.Verdict, t.Iterations = true, event.Result.Verdict, event.Result.Iterations
	}
	return nil
}

// once keeps a tree that was judged twice from counting twice.
func (t *tally) once(key string) bool {
	if t.seen == nil {
		t.seen = map[string]bool{}
	}
	first := !t.seen[key]
	t.seen[key] = true
	return first
}

func (t *tally) judged(event evidence.Event) {
	for _, claim := range event.Result.Claims {
		if claim.Status == evidence.Contradicted && t.once(fmt.Sprint("claim ", event.Attempt, " ", claim.Text)) {
			t.FalseClaims++
		}
	}
	for _, found := range slices.Concat(event.Result.Findings, event.Result.Waived) {
		if found.Code == finding.Flaky && t.once(fmt.Sprint("flaky ", [2]string{found.Gate, found.Test})) {
			t.Flaky = append(t.Flaky, FlakyTest{Gate: found.Gate, Test: found.Test, Last: event.Time})
		}
	}
}
