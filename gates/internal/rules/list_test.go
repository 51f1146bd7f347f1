package rules

import (
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func TestALaterRuleLeavesOlderFactsAlone(t *testing.T) {
	older := factsWith(green)
	defer func(today []*Rule) { ordered = today }(ordered)
	again := facts.Trial{Tree: facts.Base, Try: 2}
	ordered = append(slices.Clone(ordered), &Rule{Name: "later", Whole: func(p *Pass) { p.Need(again) }})
	for _, f := range []facts.Facts{older, factsWith(green, firstRelease)} {
		if result, trials := decide(f); result.Verdict != evidence.Verified || len(trials) > 0 {
			t.Errorf("with the rules %v: %s, %v", f.Rules, result.Summary, trials)
		}
	}
	newer := factsWith(green)
	if result, trials := decide(newer); result.Verdict != evidence.Unverified || !slices.Equal(trials, []facts.Trial{again}) {
		t.Errorf("with the later rule: %s, %v", result.Summary, trials)
	}
	newer.Add(again, tests(facts.Passed))
	if result, _ := decide(newer); result.Verdict != evidence.Verified || len(newer.Trials) != 1 {
		t.Errorf("with its trial: %s, %v", result.Summary, newer.Trials)
	}
}

func TestFactsCannotLeaveOutARuleOfTheFirstRelease(t *testing.T) {
	f := factsWith(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Passed)))
	f.Rules = []string{outcomeRule.Name}
	if result, _ := decide(f); result.Verdict != evidence.Rejected {
		t.Errorf("got %s", result.Verdict)
	}
}

func TestFactsOfALaterReleaseAreRefused(t *testing.T) {
	for _, f := range []facts.Facts{{Version: facts.FormatVersion + 1}, {Version: 1, Rules: []string{"coverage-of-the-future"}}} {
		if err := Check(&f); err == nil || !strings.Contains(err.Error(), "upgrade flow") {
			t.Errorf("%+v: %v", f, err)
		}
	}
}

func TestRulesComeAfterThoseThatTheyRequire(t *testing.T) {
	for i, rule := range ordered {
		late := slices.ContainsFunc(rule.Requires, func(other *Rule) bool { return !slices.Contains(ordered[:i], other) })
		if late || slices.Index(Names(), rule.Name) != i {
			t.Errorf("%s is out of order, or its name is taken", rule.Name)
		}
	}
}
