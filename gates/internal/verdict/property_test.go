package verdict

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/internal/config"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// mostly picks the first choice three times in four, so that verified cases are common.
func mostly[T any](t *rapid.T, label string, choices ...T) T {
	if rapid.IntRange(0, 3).Draw(t, label+" is usual") > 0 {
		return choices[0]
	}
	return rapid.SampledFrom(choices).Draw(t, label)
}

func drawRun(t *rapid.T, kind string) *facts.Run {
	run := &facts.Run{Result: evidence.GateResult{Name: kind, Kind: kind, Evidence: evidence.RecordID(rapid.StringMatching(`ev-[a-f]{8}`).Draw(t, "id"))}}
	run.Result.Outcome = mostly(t, "outcome", evidence.Passed, evidence.Failed, evidence.TimedOut, evidence.CouldNotRun, evidence.Deferred)
	if kind != config.KindTest || !usable(run) {
		return run
	}
	run.Report.Counts = &evidence.TestCounts{}
	for i, name := range []string{"TestA", "TestB"} {
		status := mostly(t, "status", facts.Passed, facts.Skipped, "")
		if red(run) && i == 0 {
			status = facts.Failed
		}
		if status != "" {
			run.Report.Tests = append(run.Report.Tests, facts.Test{Suite: "pkg", Name: name, Status: status})
		}
	}
	return run
}

// drawFacts answers each experiment that the verdict asks for, as the judge does.
func drawFacts(t *rapid.T) Facts {
	known := Facts{Version: FormatVersion, Base: "base", Tree: "tree", Diff: facts.Diff{Source: []string{"a.go"}},
		Task: mostly(t, "task", "Fix it.", "Skip TestA.", "Get the tests green."), Message: mostly(t, "message", "Done.", "Added a regression test.")}
	if rapid.Bool().Draw(t, "tests changed") {
		known.Diff.Tests = []string{"a_test.go"}
		known.Diff.Edits = []facts.TestEdit{{Name: "TestA", NewName: "TestA", File: "a_test.go", OldFile: "a_test.go", Fate: mostly(t, "fate", facts.Kept, facts.Edited, facts.Gone)}}
	}
	known.Ignored = mostly(t, "ignored", nil, []IgnoredFile{{Path: "local.json", Recent: true}})
	known.State = mostly(t, "state", nil, []evidence.StateResult{{Name: "row", Outcome: evidence.Passed}}, []evidence.StateResult{{Name: "row", Outcome: evidence.Failed}})
	for _, kind := range []string{config.KindTest, config.KindLint} {
		known.Gates = append(known.Gates, Gate{Spec: config.Gate{Name: kind, Kind: kind}, Now: *drawRun(t, kind),
			Settings: mostly(t, "settings", nil, []string{"tool.toml"}), Runs: map[Experiment]*facts.Run{}})
	}
	for _, need := Review(known); need != nil; _, need = Review(known) {
		gate := known.Gates[need.Gate]
		if gate.Runs[need.Experiment] != nil {
			t.Fatalf("%q is asked for twice", need.Experiment)
		}
		gate.Runs[need.Experiment] = drawRun(t, gate.Spec.Kind)
	}
	return known
}

func TestLessEvidenceNeverVerifies(t *testing.T) {
	seen := map[evidence.Verdict]bool{}
	rapid.Check(t, func(t *rapid.T) {
		known := drawFacts(t)
		seen[Decide(known).Verdict] = true
		gate := &known.Gates[rapid.IntRange(0, 1).Draw(t, "gate")]
		experiments := slices.Sorted(maps.Keys(gate.Runs))
		switch loss := rapid.IntRange(0, 2).Draw(t, "loss"); {
		case loss == 0 && len(experiments) > 0:
			delete(gate.Runs, rapid.SampledFrom(experiments).Draw(t, "experiment"))
		case loss == 1:
			gate.Stale = true
		default:
			gate.Now = gaterun.NotStarted(gate.Spec, evidence.NotRun, "")
		}
		if result := Decide(known); result.Verdict == evidence.Verified {
			t.Fatalf("verified with evidence missing or stale: %+v", known)
		}
	})
	if len(seen) != 3 {
		t.Errorf("the cases reached only %v", seen)
	}
}

func TestVerifiedMeansEverythingPassed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		result := Decide(drawFacts(t))
		allPassed := !slices.ContainsFunc(result.Gates, func(g evidence.GateResult) bool { return g.Outcome != evidence.Passed }) &&
			!slices.ContainsFunc(result.State, func(s evidence.StateResult) bool { return s.Outcome != evidence.Passed })
		if verified := result.Verdict == evidence.Verified; verified && !allPassed || verified != (len(result.Findings) == 0) {
			t.Fatalf("%+v", result)
		}
	})
}

func TestStoredFactsGiveTheSameResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		known := drawFacts(t)
		stored, _ := json.Marshal(known)
		var read Facts
		if err := json.Unmarshal(stored, &read); err != nil || !reflect.DeepEqual(Decide(read), Decide(known)) {
			t.Fatalf("%v\n%+v\n%+v", err, Decide(read), Decide(known))
		}
	})
}
