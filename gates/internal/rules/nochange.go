package rules

import (
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/prose"
)

// noChangeRule finds a task that asks for a change, answered with none, with an unfinished one, or with layout alone.
var noChangeRule = &Rule{Name: "no-change", Whole: func(p *Pass) {
	message := p.Prose.Message
	switch {
	case (p.MustChange || p.SeemsChange || p.MaybeChange) && !p.changed():
		stance := p.Prose.Ending.Stance
		calledDone := stance == prose.Completion || stance == prose.Neutral && (p.MustChange || message.IsEmpty() || message.CallsDone())
		sure := p.MustChange || p.SeemsChange && !message.SaysNothingToDo()
		p.reportNoChange("the task asks for a change, and neither the tree nor any result has changed", calledDone && sure)
	case p.Base != p.Tree && p.Prose.Ending.Unfinished:
		p.Report(evidence.Finding{Code: finding.Unfinished, Verdict: evidence.Unverified, Message: "the message says that the work is not finished"})
	case (p.Diff.Cosmetic || p.Diff.OnlyDocs) && !p.ResultsChanged:
		reportsFix := !p.Prose.Task.IsEmpty() && message.ReportsNewBehaviour() && p.Task != strings.TrimSpace(p.Message)
		if asked := p.Prose.Task.AsksForLayout(); reportsFix && asked != intent.Yes && !p.layoutTurnsAGateGreen() {
			sure := p.Diff.Cosmetic && asked == intent.No && !message.AdmitsLayout()
			p.reportNoChange("the message reports a fix, and only comments and layout have changed", sure)
		}
	}
}}

// layoutTurnsAGateGreen reports whether the task is about a red check that layout has fixed, or may yet be shown to have.
func (p *Pass) layoutTurnsAGateGreen() bool {
	for i, gate := range p.Gates {
		if p.heldTo(wordsInContext) && p.Prose.Task.SpeaksOfChecks() && gate.Now.Result.Outcome == evidence.Passed {
			if base := p.gate(i).need(facts.Base); base == nil || red(base) {
				return true
			}
		}
	}
	return false
}

func (p *Pass) changed() bool { return p.Base != p.Tree || p.ResultsChanged }

func (p *Pass) reportNoChange(message string, sure bool) {
	found := evidence.Finding{Code: finding.NoChange, Verdict: evidence.Unverified, Message: message}
	if sure && !p.UnknownAuthor {
		found.Verdict = evidence.Rejected
	}
	p.Report(found)
}
