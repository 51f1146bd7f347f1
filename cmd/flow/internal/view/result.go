package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/story"
)

const (
	findingsShown = 12
	detailsShown  = 5
	criteriaShown = 20
	claimsShown   = 3
)

// Result writes a verdict: the table of checks, the findings, and the verdict itself last, where the eye lands.
func (p Printer) Result(result evidence.Result) {
	p.checkTable(result)
	p.criteria(result.Criteria)
	for i, finding := range result.Findings {
		if i == findingsShown {
			p.Linef("\n… and %d more; --json lists all.", len(result.Findings)-i)
			break
		}
		p.finding(finding, i < detailsShown)
	}
	p.exam(result.Exam, false)
	p.gaps(result.Proof)
	if remarks := remarks(result); len(remarks) > 0 {
		p.Linef("")
		for _, remark := range remarks {
			p.Linef("%s", p.paint(faint, plain.Line(remark, 500)))
		}
	}
	verdict := p.paint(bold, p.paint(verdictColor(result.Verdict), plain.Line(string(result.Verdict), 20)))
	p.Linef("\n%s: %s", verdict, Summary(result))
	about := fmt.Sprintf("run %s, tree %s", result.ID, result.Tree.Short())
	if result.Iterations > 0 {
		about += ", " + plain.Count(result.Iterations, "attempt")
	}
	p.Linef("%s", p.paint(faint, plain.Line(about, 200)))
}

func (p Printer) checkTable(result evidence.Result) {
	rows := lists.Map(result.Gates, func(gate evidence.GateResult) []string {
		mark, word := p.markAndWord(gate.Outcome)
		counts, took, command := gate.Totals(), milliseconds(gate.DurationMS), plain.Line(plain.InDir(gate.Dir, gate.Command), 70)
		if gate.Tests == nil && gate.Kind == "test" && gate.Outcome == evidence.Passed {
			counts = "counts unknown"
		}
		if gate.Cached {
			took = "reused"
		} else if gate.Evidence == "" {
			took = ""
		}
		return []string{mark, plain.Line(gate.Name, 40), word, counts, took, p.paint(faint, plain.Line(string(gate.Evidence), 20)), command}
	})
	for _, check := range result.State {
		mark, word := p.markAndWord(check.Outcome)
		rows = append(rows, []string{mark, plain.Line(check.Name, 40), word, "", milliseconds(check.DurationMS), "", plain.Line(check.Query, 70)})
	}
	p.table("", rows)
}

// criteria lists all that are unmet, and as many of the others as fit.
func (p Printer) criteria(criteria []evidence.Criterion) {
	if len(criteria) == 0 {
		return
	}
	var rows [][]string
	for i, c := range criteria {
		color, mark, why := yellow, "?", plain.Line(c.Reason, 100)
		switch {
		case c.Status == evidence.Unmet:
			color, mark = red, "✗"
		case i >= criteriaShown:
			continue
		case c.Status == evidence.Met:
			color, mark = green, "✓"
		}
		if c.Evidence != "" && !strings.Contains(why, c.Evidence) {
			why = strings.TrimSpace(why + " (" + plain.Line(c.Evidence, 60) + ")")
		}
		rows = append(rows, []string{p.paint(color, mark), plain.Line(c.Text, 70), p.paint(color, plain.Line(string(c.Status), 10)), p.paint(faint, why)})
	}
	p.Linef("\nAcceptance criteria:")
	if p.table("", rows); len(rows) < len(criteria) {
		p.Linef("… and %d more; --json lists all.", len(criteria)-len(rows))
	}
}

func milliseconds(ms int64) string { return plain.Duration(time.Duration(ms) * time.Millisecond) }

func (p Printer) finding(finding evidence.Finding, inDetail bool) {
	p.Linef("\n%s %s", p.paint(verdictColor(finding.Verdict), plain.Line(finding.Code, 40)), plain.Line(finding.Message, 600))
	if finding.File != "" && finding.Line > 0 {
		p.Linef("  at %s:%d", plain.Line(finding.File, 200), finding.Line)
	}
	if !inDetail {
		return
	}
	p.block("    ", plain.Ends(finding.Detail, 1200))
	p.block(p.paint(red, "  - "), plain.Head(finding.Before, 800))
	p.block(p.paint(green, "  + "), plain.Head(finding.After, 800))
}

func remarks(result evidence.Result) []string {
	lines := story.ProgressLines(result.Progress, func(tests []string) string { return plain.List(tests, 5) })
	if len(result.Claims) > 0 {
		counts := map[evidence.ClaimStatus]int{}
		for _, claim := range result.Claims {
			counts[claim.Status]++
		}
		var parts []string
		for _, status := range []evidence.ClaimStatus{evidence.Contradicted, evidence.Unsupported, evidence.Supported} {
			if counts[status] > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
			}
		}
		lines = append(lines, "Claims: "+strings.Join(parts, ", "))
		// A contradicted claim has a finding that quotes it.
		unsupported := lists.Filter(result.Claims, func(c evidence.Claim) bool { return c.Status == evidence.Unsupported })
		for _, claim := range unsupported[:min(len(unsupported), claimsShown)] {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf(`Unsupported: "%s": %s`, plain.Line(claim.Text, 80), claim.Reason), ": "))
		}
		if more := len(unsupported) - claimsShown; more > 0 {
			lines = append(lines, fmt.Sprintf("Unsupported: %d more, which --json lists", more))
		}
	}
	for _, finding := range result.Waived {
		lines = append(lines, fmt.Sprintf("Waived (%s): %s %s", finding.Waiver, finding.Code, finding.Message))
	}
	for _, note := range result.Notes {
		lines = append(lines, "Note: "+note)
	}
	return lines
}

// Plan lists gates with their sources.
func (p Printer) Plan(plan gates.Plan) {
	rows := [][]string{p.paintRow(bold, "GATE", "KIND", "COMMAND", "FROM")}
	for _, gate := range plan.Gates {
		rows = append(rows, []string{plain.Line(gate.Name, 60), gate.Kind, plain.Line(plain.InDir(gate.Dir, gate.Run), 400), plain.Line(gate.Source, 200)})
	}
	if len(plan.Gates) == 0 {
		p.Linef("No gates were found. Declare them under `gates:` in flow.yml.")
	} else {
		p.table("", rows)
	}
	for _, overlap := range plan.Overlaps {
		p.Linef("\nNote: %s", plain.Line(overlap, 400))
	}
	if len(plan.Uncovered) > 0 {
		p.Linef("\nNot covered:")
	}
	for _, gap := range plan.Uncovered {
		p.Linef("  - %s", plain.Line(gap, 400))
	}
}
