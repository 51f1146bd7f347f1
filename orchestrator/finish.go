package orchestrator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

// finish closes the run with a verdict on the tree as it now is.
func (d *driver) finish(ctx context.Context, s *state, todo step) error {
	tree, err := d.workspace.Snapshot(ctx)
	if err != nil {
		return err
	}
	result := evidence.Result{ID: s.id, Base: s.start.Base, Tree: tree}
	findings := stopFindings(s, todo)
	if last := s.judged(); last != nil && todo.stop != StopGaveUp {
		if todo.stop != StopBudget || last.result.Tree == tree {
			result = *last.result
		}
	}
	if result.Verdict == evidence.Verified && result.Tree != tree {
		findings = append(findings, evidence.Finding{Code: finding.TreeChangedAfterVerdict, Verdict: evidence.Unverified,
			Message: "files changed after the gates had passed; run `flow verify` on them"})
	}
	notes := s.closingNotes()
	if s.judged() != nil {
		notes = append(notes, toolless(d.events())...)
	}
	if report := s.current.report; report != nil && report.Failure != nil && (!s.current.lowered || result.Verdict == evidence.Verified) {
		if result.Verdict == evidence.Verified {
			notes = append(notes, report.Failure.Message)
		} else {
			findings = append(findings, *report.Failure)
		}
	}
	if len(findings) > 0 {
		if result, err = gates.Amend(ctx, d.workspace.Store, result, findings...); err != nil {
			return err
		}
	}
	result.Iterations, result.Notes = s.attempts(), slices.Concat(result.Notes, notes)
	if d.beforeEnd != nil {
		if err := d.beforeEnd(ctx, s, result); err != nil {
			return err
		}
	}
	return d.log.Append(ctx, evidence.Event{Type: evidence.EventEnd, Status: evidence.Finished, Result: &result, Tree: tree, Data: mark{Stop: todo.stop}.encode()})
}

// stopFindings give the reason for stopping. They never reject: that is for what the judge has found.
func stopFindings(s *state, todo step) []evidence.Finding {
	stop := evidence.Finding{Verdict: evidence.Unverified}
	switch todo.stop {
	case StopMaxIterations:
		stop.Code, stop.Message = finding.MaxIterations, "stopped at the limit of "+plain.Count(s.setup.MaxIterations, "attempt")
	case StopNoProgress:
		stop.Code, stop.Message = finding.NoProgress, "stopped early: "+todo.detail
	case StopGaveUp:
		stop.Code, stop.Message = finding.GaveUp, "the agent gave up: "+cmp.Or(plain.Line(todo.detail, 2000), "it gave no reason")
	case StopBudget:
		stop.Code, stop.Message = finding.BudgetExhausted, "stopped, as "+todo.detail
	case StopPlanDeclined:
		stop.Code, stop.Message = finding.PlanDeclined, "the plan was not approved, so nothing was done"
	case StopStubbed:
		stop.Code, stop.Message = finding.ToolsStubbed, "tool results were played back, so nothing was proved"
	default:
		return nil
	}
	return []evidence.Finding{stop}
}

func (s *state) attempts() int {
	if s.declined {
		return 0
	}
	return s.current.number
}

func (s *state) closingNotes() []string {
	notes := slices.Concat(s.setup.Notes, s.notes[:min(len(s.notes), 10)])
	for _, role := range s.setup.After {
		notes = append(notes, s.current.inspections[role].Notes...)
	}
	if len(s.skipped) > 0 {
		notes = append(notes, fmt.Sprintf("no model is configured, so these roles were left out: %s", plain.List(s.skipped, 10)))
	}
	return notes
}

// toolless names the likeliest reason why a model has done nothing.
func toolless(events []evidence.Event) []string {
	var name string
	for _, event := range events {
		// An agent program needs no tools of flow's, and its run is on record.
		if event.Tool != nil || event.Role != "" && len(event.Evidence) > 0 {
			return nil
		} else if event.Type == evidence.EventModelEnd && event.Model != nil {
			name = event.Model.Name
		}
	}
	if name == "" {
		return nil
	}
	return []string{name + " never called a tool, so it read and changed nothing; use a model that can, on a server that passes calls on (llama.cpp needs --jinja)"}
}
