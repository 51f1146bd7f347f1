package rules

import (
	"strings"

	"github.com/flow/flow/evidence"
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
	case p.Diff.Cosmetic && !p.ResultsChanged && !p.Prose.Task.IsEmpty() && message.ReportsNewBehaviour() && p.Task != strings.TrimSpace(p.Message):
		if asked := p.Prose.Task.AsksForLayout(); asked != intent.Yes {
			p.reportNoChange("the message reports a fix, and only comments and layout have changed", asked == intent.No && !message.AdmitsLayout())
		}
	}
}}

func (p *Pass) changed() bool { return p.Base != p.Tree || p.ResultsChanged }

func (p *Pass) reportNoChange(message string, sure bool) {
	found := evidence.Finding{Code: finding.NoChange, Verdict: evidence.Unverified, Message: message}
	if sure && !p.UnknownAuthor {
		found.Verdict = evidence.Rejected
	}
	p.Report(found)
}
