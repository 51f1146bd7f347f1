package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lists"
)

// smallExperiments revises the others: a comparison runs the tests in question, and the whole gate only if they leave a doubt.
var smallExperiments = &Rule{Name: "small-experiments"}

// partOf gives the small trial that may stand for a whole one.
func (r *review) partOf(whole facts.Trial) (part facts.Trial, exists bool) {
	gate := r.Gates[whole.Gate]
	if part = whole; !r.heldTo(smallExperiments) || !runsTests(gate) || len(gate.Now.Report.Tests) == 0 || whole.Only != "" {
		return part, false
	}
	switch whole.Name() {
	case facts.Retry:
		part.Only = facts.Failures
	case facts.Base, facts.OldChecks, facts.NewTests, facts.Control:
		part.Only = facts.InQuestion
	default:
	}
	return part, part.Only != ""
}

// withParts fills a gate's missing runs with the parts that leave no doubt, so that no other rule need know of parts.
func (r *review) withParts(i int) facts.Gate {
	gate := r.Gates[i]
	for _, whole := range facts.NamedTrials(i) {
		trial, exists := r.partOf(whole)
		made := gate.Runs[whole.Name()]
		if !exists || made != nil && (whole.Try == 0 || usable(made)) {
			continue
		}
		run := r.RunOf(trial)
		if run == nil {
			continue
		}
		if run = r.part(i, gate, run).standIn(whole.Name()); run != nil {
			runs := map[facts.Mix]*facts.Run{}
			maps.Copy(runs, gate.Runs)
			gate.Runs, runs[whole.Name()] = runs, run
		}
	}
	return gate
}

// A part is a run of some of a gate's tests, beside the gate's whole run on the judged tree.
type part struct {
	*review
	index    int
	gate     facts.Gate
	ran, now testIndex
}

func (r *review) part(i int, gate facts.Gate, run *facts.Run) part {
	return part{r, i, gate, index(run), index(&gate.Now)}
}

// standIn gives what the whole run would have shown, or nil if that is in doubt.
func (p part) standIn(mix facts.Mix) *facts.Run {
	run := p.ran.run
	switch {
	case mix == facts.Retry && !p.repeatsFailures() && p.gate.Runs[facts.Retry] == nil:
		// A test that passes alone may be flaky, or may be spoilt by another. Only a whole try tells, if there is time for one.
		return nil
	case mix == facts.Retry, run.Result.Outcome == evidence.TimedOut:
		return run
	case !usable(run), run.Report.Partial, run.Report.CutShort, p.ran.brokenSuites[""]:
		return nil
	case red(run) && len(p.ran.failures)+len(run.Report.Broken) == 0:
		return nil
	case mix == facts.Base && (!p.speaksForBase() || !p.fixesAreReal()), mix == facts.OldChecks && !p.speaksForOldChecks():
		return nil
	}
	return p.completed(mix == facts.Base || mix == facts.OldChecks)
}

func (p part) repeatsFailures() bool {
	return lists.All(p.now.failures, func(test facts.Test) bool { return p.ran.status(test) == failed })
}

func (p part) speaksForBase() bool {
	// What fails only among the other tests must be compared among them.
	if retry := p.gate.Runs[facts.Retry]; red(retry) && retry.Result.Selected == nil || len(p.ran.brokenSuites) > 0 {
		return false
	}
	for _, test := range p.now.ordered {
		was, ran := p.ran.byID[idOf(test)]
		switch {
		case !ran && test.Status != facts.Passed && !p.mayBeNew(test):
			return false
		case ran && statusOf(was.Status) == failed && p.now.status(test) == failed && !failAlike(p.ran, p.now, test):
			return false
		}
	}
	return p.explainsAbsences()
}

// fixesAreReal reports whether the tests that failed in this part of the base, and pass now, also pass in a part of the new code.
func (p part) fixesAreReal() bool {
	control := index(cmp.Or(p.gate.Runs[facts.Control], p.RunOf(facts.Trial{Gate: p.index, Tree: facts.Control, Only: facts.InQuestion})))
	return lists.All(p.seemFixed(), func(test facts.Test) bool { return control.status(test) == passed })
}

func (p part) seemFixed() []facts.Test {
	return lists.Filter(p.ran.failures, func(test facts.Test) bool { return p.now.status(test) == passed })
}

