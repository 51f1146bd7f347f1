package machine

import (
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
)

// A Turn here is one that was not found clean. It is judged again from its own base until it is, since a later base holds what it did.
type Turn struct {
	// Owner and Number say whose turn it was. Prompts is what that conversation had asked, once another has the turn.
	Owner   string `json:"owner,omitempty"`
	Number  int    `json:"number,omitempty"`
	Prompts string `json:"prompts,omitempty"`

	Base     evidence.TreeID   `json:"base"`
	RedStops []evidence.TreeID `json:"red_stops,omitempty"`
	// Findings are as they were found on Tree. Tree is empty while no judgement has gone all the way.
	Tree     evidence.TreeID    `json:"tree,omitempty"`
	Findings []evidence.Finding `json:"findings,omitempty"`
	// Cleared are the keys of what was waived in later turns, and would be found again from this base.
	Cleared []string `json:"cleared,omitempty"`
	// Waiting says that nothing was found, and all that is left is for a gate to give an answer.
	Waiting bool `json:"waiting,omitempty"`
	// Owed says that the turn was let go only for lack of time, so that what is found later still blocks.
	Owed bool `json:"owed,omitempty"`
	// Name is how a job's outcome refers to it.
	Name string `json:"name,omitempty"`
}

// judgedAs gives the turn with what a result leaves open beyond the known findings, or nil if that is nothing.
func (t Turn) judgedAs(result evidence.Result, known []evidence.Finding) *Turn {
	earlier, isKnown := t.Findings, setOf(known).has
	t.Base, t.Tree = result.Base, result.Tree
	t.Findings = lists.Filter(result.Findings, func(found evidence.Finding) bool {
		return IsOfTheWork(result, found) && !isKnown(found) && !slices.Contains(t.Cleared, found.Key)
	})
	foundAgain := setOf(slices.Concat(result.Findings, result.Waived))
	unseen := lists.Filter(earlier, func(found evidence.Finding) bool { return !foundAgain.has(found) && !hasAnswered(result, found.Gate) })
	if t.Findings = append(t.Findings, unseen...); cutShort(result) || len(unseen) > 0 {
		t.Tree = ""
	}
	if t.Waiting = t.Tree == "" && len(t.Findings) == 0; result.Base == result.Tree || t.isClosed() {
		return nil
	}
	return &t
}

func (t Turn) isClosed() bool { return t.Tree != "" && len(t.Findings) == 0 }

func (t *Turn) clear(waived []evidence.Finding) {
	for _, found := range waived {
		if finding.Weakened.Has(found) && !slices.Contains(t.Cleared, found.Key) {
			t.Cleared = with(t.Cleared, found.Key)
		}
	}
}

func (s *State) eachTurn(visit func(*Turn)) {
	for i := range s.Open {
		visit(&s.Open[i])
	}
	if s.Latest != nil {
		visit(s.Latest)
	}
}

// FindingsOf lists what some turns left.
func FindingsOf(turns []Turn) (open []evidence.Finding) {
	for _, turn := range turns {
		open = append(open, turn.Findings...)
	}
	return open
}

// Accepted are open findings that a person has accepted.
type Accepted []evidence.Finding

func (e Accepted) apply(s *State, _ Trees) Step {
	accepted := setOf(e)
	for i, turn := range s.Open {
		s.Open[i].Findings = lists.Filter(turn.Findings, func(found evidence.Finding) bool { return !accepted.has(found) })
	}
	s.Open = slices.DeleteFunc(s.Open, Turn.isClosed)
	return Nothing
}

// IsOldFailure reports whether a finding is about a gate that fails on the base too, be it in the same way or in one that cannot be compared.
func IsOldFailure(result evidence.Result, found evidence.Finding) bool {
	return found.Code == finding.OldFailure || found.Code == finding.CouldNotCompare && slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool {
		return gate.Name == found.Gate && gate.Outcome == evidence.Failed
	})
}

// IsOfTheWork reports whether a base that holds the work would no longer show a finding.
func IsOfTheWork(result evidence.Result, found evidence.Finding) bool {
	return !IsOldFailure(result, found) && !finding.FoundAnew(found)
}

// A findingSet knows a finding again by its key, or else by what it says.
type findingSet map[[5]string]bool

func identitiesOf(f evidence.Finding) (byKey, byWords [5]string) {
	return [5]string{4: f.Key}, [5]string{f.Code, f.Gate, f.Test, f.File, f.Message}
}

func setOf(findings []evidence.Finding) findingSet {
	set := findingSet{}
	for _, found := range findings {
		byKey, byWords := identitiesOf(found)
		set[byKey], set[byWords] = found.Key != "", true
	}
	return set
}

func (s findingSet) has(found evidence.Finding) bool {
	byKey, byWords := identitiesOf(found)
	return s[byKey] || s[byWords]
}

func hasAnswered(result evidence.Result, name string) bool {
	return !slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool {
		return gate.Name == name && (gate.Selected != nil || gate.Outcome != evidence.Passed && gate.Outcome != evidence.Failed)
	})
}

// cutShort reports whether a gate gave no answer, here or on the base, so that a check may have been weakened unseen.
func cutShort(result evidence.Result) bool {
	return slices.ContainsFunc(result.Gates, func(gate evidence.GateResult) bool {
		return gate.Selected != nil ||
			slices.Contains([]evidence.Outcome{evidence.NotRun, evidence.TimedOut, evidence.Deferred, evidence.CouldNotRun}, gate.Outcome)
	}) || slices.ContainsFunc(result.Findings, func(found evidence.Finding) bool {
		return found.Code == finding.CouldNotCompare && found.Test != ""
	})
}

// LackedTime reports whether a gate was deferred, or run only in part.
func LackedTime(gate evidence.GateResult) bool {
	return gate.Outcome == evidence.Deferred || gate.Selected != nil
}

// outOfTime reports whether more time would have given an answer that a result lacks.
// A gate that was cut off and a comparison that was not made show it only by what their finding advises.
func outOfTime(result evidence.Result) bool {
	return slices.ContainsFunc(result.Gates, LackedTime) || slices.ContainsFunc(result.Findings, func(found evidence.Finding) bool {
		return found.Verdict == evidence.Unverified && strings.Contains(found.Message, "hook.budget")
	})
}
