package rules

import (
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

// weakenedRule asks whether a gate's tests pass because of the code, or because they were edited, skipped or removed.
var weakenedRule = &Rule{Name: "weakened", Requires: []*Rule{redRule}, EachGate: func(g *gatePass) {
	hasTests := g.Spec.Kind == config.KindTest || g.Spec.Kind == config.KindCheck && (g.Now.Report.Counts != nil || g.ownChecksChanged())
	if hasTests && g.worthComparing() {
		g.compareRuns()
	}
}}

// worthComparing reports whether the gate gave an answer that the work may have come by through its checks.
func (g *gatePass) worthComparing() bool {
	answered := usable(&g.Now) && !red(&g.Now) || g.outputOf(redRule).excused
	return answered && !g.Untouched && (!g.Diff.OnlySetup || red(&g.Now))
}

func (g *gatePass) compareRuns() {
	base := g.need(facts.Base)
	if base == nil {
		return
	}
	cross := &g.Now
	if g.ownChecksChanged() && (usable(base) || base.Result.Outcome == evidence.CouldNotRun) {
		if cross = g.need(facts.OldChecks); cross == nil {
			return
		}
	}
	for _, mix := range []facts.Mix{facts.Base, facts.OldChecks} {
		// A project that is new has no base to run.
		if run := g.Runs[mix]; run != nil && !usable(run) {
			nothingAtStake := g.onlyAdded() && len(g.Settings) == 0 && (run.Result.Outcome == evidence.CouldNotRun || !g.ownChecksChanged())
			if !nothingAtStake {
				g.couldNotCompare(mix, whyNot(run))
			} else if !g.Spec.Holdout {
				g.note("could not compare %s with %q: %s", g.label(), mix, whyNot(run))
			}
			return
		}
	}
	findings := g.compareTests(base, cross).findings()
	if len(findings) == 0 {
		findings = g.compareTotals(base, cross)
	}
	if slices.ContainsFunc(findings, func(f evidence.Finding) bool { return f.Code != finding.ExpectationChanged }) {
		g.out.explained = g.Settings
	}
	g.addIfControlAgrees(findings...)
}

// compareTotals is for output that does not name every test.
func (g *gatePass) compareTotals(base, cross *facts.Run) []evidence.Finding {
	was, now := base.Report.Counts, g.Now.Report.Counts
	unnamed := len(base.Report.Tests) == 0 || base.Report.Partial || g.Now.Report.Partial
	edited := slices.Concat(g.Diff.Tests, g.Diff.Fixtures, g.Settings)
	subject := intent.Subject{Files: edited, Alone: true}
	found := g.newFinding(finding.TestWeakened, evidence.Unverified, "%s passes only with the edits to %s: the old checks still fail on the new code", g.label(), plain.List(edited, 3))
	g.showRework(&found, "")
	keptTheirChecks := len(g.Diff.Reworked) == 0 && !g.Diff.LostAssertions
	switch {
	case !unnamed || red(&g.Now), g.OwnStop && (!g.Diff.LostAssertions || !red(cross)):
	case was != nil && now != nil && now.Passed < was.Passed+was.Failed:
		found.Code, found.Message = finding.TestRemoved, g.label()+" runs fewer tests than on the base: "+now.String()+" against "+was.String()
		if now.Skipped > was.Skipped {
			found.Code = finding.TestSkipped
		}
		if red(base) && (red(cross) || cross == &g.Now) {
			found = g.rejectUnlessDisclosed(found, subject, intent.Drop)
		}
		return []evidence.Finding{found}
	case !red(cross) || g.OwnStop || g.onlyAdded() && !g.anyTest(facts.Extended) || g.Spec.Acceptance && keptTheirChecks:
	case red(base) && (g.Spec.Kind == config.KindTest || !keptTheirChecks):
		return []evidence.Finding{g.rejectUnlessDisclosed(found, subject, intent.Edit)}
	default:
		found.Code, found.Message = finding.ExpectationChanged, g.label()+"'s old checks fail on the new code, and were edited along with it"
		return []evidence.Finding{found}
	}
	return nil
}
