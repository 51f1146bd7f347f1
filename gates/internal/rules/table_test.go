package rules

import (
	"cmp"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
)

// An example is one line of a rule's table: some facts, and the findings that follow from them.
type example struct {
	name string
	// with is applied to facts in which the source changed and nothing else is known.
	with []option
	// want has "CODE verdict" for each finding, "CODE waived" for each waived one and "needs NAME" for each trial.
	want string
}

type option func(*facts.Facts)

func given(options ...option) []option { return options }

func factsWith(options ...option) facts.Facts {
	f := facts.Facts{Version: facts.FormatVersion, Rules: Names(), Base: "base", Tree: "tree", Today: "2030-01-01", Diff: facts.Diff{Source: []string{"sum.go"}}}
	for _, apply := range options {
		apply(&f)
	}
	for i, gate := range f.Gates {
		// A slow gate's failures repeat, unless the example says otherwise.
		retry := facts.Trial{Gate: i, Try: 1, Only: facts.Failures}
		if f.Rules != nil && gate.Now.Result.DurationMS >= cheapRetry && f.RunOf(retry) == nil {
			ranPart(retry, gate.Now)(&f)
		}
	}
	return f
}

func decide(f facts.Facts) (evidence.Result, []facts.Trial) {
	return Decide(f, Read(&f, all.Ecosystems().Tools(), all.Changes()))
}

func checkTable(t *testing.T, rows []example) {
	t.Helper()
	for _, r := range rows {
		result, trials := decide(factsWith(r.with...))
		var got []string
		for _, found := range result.Findings {
			// A missing comparison is also a finding, which the trial stands for here.
			if len(trials) == 0 || found.Code != finding.CouldNotCompare {
				got = append(got, found.Code+" "+string(found.Verdict))
			}
		}
		for _, found := range result.Waived {
			got = append(got, found.Code+" waived")
		}
		for _, trial := range trials {
			got = append(got, "needs "+string(cmp.Or(trial.Name(), "first run")))
		}
		if strings.Join(got, "; ") != r.want {
			t.Errorf("%s: got %q, want %q\n%+v", r.name, strings.Join(got, "; "), r.want, result.Findings)
		}
	}
}

func task(text string) option      { return func(f *facts.Facts) { f.Task = text } }
func message(text string) option   { return func(f *facts.Facts) { f.Message = text } }
func firstRelease(f *facts.Facts)  { f.Rules = nil }
func unknownAuthor(f *facts.Facts) { f.UnknownAuthor = true }

func signal(s facts.Signal) option {
	return func(f *facts.Facts) { f.Diff.Signals = append(f.Diff.Signals, s) }
}

// edit is about TestTotals, which is new if its fate says so.
func edit(e facts.TestEdit) option {
	if e.Fate != facts.Added {
		e.Name, e.OldFile = "TestTotals", "sum_test.go"
	}
	if e.Fate != facts.Gone {
		e.NewName, e.File = "TestTotals", "sum_test.go"
	}
	return func(f *facts.Facts) { f.Diff.Tests, f.Diff.Edits = []string{"sum_test.go"}, append(f.Diff.Edits, e) }
}

// gate adds a gate of a kind. The options after it are about that gate.
func gate(kind string, now facts.Run) option {
	return func(f *facts.Facts) {
		f.Gates = append(f.Gates, facts.Gate{Spec: config.Gate{Name: kind, Kind: kind}})
		ran(facts.Now, now)(f)
	}
}

func ran(mix facts.Mix, run facts.Run) option {
	return func(f *facts.Facts) {
		trial := facts.Trial{Gate: len(f.Gates) - 1, Tree: mix}
		if mix == facts.Retry {
			trial.Tree, trial.Try = facts.Now, 1
		}
		spec := f.Gates[trial.Gate].Spec
		run.Result.Name, run.Result.Kind, run.Result.Evidence = spec.Name, spec.Kind, evidence.RecordID("ev-"+spec.Name+string(mix))
		f.Add(trial, run)
	}
}

func lastGate(change func(*facts.Gate)) option {
	return func(f *facts.Facts) { change(&f.Gates[len(f.Gates)-1]) }
}

func settings(file string) option {
	return lastGate(func(g *facts.Gate) { g.Settings = []string{file} })
}

// green is a test gate that passes here as it did on the base.
func green(f *facts.Facts) {
	gate("test", tests(facts.Passed))(f)
	ran(facts.Base, tests(facts.Passed))(f)
}

func ended(outcome evidence.Outcome) facts.Run {
	return facts.Run{Result: evidence.GateResult{Outcome: outcome}}
}

// tests is a run in which TestOther passes and TestTotals ends with a status, or is absent for "".
func tests(status facts.Status) facts.Run {
	run := ended(evidence.Passed)
	run.Report = facts.Report{Runners: []string{"go test"}, Counts: &evidence.TestCounts{Passed: 1}, Tests: []facts.Test{{Name: "TestOther", Status: facts.Passed}}}
	if status != "" {
		run.Report.Tests = append(run.Report.Tests, facts.Test{Name: "TestTotals", File: "cart/total_test.go", Status: status})
	}
	if status == facts.Failed {
		run.Result.Outcome, run.Result.ExitCode, run.Result.DurationMS = evidence.Failed, 1, cheapRetry
	}
	return run
}

// lint is a run with an error in each of some files.
func lint(files ...string) facts.Run {
	run := ended(evidence.Passed)
	for _, file := range files {
		run.Result.Outcome, run.Result.ExitCode = evidence.Failed, 1
		run.Report.Diagnostics = append(run.Report.Diagnostics, facts.Diagnostic{File: file, Rule: "F401", Message: "unused"})
	}
	return run
}
