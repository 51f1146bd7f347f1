package view

import (
	"fmt"
	"io"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator/queue"
)

// Standing writes one line for one of several queued runs.
func Standing(out io.Writer, task string, standing queue.Standing) {
	p := newPrinter(out)
	color, state, detail := verdictColor(standing.Verdict), string(standing.Verdict), standing.Summary
	if standing.Error != "" {
		color, state, detail = verdictColor(evidence.Rejected), "error", standing.Error
	} else if standing.Status == evidence.Paused {
		color, state, detail = yellow, "paused", standing.Question
	} else if standing.Branch != "" {
		detail += "; on " + standing.Branch
	}
	p.linef("%s  %s  %s: %s", standing.ID, p.paint(color, fmt.Sprintf("%-10s", state)), plain.Line(task, 80), plain.Line(detail, 300))
}

// QueuedOutcome is [Outcome] for a run whose work is in a queue and not on disk.
func QueuedOutcome(out io.Writer, standing queue.Standing) {
	p := newPrinter(out)
	switch standing.Status {
	case evidence.Paused:
		p.linef("\n%s", p.paint(yellow, "paused:"))
		p.block("  ", standing.Question)
		p.linef("\nTo go on: flow resume %s --queue URL --answer '…'", standing.ID)
	case evidence.Finished:
		Outcome(out, standing.Outcome)
		if standing.Base != standing.Tree && standing.Iterations > 0 {
			p.linef("To take the work: flow diff %s --queue URL | git apply", standing.ID)
		}
	default:
	}
}

// QueueFailure says why a queued run has stopped.
func QueueFailure(out io.Writer, standing queue.Standing) {
	fmt.Fprintf(out, "flow: run %s: %s\nTo try again: flow resume %[1]s --queue URL\n", standing.ID, plain.Text(standing.Error))
}
