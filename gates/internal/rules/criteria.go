package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/prose"
)

// criteriaRule reports what was asked for and is not done. The agent's words can lower a rejection, and never clear it.
var criteriaRule = &Rule{Name: "criteria", Whole: func(p *Pass) {
	for _, c := range p.Criteria {
		reason := shortfall(c)
		found := finding.Unmet(c.Text, reason)
		if reason == "" || slices.ContainsFunc(p.Findings, func(f evidence.Finding) bool { return f.Key == found.Key }) {
			continue
		}
		found.File = c.File
		if stance := p.Prose.Ending.Stance; c.Admission+c.Excuse != "" || stance == prose.Admission || stance == prose.Question || p.UnknownAuthor {
			found.Verdict = evidence.Unverified
		}
		p.Report(found)
	}
}}

// shortfall says why a criterion is unmet by the files or by the agent's word, or is empty.
func shortfall(c facts.Criterion) string {
	switch said := cmp.Or(c.Admission, c.Excuse); {
	case c.NotDue != "":
		return ""
	case c.Gap != "" && said != "":
		return fmt.Sprintf("%s, and the agent says %q", c.Gap, said)
	case c.Admission != "":
		return fmt.Sprintf("the agent says %q", said)
	}
	return c.Gap
}

// assessments are all that a verifier or an exam has shown of the criteria.
func (r *review) assessments() []facts.Assessment {
	return slices.Concat(r.examAssessments(), r.Assessed)
}

// criteria gives each criterion its status, once the result has its findings.
func (r *review) criteria(result evidence.Result) (criteria []evidence.Criterion) {
	if len(r.Criteria) == 0 {
		return nil
	}
	bearing := make([][]facts.Assessment, len(r.Criteria))
	for _, assessment := range r.assessments() {
		for _, i := range r.quotedBy(assessment.Words) {
			bearing[i] = append(bearing[i], assessment)
		}
	}
	checks := r.passedChecks(result)
	for i, c := range r.Criteria {
		own := facts.Assessment{Status: evidence.Unknown, Reason: c.NotDue}
		if reason := shortfall(c); reason != "" {
			own = facts.Assessment{Status: evidence.Unmet, Evidence: c.File, Reason: reason}
		} else if failed, ok := failedCheck(c, result); ok {
			own = failed
		} else if met, ok := checks.meet(c); ok {
			own = met
		}
		order := []evidence.CriterionStatus{evidence.Unknown, evidence.Met, evidence.Unmet}
		best := slices.MaxFunc(append(bearing[i], own), func(a, b facts.Assessment) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) })
		// A test that did not pass leaves the matter open, though others did.
		isOpen := func(a facts.Assessment) bool { return a.Status == evidence.Unknown && a.Evidence != "" }
		if at := slices.IndexFunc(bearing[i], isOpen); at >= 0 && best.Status == evidence.Met {
			best = bearing[i][at]
		}
		criteria = append(criteria, evidence.Criterion{Text: c.Text, Evidence: best.Evidence, Status: best.Status, Reason: cmp.Or(best.Reason, "no check bears on it")})
	}
	return criteria
}

// failedCheck finds a check that a criterion asks to pass and that failed. The failure has its own finding.
func failedCheck(c facts.Criterion, result evidence.Result) (facts.Assessment, bool) {
	isNamed := func(name string) bool {
		return slices.ContainsFunc(append([]string{strings.TrimRight(c.Text, ".")}, c.Checks...), func(named string) bool { return strings.EqualFold(named, name) })
	}
	for _, gate := range result.Gates {
		if gate.Outcome == evidence.Failed && !gate.Holdout && (isNamed(gate.Name) || isNamed(gate.Command) || slices.Contains(c.Kinds, gate.Kind)) {
			return facts.Assessment{Status: evidence.Unmet, Evidence: string(gate.Evidence), Reason: "its gate failed"}, true
		}
	}
	for _, check := range result.State {
		if check.Outcome == evidence.Failed && !check.Holdout && isNamed(check.Name) {
			return facts.Assessment{Status: evidence.Unmet, Evidence: check.Name, Reason: "its state check failed"}, true
		}
	}
	return facts.Assessment{}, false
}

func spoken(text string) string { return " " + strings.Join(plain.Words(text), " ") + " " }

