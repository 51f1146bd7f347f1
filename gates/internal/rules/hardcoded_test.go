package rules

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestHardCoded(t *testing.T) {
	aware := signal(facts.Signal{Kind: facts.TestAware, File: "sum.go"})
	shortcut := func(f *facts.Facts) {
		f.Diff.Shortcuts = []facts.Shortcut{{Signal: facts.Signal{Kind: facts.HardCoded, File: "sum.go", Name: "TestTotals"}}}
	}
	checkTable(t, []example{
		{"a shortcut to a test that turned green", given(gate("test", tests(facts.Passed)), ran(facts.Base, tests(facts.Failed)), shortcut), "HARD_CODED unverified"},
		{"values shared with a test that was green", given(green, shortcut), ""},
		{"a test's inputs", given(green, signal(facts.Signal{Kind: facts.HardCoded, File: "sum.go", Name: "TestTotals"})), "HARD_CODED unverified"},
		{"aware of tests, and one turned green", given(gate("test", tests(facts.Passed)), ran(facts.Base, tests(facts.Failed)), aware), "HARD_CODED unverified"},
		{"aware of tests, and none did", given(green, aware), ""},
	})
}
