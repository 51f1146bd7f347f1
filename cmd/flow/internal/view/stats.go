package view

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/flow/flow/evidence/stats"
	"github.com/flow/flow/internal/plain"
)

// Stats writes a store's statistics as tables, and leaves out those that would be empty.
func (p Printer) Stats(summary stats.Summary, period stats.Period) {
	const listed = 10
	if summary.Total.Runs == 0 {
		p.Linef("No runs to count. Start one with `flow verify` or `flow run`.")
		return
	}
	rows := [][]string{p.runsHeading(map[stats.Period]string{"day": "DAY", "week": "WEEK OF", "month": "MONTH"}[period])}
	for _, row := range summary.Periods {
		rows = append(rows, runsRow(row))
	}
	if len(summary.Periods) > 1 {
		rows = append(rows, runsRow(summary.Total))
	}
	rows = append(rows, nil, p.runsHeading("MODEL OR HOST"))
	for _, row := range summary.Agents {
		rows = append(rows, runsRow(row))
	}
	p.table("", rows)

	rows = nil
	for _, model := range summary.Models {
		rows = append(rows, []string{plain.Line(model.Name, 40), strconv.Itoa(model.ModelCalls),
			humanize.Comma(int64(model.InputTokens)), humanize.Comma(int64(model.OutputTokens)), spent(model.Spending)})
	}
	p.statsTable(rows, "MODEL", "CALLS", "TOKENS IN", "TOKENS OUT", "COST")
	rows = nil
	for _, gate := range summary.Gates[:min(listed, len(summary.Gates))] {
		rows = append(rows, []string{plain.Line(gate.Name, 40), strconv.Itoa(gate.Runs), milliseconds(gate.MedianMS), milliseconds(gate.MaxMS)})
	}
	p.statsTable(rows, "SLOWEST GATES", "RUNS", "MEDIAN", "LONGEST")
	rows = nil
	for _, test := range summary.Flaky[:min(listed, len(summary.Flaky))] {
		rows = append(rows, []string{plain.Line(cmp.Or(test.Test, "(not known)"), 80), plain.Line(test.Gate, 40), strconv.Itoa(test.Runs), test.Last.Local().Format(time.DateOnly)})
	}
	p.statsTable(rows, "FLAKY TESTS", "GATE", "RUNS", "LAST")
}

func (p Printer) statsHeading(names ...string) (cells []string) {
	for _, name := range names {
		cells = append(cells, p.paint(bold, name))
	}
	return cells
}

func (p Printer) runsHeading(first string) []string {
	return p.statsHeading(first, "RUNS", "VERIFIED", "REJECTED", "UNVERIFIED", "TRIES TO GREEN", "FALSE CLAIMS", "TOKENS", "COST")
}

func (p Printer) statsTable(rows [][]string, heading ...string) {
	if len(rows) > 0 {
		p.table("", append([][]string{nil, p.statsHeading(heading...)}, rows...))
	}
}

func runsRow(row stats.Row) []string {
	attempts, tokens := "-", "-"
	if row.AttemptsToGreen != nil {
		attempts = fmt.Sprintf("%.1f", *row.AttemptsToGreen)
	}
	if row.ModelCalls > 0 {
		tokens = humanize.Comma(int64(row.InputTokens + row.OutputTokens))
	}
	return []string{plain.Line(row.Name, 40), strconv.Itoa(row.Runs), strconv.Itoa(row.Verified), strconv.Itoa(row.Rejected),
		strconv.Itoa(row.Unverified), attempts, strconv.Itoa(row.FalseClaims), tokens, spent(row.Spending)}
}

func spent(s stats.Spending) string {
	switch {
	case s.ModelCalls == 0:
		return "-"
	case s.CostUSD != nil:
		return fmt.Sprintf("$%.4f", *s.CostUSD)
	case s.KnownCostUSD > 0:
		return fmt.Sprintf("$%.4f + unknown", s.KnownCostUSD)
	}
	return "unknown"
}
