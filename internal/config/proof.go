package config

import (
	"cmp"
	"time"
)

// The levels of a kind of proof.
const (
	ProofOff     = "off"
	ProofReport  = "report"
	ProofAsk     = "ask"
	ProofRequire = "require"
)

// Proof says what is made of changed lines that no test runs, and of mutants that none notices.
type Proof struct {
	Coverage string `yaml:"coverage" json:"coverage,omitempty"`
	Mutation string `yaml:"mutation" json:"mutation,omitempty"`
	// Budget limits the runs that are made only for the proof.
	Budget time.Duration `yaml:"budget" json:"budget,omitempty"`
}

func (p *Proof) validate() error {
	levels := []string{ProofOff, ProofReport, ProofAsk, ProofRequire}
	return cmp.Or(oneOf("coverage", &p.Coverage, levels...), oneOf("mutation", &p.Mutation, levels...))
}

// TimeAllowed is the budget, or its default.
func (p Proof) TimeAllowed() time.Duration { return cmp.Or(p.Budget, 30*time.Second) }
