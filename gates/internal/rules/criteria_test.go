package rules

import (
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lists"
)

func criteria(all ...facts.Criterion) option { return func(f *facts.Facts) { f.Criteria = all } }

func TestUnmetCriteria(t *testing.T) {
	gap := facts.Criterion{Text: "Update a.md", Gap: "a.md was not changed"}
	reported := func(f *facts.Facts) { f.Findings = []evidence.Finding{finding.Unmet(gap.Text, "the verifier saw it")} }
	checkTable(t, []example{
		{"a gap", given(green, criteria(gap)), "CRITERION_UNMET rejected"},
		{"nothing known", given(green, criteria(facts.Criterion{Text: "Be fast"})), ""},
		{"admitted", given(green, criteria(facts.Criterion{Text: "Be fast", Admission: "not done"})), "CRITERION_UNMET unverified"},
		{"explained", given(green, criteria(facts.Criterion{Text: gap.Text, Gap: gap.Gap, Excuse: "no need"})), "CRITERION_UNMET unverified"},
		{"not due", given(green, criteria(facts.Criterion{Text: "Be fast", Admission: "not done", NotDue: "it is optional"})), ""},
		{"a question", given(green, criteria(gap), message("Which heading should I use?")), "CRITERION_UNMET unverified"},
		{"perhaps a person's work", given(green, criteria(gap), unknownAuthor), "CRITERION_UNMET unverified"},
		{"reported by a verifier", given(green, criteria(facts.Criterion{Text: gap.Text, Admission: "not done"}), reported), "CRITERION_UNMET rejected"},
		{"the first release", given(green, criteria(gap), firstRelease), ""},
	})
}

func TestACriterionsStatus(t *testing.T) {
	fixed, stillRed := given(gate("test", tests(facts.Passed)), ran(facts.Base, tests(facts.Failed))), given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Failed)))
	named := criteria(facts.Criterion{Text: "a", Tests: []string{"TestTotals"}}, facts.Criterion{Text: "b", Checks: []string{"TestOther"}},
		facts.Criterion{Text: "c", Kinds: []string{"test"}}, facts.Criterion{Text: "d", Checks: []string{"test", "lint"}})
	assessed := func(all ...facts.Assessment) []option {
		return given(green, task("Carts:\n- Totals are exact.\n- Totals are never negative.\nThanks."), func(f *facts.Facts) { f.Assessed = all },
			criteria(facts.Criterion{Text: "Totals are exact."}, facts.Criterion{Text: "Totals are never negative."}))
	}
	met := func(words string) facts.Assessment { return facts.Assessment{Words: words, Status: evidence.Met} }
	for _, r := range []example{
		{"a test that passed before", given(green, named), "unknown met met unknown"},
		{"a fixed test", append(fixed, named), "met met met unknown"},
		{"a red gate", append(stillRed, named), "unknown met unmet unmet"},
		{"a held-out gate", given(green, lastGate(func(g *facts.Gate) { g.Now.Result.Holdout = true }), named), "unknown unknown unknown unknown"},
		{"a quote that overlaps", assessed(met("never negative. Thanks")), "unknown met"},
		{"a quote that fits both", assessed(met("Totals are")), "unknown unknown"},
		{"unmet beats met", assessed(met("Totals are exact."), facts.Assessment{Words: "exact", Status: evidence.Unmet}), "unmet unknown"},
	} {
		result, _ := decide(factsWith(r.with...))
		if got := strings.Join(lists.Map(result.Criteria, func(c evidence.Criterion) string { return string(c.Status) }), " "); got != r.want {
			t.Errorf("%s: got %s, want %s", r.name, got, r.want)
		}
	}
}
