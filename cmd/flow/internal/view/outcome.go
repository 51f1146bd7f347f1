package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
)

// Outcome writes where a run stands: its answer, its criteria, what it used, and last its verdict.
func Outcome(out io.Writer, outcome orchestrator.Outcome) {
	p := newPrinter(out)
	id := plain.Line(string(outcome.ID), 40)
	if outcome.Status == evidence.Paused {
		p.linef("\n%s", p.paint(yellow, "paused:"))
		p.block("  ", outcome.Question)
		p.linef("\nTo go on: flow resume %s --answer '…'", id)
		return
	}
	p.linef("")
	if outcome.Base == outcome.Tree && len(outcome.Gates) == 0 && outcome.Answer != "" {
		p.block("", outcome.Answer)
		p.observations(outcome.Citations)
		p.linef("")
	} else if outcome.Verdict != evidence.Rejected && outcome.Answer != "" {
		p.block(p.paint(faint, "> "), plain.Head(outcome.Answer, 3000))
		p.linef("")
	}
	p.criteria(outcome.Criteria)
	p.usage(outcome.Usage)
	Result(out, outcome.Result)
	if outcome.Branch != "" {
		p.linef("The work is on the branch %s.", plain.Line(outcome.Branch, 60))
	}
}

func (p printer) observations(observations []roles.Observation) {
	for _, observation := range observations {
		p.linef("  - %s", plain.Line(observation.String(), 1200))
	}
}

func (p printer) criteria(criteria []orchestrator.Criterion) {
	if len(criteria) == 0 {
		return
	}
	var rows [][]string
	for _, criterion := range criteria {
		row := []string{p.paint(green, "✓"), plain.Line(criterion.Text, 90), p.paint(faint, plain.Line(criterion.Evidence, 60))}
		if criterion.Evidence == "" {
			row[0], row[2] = p.paint(yellow, "?"), p.paint(yellow, "no evidence")
		}
		rows = append(rows, row)
	}
	p.linef("Acceptance criteria:")
	p.table("", rows)
	p.linef("")
}

func (p printer) usage(usages []roles.Usage) {
	if len(usages) == 0 {
		return
	}
	var rows [][]string
	for _, u := range usages {
		cost, tokens, tools := "cost unknown", fmt.Sprintf("%d tokens in, %d out", u.InputTokens, u.OutputTokens), plain.Count(u.ToolCalls, "tool call")
		if u.CostUSD != nil {
			cost = fmt.Sprintf("$%.4f", *u.CostUSD)
		}
		if u.Estimated {
			tokens = "about " + tokens
		}
		if u.ToolErrors > 0 {
			tools += fmt.Sprintf(", %d failed", u.ToolErrors)
		}
		if u.Denials > 0 {
			tools += fmt.Sprintf(", %d denied", u.Denials)
		}
		row := []string{plain.Line(u.Role, 40), plain.Count(u.Steps, "step"), tools, tokens, cost}
		for i := range row {
			row[i] = p.paint(faint, row[i])
		}
		rows = append(rows, row)
	}
	p.table("", rows)
	p.linef("")
}

// Areas writes a repository's map.
func Areas(out io.Writer, areas []orchestrator.Area) {
	p := newPrinter(out)
	for _, area := range areas {
		title := p.paint(bold, plain.Line(area.Name, 200))
		if area.Cached {
			title += p.paint(faint, " (unchanged)")
		}
		p.linef("%s", title)
		p.block("  ", area.Summary)
		p.observations(area.Findings)
		p.linef("")
	}
}

// Patch writes a patch: byte for byte, unless it goes to a terminal.
func Patch(out io.Writer, patch []byte) error {
	if _, isTerminal := terminalWidth(out); !isTerminal {
		_, err := out.Write(patch)
		return err
	}
	p := newPrinter(out)
	for line := range strings.Lines(plain.Text(string(patch))) {
		if line = strings.TrimSuffix(line, "\n"); strings.HasPrefix(line, "+") {
			line = p.paint(green, line)
		} else if strings.HasPrefix(line, "-") {
			line = p.paint(red, line)
		}
		p.linef("%s", line)
	}
	return nil
}