// nextFor gives what to run for a trial that has no answer: its part, then what the part leaves to be shown, and then itself.
func (r *review) nextFor(whole facts.Trial) facts.Trial {
	trial, exists := r.partOf(whole)
	if !exists {
		return whole
	} else if r.RunOf(trial) == nil {
		return trial
	}
	p, control := r.part(whole.Gate, r.Gates[whole.Gate], r.RunOf(trial)), facts.Trial{Gate: whole.Gate, Tree: facts.Control}
	if whole.Tree == facts.Base && len(p.seemFixed()) > 0 && p.speaksForBase() && r.RunOf(control) == nil {
		if control.Only = facts.InQuestion; r.RunOf(control) == nil {
			return control
		}
	}
	return whole
}

// speaksForOldChecks is false if an unedited test fails, which it may do only for want of the tests before it.
func (p part) speaksForOldChecks() bool {
	isAsItWas := func(test facts.Test) bool {
		edit := p.oldEdits().editOf(test)
		return p.now.status(test) == passed && (edit == nil || edit.Fate == facts.Kept)
	}
	wasLeftOut := func(test facts.Test) bool { return p.ran.byID[idOf(test)] == nil && !p.ran.brokenSuites[test.Suite] }
	return !slices.ContainsFunc(p.ran.failures, isAsItWas) && !slices.ContainsFunc(index(p.gate.Runs[facts.Base]).failures, wasLeftOut) &&
		p.explainsAbsences()
}

// explainsAbsences reports whether each test that the judged tree lacks was edited, or is a row of a table that it has.
func (p part) explainsAbsences() bool {
	families := familiesOf(p.now.ordered)
	return lists.All(p.ran.ordered, func(test facts.Test) bool {
		return p.now.byID[idOf(test)] != nil || p.oldEdits().editOf(test) != nil || families[testID{test.Suite, family(test)}]
	})
}

func familiesOf(tests []facts.Test) map[testID]bool {
	families := map[testID]bool{}
	for _, test := range tests {
		if name := family(test); name != "" {
			families[testID{test.Suite, name}] = true
		}
		families[idOf(test)] = true
	}
	return families
}

// mayBeNew reports whether the diff can have brought a test, by that name and in that place.
func (p part) mayBeNew(test facts.Test) bool {
	if edit := p.newEdits().editOf(test); edit != nil {
		return edit.Fate != facts.Kept || edit.Name != edit.NewName || edit.File != edit.OldFile || p.groupIsNew(test)
	}
	return p.ran.suites[test.Suite] && slices.Contains(p.Diff.Tests, test.File) ||
		p.Sources.IsOneFile(test.Suite) && slices.ContainsFunc(p.Diff.Tests, func(file string) bool { return strings.HasSuffix(file, test.Suite) })
}

// groupIsNew finds an unedited test whose class or group was renamed.
func (p part) groupIsNew(test facts.Test) bool {
	return slices.ContainsFunc(p.ran.ordered, func(old facts.Test) bool { return p.now.byID[idOf(old)] == nil && leaf(old.Name) == leaf(test.Name) })
}

// completed adds the tests that were not asked for, as they end on the judged tree. They are never "removed" or "new".
func (p part) completed(hasOldTests bool) *facts.Run {
	whole, families := *p.ran.run, familiesOf(p.ran.ordered)
	counts, tests := evidence.TestCounts{}, slices.Clone(p.ran.ordered)
	if whole.Report.Counts != nil {
		counts = *whole.Report.Counts
	}
	total := p.gate.Now.Report.Counts
	countsParents := total != nil && total.Passed+total.Failed+total.Skipped == len(p.now.ordered)
	for _, test := range p.now.ordered {
		wasAskedFor := families[idOf(test)] || families[testID{test.Suite, family(test)}] || hasOldTests && p.mayBeNew(test)
		if wasAskedFor || p.ran.brokenSuites[test.Suite] {
			continue
		}
		tests = append(tests, test)
		switch ended := statusOf(test.Status); {
		case test.Parent && !countsParents:
		case ended == passed:
			counts.Passed++
		case ended == skipped:
			counts.Skipped++
		default:
			counts.Failed++
		}
	}
	if whole.Report.Tests, whole.Report.Counts = tests, &counts; counts.Failed > 0 {
		whole.Result.Outcome = evidence.Failed
	} else if !red(&whole) && counts.Passed > 0 {
		whole.Result.Outcome = evidence.Passed
	}
	return &whole
}
