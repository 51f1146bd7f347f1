package judge

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/rules"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
)

// maskers hide secrets from facts. A gate's own variables are masked only in what gates printed, as they are in its record.
type maskers struct{ all, printed *mask.Masker }

func maskersFor(store *evidence.Store, f *facts.Facts) maskers {
	specs := lists.Map(f.Gates, func(gate facts.Gate) config.Gate { return gate.Spec })
	return maskers{plumbing.Of(store).Masker(), lab.Masker(store, specs...)}
}

// hide returns a masked copy of the facts.
func (m maskers) hide(f facts.Facts) (facts.Facts, error) {
	masked, err := mask.Value(f, m.all.JSON)
	// The rules' names are flow's own words, whatever a secret looks like.
	masked.Rules = f.Rules
	for i := 0; i < len(masked.Gates) && err == nil; i++ {
		if len(masked.Gates[i].Spec.Env) == 0 {
			continue
		}
		runs := lists.Map(masked.Comparisons(i), func(made facts.TrialRun) *facts.Run { return made.Run })
		for _, run := range append(runs, &masked.Gates[i].Now) {
			run.Problem = m.printed.String(run.Problem)
			if run.Report, err = mask.Value(run.Report, m.printed.JSON); err != nil {
				break
			}
		}
	}
	return masked, err
}

// keepDecision makes masked facts give the result that they gave unmasked. It adds nothing to those that do so already.
func (m maskers) keepDecision(masked *facts.Facts, unmasked evidence.Result) error {
	decided, err := mask.Value(facts.DecisionOf(unmasked), m.printed.JSON)
	if err != nil {
		return err
	}
	result, _ := rules.Decide(*masked, read(masked))
	again, err := mask.Value(facts.DecisionOf(result), m.printed.JSON)
	if !reflect.DeepEqual(decided, again) {
		masked.Decided = &decided
	}
	return err
}

// checkDecided holds a stored decision against what the masked facts still show.
func (a *auditor) checkDecided() {
	bare := a.facts
	bare.Decided = nil
	shown, _ := rules.Decide(bare, read(&bare))
	if slices.Equal(codesOf(shown), codesOf(a.Result)) {
		return
	}
	a.Notes = append(a.Notes, "masked secrets hide names or words on which the findings rest, so those are flow's own word")
	if !holdsMarker(bare) {
		a.problem("the findings are said to rest on masked words, and the facts have none")
	}
	for _, gate := range a.Result.Gates {
		isWaived := slices.ContainsFunc(a.Result.Waived, func(f evidence.Finding) bool { return f.Gate == gate.Name })
		isFound := slices.ContainsFunc(shown.Findings, func(f evidence.Finding) bool { return f.Gate == gate.Name })
		if a.Result.Verdict == evidence.Verified && gate.Outcome != evidence.Passed && isFound && !isWaived {
			a.problem("the work is said to be verified, and the gate %s has the outcome %s", gate.Name, gate.Outcome)
		}
	}
}

func codesOf(result evidence.Result) []string {
	return lists.Map(result.Findings, func(f evidence.Finding) string { return f.Code + " " + string(f.Verdict) })
}

func holdsMarker(f facts.Facts) bool {
	encoded, _ := json.Marshal(f)
	return bytes.Contains(encoded, []byte(mask.Marker))
}
