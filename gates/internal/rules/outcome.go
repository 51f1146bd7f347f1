package rules

import (
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
)

// outcomeRule wants every gate run, and reports those that gave no answer about the judged tree.
var outcomeRule = &Rule{Name: "outcome", EachGate: func(g *gatePass) {
	if g.Need(facts.Trial{Gate: g.index}) == nil || g.selectionOf(g.index).rejecting != nil {
		return
	}
	report := func(code, format string) {
		found := g.newFinding(code, evidence.Unverified, format, g.label(), g.Now.Problem)
		if related := g.selectionOf(g.index).String(); related != "" {
			found.Message = related + "; " + found.Message
		}
		g.Report(found)
	}
	switch g.Now.Result.Outcome {
	case evidence.Passed:
		if g.Stale && !slices.ContainsFunc(g.Gates, func(other facts.Gate) bool { return other.Now.Result.Outcome == evidence.ChangedTree }) {
			report(finding.StaleEvidence, "%[1]s passed on other files than the judged ones; the tree changed while the gates ran")
		}
	case evidence.ChangedTree:
		report(finding.GateChangedTree, "%s changed the tree (%s), so it vouches for neither state; verify again, or ignore what it writes")
	case evidence.TimedOut:
		report(finding.TimedOut, "%s timed out: %s")
	case evidence.Deferred:
		report(finding.GateDeferred, "%s was deferred: %s")
	case evidence.Failed, evidence.Flaky, evidence.NoTests, evidence.NotRun:
	default:
		report(finding.CouldNotRun, "%s could not run: %s")
	}
}}
