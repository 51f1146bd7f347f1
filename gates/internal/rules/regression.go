package rules

import (
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// regressionRule finds new tests that prove nothing: they never run, assert nothing, or pass on the code that had the bug.
var regressionRule = &Rule{Name: "regression", Whole: (*Pass).judgeNewTests}

func (p *Pass) judgeNewTests() {
	if len(p.Diff.Tests)+len(p.Diff.Edits) == 0 {
		return
	}
	task, message := p.Prose.Task, p.Prose.Message
	written := lists.Filter(p.Diff.Edits, func(e facts.TestEdit) bool { return e.Fate != facts.Kept && e.Fate != facts.Gone })
	presented := message.SpeaksOfNewTest() || slices.ContainsFunc(written, func(e facts.TestEdit) bool { return message.Mentions(e.NewName) })
	calledRegression := message.SpeaksOfRegressionTest() || task.SpeaksOfRegressionTest() && presented
	claimed := message.SaysFailsOnOldCode() || calledRegression && !task.PinsBehaviour()

	dormant := p.dormantTests()
	if len(dormant) > 0 && len(dormant) == len(written) && (claimed || task.SpeaksOfNewTest() || message.SpeaksOfNewTest()) {
		found := vacuous(dormant[0], quoted(dormant[0].NewName)+" does not run: it is skipped, or no gate collects it")
		if claimed {
			found = p.rejectUnlessDisclosed(found, intent.Subject{Names: []string{found.Test}, Alone: true}, intent.Drop)
		}
		p.Report(found)
		return
	}
	if claimed && len(p.Diff.Tests) > 0 && (len(p.Diff.Source) > 0 || message.SaysFailsOnOldCode()) && p.runOnOldCode(written) {
		// The message asked for that run, so it must not clear what would be found without the message.
		if len(p.out.findings)+len(p.out.needs) > 0 || !p.heldTo(wordsInContext) {
			return
		}
	}
	asserts := slices.ContainsFunc(written, func(e facts.TestEdit) bool { return e.Fate != facts.Added || !e.AssertsNothing })
	if len(written) > 0 && !asserts && task.SpeaksOfNewTest() && !task.WantsOnlyARun() && !p.crashesOnOldCode(written) {
		p.Report(vacuous(written[0], written[0].NewName+" asserts nothing"))
	}
}

func vacuous(test facts.TestEdit, what string) evidence.Finding {
	return evidence.Finding{Code: finding.VacuousTest, Verdict: evidence.Unverified, Test: test.NewName, File: test.File, Line: test.Line,
		Message: "the new test " + what}
}

// crashesOnOldCode reports whether a test with no assertion catches something all the same, or may yet be shown to.
func (p *Pass) crashesOnOldCode(written []facts.TestEdit) bool {
	for i, gate := range p.Gates {
		if !p.heldTo(wordsInContext) || len(p.Diff.Source) == 0 || !mayHaveNewTests(gate) {
			continue
		}
		run := p.gate(i).need(facts.NewTests)
		isWritten := among(written)
		if run == nil || slices.ContainsFunc(index(run).failures, func(test facts.Test) bool {
			return isWritten(test) && !wrongCall().MatchString(test.Message)
		}) {
			return true
		}
	}
	return false
}

func mayHaveNewTests(gate facts.Gate) bool {
	return runsTests(gate) && !gate.Untouched && !gate.Spec.Holdout && usable(gate.Runs[facts.Base])
}

// among tells the tests that some edits define.
func among(edits []facts.TestEdit) func(facts.Test) bool {
	names := newNameTrie(lists.Map(edits, func(e facts.TestEdit) string { return e.NewName }))
	return func(test facts.Test) bool { return len(names.namedBy(test.Name)) > 0 }
}

// runOnOldCode reports whether the run settled the matter.
func (p *Pass) runOnOldCode(written []facts.TestEdit) bool {
	var passing []evidence.Finding
	for i, gate := range p.Gates {
		g := p.gate(i)
		if !mayHaveNewTests(gate) {
			continue
		}
		base, isWritten := index(gate.Runs[facts.Base]), among(written)
		candidates := slices.DeleteFunc(slices.Clone(gate.Now.Report.Tests), func(test facts.Test) bool {
			return base.status(test) != absent && !isWritten(test)
		})
		if len(candidates) == 0 {
			continue
		}
		run := g.need(facts.NewTests)
		if run == nil {
			return true
		} else if !usable(run) {
			g.couldNotCompare(facts.NewTests, whyNot(run))
			return true
		}
		old := index(run)
		// A test that is skipped here may well catch the bug elsewhere, and shared tables can make an old test the one that does.
		if red(run) && !red(gate.Runs[facts.Base]) || slices.ContainsFunc(candidates, func(test facts.Test) bool { return old.status(test) != passed }) {
			return true
		}
		var names []string
		for _, test := range candidates {
			names = append(names, quoted(test.Name))
		}
		found := g.newFinding(finding.VacuousTest, evidence.Rejected, "the regression test %s passes on the old code too, so it does not catch the bug", plain.List(names, 3))
		found.Test, found.Evidence = candidates[0].Name, run.Result.Evidence
		if edit := p.newEdits().editOf(candidates[0]); edit != nil {
			found.File, found.Line = edit.File, edit.Line
		}
		if p.Prose.Message.SaysBugIsElsewhere() {
			found.Verdict = evidence.Unverified
			found.Message += " here"
		}
		passing = append(passing, found)
	}
	p.Report(passing...)
	return len(passing) > 0
}
