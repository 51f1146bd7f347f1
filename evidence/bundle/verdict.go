package bundle

import (
	"context"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/version"
)

// checkVerdict holds the bundled result against its facts, the records and the log.
func (b *Bundle) checkVerdict(ctx context.Context, check *Check, result evidence.Result, audit Auditor) {
	facts := contentName(result.Facts)
	found, err := audit(ctx, b, *b.Events[0].Start, result.Facts)
	if err != nil {
		check.Fail(facts, "%v", err)
		return
	}
	if result.ID != b.Manifest.Run || !wasLogged(result, b.Events) {
		check.Fail(facts, "has other checks or results than the log shows")
	}
	differences := disagreements(result, found)
	switch {
	case check.Intact && len(differences) == 0:
		found.Result.Facts, found.Result.Iterations = result.Facts, result.Iterations
		check.Result, check.Notes = &found.Result, found.Notes
	case check.Intact && b.Manifest.Flow != version.String():
		b.keepOldResult(check, result, differences)
	default:
		for _, difference := range differences {
			check.Fail(difference.Member, "%s", difference.Message)
		}
	}
}

func disagreements(result evidence.Result, found evidence.Audit) (differences []Problem) {
	differences = lists.Map(found.Problems, func(problem string) Problem { return Problem{contentName(result.Facts), problem} })
	if derived := found.Result; derived.Verdict != result.Verdict {
		differences = append(differences, Problem{verdictName, fmt.Sprintf("says %s, but the evidence gives %s: %s", result.Verdict, derived.Verdict, derived.Summary)})
	} else if !slices.Equal(essence(derived), essence(result)) {
		differences = append(differences, Problem{verdictName, "has other trees, gates, claims, findings or proof than the evidence gives"})
	}
	return differences
}

// keepOldResult is for a bundle of another release, whose rules and parsers may differ from these. The
// bundle stays readable. Naming another release must gain a forger nothing, so it cannot stay verified.
func (b *Bundle) keepOldResult(check *Check, result evidence.Result, differences []Problem) {
	otherwise := fmt.Sprintf("flow %s judged it %s, and flow %s reads the evidence differently", b.Manifest.Flow, result.Verdict, version.String())
	check.Notes = append(check.Notes, otherwise+"; check it with that release, or judge the tree again")
	for _, difference := range differences {
		check.Notes = append(check.Notes, difference.Member+": "+difference.Message)
	}
	if result.Verdict == evidence.Verified {
		result.Verdict, result.Summary = evidence.Unverified, otherwise
	}
	check.Result = &result
}

// essence leaves out the wording, which a later release may improve.
func essence(result evidence.Result) []string {
	parts := []string{string(result.ID), string(result.Base), string(result.Tree)}
	for _, gate := range result.Gates {
		parts = append(parts, fmt.Sprintln("gate", gate.Name, gate.Command, gate.Outcome, gate.ExitCode, gate.Tests, gate.Evidence))
	}
	for _, state := range result.State {
		parts = append(parts, fmt.Sprintln("state", state))
	}
	for _, claim := range result.Claims {
		parts = append(parts, fmt.Sprintln("claim", claim.Text, claim.Status))
	}
	for _, criterion := range result.Criteria {
		parts = append(parts, fmt.Sprintln("criterion", criterion.Text, criterion.Status))
	}
	for _, finding := range slices.Concat(result.Findings, result.Waived) {
		parts = append(parts, fmt.Sprintln("finding", finding.Code, finding.Verdict, finding.Gate, finding.Test, finding.Waiver != ""))
	}
	if p := result.Proof; p != nil {
		unmeasured := lists.Map(p.Unmeasured, func(u evidence.Unmeasured) string { return u.File })
		parts = append(parts, fmt.Sprintln("proof", p.Changed, p.Run, p.Unrun, p.Ran, unmeasured, p.Mutants, p.Survivors))
	}
	return parts
}

// wasLogged reports whether some judgement in the log ran just the result's checks, so that none was dropped or swapped.
func wasLogged(result evidence.Result, events []evidence.Event) bool {
	if len(result.Gates)+len(result.State) == 0 && result.Verdict != evidence.Verified {
		return true
	}
	var ran map[string][]evidence.RecordID
	var states []evidence.StateResult
	begin := func() { ran, states = map[string][]evidence.RecordID{}, nil }
	begin()
	for _, event := range events {
		switch {
		case event.Type == evidence.EventGate && event.Gate != nil && event.Text == "":
			ran[event.Gate.Name] = append(ran[event.Gate.Name], event.Gate.Evidence)
		case event.State != nil:
			states = append(states, *event.State)
		case event.Type == evidence.EventResume:
			begin()
		case event.Type == evidence.EventVerdict:
			// A judgement that was cut off and begun again has logged some of its checks twice.
			states = states[max(0, len(states)-max(len(result.State), 1)):]
			if event.Tree == result.Tree && slices.Equal(states, result.State) && sameGates(ran, result.Gates) {
				return true
			}
			begin()
		}
	}
	return false
}

func sameGates(ran map[string][]evidence.RecordID, gates []evidence.GateResult) bool {
	matched := 0
	for _, gate := range gates {
		if records, logged := ran[gate.Name]; logged && slices.Contains(records, gate.Evidence) {
			matched++
		} else if gate.Evidence != "" {
			return false
		}
	}
	return matched == len(ran)
}
