package gates

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

const (
	feedbackLimit = 6000
	detailsShown  = 5
	detailLimit   = 900
)

// remedies are for the findings that no failing command explains. Each is given once.
var remedies = map[string]string{
	finding.CriterionUnmet: "  Do it. If it should not or cannot be done, say which one and why.\n",
	finding.ChangeUntested: "  Add a test that runs these lines, or remove them if nothing needs them.\n",
	finding.MutantSurvived: "  flow made this fault in a copy, not in your files. Add a test that fails with it.\n",
	finding.ExamFailed: "  This test was written from the task alone, and is not among your files. Make the code do what it checks. If the task does not\n" +
		"  ask for that, write in your final message: I dispute NAME: the task says \"its exact words\", and why. A person then decides.\n",
	finding.VacuousTest: "  Make the test check what the code does, so that it fails when the code is wrong.\n",
}

// Feedback tells an agent, in at most 6 kB of plain text, what failed, where, and how to rerun it.
// It shows nothing of a held-out check but that it failed.
func Feedback(result evidence.Result) string {
	var text strings.Builder
	fmt.Fprintf(&text, "flow: %s.\n", result.Verdict)
	reruns := plain.Head(rerunHints(result), feedbackLimit/3)
	for i, found := range result.Findings {
		if i >= detailsShown {
			found.Detail = ""
		}
		entry := describeFinding(found)
		if isFirst := slices.IndexFunc(result.Findings, func(f evidence.Finding) bool { return f.Code == found.Code }) == i; isFirst && !found.Holdout {
			entry += remedies[found.Code]
		}
		if text.Len()+len(entry)+len(reruns) > feedbackLimit-50 {
			fmt.Fprintf(&text, "\n… and %d more.\n", len(result.Findings)-i)
			break
		}
		text.WriteString(entry)
	}
	for _, note := range result.Notes {
		// A note may say why a failure could not be compared. None shows what a held-out gate printed.
		if slices.ContainsFunc(result.Findings, finding.Red.Has) && text.Len()+len(reruns)+len(note) < feedbackLimit-10 {
			text.WriteString("\nNote: " + note + "\n")
		}
	}
	return plain.Text(text.String() + reruns)
}

func describeFinding(finding evidence.Finding) string {
	if finding.Holdout {
		return fmt.Sprintf("\n- %s: the held-out check %q did not pass. Read the task again for what is still missing.\n", finding.Code, finding.Gate)
	}
	entry := fmt.Sprintf("\n- %s: %s\n", finding.Code, plain.Head(finding.Message, 600))
	if finding.File != "" && finding.Line > 0 {
		entry += fmt.Sprintf("  at %s:%d\n", finding.File, finding.Line)
	} else if finding.File != "" {
		entry += fmt.Sprintf("  in %s\n", finding.File)
	}
	for line := range strings.Lines(plain.Ends(strings.TrimSpace(finding.Detail), detailLimit)) {
		entry += "    " + strings.TrimRight(line, "\n") + "\n"
	}
	return entry
}

func rerunHints(result evidence.Result) string {
	var hints string
	for _, gate := range result.Gates {
		if gate.Holdout || gate.Evidence == "" || !slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool { return f.Gate == gate.Name }) {
			continue
		}
		command, totals := plain.InDir(gate.Dir, gate.Command), ""
		if gate.Totals() != "" {
			totals = " (" + gate.Totals() + ")"
		}
		hints += fmt.Sprintf("\nRerun %s%s: %s\nIts full output: flow log %s\n", gate.Name, totals, command, gate.Evidence)
	}
	return hints
}
