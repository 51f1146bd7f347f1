package rules

import (
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
)

// copyStandsIn revises the others for a first run that was made in a copy, in place of one that a stop had no time for.
// Where the copy and the work tree disagree, neither is believed.
var copyStandsIn = &Rule{Name: "copy-stands-in", EachGate: func(g *gatePass) {
	if g.Now.FailedInPlace && g.Now.Result.Outcome == evidence.Passed {
		g.Report(g.newFinding(finding.Flaky, evidence.Unverified, "%s failed in the work tree, and then passed in a copy of it", g.label()))
	}
}}

// excusePassesInPlace is for new tests, which no run on the base shows to work in a copy.
func (g *gatePass) excusePassesInPlace(findings []evidence.Finding) {
	for i, found := range findings {
		if finding.Rejects(found) && slices.Contains(g.Now.PassedInPlace, found.Test) {
			findings[i].Code, findings[i].Verdict = finding.CouldNotCompare, evidence.Unverified
			findings[i].Message = quoted(found.Test) + " passed in the work tree, and fails in a copy of it; `flow verify` runs it in place"
		}
	}
}
