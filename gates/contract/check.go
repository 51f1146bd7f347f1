package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/mask"
)

// A Report is the check of one cassette.
type Report struct {
	// File is the cassette's path, if it was read from one.
	File     string `json:"file,omitempty"`
	Scenario string `json:"scenario"`
	Passed   bool   `json:"passed"`
	// Results are in the contract's order: defaults, the scenario's override, policies, enforced budgets.
	Results  []Result `json:"results"`
	Warnings []string `json:"warnings,omitempty"`
	// Error says why the file could not be read.
	Error string `json:"error,omitempty"`
}

// A Result is the answer of one assertion, policy or budget.
type Result struct {
	Passed bool   `json:"passed"`
	Type   string `json:"type"`
	Name   string `json:"name,omitempty"`
	Target string `json:"target,omitempty"`
	// Line is the place in the contract.
	Line int `json:"line"`
	// Message says what a failure found.
	Message string `json:"message,omitempty"`
	// Unusable means that the fault is the contract's, and no run could pass.
	Unusable bool `json:"unusable,omitempty"`
}

// Title names the rule in a few words.
func (r Result) Title() string { return strings.TrimSpace(r.Type + " " + cmp.Or(r.Name, r.Target)) }

// Check evaluates every rule that applies to a cassette.
func (c *Contract) Check(cassette *Cassette) Report {
	report := Report{Scenario: cassette.Metadata.Scenario, Results: []Result{}}
	for _, r := range slices.Concat(c.defaults, c.overrides[report.Scenario], c.policies) {
		result := r.result
		if err := r.check(cassette); err != nil {
			result.Message = mask.Default().String(err.Error())
		} else {
			result.Passed = true
		}
		report.Results = append(report.Results, result)
	}
	limits := c.budgets.Get("per_scenario")
	c.budgetCost(&report, limits, cassette.Summary.CostUSD)
	c.budget(&report, limits, "max_latency_ms", cassette.Summary.DurationMS)
	c.budget(&report, limits, "max_turns", float64(len(cassette.Turns)))
	report.Passed = allPassed(report.Results)
	return report
}

func allPassed(results []Result) bool {
	return !slices.ContainsFunc(results, func(r Result) bool { return !r.Passed })
}

func (c *Contract) budgetCost(report *Report, limits jsonv.Value, cost float64) {
	c.budget(report, limits, "max_cost_usd", cost)
	if c.EnforceBudgets && cost == 0 && !limits.Get("max_cost_usd").Absent() {
		report.Warnings = append(report.Warnings, "no cost is recorded, so max_cost_usd holds nothing back")
	}
}

// budget holds a figure against a limit, if the contract gives one.
func (c *Contract) budget(report *Report, limits jsonv.Value, key string, used float64) {
	written := limits.Get(key)
	if written.Absent() {
		return
	}
	limit, usable := written.Finite()
	// Sums of prices are inexact in their last digits.
	used, _ = strconv.ParseFloat(strconv.FormatFloat(used, 'f', 9, 64), 64)
	result := Result{Passed: usable && used <= limit, Type: "budget", Target: key, Line: int(written.Line), Unusable: !usable}
	if !usable {
		result.Message = fmt.Sprintf("%s must be a number, not %s", key, written.Repr())
	} else if !result.Passed {
		result.Message = fmt.Sprintf("over budget: %s is %s, and the run used %s", key, written.Display(), strconv.FormatFloat(used, 'f', -1, 64))
	}
	if c.EnforceBudgets {
		report.Results = append(report.Results, result)
	} else if !result.Passed {
		report.Warnings = append(report.Warnings, result.Message)
	}
}
