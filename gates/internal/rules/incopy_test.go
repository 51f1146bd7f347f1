package rules

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestAFirstRunInACopy(t *testing.T) {
	inCopy := lastGate(func(g *facts.Gate) { g.Now.Scratch = true })
	newFailure := given(gate("test", tests(facts.Failed)), inCopy, edit(facts.TestEdit{Fate: facts.Added}), ran(facts.Base, tests("")),
		ran(facts.OldChecks, tests("")))
	checkTable(t, []example{
		{"a pass", given(green, inCopy), ""},
		{"after a failure in the work tree", given(green, inCopy, lastGate(func(g *facts.Gate) { g.Now.FailedInPlace = true })), "FLAKY unverified"},
		{"with an ignored file", given(green, inCopy, func(f *facts.Facts) { f.Ignored = []facts.IgnoredFile{{Path: "rates.json"}} }),
			"needs new code, clean copy"},
		{"a new test fails", newFailure, "TEST_FAILED rejected"},
		{"that passed in the work tree", append(newFailure, lastGate(func(g *facts.Gate) { g.Now.PassedInPlace = []string{"TestTotals"} })),
			"COULD_NOT_COMPARE unverified"},
	})
}
