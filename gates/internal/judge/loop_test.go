package judge

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/rules"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

// A fakeLab ends each trial as it is told to, and passes the rest.
type fakeLab struct {
	failing []facts.Trial
	takes   time.Duration
	batches [][]facts.Trial
}

func (l *fakeLab) Run(_ context.Context, f *facts.Facts, trials []facts.Trial) (runs []facts.Run, _ error) {
	l.batches = append(l.batches, trials)
	for _, trial := range trials {
		run := facts.NotStarted(f.Gates[trial.Gate].Spec, evidence.Passed, "")
		if run.Result.Evidence = evidence.RecordID(fmt.Sprint(trial)); slices.Contains(l.failing, trial) {
			run.Result.Outcome, run.Report.Diagnostics = evidence.Failed, []facts.Diagnostic{{File: "a.go", Message: "wrong"}}
		}
		if run.Result.DurationMS = l.takes.Milliseconds(); trial.Only == facts.Related {
			run.Result.Outcome = evidence.NotRun
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func TestTheLoopRunsOnlyWhatCanChangeTheVerdict(t *testing.T) {
	lint, test := facts.Trial{Gate: 0}, facts.Trial{Gate: 1}
	lintBase, testBase := facts.Trial{Gate: 0, Tree: facts.Base}, facts.Trial{Gate: 1, Tree: facts.Base}
	atHook := soonestFirst(func() []turn { return []turn{{gate: 0}, {gate: 1}} })
	for name, c := range map[string]struct {
		first    schedule
		failing  []facts.Trial
		accepted bool
		want     [][]facts.Trial
		verdict  evidence.Verdict
	}{
		"green":                       {allAtOnce, nil, false, [][]facts.Trial{{lint, test}, {testBase}}, evidence.Verified},
		"rejected needs no more":      {allAtOnce, []facts.Trial{lint}, false, [][]facts.Trial{{lint, test}, {lintBase}}, evidence.Rejected},
		"green at the hook":           {atHook, nil, false, [][]facts.Trial{{lint}, {test}, {testBase}}, evidence.Verified},
		"a new failure stops it":      {atHook, []facts.Trial{lint}, false, [][]facts.Trial{{lint}, {lintBase}}, evidence.Rejected},
		"an old failure does not":     {atHook, []facts.Trial{lint, lintBase}, false, [][]facts.Trial{{lint}, {lintBase}, {test}, {testBase}}, evidence.Unverified},
		"nor does one that is waived": {atHook, []facts.Trial{lint}, true, [][]facts.Trial{{lint}, {lintBase}, {test}, {testBase}}, evidence.Verified},
	} {
		workspace := testkit.NewRepo(t, testkit.Files{"a.go": ""}).Open()
		judge := func() (evidence.Result, *fakeLab) {
			f := facts.Facts{Rules: rules.Names(), Base: "base", Tree: "tree", Gates: []facts.Gate{
				{Spec: config.Gate{Name: "lint", Kind: config.KindLint}}, {Spec: config.Gate{Name: "test", Kind: config.KindTest}},
			}}
			lab := &fakeLab{failing: c.failing}
			l := &loop{facts: f, read: read(&f), lab: lab, accepted: &acceptances{workspace: workspace}}
			if err := errors.Join(l.settle(t.Context(), c.first), l.settle(t.Context(), comparisons)); err != nil {
				t.Fatal(err)
			}
			result, _ := rules.Decide(l.facts, l.read)
			return result, lab
		}
		result, lab := judge()
		if c.accepted {
			if err := Accept(t.Context(), workspace.Store, result.Findings, "accepted"); err != nil {
				t.Fatal(err)
			}
			result, lab = judge()
		}
		if !reflect.DeepEqual(lab.batches, c.want) || result.Verdict != c.verdict {
			t.Errorf("%s: ran %v for %s, want %v for %s", name, lab.batches, result.Verdict, c.want, c.verdict)
		}
	}
}
