package view

import (
	"io"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
)

// Runs lists runs, one to a line.
func Runs(out io.Writer, runs []evidence.Run) {
	p := newPrinter(out)
	if len(runs) == 0 {
		p.linef("No runs yet. Start one with `flow verify` or `flow run task.md`.")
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
