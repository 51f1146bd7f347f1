package rules

import (
	"fmt"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

// stateRule reports the state checks and contracts that did not pass.
var stateRule = &Rule{Name: "state", Whole: (*Pass).judgeState}

func (p *Pass) judgeState() {
	for _, check := range p.State {
		found := evidence.Finding{Code: finding.StateFailed, Verdict: evidence.Rejected, Gate: check.Name, Holdout: check.Holdout, Detail: check.Query}
		switch check.Outcome {
		case evidence.Passed:
			continue
		case evidence.Failed:
			found.Message = fmt.Sprintf("%s: expected %s, observed %s", check.Name, plain.Line(check.Expected, 200), plain.Line(check.Observed, 200))
			if check.Expected == "" && check.Observed == "" {
				found.Message = check.Name + ": " + plain.Line(check.Problem, 400)
			} else if check.Problem != "" {
				found.Detail = strings.TrimSpace(check.Problem + "\n" + check.Query)
			}
			if check.Kind == "contract" {
				found.Code = finding.ContractFailed
			}
		default:
			found.Code, found.Verdict, found.Message = finding.CouldNotRun, evidence.Unverified, fmt.Sprintf("%s could not be checked: %s", check.Name, check.Problem)
		}
		p.Report(found)
	}
}
