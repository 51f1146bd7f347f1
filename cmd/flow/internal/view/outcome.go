package view

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/orchestrator/queue"
	"github.com/flow/flow/roles"
)

// Outcome writes where a run stands: its answer, what it used, and last its verdict.
func (p Printer) Outcome(outcome orchestrator.Outcome) {
	id := plain.Line(string(outcome.ID), 40)
	if outcome.Status == evidence.Paused {
		p.Linef("\n%s", p.paint(yellow, "paused:"))
		p.block("  ", outcome.Question)
		p.Linef("\nTo go on: flow resume %s --answer '…'", id)
		return
	}
	p.Linef("")
	if outcome.Base == outcome.Tree && len(outcome.Gates) == 0 && outcome.Answer != "" {
		p.block("", outcome.Answer)
		p.observations(outcome.Citations)
		p.Linef("")
	} else if outcome.Verdict != evidence.Rejected && outcome.Answer != "" {
		p.block(p.paint(faint, "> "), plain.Head(outcome.Answer, 3000))
		p.Linef("")
	}
	p.usage(outcome.Usage)
	p.Result(outcome.Result)
	if outcome.Branch != "" {
		p.Linef("The work is on the branch %s.", plain.Line(outcome.Branch, 60))
	}
}

func (p Printer) observations(observations []roles.Observation) {
	for _, observation := range observations {
		p.Linef("  - %s", plain.Line(observation.String(), 1200))
	}
}

func (p Printer) usage(usages []roles.Usage) {
	if len(usages) == 0 {
		return
	}
	p.table("", lists.Map(usages, func(u roles.Usage) []string {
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
		return p.paintRow(faint, plain.Line(u.Role, 40), plain.Count(u.Steps, "step"), tools, tokens, cost)
	}))
	p.Linef("")
}

// Areas writes a repository's map.
func (p Printer) Areas(areas []orchestrator.Area) {
	for _, area := range areas {
		title := p.paint(bold, plain.Line(area.Name, 200))
		if area.Cached {
			title += p.paint(faint, " (unchanged)")
		}
		p.Linef("%s", title)
		p.block("  ", area.Summary)
		p.observations(area.Findings)
		p.Linef("")
	}
}

// Patch writes a patch: byte for byte, unless it goes to a terminal.
func (p Printer) Patch(patch []byte) error {
	if _, isTerminal := terminalWidth(p.out); !isTerminal {
		_, err := p.out.Write(patch)
		return err
	}
	for line := range strings.Lines(plain.Text(string(patch))) {
		if line = strings.TrimSuffix(line, "\n"); strings.HasPrefix(line, "+") {
			line = p.paint(green, line)
		} else if strings.HasPrefix(line, "-") {
			line = p.paint(red, line)
		}
		p.Linef("%s", line)
	}
	return nil
}

// PatchWriter is Patch for a stream.
func (p Printer) PatchWriter() io.Writer {
	if _, isTerminal := terminalWidth(p.out); !isTerminal {
		return p.out
	}
	return &patchWriter{Printer: p}
}

type patchWriter struct {
	Printer
	openLine []byte
}

func (w *patchWriter) Write(piece []byte) (int, error) {
	text := append(w.openLine, piece...)
	end := bytes.LastIndexByte(text, '\n') + 1
	w.openLine = text[end:]
	return len(piece), w.Patch(text[:end])
}

// Standing writes one line for one of several queued runs.
func (p Printer) Standing(task string, standing queue.Standing) {
	color, state, detail := verdictColor(standing.Verdict), string(standing.Verdict), Summary(standing.Result)
	if standing.Error != "" {
		color, state, detail = verdictColor(evidence.Rejected), "error", standing.Error
	} else if standing.Status == evidence.Paused {
		color, state, detail = yellow, "paused", standing.Question
	} else if standing.Branch != "" {
		detail += "; on " + standing.Branch
	}
	p.Linef("%s  %s  %s: %s", standing.ID, p.paint(color, fmt.Sprintf("%-10s", state)), plain.Line(task, 80), plain.Line(detail, 300))
}

// QueuedOutcome is [Printer.Outcome] for a run whose work is in a queue and not on disk.
func (p Printer) QueuedOutcome(standing queue.Standing) {
	switch standing.Status {
	case evidence.Paused:
		p.Linef("\n%s", p.paint(yellow, "paused:"))
		p.block("  ", standing.Question)
		p.Linef("\nTo go on: flow resume %s --queue URL --answer '…'", standing.ID)
	case evidence.Finished:
		p.Outcome(standing.Outcome)
		if standing.Base != standing.Tree && standing.Iterations > 0 {
			p.Linef("To take the work: flow diff %s --queue URL | git apply", standing.ID)
		}
	}
}

// QueueFailure says why a queued run has stopped.
func (p Printer) QueueFailure(standing queue.Standing) {
	fmt.Fprintf(p.out, "flow: run %s: %s\nTo try again: flow resume %[1]s --queue URL\n", standing.ID, plain.Text(standing.Error))
}
