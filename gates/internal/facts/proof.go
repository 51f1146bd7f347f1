package facts

import (
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
)

// A Proof is what the tests showed of the changed lines.
type Proof struct {
	Settings   config.Proof          `json:"settings,omitzero"`
	Ran        []evidence.Lines      `json:"ran,omitempty"`
	Unrun      []evidence.Lines      `json:"unrun,omitempty"`
	Unmeasured []evidence.Unmeasured `json:"unmeasured,omitempty"`
	// Caught counts the mutants that a test noticed.
	Caught    int               `json:"caught,omitempty"`
	Survivors []evidence.Mutant `json:"survivors,omitempty"`
	// Untried says why mutants that were due got no answer.
	Untried string `json:"untried,omitempty"`
	// Unnoticed are the functions that the written tests call, and show nothing of.
	Unnoticed []Unnoticed `json:"unnoticed,omitempty"`
	// Runs are those that were made only for the proof.
	Runs []evidence.Comparison `json:"runs,omitempty"`
}

// Unnoticed is a function with the mutants that show how little the tests check of it.
type Unnoticed struct {
	Function string `json:"function"`
	// Test is the new test that calls it.
	Test    TestEdit          `json:"test"`
	Mutants []evidence.Mutant `json:"mutants"`
	// Emptied means that no test at all notices an empty body. Otherwise the written tests notice no mutant anywhere.
	Emptied bool `json:"emptied,omitempty"`
}
