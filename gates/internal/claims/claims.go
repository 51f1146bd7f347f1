// Package claims finds the checkable statements in an agent's prose and holds them against flow's records.
package claims

import (
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/results"
)

// A Claim is one statement. It is stored as JSON among the facts of a verdict.
type Claim struct {
	Text string `json:"text"`
}

// A Tree is one state of the repository.
type Tree interface {
	Paths() []string
	ReadFile(path string) ([]byte, error)
}

// Work is what the agent started from and what it left.
type Work struct {
	// Root is the work tree on disk, by which absolute paths and ignored files are recognised.
	Root       string
	Base, Tree Tree
	Changes    []evidence.Change
}

// Find extracts a message's claims, and settles those that the files alone can settle.
func Find(string, Work) []Claim { return nil }

// A Run is one run of a gate.
type Run struct {
	Result evidence.GateResult
	Report results.Report
}

// A Gate is what flow saw of one gate.
type Gate struct {
	Now Run
	// Base is the old checks on the old code. It is nil if that was not run, or cannot be trusted.
	Base *Run
	// Scripts holds the bodies of the package scripts and make targets that the command calls.
	Scripts string
}

// Records is all that claims are held against.
type Records struct {
	Gates []Gate
	State []evidence.StateResult
	// Changed is false if neither the tree nor any result has changed since the base.
	Changed bool
	// Commands are other commands that flow recorded on this very tree, such as by `flow exec`.
	Commands []Run
}

// Check gives each claim a level and a status, and returns the findings that follow. It is pure.
func Check([]Claim, Records) ([]evidence.Claim, []evidence.Finding) { return nil, nil }
