// Package spend adds up what model calls consumed.
package spend

import "github.com/flow/flow/evidence"

// A Total covers any number of model calls.
type Total struct {
	Calls, InputTokens, OutputTokens int
	// CostUSD leaves out the Unpriced calls, and the tokens leave out the Uncounted ones.
	CostUSD             float64
	Unpriced, Uncounted int
}

// Add counts a finished call. One that failed before using anything does not count.
func (t *Total) Add(call evidence.ModelCall) {
	if call.Usage == nil && call.Error != "" {
		return
	}
	t.Calls++
	if call.Usage == nil {
		t.Uncounted++
		t.Unpriced++
		return
	}
	t.InputTokens += call.Usage.InputTokens
	t.OutputTokens += call.Usage.OutputTokens
	if call.Usage.CostUSD == nil {
		t.Unpriced++
	} else {
		t.CostUSD += *call.Usage.CostUSD
	}
}

// Cost is nil unless there were calls and the price of each is known.
func (t Total) Cost() *float64 {
	if t.Calls == 0 || t.Unpriced > 0 {
		return nil
	}
	return &t.CostUSD
}
