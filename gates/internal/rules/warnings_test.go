package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func TestWarnings(t *testing.T) {
	warned := ended(evidence.Passed)
	warned.Report.Diagnostics = []facts.Diagnostic{{File: "lib.rs", Message: "needless return", Warning: true}}
	clippy := lastGate(func(g *facts.Gate) { g.Spec.Run = "cargo clippy" })
	checkTable(t, []example{
		{"another linter", given(green, gate("lint", warned)), ""},
		{"the base comes first", given(green, gate("lint", warned), clippy), "needs old checks, old code"},
		{"a new warning", given(green, gate("lint", warned), clippy, ran(facts.Base, lint())), "LINT_WARNINGS unverified"},
		{"an old one", given(green, gate("lint", warned), clippy, ran(facts.Base, warned)), ""},
		{"an old one that was to go", given(green, gate("lint", warned), clippy, ran(facts.Base, warned), task(`Fix the clippy warnings.`)), "LINT_WARNINGS unverified"},
	})
}
