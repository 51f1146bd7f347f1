package state

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/flow/flow/gates/state/internal/events"
)

// Options say which calls to verify, and how. The zero value gives AgentSkeptic's verdicts.
type Options struct {
	// WorkflowID may be empty if the events are all of one workflow.
	WorkflowID string
	// Window is how long writes may take to appear. Steps that wait are read again every Poll.
	Window, Poll time.Duration
	// Checkpoints demands LangGraph checkpoints on the calls, and gives a verdict for each.
	Checkpoints bool

	// QualifiedTables accepts schema.table.
	QualifiedTables bool
	// JSONColumns compares an object or an array with the JSON document in a column.
	JSONColumns bool
	// Overwrites excuses what a later step, itself checked, wrote over or deleted.
	Overwrites bool
	// Witnesses contacts HTTP witnesses even though the database is SQLite.
	Witnesses bool
}

// Verify holds the tool calls of an NDJSON event stream against the database. Each pass over the
// steps reads one snapshot. An error, which is an [*Error] unless ctx ended, means that there is no verdict.
func (db *DB) Verify(ctx context.Context, registry *Registry, calls io.Reader, options Options) (*Result, error) {
	if options.Window != 0 && (options.Poll <= 0 || options.Poll > options.Window) {
		return nil, &Error{"VERIFICATION_POLICY_INVALID", "the poll interval must be above 0 and no longer than the window"}
	}
	file, err := events.Read(ctx, calls, options.WorkflowID)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, &Error{"EVENTS_READ_FAILED", "cannot read the events: " + err.Error()}
	case options.WorkflowID == "" && file.Other != "":
		return nil, &Error{"CLI_USAGE", fmt.Sprintf("the events are of several workflows, such as %.80q and %.80q; name one", file.Workflow, file.Other)}
	case file.Checkpointed && !options.Checkpoints:
		return nil, &Error{"LANGGRAPH_CHECKPOINT_TRUST_GENERIC_MODE_CONFLICT", "the events carry LangGraph checkpoints; add --langgraph-checkpoint-trust"}
	}
	result := newResult(file, options)
	if !options.Checkpoints || len(result.RunLevelReasons) == 0 {
		v := newVerifier(db.source, registry, file.Steps, options)
		if err := v.run(ctx); err != nil {
			return nil, err
		}
		result.Steps, result.Checkpoints = v.steps, v.checkpointVerdicts()
	}
	result.conclude()
	return result, nil
}

func newResult(file *events.File, options Options) *Result {
	r := &Result{Schema: 1, SchemaVersion: 15, WorkflowID: file.Workflow, RunLevelReasons: []Reason{}, Steps: []Step{}}
	r.Policy.ConsistencyMode, r.Sequence.Kind = "strong", "normal"
	if options.Window > 0 {
		r.Policy.ConsistencyMode, r.Policy.WindowMS, r.Policy.PollIntervalMS = "eventual", options.Window.Milliseconds(), options.Poll.Milliseconds()
	}
	for _, fault := range file.Malformed {
		r.RunLevelReasons = append(r.RunLevelReasons, Reason{Code: "MALFORMED_EVENT_LINE", Message: fault})
	}
	if options.Checkpoints && file.Plain {
		r.RunLevelReasons = append(r.RunLevelReasons, Reason{Code: "LANGGRAPH_CHECKPOINT_TRUST_NON_V3_TOOL_OBSERVED", Message: "a call has no checkpoint"})
	}
	if len(file.Steps) == 0 {
		message := fmt.Sprintf("no call belongs to the workflow %q", cmp.Or(file.Workflow, "(any)"))
		if file.Other != "" {
			message += fmt.Sprintf("; the file does name %.80q", file.Other)
		}
		r.RunLevelReasons = append(r.RunLevelReasons, Reason{Code: "NO_STEPS_FOR_WORKFLOW", Message: message})
	}
	disorder := func(found bool, code, message string) {
		if found {
			r.Sequence.Kind, r.Sequence.Reasons = "irregular", append(r.Sequence.Reasons, Reason{Code: code, Message: message})
		}
	}
	disorder(file.SeqDisorder, "CAPTURE_ORDER_NOT_MONOTONIC_IN_SEQ", "a line has a lower seq than an earlier one")
	disorder(file.TimeDisorder, "TIMESTAMP_NOT_MONOTONIC_WITH_SEQ_SORT_ORDER", "a step has an earlier timestamp than the one before it")
	return r
}
