package facts

import (
	"fmt"
	"slices"
	"strings"
)

// A Mix says which checks and which code a trial runs on.
type Mix string

// The mixes, named as people see them.
const (
	// Now is the judged tree, in place if it is the work tree.
	Now         Mix = ""
	Base        Mix = "old checks, old code"
	OldChecks   Mix = "old checks, new code"
	OldSettings Mix = "old settings, new code"
	// Unsuppressed is OldSettings without the new suppressions of single lines either.
	Unsuppressed Mix = "old settings, new code, no new suppressions"
	NewTests     Mix = "new tests, old code"
	Clean        Mix = "new code, clean copy"
	// Control is the judged tree in a copy. It shows whether copies are faithful, before their results reject anything.
	Control Mix = "new code, scratch copy"
)

// Retry is the name of the second try of Now.
const Retry Mix = "second try"

// A Selection says which of a gate's tests a trial is about. The lab picks them. It may run the whole gate in their place.
type Selection string

// The selections.
const (
	// Related are the tests that the change can affect, the nearest first. They are run in waves.
	Related Selection = "related tests"
	// Failures are those of the first run, or of a wave.
	Failures Selection = "failed tests"
	// InQuestion are those that the work edited, those that do not pass, and the nearest others.
	InQuestion Selection = "tests in question"
)

// A Trial is one run that a rule wants, and all that passes from the rules to the lab. It is comparable.
type Trial struct {
	// Gate is an index into Facts.Gates.
	Gate int `json:"gate"`
	Tree Mix `json:"tree,omitempty"`
	// Try counts the repeats: 1 is the retry. A repeat is never answered from an earlier judgement.
	Try  int       `json:"try,omitempty"`
	Only Selection `json:"only,omitempty"`
	// Wave counts from 1. It is 0 for all that follows from the first run.
	Wave int `json:"wave,omitempty"`
}

// A TrialRun is a trial with its answer.
type TrialRun struct {
	Trial Trial `json:"trial"`
	Run   *Run  `json:"run"`
}

// IsFirstRun reports whether this is the run whose outcome is the gate's.
func (t Trial) IsFirstRun() bool { return t == Trial{Gate: t.Gate} }

// Name is how people see a trial. It is empty for a first run.
func (t Trial) Name() Mix {
	switch {
	case t.Only == Related:
		return Mix(Related)
	case t.Try == 0:
		return t.Tree
	case t.Tree == Now && t.Try == 1:
		return Retry
	}
	return Mix(strings.TrimPrefix(fmt.Sprintf("%s, try %d", t.Tree, t.Try+1), ", "))
}

// NamedTrials are those that are stored in Gate.Runs, in the order in which they are shown.
func NamedTrials(gate int) []Trial {
	trials := []Trial{{Gate: gate, Try: 1}}
	for _, mix := range []Mix{Base, OldChecks, OldSettings, Unsuppressed, NewTests, Clean, Control} {
		trials = append(trials, Trial{Gate: gate, Tree: mix})
	}
	return trials
}

// RunOf returns a trial's run, or nil if it has not been made.
func (f *Facts) RunOf(t Trial) *Run {
	if gate := &f.Gates[t.Gate]; t.IsFirstRun() && gate.Now.Result.Outcome != "" {
		return &gate.Now
	}
	for _, made := range f.Comparisons(t.Gate) {
		if made.Trial == t {
			return made.Run
		}
	}
	return nil
}

// Add stores a trial's run.
func (f *Facts) Add(t Trial, run Run) {
	if t.Wave == 0 && run.Result.Selected == nil {
		t.Only = ""
	}
	switch gate := &f.Gates[t.Gate]; {
	case t.IsFirstRun():
		gate.Now, gate.Stale = run, run.Stale
	case !slices.Contains(NamedTrials(t.Gate), t):
		f.Trials = append(f.Trials, TrialRun{t, &run})
	case gate.Runs == nil:
		gate.Runs = map[Mix]*Run{t.Name(): &run}
	default:
		gate.Runs[t.Name()] = &run
	}
}

// Comparisons lists all of a gate's runs but the first.
func (f *Facts) Comparisons(gate int) (made []TrialRun) {
	for _, t := range NamedTrials(gate) {
		made = append(made, TrialRun{t, f.Gates[gate].Runs[t.Name()]})
	}
	return slices.DeleteFunc(append(made, f.Trials...), func(m TrialRun) bool { return m.Run == nil || m.Trial.Gate != gate })
}
