package rules

import (
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
)

// noTestsRule does not let a gate that ran no test count as a pass.
var noTestsRule = &Rule{Name: "no-tests", EachGate: (*gatePass).judgeNoTests}

func (g *gatePass) judgeNoTests() {
	if g.Now.Result.Outcome != evidence.NoTests {
		return
	}
	// One package of a monorepo may have no tests while the work is elsewhere.
	others := slices.ContainsFunc(g.Gates, func(other facts.Gate) bool {
		return other.Spec.Kind == config.KindTest && other.Now.Result.Outcome == evidence.Passed
	})
	inside := g.Spec.Dir != "" && slices.ContainsFunc(g.Diff.Source, func(file string) bool { return strings.HasPrefix(file, g.Spec.Dir+"/") })
	if others && !inside && !isDeclared(g.Gate) && !g.Spec.Acceptance {
		g.note("%s has no tests", g.label())
		return
	}
	verdict := evidence.Unverified
	if g.Spec.Acceptance {
		verdict = evidence.Rejected
	}
	g.Report(g.newFinding(finding.NoTests, verdict, "%s ran no tests", g.label()))
}
