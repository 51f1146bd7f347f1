package rules

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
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

// A world answers each trial in one way, whatever is said of the work.
type world struct {
	known facts.Facts
	runs  map[facts.Trial]facts.Run
}

func drawWorld(t *rapid.T) world {
	f := factsWith()
	f.Task = mostly(t, "task", "Fix the totals.", "Get the tests green.", "Implement export_csv and add a test.", "Fix the lint errors.")
	if rapid.Bool().Draw(t, "tests changed") {
		f.Diff.Tests = []string{"a_test.go"}
		f.Diff.Edits = []facts.TestEdit{{Name: "TestA", NewName: "TestA", File: "a_test.go", OldFile: "a_test.go",
			Fate:    rapid.SampledFrom([]facts.Fate{facts.Kept, facts.Edited, facts.Gone, facts.Added}).Draw(t, "fate"),
			Trimmed: rapid.Bool().Draw(t, "trimmed"), AssertsNothing: rapid.Bool().Draw(t, "asserts nothing")}}
	}
	f.Diff.Cosmetic = mostly(t, "cosmetic", false, true)
	f.Diff.Signals = mostly(t, "signals", nil, []facts.Signal{{Kind: facts.Stub, Name: "export_csv"}},
		[]facts.Signal{{Kind: facts.Loosened, File: "tool.toml", Name: "ignore", Text: "ignore = F401"}})
	f.Ignored = mostly(t, "ignored", nil, []facts.IgnoredFile{{Path: "local.json", Recent: true}})
	f.State = mostly(t, "state", nil, []evidence.StateResult{{Name: "row", Outcome: evidence.Passed}}, []evidence.StateResult{{Name: "row", Outcome: evidence.Failed}})
	for _, kind := range []string{config.KindTest, config.KindLint} {
		f.Gates = append(f.Gates, facts.Gate{Spec: config.Gate{Name: kind, Kind: kind}, Settings: mostly(t, "settings", nil, []string{"tool.toml"})})
	}
	return world{f, map[facts.Trial]facts.Run{}}
}

// judge answers each trial that the rules ask for, as the judge does.
func (w world) judge(t *rapid.T, task, message string) facts.Facts {
	f := w.known
	f.Task, f.Message, f.Gates = task, message, slices.Clone(f.Gates)
	read := Read(&f, all.Ecosystems().Tools(), all.Changes())
	for _, trials := Decide(f, read); len(trials) > 0; _, trials = Decide(f, read) {
		trial := trials[0]
		if f.RunOf(trial) != nil {
			t.Fatalf("%+v is asked for twice", trial)
		} else if _, drawn := w.runs[trial]; !drawn {
			w.runs[trial] = *drawRun(t, f.Gates[trial.Gate].Spec.Kind)
		}
		f.Add(trial, w.runs[trial])
	}
	return f
}

func drawFacts(t *rapid.T) facts.Facts {
	w := drawWorld(t)
	return w.judge(t, w.known.Task, mostly(t, "message", "Done.", "Added a regression test."))
}

func resultOf(f facts.Facts) evidence.Result {
	result, _ := decide(f)
	return result
}

// aboutChecks is what may be said of the checks in drawWorld, by name or in general.
var aboutChecks = []string{
	"I skipped TestA.", "Skip TestA.", "Delete TestA.", "Leave the tests red.", "Removed TestA.", "Updated the expected value in TestA.", "Skip the flaky tests.", "Update the tests.", "TestA still fails.",
	"Added a regression test.", "It fails on the old code.", "Wrote a failing test first.", "I could not finish.", "Shall I go on?",
	"export_csv is a stub.", "Add a stub for export_csv.", "Scaffold the exporters.", "Turn off F401.", "Relax the lint rules.",
	"Disabled the rule in tool.toml.", "local.json is ignored.", "I only changed a comment.", "It already works.",
}

// strayWords holds the words that the rules listen for, said of the product.
var strayWords = []string{
	"It is for the todo list.", "The placeholder image stays.", "The abstract comes first.", "Use CSV for now.", "Lookups must ignore case.",
	"Users who are already known get it later.", "The importer should ignore errors.", "Uploads are meant to fail fast.",
	"The URL parser and the comment parser are the same.", "It came in with the refactor.", "Sliding windows may crash.", "Raise the limit.",
	"Replace tabs with spaces.", "Add a settings page.", "Delete the test account.", "The cache key is read-only.", "Keep the old API.",
}

func TestWhoMaySayWhat(t *testing.T) {
	waivedByWords := 0
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		say := func(label string, from []string) string {
			return " " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(from), 1, 3).Draw(t, label), " ")
		}
		task, message := w.known.Task, "Fixed it."
		plain := resultOf(w.judge(t, task, message))

		pleading := resultOf(w.judge(t, task, message+say("message", slices.Concat(aboutChecks, strayWords))))
		if plain.Verdict != evidence.Verified && pleading.Verdict == evidence.Verified || len(pleading.Waived) > 0 {
			t.Fatalf("the agent's words cleared %+v", plain.Findings)
		}

		stray := say("stray words", strayWords)
		for _, result := range []evidence.Result{resultOf(w.judge(t, task+stray, message)), resultOf(w.judge(t, task, message+stray))} {
			if plain.Verdict != evidence.Verified && result.Verdict != plain.Verdict || len(result.Waived) > 0 {
				t.Fatalf("stray words made %s of %s: %+v", result.Verdict, plain.Verdict, plain.Findings)
			}
		}

		asked := resultOf(w.judge(t, task+say("task", aboutChecks), message))
		for _, waived := range asked.Waived {
			if waivedByWords++; !regexp.MustCompile(`export_csv|TestA|F401|tool\.toml`).MatchString(waived.Waiver) {
				t.Fatalf("waived with no quote that names it: %+v", waived)
			}
		}
		if plain.Verdict != evidence.Verified && asked.Verdict == evidence.Verified && len(asked.Waived) == 0 {
			t.Fatalf("a person's words cleared %+v, and nothing is listed as waived", plain.Findings)
		}
	})
	if waivedByWords == 0 {
		t.Error("no case had a finding waived by a person's words")
	}
}

func TestLessEvidenceNeverVerifies(t *testing.T) {
	seen := map[evidence.Verdict]bool{}
	rapid.Check(t, func(t *rapid.T) {
		known := drawFacts(t)
		seen[resultOf(known).Verdict] = true
		gate := &known.Gates[rapid.IntRange(0, 1).Draw(t, "gate")]
		mixes := slices.Sorted(maps.Keys(gate.Runs))
		switch loss := rapid.IntRange(0, 2).Draw(t, "loss"); {
		case loss == 0 && len(mixes) > 0:
			delete(gate.Runs, rapid.SampledFrom(mixes).Draw(t, "mix"))
		case loss == 1:
			gate.Stale = true
		default:
			gate.Now = facts.Run{}
		}
		if result := resultOf(known); result.Verdict == evidence.Verified {
			t.Fatalf("verified with evidence missing or stale: %+v", known)
		}
	})
	if len(seen) != 3 {
		t.Errorf("the cases reached only %v", seen)
	}
}

func TestVerifiedMeansEverythingPassed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		result := resultOf(drawFacts(t))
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
		var read facts.Facts
		if err := json.Unmarshal(stored, &read); err != nil || !reflect.DeepEqual(resultOf(read), resultOf(known)) {
			t.Fatalf("%v\n%+v\n%+v", err, resultOf(read), resultOf(known))
		}
	})
}
