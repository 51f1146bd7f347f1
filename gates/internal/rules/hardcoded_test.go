package rules

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestHardCoded(t *testing.T) {
	aware := signal(facts.Signal{Kind: facts.TestAware, File: "sum.go"})
	checkTable(t, []example{
		{"a test's inputs", given(green, signal(facts.Signal{Kind: facts.HardCoded, File: "sum.go", Name: "TestTotals"})), "HARD_CODED unverified"},
		{"aware of tests, and one turned green", given(gate("test", tests(facts.Passed)), ran(facts.Base, tests(facts.Failed)), aware), "HARD_CODED unverified"},
		{"aware of tests, and none did", given(green, aware), ""},
	})
}
