package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/stats"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// Runs lists runs, one to a line.
func (p Printer) Runs(runs []evidence.Run) {
	if len(runs) == 0 {
		p.Linef("No runs yet. Start one with `flow verify` or `flow run task.md`.")
		return
	}
	p.table("", lists.Map(runs, func(run evidence.Run) []string {
		started := run.Started.Local().Format("2006-01-02 15:04")
		return []string{string(run.ID), started, run.Kind, p.verdictOrStatus(run.Verdict, run.Status), plain.Line(run.Title, 70)}
	}))
}

// Collection says what `flow gc` has removed, or would.
func (p Printer) Collection(done evidence.Collection, keep evidence.Retention) {
	removed, kept := "Removed", "Kept"
	if keep.DryRun {
		removed, kept = "Would remove", "Would keep"
	}
	p.Linef("%s %s and %s (%s). %s %s (%s).", removed, plain.Count(done.Runs, "run"), plain.Count(done.Records, "record"),
		humanize.Bytes(uint64(done.FreedBytes)), kept, plain.Count(done.RunsKept, "run"), humanize.Bytes(uint64(done.KeptBytes)))
	if done.KeptBytes > keep.MaxBytes {
		p.Linef("That is over %s: the latest run, unfinished work and files written in the last two hours may stay whatever the limit.",
			humanize.Bytes(uint64(keep.MaxBytes)))
	}
}

// Stats writes a store's statistics as tables, and leaves out those that would be empty.
func (p Printer) Stats(summary stats.Summary, period stats.Period) {
	const listed = 10
	if summary.Total.Runs == 0 {
		p.Linef("No runs to count. Start one with `flow verify` or `flow run`.")
		return
	}
	if len(summary.Periods) > 1 {
		summary.Periods = append(slices.Clip(summary.Periods), summary.Total)
	}
	heading := func(first string) []string {
		return p.paintRow(bold, first, "RUNS", "VERIFIED", "REJECTED", "UNVERIFIED", "TRIES TO GREEN", "FALSE CLAIMS", "TOKENS", "COST")
	}
	p.table("", slices.Concat(
		[][]string{heading(map[stats.Period]string{"day": "DAY", "week": "WEEK OF", "month": "MONTH"}[period])},
		lists.Map(summary.Periods, runsRow),
		[][]string{nil, heading("MODEL OR HOST")},
		lists.Map(summary.Agents, runsRow)))
	p.statsTable(lists.Map(summary.Models, func(model stats.Model) []string {
		return []string{plain.Line(model.Name, 40), strconv.Itoa(model.ModelCalls),
			humanize.Comma(int64(model.InputTokens)), humanize.Comma(int64(model.OutputTokens)), spent(model.Spending)}
	}), "MODEL", "CALLS", "TOKENS IN", "TOKENS OUT", "COST")
	p.statsTable(lists.Map(summary.Gates[:min(listed, len(summary.Gates))], func(gate stats.GateTime) []string {
		return []string{plain.Line(gate.Name, 40), strconv.Itoa(gate.Runs), milliseconds(gate.MedianMS), milliseconds(gate.MaxMS)}
	}), "SLOWEST GATES", "RUNS", "MEDIAN", "LONGEST")
	p.statsTable(lists.Map(summary.Flaky[:min(listed, len(summary.Flaky))], func(test stats.FlakyTest) []string {
		name := plain.Line(cmp.Or(test.Test, "(not known)"), 80)
		return []string{name, plain.Line(test.Gate, 40), strconv.Itoa(test.Runs), test.Last.Local().Format(time.DateOnly)}
	}), "FLAKY TESTS", "GATE", "RUNS", "LAST")
}

func (p Printer) statsTable(rows [][]string, heading ...string) {
	if len(rows) > 0 {
		p.table("", append([][]string{nil, p.paintRow(bold, heading...)}, rows...))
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
