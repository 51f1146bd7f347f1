package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
)

// Decide derives the verdict.
func Decide(facts Facts) evidence.Result {
	result := evidence.Result{
		Schema: 1, ID: facts.Run, Base: facts.Base, Tree: facts.Tree, Verdict: evidence.Verified, Summary: "every gate passed",
		Gates: []evidence.GateResult{}, State: facts.State, Notes: facts.Notes,
	}
	findings := append([]evidence.Finding{}, facts.Findings...)
	records := claims.Records{State: facts.State, Changed: facts.Base != facts.Tree}
	add := func(code, name string, outcome evidence.Outcome, detail string) {
		finding := evidence.Finding{Code: code, Verdict: evidence.Unverified, Gate: name, Message: fmt.Sprintf("%s: %s", name, outcome), Detail: detail}
		if outcome == evidence.Failed {
			finding.Verdict = evidence.Rejected
		}
		if outcome != evidence.Passed {
			findings = append(findings, finding)
		}
	}
	for _, gate := range facts.Gates {
		result.Gates = append(result.Gates, gate.Now.Result)
		records.Gates = append(records.Gates, claims.Gate{Now: claims.Run{Result: gate.Now.Result, Report: gate.Now.Report}})
		add("TEST_FAILED", gate.Spec.Name, gate.Now.Result.Outcome, cmp.Or(gate.Now.Problem, gate.Now.Report.Tail))
	}
	for _, check := range facts.State {
		add("STATE_FAILED", check.Name, check.Outcome, fmt.Sprintf("expected %s, observed %s %s", check.Expected, check.Observed, check.Problem))
	}
	if len(facts.Gates)+len(facts.State) == 0 {
		add("NO_GATES", "gates", evidence.NotRun, "")
	}
	checked, claimFindings := claims.Check(facts.Claims, records)
	result.Claims = append(append([]evidence.Claim{}, facts.Checked...), checked...)
	result.Findings = append(findings, claimFindings...)
	slices.SortStableFunc(result.Findings, func(a, b evidence.Finding) int { return cmp.Compare(a.Verdict, b.Verdict) })
	if len(result.Findings) > 0 {
		result.Verdict, result.Summary = result.Findings[0].Verdict, result.Findings[0].Message
	}
	return result
}
