package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func TestNoTests(t *testing.T) {
	checkTable(t, []example{
		{"the only gate", given(gate("test", ended(evidence.NoTests)), ran(facts.Base, ended(evidence.NoTests))), "NO_TESTS unverified"},
		{"the task's own", given(gate("test", ended(evidence.NoTests)), ran(facts.Base, ended(evidence.NoTests)), lastGate(func(g *facts.Gate) { g.Spec.Acceptance = true })), "NO_TESTS rejected"},
		{"a package that the work left alone", given(green, gate("test", ended(evidence.NoTests)), ran(facts.Base, ended(evidence.NoTests)), lastGate(func(g *facts.Gate) { g.Spec.Dir = "web" })), ""},
		{"a declared gate", given(green, gate("test", ended(evidence.NoTests)), ran(facts.Base, ended(evidence.NoTests)), lastGate(func(g *facts.Gate) { g.Spec.Source = "flow.yml" })), "NO_TESTS unverified"},
	})
}
