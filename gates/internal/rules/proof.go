package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// proofRule holds the work to the proof that flow.yml requires, and finds new tests that catch nothing.
var proofRule = &Rule{Name: "proof", Requires: []*Rule{regressionRule}, Whole: func(p *Pass) {
	if p.Proof == nil {
		return
	}
	if p.Proof.Settings.Coverage == config.ProofRequire {
		p.requireLines()
	}
	if p.Proof.Settings.Mutation == config.ProofRequire {
		p.requireCatches()
	} else if p.Proof.Untried != "" && p.Proof.Caught+len(p.Proof.Survivors) == 0 {
		p.note("no mutant was tried: %s", p.Proof.Untried)
	} else if p.Proof.Untried != "" {
		p.note("a mutant got no answer: %s", p.Proof.Untried)
	}
	if len(p.Proof.Unnoticed) > 0 && len(p.outputsOf(regressionRule)[0].findings) == 0 {
		p.judgeUnnoticed()
	}
}}

// required does not send an agent back for tests that it was told not to write.
func (p *Pass) required() evidence.Verdict {
	if p.Prose.Permits.ForbidsTests() {
		return evidence.Unverified
	}
	return evidence.Rejected
}

func (p *Pass) requireLines() {
	for unrun := p.Proof.Unrun; len(unrun) > 0; {
		its := lists.Filter(unrun, func(lines evidence.Lines) bool { return lines.File == unrun[0].File })
		places := lists.Map(its, evidence.Lines.String)
		p.Report(evidence.Finding{Code: finding.ChangeUntested, Verdict: p.required(), File: its[0].File, Line: its[0].Line,
			Message: fmt.Sprintf("no test runs %s (%s)", plain.Count(countLines(its), "changed line"), plain.List(places, 3)),
			Detail:  plain.Head(strings.Join(places, "\n"), 2000)})
		unrun = slices.DeleteFunc(slices.Clone(unrun), func(lines evidence.Lines) bool { return lines.File == its[0].File })
	}
	for _, file := range p.Proof.Unmeasured {
		p.Report(evidence.Finding{Code: finding.ChangeUntested, Verdict: evidence.Unverified, File: file.File,
			Message: fmt.Sprintf("the changed lines of %s were not measured: %s", file.File, file.Reason)})
	}
}

func (p *Pass) requireCatches() {
	for _, m := range p.Proof.Survivors {
		p.Report(evidence.Finding{Code: finding.MutantSurvived, Verdict: p.required(), File: m.File, Line: m.Line, Evidence: m.Evidence,
			Message: "no test notices a mutant at " + describeMutant(m)})
	}
	if p.Proof.Untried != "" {
		p.Report(evidence.Finding{Code: finding.MutantSurvived, Verdict: evidence.Unverified, Message: "mutants were not all tried: " + p.Proof.Untried})
	}
}

func describeMutant(m evidence.Mutant) string {
	return fmt.Sprintf("%s:%d: %s → %s", m.File, m.Line, m.Before, m.After)
}

// judgeUnnoticed spares tests that were asked only to run, and those that fail on the old code.
func (p *Pass) judgeUnnoticed() {
	written := lists.Filter(p.Diff.Edits, func(e facts.TestEdit) bool { return e.Fate != facts.Kept && e.Fate != facts.Gone })
	if p.Prose.Task.WantsOnlyARun() || p.crashesOnOldCode(written) {
		return
	}
	for _, code := range p.Proof.Unnoticed {
		what := fmt.Sprintf("%s notices no fault in %s: it passes on each of %s", quoted(code.Test.NewName), code.Function, plain.Count(len(code.Mutants), "mutant"))
		if code.Emptied {
			what = fmt.Sprintf("%s passes with an empty %s, as do all the others", quoted(code.Test.NewName), code.Function)
		}
		found := vacuous(code.Test, what)
		found.Detail, found.Evidence = strings.Join(lists.Map(code.Mutants, describeMutant), "\n"), code.Mutants[0].Evidence
		p.Report(found)
	}
}

func countLines(ranges []evidence.Lines) (count int) {
	for _, lines := range ranges {
		count += lines.EndLine - lines.Line + 1
	}
	return count
}

// shownProof is nil where there is nothing to tell.
func (r *review) shownProof() *evidence.Proof {
	known := r.Proof
	if known == nil || len(known.Ran)+len(known.Unrun)+len(known.Unmeasured)+len(known.Survivors)+known.Caught == 0 {
		return nil
	}
	asks := func(level string, found int) bool {
		return level == config.ProofAsk && found > 0 && !r.Prose.Permits.ForbidsTests()
	}
	return &evidence.Proof{
		Changed: countLines(known.Ran) + countLines(known.Unrun), Run: countLines(known.Ran),
		Unrun: append([]evidence.Lines{}, known.Unrun...), Ran: append([]evidence.Lines{}, known.Ran...),
		Unmeasured: append([]evidence.Unmeasured{}, known.Unmeasured...),
		Mutants:    known.Caught + len(known.Survivors), Survivors: append([]evidence.Mutant{}, known.Survivors...),
		AskUnrun: asks(known.Settings.Coverage, len(known.Unrun)), AskSurvivors: asks(known.Settings.Mutation, len(known.Survivors)),
	}
}
