package verdict

import (
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
)

func TestWithNoTimeForTheBaseOnlyTheWorksOwnFailuresReject(t *testing.T) {
	failing := results.Report{Tests: []results.Test{{Name: "TestTotals", File: "cart/total_test.go", Status: results.Failed}}, Counts: &evidence.TestCounts{Failed: 1}}
	broken := results.Report{Diagnostics: []results.Diagnostic{{File: "sum.go", Message: "undefined: x"}}}
	for name, c := range map[string]struct {
		task   string
		report results.Report
		diff   change.Summary
		want   string
	}{
		"an old test":       {"Add a flag.", failing, change.Summary{Source: []string{"sum.go"}}, CouldNotCompare},
		"beside the edit":   {"Add a flag.", failing, change.Summary{Source: []string{"cart/sum.go"}}, TestFailed},
		"green is asked":    {"Make all tests pass.", failing, change.Summary{}, TestFailed},
		"the test is named": {"Fix TestTotals.", failing, change.Summary{}, TestFailed},
		"a new test":        {"Add a flag.", failing, change.Summary{Edits: []change.TestEdit{{Fate: change.Added, NewName: "TestTotals"}}}, TestFailed},
		"an edited file":    {"Add a flag.", broken, change.Summary{Source: []string{"sum.go"}}, TestFailed},
		"another file":      {"Add a flag.", broken, change.Summary{Source: []string{"main.go"}}, CouldNotCompare},
	} {
		spec := config.Gate{Name: "test", Kind: config.KindTest}
		now := gaterun.Run{Report: c.report, Result: evidence.GateResult{Outcome: evidence.Failed, ExitCode: 1, Evidence: "ev-1", DurationMS: 70_000}}
		runs := map[Experiment]*gaterun.Run{Base: new(gaterun.NotStarted(spec, evidence.Deferred, "hook.budget was used up"))}
		result := Decide(Facts{Base: "a", Tree: "b", Task: c.task, Diff: c.diff, Gates: []Gate{{Spec: spec, Now: now, Runs: runs}}})
		if len(result.Findings) != 1 || result.Findings[0].Code != c.want || (result.Verdict == evidence.Rejected) != (c.want == TestFailed) {
			t.Errorf("%s: got %s with %+v, want %s", name, result.Verdict, result.Findings, c.want)
		}
	}
}

func TestNoNewFailuresIsNotSaidBesideOne(t *testing.T) {
	run := func(second results.Status) *gaterun.Run {
		return &gaterun.Run{Result: evidence.GateResult{Outcome: evidence.Failed, ExitCode: 1, Evidence: evidence.RecordID(second), DurationMS: 70_000},
			Report: results.Report{Tests: []results.Test{{Name: "TestOld", Status: results.Failed}, {Name: "TestSecond", Status: second}}}}
	}
	for second, want := range map[results.Status]bool{results.Passed: true, results.Failed: false} {
		gate := Gate{Spec: config.Gate{Name: "test", Kind: config.KindTest}, Now: *run(second), Runs: map[Experiment]*gaterun.Run{Base: run(results.Passed)}}
		findings := Decide(Facts{Base: "a", Tree: "b", Gates: []Gate{gate}}).Findings
		if old := findings[len(findings)-1]; old.Code != OldFailure || strings.HasPrefix(old.Message, noNewFailures) != want {
			t.Errorf("with TestSecond %s: %+v", second, findings)
		}
	}
}
