package roles

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/internal/loop"
)

// A Budget limits a whole run. Zero means no limit.
type Budget struct {
	Tokens  int     `json:"tokens,omitempty"`
	CostUSD float64 `json:"cost_usd,omitempty"`
	// Time leaves out the time for which the run was paused or stopped.
	Time time.Duration `json:"time,omitempty"`
	// Steps are model calls.
	Steps int `json:"steps,omitempty"`
}

// ErrBudget means that a run has used up one of its budgets.
var ErrBudget = errors.New("the budget is used up")

// Usage is what one role consumed.
type Usage struct {
	Role string `json:"role"`
	// Steps are model calls.
	Steps int `json:"steps"`
	// CostUSD is nil unless the cost of every call is known.
	CostUSD         *float64 `json:"cost_usd"`
	InputTokens     int      `json:"input_tokens"`
	OutputTokens    int      `json:"output_tokens"`
	CacheReadTokens int      `json:"cache_read_tokens"`
	// Estimated means that a service did not count its tokens, and flow went by size.
	Estimated  bool `json:"estimated,omitempty"`
	ToolCalls  int  `json:"tool_calls"`
	ToolErrors int  `json:"tool_errors"`
	Denials    int  `json:"denials"`
}

// Account adds up a run's events by role, in the order in which the roles first spoke.
func Account(events []evidence.Event) []Usage {
	var usages []Usage
	requests := map[string]json.RawMessage{}
	for _, event := range events {
		switch event.Type {
		case evidence.EventModelStart:
			requests[event.Role] = event.Data
		case evidence.EventModelEnd, evidence.EventToolEnd:
			at := slices.IndexFunc(usages, func(u Usage) bool { return u.Role == event.Role })
			if at < 0 {
				at, usages = len(usages), append(usages, Usage{Role: event.Role})
			}
			usages[at].add(event, requests[event.Role])
		}
	}
	return usages
}

func (u *Usage) add(event evidence.Event, request json.RawMessage) {
	if tool := event.Tool; tool != nil {
		if u.ToolCalls++; tool.Denied {
			u.Denials++
		} else if tool.Failed {
			u.ToolErrors++
		}
	}
	if event.Model == nil || event.Model.Error != "" && event.Model.Usage == nil {
		return
	}
	used := event.Model.Usage
	if used == nil {
		var estimate loop.Estimate
		_ = json.Unmarshal(request, &estimate)
		used, u.Estimated = &evidence.Usage{InputTokens: estimate.InputTokens, OutputTokens: len(event.Data) / 3}, true
	}
	if used.CostUSD == nil {
		u.CostUSD = nil
	} else if u.Steps == 0 {
		u.CostUSD = new(*used.CostUSD)
	} else if u.CostUSD != nil {
		*u.CostUSD += *used.CostUSD
	}
	u.Steps++
	u.InputTokens += used.InputTokens
	u.OutputTokens += used.OutputTokens
	u.CacheReadTokens += used.CacheReadTokens
}

// capBelow is where a reply starts to be capped. A higher cap could pass the model's own limit, and be refused.
const capBelow = 8192

// allow refuses a request that the budget cannot pay for, and caps the reply when little is left.
func (b Budget) allow(events []evidence.Event, inputTokens int) (maxOutputTokens int, err error) {
	if b.Tokens == 0 && b.CostUSD == 0 && b.Steps == 0 {
		return 0, nil
	}
	var steps, tokens int
	var cost float64
	for _, usage := range Account(events) {
		steps, tokens = steps+usage.Steps, tokens+usage.InputTokens+usage.OutputTokens
		if usage.CostUSD != nil {
			cost += *usage.CostUSD
		} else if usage.Steps > 0 && b.CostUSD > 0 {
			return 0, fmt.Errorf("%w, for all that flow can tell: the %s's cost is unknown; give its model a price in flow.yml, or limit tokens instead", ErrBudget, usage.Role)
		}
	}
	left := b.Tokens - tokens - inputTokens
	switch {
	case b.Steps > 0 && steps+inFlight(events) >= b.Steps:
		return 0, fmt.Errorf("%w: %s", ErrBudget, plain.Count(b.Steps, "step"))
	case b.CostUSD > 0 && tokens > 0 && cost+cost/float64(tokens)*float64(inputTokens) > b.CostUSD:
		return 0, fmt.Errorf("%w: $%.4f of $%g is spent, and the next request would pass it", ErrBudget, cost, b.CostUSD)
	case b.Tokens > 0 && left <= 0:
		return 0, fmt.Errorf("%w: %d of %d tokens are spent, and the next request needs about %d", ErrBudget, tokens, b.Tokens, inputTokens)
	case b.Tokens > 0 && left < capBelow:
		return left, nil
	}
	return 0, nil
}

// inFlight counts the requests that have no end: those of roles working side by side, and those lost in a crash.
func inFlight(events []evidence.Event) (count int) {
	for _, event := range events {
		switch event.Type {
		case evidence.EventModelStart:
			count++
		case evidence.EventModelEnd:
			count--
		}
	}
	return max(count, 0)
}
