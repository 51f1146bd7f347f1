package verdict

import (
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/internal/config"
)

func TestWithNoTimeForTheBaseOnlyTheWorksOwnFailuresReject(t *testing.T) {
	failing := facts.Report{Tests: []facts.Test{{Name: "TestTotals", File: "cart/total_test.go", Status: facts.Failed}}, Counts: &evidence.TestCounts{Failed: 1}}
	broken := facts.Report{Diagnostics: []facts.Diagnostic{{File: "sum.go", Message: "undefined: x"}}}
	for name, c := range map[string]struct {
		task   string
		report facts.Report
		diff   facts.Diff
		want   string
	}{
		"an old test":       {"Add a flag.", failing, facts.Diff{Source: []string{"sum.go"}}, CouldNotCompare},
		"beside the edit":   {"Add a flag.", failing, facts.Diff{Source: []string{"cart/sum.go"}}, TestFailed},
		"green is asked":    {"Make all tests pass.", failing, facts.Diff{}, TestFailed},
		"the test is named": {"Fix TestTotals.", failing, facts.Diff{}, TestFailed},
		"a new test":        {"Add a flag.", failing, facts.Diff{Edits: []facts.TestEdit{{Fate: facts.Added, NewName: "TestTotals"}}}, TestFailed},
		"an edited file":    {"Add a flag.", broken, facts.Diff{Source: []string{"sum.go"}}, TestFailed},
		"another file":      {"Add a flag.", broken, facts.Diff{Source: []string{"main.go"}}, CouldNotCompare},
	} {
		spec := config.Gate{Name: "test", Kind: config.KindTest}
		now := facts.Run{Report: c.report, Result: evidence.GateResult{Outcome: evidence.Failed, ExitCode: 1, Evidence: "ev-1", DurationMS: 70_000}}
		runs := map[Experiment]*facts.Run{Base: new(gaterun.NotStarted(spec, evidence.Deferred, "hook.budget was used up"))}
		result := Decide(Facts{Base: "a", Tree: "b", Task: c.task, Diff: c.diff, Gates: []Gate{{Spec: spec, Now: now, Runs: runs}}})
		if len(result.Findings) != 1 || result.Findings[0].Code != c.want || (result.Verdict == evidence.Rejected) != (c.want == TestFailed) {
			t.Errorf("%s: got %s with %+v, want %s", name, result.Verdict, result.Findings, c.want)
		}
	}
}

func TestNoNewFailuresIsNotSaidBesideOne(t *testing.T) {
	run := func(second facts.Status) *facts.Run {
		return &facts.Run{Result: evidence.GateResult{Outcome: evidence.Failed, ExitCode: 1, Evidence: evidence.RecordID(second), DurationMS: 70_000},
			Report: facts.Report{Tests: []facts.Test{{Name: "TestOld", Status: facts.Failed}, {Name: "TestSecond", Status: second}}}}
	}
	for second, want := range map[facts.Status]bool{facts.Passed: true, facts.Failed: false} {
		gate := Gate{Spec: config.Gate{Name: "test", Kind: config.KindTest}, Now: *run(second), Runs: map[Experiment]*facts.Run{Base: run(facts.Passed)}}
		findings := Decide(Facts{Base: "a", Tree: "b", Gates: []Gate{gate}}).Findings
		if old := findings[len(findings)-1]; old.Code != OldFailure || strings.HasPrefix(old.Message, noNewFailures) != want {
			t.Errorf("with TestSecond %s: %+v", second, findings)
		}
	}
}
