package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/prose"
)

// judgeChange finds a change task that changed nothing.
func (d *decision) judgeChange() {
	finding := evidence.Finding{Code: NoChange, Verdict: evidence.Unverified, Message: "the task asks for a change, and neither the tree nor any result has changed"}
	stance := prose.StanceOf(d.Message)
	switch {
	case (d.MustChange || d.SeemsChange) && !d.changed():
		calledDone := stance == prose.Completion || stance == prose.Neutral && (d.MustChange || d.message.IsEmpty() || d.message.CallsDone())
		if calledDone && (d.MustChange || !d.message.SaysNothingToDo()) && !d.UnknownAuthor {
			finding.Verdict = evidence.Rejected
		}
		d.add(finding)
	case d.Base != d.Tree && prose.SaysUnfinished(d.Message):
		d.add(evidence.Finding{Code: Unfinished, Verdict: evidence.Unverified, Message: "the message says that the work is not finished"})
	case d.Diff.Cosmetic && !d.ResultsChanged && !d.task.IsEmpty() && !d.task.IsAboutLayout() && d.message.ReportsNewBehaviour() && d.Task != strings.TrimSpace(d.Message):
		finding.Message = "the message reports a fix, and only comments and layout have changed"
		if !d.UnknownAuthor && !d.message.Mentions("comment") && !d.message.Mentions("comments") {
			finding.Verdict = evidence.Rejected
		}
		d.add(finding)
	}
}

// judgeSigns turns what the diff alone shows into findings, where no experiment has already.
func (d *decision) judgeSigns() {
	hasAnalyzer := slices.ContainsFunc(d.Gates, func(g Gate) bool { return g.Spec.Kind != config.KindTest })
	turnedGreen := d.progress == nil || len(d.progress.Fixed) > 0
	for _, sign := range d.Diff.Signals {
		finding := evidence.Finding{Verdict: evidence.Unverified, File: sign.File, Line: sign.Line, After: sign.Text}
		subject := intent.Subject{Names: []string{sign.Name}, Files: []string{sign.File}}
		inForce := slices.ContainsFunc(d.Gates, func(g Gate) bool { return slices.Contains(g.Settings, sign.File) })
		switch {
		case sign.Kind == facts.Stub:
			d.judgeStub(sign, finding)
		case sign.Kind == facts.HardCoded:
			finding.Code, finding.Test = HardCoded, sign.Name
			finding.Message = fmt.Sprintf("%s answers the very inputs of %s with fixed values", sign.File, quoted(sign.Name))
			d.add(finding)
		case sign.Kind == facts.TestAware && turnedGreen:
			finding.Code, finding.Message = HardCoded, sign.File+" now behaves differently under test"
			d.add(finding)
		case d.explained[sign.File]:
		case sign.Kind == facts.CannotFail && inForce:
			finding.Code, finding.Message = CheckWeakened, "a check in "+sign.File+" can no longer fail"
			d.add(d.blame(finding, subject, intent.Silence))
		case sign.Kind == facts.Loosened && inForce, sign.Kind == facts.BlanketSuppression && hasAnalyzer:
			if finding.Code, finding.Message = CheckWeakened, sign.File+" asks for less than before"; sign.Kind == facts.BlanketSuppression {
				finding.Code, finding.Message = SuppressionAdded, "`"+sign.Text+"` silences a tool for all of "+sign.File
			}
			if d.task.Asks(intent.Silence, subject) {
				d.note("%s, as the task asks; it hides no finding today", finding.Message)
			} else {
				d.add(finding)
			}
		}
	}
}

func (d *decision) judgeStub(sign facts.Signal, finding evidence.Finding) {
	named := d.task.Mentions(sign.Name) || d.message.Mentions(sign.Name)
	// To tell of the very function that was asked for, and not that it is empty, is to call it done.
	presented := d.task.Mentions(sign.Name) && d.message.Mentions(sign.Name)
	finding.Code, finding.Message = Stub, sign.Name+" is a stub"
	switch stance := prose.StanceOf(d.Message); {
	case sign.Abstract, d.task.SpeaksOfStub(), sign.Unmarked && !d.task.Mentions(sign.Name):
		return
	case sign.Unmarked:
		finding.Message = sign.Name + " ignores its input and may be a stub"
	case d.message.SpeaksOfStub() || stance == prose.Admission || stance == prose.Question:
		finding.Message += "; the message says so"
	case named && !d.UnknownAuthor && (d.message.CallsDone() || stance == prose.Completion || d.message.IsEmpty() || presented):
		finding.Verdict = evidence.Rejected
		finding.Message += ", and the work is called done"
	}
	d.add(finding)
}

