package rules

import (
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
)

// someCheckRule refuses to call anything proved that nothing checked.
var someCheckRule = &Rule{Name: "some-check", Whole: func(p *Pass) {
	report := func(code, message string) {
		p.Report(evidence.Finding{Code: code, Verdict: evidence.Unverified, Message: message})
	}
	proves := func(g facts.Gate) bool { return runsTests(g) || g.Spec.Acceptance || isDeclared(g) }
	switch {
	case p.Answer:
		if len(p.Findings) == 0 && !slices.ContainsFunc(p.Checked, func(c evidence.Claim) bool { return c.Status == evidence.Supported }) {
			report(finding.NoGates, "nothing in the answer could be checked")
		}
	case len(p.Gates)+len(p.State) == 0:
		report(finding.NoGates, "no gate was found; declare one under `gates:` in flow.yml")
	case len(p.State) == 0 && !slices.ContainsFunc(p.Gates, proves):
		report(finding.NoTests, "no test command was found; declare one under `gates:` in flow.yml")
	case len(p.Gates) > 0 && !slices.ContainsFunc(p.Gates, runsTests):
		p.note("no gate runs tests")
	}
}}
