package view

import (
	"github.com/dustin/go-humanize"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
)

// Runs lists runs, one to a line.
func (p Printer) Runs(runs []evidence.Run) {
	if len(runs) == 0 {
		p.Linef("No runs yet. Start one with `flow verify` or `flow run task.md`.")
		return
	}
	var rows [][]string
	for _, run := range runs {
		state := string(run.Status)
		if run.Verdict != "" {
			state = p.paint(verdictColor(run.Verdict), string(run.Verdict))
		}
		rows = append(rows, []string{string(run.ID), run.Started.Local().Format("2006-01-02 15:04"), run.Kind, state, plain.Line(run.Title, 70)})
	}
	p.table("", rows)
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
