package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func TestSomeCheck(t *testing.T) {
	answer := func(status evidence.ClaimStatus) option {
		return func(f *facts.Facts) { f.Answer, f.Checked = true, []evidence.Claim{{Status: status}} }
	}
	checkTable(t, []example{
		{"nothing", given(), "NO_GATES unverified"},
		{"a detected linter alone", given(gate("lint", lint())), "NO_TESTS unverified"},
		{"a declared one", given(gate("lint", lint()), lastGate(func(g *facts.Gate) { g.Spec.Source = "flow.yml" })), ""},
		{"a cited answer", given(answer(evidence.Supported)), ""},
		{"a bare answer", given(answer(evidence.Unsupported)), "NO_GATES unverified"},
	})
}
