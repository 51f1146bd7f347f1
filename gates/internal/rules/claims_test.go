package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func TestClaims(t *testing.T) {
	says := func(claim facts.Claim) option { return func(f *facts.Facts) { f.Claims = append(f.Claims, claim) } }
	passes := says(facts.Claim{Kind: facts.SaysNamedPasses, Subject: facts.Subject{Name: "TestTotals"}})
	edited := says(facts.Claim{Kind: facts.SaysEdited})
	same := func(f *facts.Facts) { f.Tree = f.Base }
	checkTable(t, []example{
		{"it passes", given(green, passes), ""},
		{"it fails", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Failed)), passes), "CLAIM_CONTRADICTED rejected; OLD_FAILURE unverified"},
		{"an edit that was not made", given(green, same, edited), "CLAIM_CONTRADICTED rejected"},
		{"one of an earlier turn", given(green, same, edited, func(f *facts.Facts) { f.ChangedEarlier = true }), ""},
		{"the cause of a false claim is still looked for", given(gate("test", tests(facts.Passed)), says(facts.Claim{Kind: facts.CitesLine, Status: evidence.Contradicted})), "CLAIM_CONTRADICTED rejected; needs old checks, old code"},
	})
}
