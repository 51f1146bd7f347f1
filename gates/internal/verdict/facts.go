// Package verdict is the judge's last step: a pure function from facts to a verdict.
package verdict

import (
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/internal/config"
)

// FormatVersion is the version of Facts as JSON.
const FormatVersion = 1

// Facts is all that a verdict is decided from.
type Facts struct {
	Version int             `json:"version"`
	Run     evidence.RunID  `json:"run"`
	Base    evidence.TreeID `json:"base"`
	Tree    evidence.TreeID `json:"tree"`
	Task    string          `json:"task,omitempty"`
	Message string          `json:"message,omitempty"`

	Gates []Gate                 `json:"gates"`
	State []evidence.StateResult `json:"state,omitempty"`
	// Claims come from the message. Checked were settled by the caller, from a structured report.
	Claims  []claims.Claim   `json:"claims,omitempty"`
	Checked []evidence.Claim `json:"checked,omitempty"`
	// Findings were made outside the comparison of gates.
	Findings []evidence.Finding `json:"findings,omitempty"`
	Notes    []string           `json:"notes,omitempty"`
}

// A Gate is one gate with its runs.
type Gate struct {
	Spec config.Gate `json:"spec"`
	// Now is the new checks on the new code.
	Now gaterun.Run `json:"now"`
}