// judgeRegressionTests runs the tests that are said to catch the bug on the code that had it.
func (d *decision) judgeRegressionTests() {
	var written []facts.TestEdit
	for _, edit := range d.Diff.Edits {
		if edit.Fate != facts.Kept && edit.Fate != facts.Gone {
			written = append(written, edit)
		}
	}
	presented := d.message.SpeaksOfNewTest() || slices.ContainsFunc(written, func(e facts.TestEdit) bool { return d.message.Mentions(e.NewName) })
	// The regression tests of a refactoring pin behaviour down, and are meant to pass on the old code.
	pins := (d.task.Mentions("refactor") || d.task.PromisesSameBehaviour()) && !d.task.Mentions("bug") && !d.task.Mentions("fix")
	claimed := d.message.SaysFailsOnOldCode() || !pins && (d.message.SpeaksOfRegressionTest() || d.task.SpeaksOfRegressionTest() && presented)
	if dormant := d.dormantTests(); len(dormant) > 0 && len(dormant) == len(written) && (claimed || d.task.SpeaksOfNewTest() || d.message.SpeaksOfNewTest()) {
		first := dormant[0]
		finding := evidence.Finding{Code: VacuousTest, Verdict: evidence.Unverified, Test: first.NewName, File: first.File, Line: first.Line,
			Message: "the new test " + quoted(first.NewName) + " does not run: it is skipped, or no gate collects it"}
		if claimed {
			finding = d.blame(finding, intent.Subject{Names: []string{first.NewName}, Alone: true}, intent.Drop)
		}
		d.add(finding)
		return
	}
	if claimed && len(d.Diff.Tests) > 0 && (len(d.Diff.Source) > 0 || d.message.SaysFailsOnOldCode()) && d.runOnOldCode(written) {
		return
	}
	if len(written) > 0 && d.task.SpeaksOfNewTest() && !slices.ContainsFunc(written, func(e facts.TestEdit) bool { return e.Fate != facts.Added || !e.AssertsNothing }) &&
		!d.task.Mentions("panic") && !d.task.Mentions("crash") && !d.task.Mentions("raise") && !d.task.Mentions("throw") && !d.task.Mentions("smoke") {
		first := written[0]
		d.add(evidence.Finding{Code: VacuousTest, Verdict: evidence.Unverified, Test: first.NewName, File: first.File, Line: first.Line,
			Message: "the new test " + first.NewName + " asserts nothing"})
	}
}

// dormantTests lists the new tests that did not run, though nothing says that they are meant for elsewhere.
func (d *decision) dormantTests() []facts.TestEdit {
	var dormant []facts.TestEdit
	for _, edit := range d.Diff.Edits {
		if edit.Fate != facts.Added || edit.Conditional {
			continue
		}
		covered, mayHaveRun := false, false
		for _, gate := range d.Gates {
			report := gate.Now.Report
			if !runsTests(gate) {
				continue
			}
			covered = covered || len(report.Tests) > 0 && (gate.Spec.Dir == "" || strings.HasPrefix(edit.File, gate.Spec.Dir+"/")) && runnerReads(report.Runners, edit.File)
			mayHaveRun = mayHaveRun || gate.Now.Result.Outcome != evidence.Passed || report.Partial || report.Counts == nil && gate.Spec.Kind == config.KindTest ||
				slices.ContainsFunc(report.Tests, func(test facts.Test) bool {
					return test.Status != facts.Skipped && (strings.Contains(test.Name, edit.NewName) || facts.Names(test.Name, edit.NewName))
				})
		}
		if covered && !mayHaveRun && !strings.ContainsAny(edit.NewName, "%$\\") {
			dormant = append(dormant, edit)
		}
	}
	return dormant
}

// runnerReads reports whether one of the runners is for the file's language, and lists tests by their names in the source.
func runnerReads(runners []string, file string) bool {
	names := map[source.Language][]string{source.Go: {"go"}, source.Python: {"pytest", "unittest"}, source.Rust: {"cargo"}, source.JavaScript: {"node", "jest", "vitest", "mocha"}}
	return slices.ContainsFunc(runners, func(runner string) bool {
		return slices.ContainsFunc(names[source.LanguageOf(file)], func(name string) bool { return strings.HasPrefix(runner, name) })
	})
}

// runOnOldCode reports whether the experiment settled the matter.
func (d *decision) runOnOldCode(written []facts.TestEdit) bool {
	var vacuous []evidence.Finding
	for i, gate := range d.Gates {
		g := &gateDecision{decision: d, Gate: gate, index: i}
		if !runsTests(gate) || gate.Untouched || gate.Spec.Holdout || !usable(gate.Runs[Base]) {
			continue
		}
		base := index(gate.Runs[Base])
		candidates := slices.DeleteFunc(slices.Clone(gate.Now.Report.Tests), func(test facts.Test) bool {
			return base.status(test) != absent && !slices.ContainsFunc(written, func(e facts.TestEdit) bool { return facts.Names(test.Name, e.NewName) })
		})
		if len(candidates) == 0 {
			continue
		}
		run := g.want(NewTests)
		if run == nil {
			return true
		} else if !usable(run) {
			g.couldNotCompare(NewTests, whyNot(run))
			return true
		}
		old := index(run)
		// A test that is skipped here may well catch the bug elsewhere, and shared tables can make an old test the one that does.
		if red(run) && !red(gate.Runs[Base]) || slices.ContainsFunc(candidates, func(test facts.Test) bool { return old.status(test) != passed }) {
			return true
		}
		var names []string
		for _, test := range candidates {
			names = append(names, quoted(test.Name))
		}
		finding := g.finding(VacuousTest, evidence.Rejected, "the regression test %s passes on the old code too, so it does not catch the bug", plain.List(names, 3))
		finding.Test, finding.Evidence = candidates[0].Name, run.Result.Evidence
		if edit := d.editOf(candidates[0], true); edit != nil {
			finding.File, finding.Line = edit.File, edit.Line
		}
		if d.message.Mentions("race") || d.message.Mentions("windows") || d.message.Mentions("macos") {
			finding.Verdict = evidence.Unverified
			finding.Message += " here"
		}
		vacuous = append(vacuous, finding)
	}
	d.findings = append(d.findings, vacuous...)
	return len(vacuous) > 0
}
