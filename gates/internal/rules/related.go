package rules

import (
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

const relatedName = "related"

// relatedRule rejects by the tests nearest to the change, for as long as the whole gate has given no answer.
// A test may fail only for want of those before it, so it must pass on the base in the same company, and fail twice here.
var relatedRule = &Rule{Name: relatedName, EachGate: func(g *gatePass) {
	if !g.RelatedFirst || !runsTests(g.Gate) || g.Spec.Holdout || g.Untouched {
		return
	} else if usable(&g.Now) {
		g.doubtIdlePass()
		return
	}
	for wave := 1; ; wave++ {
		run := g.Need(facts.Trial{Gate: g.index, Only: facts.Related, Wave: wave})
		if !usable(run) {
			return
		}
		if g.out.selection.count(run); red(run) && !g.clearsWave(wave, run) {
			return
		}
	}
}}

// doubtIdlePass finds a gate that took its related tests for all of its work, as make does with a file that they wrote.
func (g *gatePass) doubtIdlePass() {
	first := index(g.RunOf(facts.Trial{Gate: g.index, Only: facts.Related, Wave: 1}))
	if g.Now.Result.Outcome == evidence.Passed && g.Spec.Select == "" && len(first.ordered) > 0 && g.Now.Report.Counts == nil {
		g.Report(g.newFinding(finding.NoTests, evidence.Unverified,
			"%s ran no tests after a part of it had run; remove the file that marks it as done, and give the gate a `select:`", g.label()))
	}
}

// A selection is what a gate's related tests came to.
type selection struct {
	// ended has the last outcome of each test that ran, and unnamed counts those that the runner did not name.
	ended   map[testID]status
	unnamed int
	of      int
	// rejecting is the run that the findings are about.
	rejecting *facts.Run
}

func (s *selection) count(run *facts.Run) {
	if s.ended == nil {
		s.ended = map[testID]status{}
	}
	for _, test := range run.Report.Tests {
		s.ended[idOf(test)] = statusOf(test.Status)
	}
	if selected := run.Result.Selected; selected != nil {
		if s.of = selected.Of; len(run.Report.Tests) == 0 {
			s.unnamed += selected.Tests
		}
	}
}

func (s *selection) size() *evidence.Selection {
	ran := len(s.ended) + s.unnamed
	if ran == 0 && s.rejecting == nil {
		return nil
	} else if s.of == 0 {
		return &evidence.Selection{Tests: ran}
	}
	return &evidence.Selection{Tests: ran, Of: max(s.of, ran)}
}

// String is for a gate that its related tests did not reject.
func (s *selection) String() string {
	size, failures := s.size(), 0
	for _, ended := range s.ended {
		if ended == failed {
			failures++
		}
	}
	switch {
	case size == nil:
		return ""
	case failures > 0:
		return fmt.Sprintf("%s ran, with no failure shown to be new", plain.Count(size.Tests, "related test"))
	}
	return plain.Count(size.Tests, "related test") + " passed"
}

// clearsWave reports whether a red wave is known to show nothing that rejects.
func (g *gatePass) clearsWave(wave int, run *facts.Run) bool {
	base := g.Need(facts.Trial{Gate: g.index, Tree: facts.Base, Only: facts.Failures, Wave: wave})
	if !usable(base) {
		return base != nil
	}
	alone := *g
	alone.Now = *run
	findings := lists.Filter(alone.newFailures(base), func(f evidence.Finding) bool { return finding.Rejects(f) && g.waiverFor(keyed(f)) == "" })
	// A compiler is not flaky.
	if len(findings) > 0 && (len(run.Report.Broken) == 0 || len(index(run).failures) > 0) {
		retry := g.Need(facts.Trial{Gate: g.index, Try: 1, Only: facts.Failures, Wave: wave})
		if retry == nil {
			return false
		}
		findings = g.repeatedIn(retry, index(base), findings)
	}
	if g.Report(findings...); len(findings) > 0 {
		g.out.selection.rejecting = run
	}
	return len(findings) == 0
}

// repeatedIn keeps the findings that the second try bears out. That runs a new test with its file. If an old test fails there
// which is not known to pass alone, the file may need the others, and its new tests too.
func (g *gatePass) repeatedIn(retry *facts.Run, base testIndex, findings []evidence.Finding) []evidence.Finding {
	failures := index(retry).failures
	standsAlone := lists.All(failures, func(test facts.Test) bool { return base.status(test) == passed || g.isNew(base, test) })
	return lists.Filter(findings, func(found evidence.Finding) bool {
		return red(retry) && (found.Test == "" || slices.ContainsFunc(failures, func(test facts.Test) bool {
			return test.Name == found.Test && (standsAlone || base.status(test) == passed)
		}))
	})
}

func (g *gatePass) isNew(base testIndex, test facts.Test) bool {
	edit := g.newEdits().editOf(test)
	return base.byID[idOf(test)] == nil && edit != nil && edit.Fate != facts.Kept
}

// newFailures keeps those findings of the red rule that a part of the gate can prove.
func (g *gatePass) newFailures(base *facts.Run) (findings []evidence.Finding) {
	before, failures := index(base), index(&g.Now).failures
	for i, found := range g.failedTests(base) {
		test := failures[i]
		if before.status(test) == passed || g.isNew(before, test) && !g.wantsRedTest() {
			findings = append(findings, found)
		}
	}
	switch {
	case red(base), len(g.Now.Report.Broken) == 0 && len(g.Now.Report.Tests) > 0:
	case len(g.Now.Report.Broken) > 0 && len(errorsOf(&g.Now)) > 0:
		findings = append(findings, g.failedDiagnostics(base)...)
	case len(g.Now.Report.Broken) > 0:
		ranBefore := func(suite facts.BrokenSuite) bool {
			return before.suites[suite.Suite] || suite.Suite == "" && len(before.suites) > 0
		}
		if lists.All(g.Now.Report.Broken, ranBefore) {
			findings = append(findings, g.failedSuites(base)...)
		}
	case g.Spec.Select != "" && base.Result.Outcome == evidence.Passed && !g.wantsRedTest():
		findings = append(findings, g.failedWithoutNames(base))
	}
	return findings
}

// selectionOf gives what a gate's related tests came to, if they ran.
func (r *review) selectionOf(gate int) *selection {
	for _, out := range r.outputs {
		if out.rule.Name == relatedName && out.gate == gate {
			return &out.selection
		}
	}
	return &selection{}
}

// shownRun is a gate's run as the result shows it: the whole one, or else the part that rejects.
func (r *review) shownRun(gate int) facts.Run {
	run, related := r.Gates[gate].Now, r.selectionOf(gate)
	if related.rejecting != nil {
		run = *related.rejecting
		run.Report.Partial = true
	} else if run.Result.Outcome == "" {
		run = facts.NotStarted(r.Gates[gate].Spec, evidence.NotRun, anotherFailed)
	}
	run.Result.Selected = related.size()
	return run
}
