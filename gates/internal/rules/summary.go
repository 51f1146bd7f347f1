package rules

import (
	"fmt"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

func summarize(result evidence.Result, isAnswer bool) (evidence.Verdict, string) {
	if len(result.Findings) > 0 {
		first := result.Findings[0]
		summary := first.Message
		if first.Holdout {
			summary = fmt.Sprintf("the held-out check %q did not pass", first.Gate)
		}
		more := 0
		for _, other := range result.Findings[1:] {
			if other.Verdict == first.Verdict {
				more++
			}
		}
		if more > 0 {
			summary += fmt.Sprintf(" (and %d more)", more)
		}
		if finding.Rejects(first) {
			return evidence.Rejected, summary
		}
		return evidence.Unverified, summary
	}
	if isAnswer {
		return evidence.Verified, "every claim has its evidence"
	}
	gates, tests, checks := 0, 0, 0
	for _, gate := range result.Gates {
		if gate.Outcome == evidence.Passed {
			if gates++; gate.Tests != nil {
				tests += gate.Tests.Passed
			}
		}
	}
	for _, check := range result.State {
		if check.Outcome == evidence.Passed {
			checks++
		}
	}
	summary := plain.Count(gates, "gate")
	if tests > 0 {
		summary += " (" + plain.Count(tests, "test") + ")"
	}
	if checks > 0 && gates == 0 {
		summary = plain.Count(checks, "state check")
	} else if checks > 0 {
		summary += " and " + plain.Count(checks, "state check")
	}
	summary += " passed"
	if len(result.Waived) > 0 {
		summary += ", with " + plain.Count(len(result.Waived), "finding") + " waived"
	}
	return evidence.Verified, summary
}
