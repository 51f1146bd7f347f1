package rules

import (
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/prose"
)

// stubRule finds a function that is called done and has a placeholder for a body.
var stubRule = &Rule{Name: "stub", Whole: func(p *Pass) {
	for _, signal := range p.Diff.SignalsOf(facts.Stub) {
		if !signal.Abstract && (!signal.Unmarked || p.Prose.Task.Mentions(signal.Name)) {
			p.judgeStub(signal)
		}
	}
}}

func (p *Pass) judgeStub(signal facts.Signal) {
	message, stance := p.Prose.Message, p.Prose.Ending.Stance
	inTask, inMessage := p.Prose.Task.Mentions(signal.Name), message.Mentions(signal.Name)
	// A message that names the very function asked for, and does not say that it is empty, calls it done.
	calledDone := message.CallsDone() || stance == prose.Completion || message.IsEmpty() || inTask && inMessage
	found := findingAt(signal, finding.Stub, signal.Name+" is a stub")
	switch asked, quote := p.asksForStub(signal.Name); {
	case asked == intent.Yes && !p.heldTo(wordsInContext):
		return
	case asked == intent.Yes:
		found.Waiver = askedBy(quote)
	case signal.Unmarked:
		found.Message = signal.Name + " ignores its input and may be a stub"
	case asked == intent.Maybe:
		found.Message += "; the task may ask for it, but does not name it"
	case message.AdmitsStub(signal.Name) || stance == prose.Admission || stance == prose.Question:
		found.Message += "; the message says so"
	case (inTask || inMessage) && calledDone && !p.UnknownAuthor:
		found.Verdict = evidence.Rejected
		found.Message += ", and the work is called done"
	}
	p.Report(found)
}
