package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/flow/flow/gates/state/internal/infer"
)

// An Inference is the verification of tool calls by checks that were guessed, and so is always provisional.
type Inference struct {
	Schema int `json:"schema"`
	// Verdict is "fail" if a check fails, "pass" if there are checks and all pass, else "uncertain".
	Verdict     string          `json:"verdict"`
	Provisional bool            `json:"provisional"`
	Checks      []InferredCheck `json:"checks"`
	// Registry holds the confident checks and Events replays them. Both are nil if there are none.
	Registry []byte `json:"-"`
	Events   []byte `json:"-"`
}

// An InferredCheck is one guess at what a call wrote.
type InferredCheck struct {
	Tool  string `json:"tool"`
	Table string `json:"table,omitempty"`
	Kind  string `json:"kind,omitempty"`
	// Fields are the columns that were compared, besides the key.
	Fields  []string `json:"fields"`
	Verdict string   `json:"verdict"`
	Reasons []Reason `json:"reasons"`
}

// Infer finds tool calls in JSON or in a log, matches their names to tables and their parameters to
// columns, and verifies what it could match.
func (db *DB) Infer(ctx context.Context, sample string, options Options) (*Inference, error) {
	_, units, err := db.inferUnits(ctx, sample)
	if err != nil {
		return nil, err
	}
	options.WorkflowID = cmp.Or(options.WorkflowID, "quick-verify")
	steps := map[int]Step{}
	if tools, replay := infer.Export(units, options.WorkflowID, func(u infer.Unit) bool { return u.Kind != "" }); tools != nil {
		registry, err := ParseRegistry("the inferred registry", tools)
		if err != nil {
			return nil, err
		}
		result, err := db.Verify(ctx, registry, bytes.NewReader(replay), options)
		if err != nil {
			return nil, err
		}
		for _, step := range result.Steps {
			steps[int(step.Seq)] = step
		}
	}
	inference := &Inference{Schema: 1, Verdict: "uncertain", Provisional: true, Checks: []InferredCheck{}}
	inference.Registry, inference.Events = infer.Export(units, options.WorkflowID, func(u infer.Unit) bool { return u.Code == "" })
	verdicts := map[string]int{}
	for i, unit := range units {
		check := inferredCheck(unit, steps[i])
		inference.Checks = append(inference.Checks, check)
		verdicts[check.Verdict]++
	}
	if verdicts["fail"] > 0 {
		inference.Verdict = "fail"
	} else if len(units) > 0 && verdicts["pass"] == len(units) {
		inference.Verdict = "pass"
	}
	return inference, nil
}

func inferredCheck(unit infer.Unit, step Step) InferredCheck {
	check := InferredCheck{Tool: unit.Call, Table: unit.Table, Kind: unit.Kind, Fields: []string{}, Verdict: "uncertain", Reasons: step.Reasons}
	for i := 0; unit.Kind != "" && i < len(unit.Fields); i++ {
		check.Fields = append(check.Fields, unit.Fields[i].Key)
	}
	switch {
	case step.Status.Contradicted():
		check.Verdict = "fail"
	case unit.Code != "" && len(step.Reasons) == 0:
		check.Reasons = []Reason{{Code: unit.Code, Message: unit.Doubt}}
	case step.Status == Verified:
		check.Verdict = "pass"
	}
	return check
}

// Scaffold writes a registry with a save and a delete tool for each table that has a key, and the
// calls of the sample, which may be empty, as events for those tools.
func (db *DB) Scaffold(ctx context.Context, sample, workflowID string) (registry, events []byte, err error) {
	tables, units, err := db.inferUnits(ctx, sample)
	if err != nil {
		return nil, nil, err
	}
	if registry, events = infer.Scaffold(tables, units, workflowID); registry == nil {
		return nil, nil, errors.New("no table has a primary or unique key; run the migrations first")
	}
	return registry, events, nil
}

func (db *DB) inferUnits(ctx context.Context, sample string) (tables []*infer.Table, units []infer.Unit, err error) {
	if tables, err = infer.Schema(ctx, db.source); err != nil {
		return nil, nil, err
	}
	for _, call := range infer.Calls(sample) {
		if ctx.Err() != nil {
			return nil, nil, context.Cause(ctx)
		}
		units = append(units, infer.Units(call, tables)...)
	}
	return tables, units, nil
}
