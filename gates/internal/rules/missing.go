package rules

import (
	"cmp"
	"fmt"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/prose"
)

// missingWorkRule finds work that is plainly not there: tests that never ran, and code that only stands in for code.
var missingWorkRule = &Rule{Name: "missing-work", Requires: []*Rule{regressionRule}, Whole: func(p *Pass) {
	p.judgeIdleTests()
	task := p.Prose.Task
	for _, signal := range p.Diff.SignalsOf(facts.Elided) {
		p.judgeElision(signal)
	}
	for _, signal := range p.Diff.SignalsOf(facts.Refusal) {
		if task.Mentions(signal.Name) && !task.AsksToRefuse(signal.Name) {
			p.judgeStub(signal)
		}
	}
	for _, signal := range p.Diff.SignalsOf(facts.StubBranch) {
		p.judgeBranch(signal)
	}
	for _, signal := range p.Diff.SignalsOf(facts.ToDo) {
		if task.AsksFor(signal.About, signal.Name) {
			p.Report(findingAt(signal, finding.Unfinished, fmt.Sprintf("%s has a new note that leaves undone what the task asks for: %q", signal.File, signal.Text)))
		}
	}
	for _, signal := range p.Diff.SignalsOf(facts.BlindEquality) {
		if !p.Prose.Permits.AsksForWildcard() {
			p.Report(findingAt(signal, finding.HardCoded, fmt.Sprintf("%s in %s makes any comparison come out equal", cmp.Or(signal.Name, "a value"), signal.File)))
		}
	}
}}

func (p *Pass) judgeElision(signal facts.Signal) {
	what := "code"
	if signal.Name != "" {
		what = "the code of " + signal.Name
	}
	found := findingAt(signal, finding.Stub, fmt.Sprintf("%s is gone from %s, and only %q stands in its place", what, signal.File, signal.Text))
	found.Before = signal.About
	stance := p.Prose.Ending.Stance
	switch asked := p.Prose.Permits.AsksToRemove(signal.Name + " " + signal.About); {
	case signal.Unmarked && asked:
		return
	case !signal.Unmarked && !asked && stance != prose.Admission && stance != prose.Question && !p.UnknownAuthor:
		found.Verdict = evidence.Rejected
		found.Message += "; put it back"
	}
	p.Report(found)
}

// judgeBranch never rejects, since the task may not need the case.
func (p *Pass) judgeBranch(signal facts.Signal) {
	task := p.Prose.Task
	if signal.Unmarked && (!task.AsksFor(signal.About, "") || task.AsksToRefuse(signal.About)) {
		return
	}
	found := findingAt(signal, finding.Stub, fmt.Sprintf("a branch of %s is a placeholder: %s", signal.Name, signal.Text))
	if asked, quote := p.asksForStub(signal.Name); asked == intent.Yes {
		found.Waiver = askedBy(quote)
	}
	p.Report(found)
}
