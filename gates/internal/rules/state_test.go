package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func TestState(t *testing.T) {
	state := func(kind string, outcome evidence.Outcome) option {
		return func(f *facts.Facts) { f.State = []evidence.StateResult{{Name: "paid", Kind: kind, Outcome: outcome}} }
	}
	checkTable(t, []example{
		{"it holds", given(state("sql", evidence.Passed)), ""},
		{"a row is wrong", given(state("sql", evidence.Failed)), "STATE_FAILED rejected"},
		{"a contract is broken", given(state("contract", evidence.Failed)), "CONTRACT_FAILED rejected"},
		{"no database", given(state("sql", evidence.CouldNotRun)), "COULD_NOT_RUN unverified"},
	})
}
