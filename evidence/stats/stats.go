// Package stats sums up the runs in a store.
package stats

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/internal/spend"
)

// A Period is the step of [Summary.Periods]: "day", "week" or "month", in local time.
type Period string

// A Summary covers runs, verifications and hook decisions.
type Summary struct {
	Total Row `json:"total"`
	// Periods are oldest first. Agents are the models and hosts that did the work, the busiest first.
	Periods []Row `json:"periods"`
	Agents  []Row `json:"agents"`
	// Models has the tokens and the cost of each model that was called, in whatever role.
	Models []Model `json:"models"`
	// Flaky has the most frequent first, and Gates the slowest.
	Flaky []FlakyTest `json:"flaky_tests"`
	Gates []GateTime  `json:"slowest_gates"`
}

// A Row sums up some runs.
type Row struct {
	Name       string `json:"name"`
	Runs       int    `json:"runs"`
	Verified   int    `json:"verified"`
	Rejected   int    `json:"rejected"`
	Unverified int    `json:"unverified"`
	// NoVerdict counts those that are running, paused, interrupted or failed.
	NoVerdict int `json:"no_verdict"`
	// AttemptsToGreen is the mean over verified tasks and hook turns, or nil if there are none.
	AttemptsToGreen *float64 `json:"attempts_to_green"`
	// FalseClaims counts the contradicted claims of all attempts.
	FalseClaims int `json:"false_claims"`
	Spending

	greens, attempts int
}

// Spending is what model calls consumed, as their services reported it.
type Spending struct {
	ModelCalls   int `json:"model_calls"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CostUSD is nil unless there were calls and the price of each is known. KnownCostUSD leaves out the others.
	CostUSD      *float64 `json:"cost_usd"`
	KnownCostUSD float64  `json:"known_cost_usd"`

	total spend.Total
}

func (s *Spending) add(call evidence.ModelCall) {
	s.total.Add(call)
	t := s.total
	s.ModelCalls, s.InputTokens, s.OutputTokens, s.CostUSD, s.KnownCostUSD = t.Calls, t.InputTokens, t.OutputTokens, t.Cost(), t.CostUSD
}

// A Model is one model's share of the spending.
type Model struct {
	Name string `json:"name"`
	Spending
}

// A FlakyTest failed and then passed on one tree. Test is empty if only its gate is known.
type FlakyTest struct {
	Gate string `json:"gate"`
	Test string `json:"test"`
	// Runs counts the runs in which it did so.
	Runs int       `json:"runs"`
	Last time.Time `json:"last"`
}

// A GateTime covers a gate's runs on the judged tree. Reused results do not count.
type GateTime struct {
	Name     string `json:"name"`
	Runs     int    `json:"runs"`
	MedianMS int64  `json:"median_ms"`
	MaxMS    int64  `json:"max_ms"`
}

// Summarize covers the runs that began since a time.
func Summarize(ctx context.Context, store *evidence.Store, since time.Time, period Period) (Summary, error) {
	if period.name(since) == "" {
		return Summary{}, fmt.Errorf("the period must be day, week or month, not %q", period)
	}
	c := counter{period: period, total: Row{Name: "total"}, periods: map[string]*Row{}, agents: map[string]*Row{}, models: map[string]*Model{},
		flaky: map[[2]string]*FlakyTest{}, durations: map[string][]int64{}, blocked: map[[2]string]int{}}
	err := eachRun(ctx, store, since, c.add)
	return c.summary(), err
}

func (p Period) name(at time.Time) string {
	switch at = at.Local(); p {
	case "day":
		return at.Format(time.DateOnly)
	case "week":
		return at.AddDate(0, 0, -(int(at.Weekday())+6)%7).Format(time.DateOnly)
	case "month":
		return at.Format("2006-01")
	}
	return ""
}

type counter struct {
	period          Period
	total           Row
	periods, agents map[string]*Row
	models          map[string]*Model
	flaky           map[[2]string]*FlakyTest
	durations       map[string][]int64
	// blocked counts the hook decisions in a row that sent a host back, by host and work tree.
	blocked map[[2]string]int
}

func entry[K comparable, V any](all map[K]*V, key K, first V) *V {
	if all[key] == nil {
		all[key] = new(first)
	}
	return all[key]
}

func (c *counter) add(t *tally) {
	if !t.Counts {
		return
	}
	period, agent := c.period.name(t.Started), cmp.Or(t.Agent, "flow "+t.Kind)
	rows := []*Row{&c.total, entry(c.periods, period, Row{Name: period}), entry(c.agents, agent, Row{Name: agent})}
	for _, row := range rows {
		row.Runs, row.NoVerdict, row.FalseClaims = row.Runs+1, row.NoVerdict+1, row.FalseClaims+t.FalseClaims
	}
	for _, call := range t.Calls {
		made := call.modelCall()
		entry(c.models, call.Model, Model{Name: call.Model}).add(made)
		for _, row := range rows {
			row.add(made)
		}
	}
	for _, gate := range t.Gates {
		c.durations[gate.Name] = append(c.durations[gate.Name], gate.DurationMS)
	}
	for _, found := range t.Flaky {
		test := entry(c.flaky, [2]string{found.Gate, found.Test}, found)
		test.Runs, test.Last = test.Runs+1, found.Last
	}
	if t.Finished {
		c.finished(t, rows)
	}
}

func (c *counter) finished(t *tally, rows []*Row) {
	attempts := t.Iterations
	if key := [2]string{t.Agent, t.Dir}; t.Kind == "hook" {
		attempts, c.blocked[key] = c.blocked[key]+1, 0
		if t.Verdict == evidence.Rejected {
			c.blocked[key] = attempts
		}
	}
	for _, row := range rows {
		row.NoVerdict--
		switch t.Verdict {
		case evidence.Verified:
			if row.Verified++; attempts > 0 {
				row.greens, row.attempts = row.greens+1, row.attempts+attempts
				row.AttemptsToGreen = new(float64(row.attempts) / float64(row.greens))
			}
		case evidence.Rejected:
			row.Rejected++
		default:
			row.Unverified++
		}
	}
}

func sorted[K comparable, V any](all map[K]*V, order func(a, b *V) int) []V {
	values := []V{}
	for _, value := range slices.SortedFunc(maps.Values(all), order) {
		values = append(values, *value)
	}
	return values
}

func (c *counter) summary() Summary {
	gates := map[string]*GateTime{}
	for name, took := range c.durations {
		slices.Sort(took)
		gates[name] = &GateTime{name, len(took), (took[(len(took)-1)/2] + took[len(took)/2]) / 2, slices.Max(took)}
	}
	return Summary{
		Total:   c.total,
		Periods: sorted(c.periods, func(a, b *Row) int { return cmp.Compare(a.Name, b.Name) }),
		Agents:  sorted(c.agents, func(a, b *Row) int { return cmp.Or(b.Runs-a.Runs, cmp.Compare(a.Name, b.Name)) }),
		Models:  sorted(c.models, func(a, b *Model) int { return cmp.Or(b.ModelCalls-a.ModelCalls, cmp.Compare(a.Name, b.Name)) }),
		Flaky: sorted(c.flaky, func(a, b *FlakyTest) int {
			return cmp.Or(b.Runs-a.Runs, cmp.Compare(a.Gate, b.Gate), cmp.Compare(a.Test, b.Test))
		}),
		Gates: sorted(gates, func(a, b *GateTime) int {
			return cmp.Or(cmp.Compare(b.MedianMS, a.MedianMS), cmp.Compare(a.Name, b.Name))
		}),
	}
}
