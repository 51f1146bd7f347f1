package orchestrator

import (
	"context"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/roles"
)

// mostListed bounds each list that the verifier is given, but for the criteria.
const mostListed = 30

// askForVerdict makes a verifier's turn that of a rigorous run. It is not asked about an optional criterion.
func (d *driver) askForVerdict(ctx context.Context, s *state, turn roles.Turn) (roles.Turn, error) {
	var text brief
	var lines []string
	result, asked, numbered := s.current.result, s.task.Asks(), s.numbered()
	for _, c := range result.Criteria {
		if slices.ContainsFunc(asked, func(item task.Item) bool { return item.Optional && item.Text == c.Text }) {
			continue
		}
		turn.Criteria = append(turn.Criteria, c.Text)
		lines = append(lines, fmt.Sprintf("%d. %s", len(turn.Criteria), c.Text))
		if c.Status != evidence.Unknown {
			lines = append(lines, fmt.Sprintf("   flow found it %s: %s", c.Status, c.Reason))
		}
		if id := s.current.report.Criteria[slices.Index(numbered, c.Text)+1]; id != "" && slices.Contains(numbered, c.Text) {
			record, err := d.workspace.Store.Record(ctx, id)
			if err != nil {
				return turn, err
			}
			lines = append(lines, fmt.Sprintf("   the executor cites (exit %d): %s", record.ExitCode, plain.Line(record.Command, 300)))
		}
	}
	text.add("Criteria, by number", lines...)
	text.add("Changed lines that no test ran", listed(proof.Unrun(result.Proof), evidence.Lines.String)...)
	old := lists.Filter(slices.Concat(result.Findings, result.Waived), func(f evidence.Finding) bool { return f.Code == finding.OldFailure && !f.Holdout })
	text.add("Failures that were there before the change", listed(old, func(f evidence.Finding) string { return f.Message })...)
	text.add("What the last verifier blocked", listed(s.lastBlocked(), func(f evidence.Finding) string { return f.Message })...)
	turn.Brief, turn.GivesVerdict = turn.Brief+text.String(), true
	return turn, nil
}

func listed[T any](items []T, describe func(T) string) []string {
	lines := lists.Map(items[:min(len(items), mostListed)], func(item T) string { return "- " + plain.Line(describe(item), 600) })
	if len(items) > mostListed {
		lines = append(lines, fmt.Sprintf("… and %d more", len(items)-mostListed))
	}
	return lines
}

// lastBlocked gives the rejections of the latest attempt that the verifier saw.
func (s *state) lastBlocked() []evidence.Finding {
	for _, earlier := range slices.Backward(s.earlier) {
		if report, saw := earlier.inspections[config.RoleVerifier]; saw {
			return lists.Filter(report.Findings, finding.Rejects)
		}
	}
	return nil
}

// assessed is what the verifier has shown of the current attempt's criteria.
func (s *state) assessed() []evidence.Criterion {
	return s.current.inspections[config.RoleVerifier].Assessed
}