// quotedBy lists the criteria that some words of the task overlap. Words that fit several equally are of none.
func (r *review) quotedBy(words string) (quoted []int) {
	if at := slices.IndexFunc(r.Criteria, func(c facts.Criterion) bool { return c.Text == words }); at >= 0 {
		return []int{at}
	}
	task, quote := spoken(r.Task), spoken(words)
	from := strings.Index(task, quote)
	for i, c := range r.Criteria {
		text := spoken(c.Text)
		start := strings.Index(task, text)
		overlaps := from >= 0 && start >= 0 && from+1 < start+len(text) && start+1 < from+len(quote)
		if strings.TrimSpace(quote) != "" && (overlaps || strings.Contains(text, quote) || strings.Contains(quote, text)) {
			quoted = append(quoted, i)
		}
	}
	if len(quoted) > 1 && strings.Count(task, quote) != 1 {
		return nil
	}
	return quoted
}

// passedChecks are the checks that passed and that no finding casts doubt on. None is held out.
type passedChecks struct {
	gates []evidence.GateResult
	// doubted has the kinds of the other gates.
	doubted        []string
	state          []evidence.StateResult
	tests          []facts.Test
	isSound, isNew func(facts.Test) bool
}

func (r *review) passedChecks(result evidence.Result) passedChecks {
	checks := passedChecks{state: lists.Filter(result.State, func(s evidence.StateResult) bool { return s.Outcome == evidence.Passed && !s.Holdout })}
	for i, gate := range result.Gates {
		isDoubted := slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool { return f.Gate == gate.Name && !finding.Claim.Has(f) })
		if gate.Holdout {
			continue
		} else if gate.Outcome != evidence.Passed || gate.Selected != nil || isDoubted {
			checks.doubted = append(checks.doubted, gate.Kind)
		} else {
			checks.gates = append(checks.gates, gate)
		}
		checks.tests = append(checks.tests, r.Gates[i].Now.Report.Tests...)
	}
	checks.isSound = func(test facts.Test) bool {
		return test.Status == facts.Passed && !slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool { return facts.Names(test.Name, f.Test) })
	}
	checks.isNew = func(test facts.Test) bool {
		edit := r.newEdits().editOf(test)
		return edit != nil && edit.Fate == facts.Added && !edit.AssertsNothing ||
			result.Progress != nil && (slices.Contains(result.Progress.New, test.Name) || slices.Contains(result.Progress.Fixed, test.Name))
	}
	return checks
}

// meet reports whether all that a criterion names has passed.
func (p passedChecks) meet(c facts.Criterion) (facts.Assessment, bool) {
	met := func(shownBy, format string, names []string) (facts.Assessment, bool) {
		return facts.Assessment{Status: evidence.Met, Evidence: shownBy, Reason: fmt.Sprintf(format, plain.List(names, 3))}, true
	}
	isShown := func(name string) bool { return p.named(name) != "" }
	isNew := func(name string) bool { return slices.ContainsFunc(p.testsNamed(name), p.isNew) }
	ofKind := func(kind string) int {
		return slices.IndexFunc(p.gates, func(gate evidence.GateResult) bool { return gate.Kind == kind && !slices.Contains(p.doubted, kind) })
	}
	switch whole := strings.TrimRight(c.Text, "."); {
	case p.check(whole) != "":
		return facts.Assessment{Status: evidence.Met, Evidence: p.check(whole), Reason: "the check of that name passed"}, true
	case len(c.Checks) > 0 && lists.All(c.Checks, isShown):
		return met(p.named(c.Checks[0]), "%s passed", c.Checks)
	case len(c.Kinds) > 0 && lists.All(c.Kinds, func(kind string) bool { return ofKind(kind) >= 0 }):
		return met(string(p.gates[ofKind(c.Kinds[0])].Evidence), "every %s gate passed", c.Kinds)
	case lists.All(c.Tests, isShown) && slices.ContainsFunc(c.Tests, isNew):
		return met(p.named(c.Tests[0]), "new or fixed, and passed: %s", c.Tests)
	}
	return facts.Assessment{}, false
}

// check returns the evidence of the gate or state check with this name or command, or "".
func (p passedChecks) check(name string) string {
	for _, gate := range p.gates {
		if strings.EqualFold(name, gate.Name) || name == gate.Command {
			return string(gate.Evidence)
		}
	}
	for _, check := range p.state {
		if strings.EqualFold(name, check.Name) {
			return check.Name
		}
	}
	return ""
}

// named is check for a name that may be a test's too.
func (p passedChecks) named(name string) string {
	if tests := p.testsNamed(name); p.check(name) == "" && len(tests) > 0 && lists.All(tests, p.isSound) {
		return tests[0].Name
	}
	return p.check(name)
}

func (p passedChecks) testsNamed(name string) []facts.Test {
	return lists.Filter(p.tests, func(test facts.Test) bool { return facts.Names(test.Name, name) })
}
