package orchestrator

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/proof"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/roles"
)

// asks reports whether the current attempt, which would end the run, is sent back for what its tests did not show.
// Nothing else follows an attempt that is not rejected, so the log needs no mark for it.
func (s *state) asks() bool {
	wasAsked := slices.ContainsFunc(s.earlier, (*attempt).stands)
	return proof.Asks(*s.current.result) && !wasAsked && s.current.number < s.setup.MaxIterations &&
		s.current.report.Failure == nil && !task.ReadOnly(s.setup.Kind)
}

func (a *attempt) stands() bool { return a.result != nil && a.result.Verdict != evidence.Rejected }

// asked returns the attempt that the current one is the answer to, or nil.
func (s *state) asked() *attempt {
	if n := len(s.earlier); n > 0 && s.earlier[n-1].stands() {
		return s.earlier[n-1]
	}
	return nil
}

// standBy makes the report of an answer that changed no file. The work keeps its report and its inspections,
// so the answer needs no evidence of its own; what it does claim is checked.
func (a *attempt) standBy(asked *attempt, answer roles.Report) {
	report := *asked.report
	report.Interrupted = false
	report.Summary = strings.TrimSpace(report.Summary + "\n\n" + answer.Summary)
	if !answer.GaveUp && answer.Failure == nil {
		report.Message += "\n\n" + answer.Message
	}
	if len(answer.Claims) > 0 {
		report.Claims, report.Findings = slices.Concat(report.Claims, answer.Claims), slices.Concat(report.Findings, answer.Findings)
	}
	a.report, a.inspections = &report, maps.Clone(asked.inspections)
}

// dropAnswer goes back to the attempt that was asked about, if the answer has no verdict.
func (s *state) dropAnswer() {
	if asked := s.asked(); asked != nil && s.current.result == nil {
		standing := *asked
		standing.number, s.current = s.current.number, &standing
	}
}

// endUnanswered ends a run with the verdict that it had, if the budget or a cassette has run out
// before the answer to the question changed a file. It reports whether it did.
func (d *driver) endUnanswered(ctx context.Context, s *state) (bool, error) {
	last := s.judged()
	if last == nil || !last.stands() || last == s.current && next(s).attempt <= last.number {
		return false, nil
	}
	if tree, err := d.workspace.Snapshot(ctx); err != nil || tree != last.result.Tree {
		return false, err
	}
	s.dropAnswer()
	s.notes = append(s.notes, "the agent gave no answer about what the tests did not show, as its budget or its cassette had run out")
	return true, d.finish(ctx, s, step{stop: StopDecided})
}
