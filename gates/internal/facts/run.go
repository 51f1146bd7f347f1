// Package facts is data only: the one home of what is stored with a verdict, and of its JSON keys.
package facts

import (
	"time"

	"github.com/flow/flow/evidence"
)

// A Run is a gate's result on one tree.
type Run struct {
	Result evidence.GateResult `json:"result"`
	Tree   evidence.TreeID     `json:"tree"`
	Report Report              `json:"report"`
	Ended  time.Time           `json:"ended,omitzero"`
	// Problem explains an outcome that is neither a pass nor a failure.
	Problem string `json:"problem,omitempty"`
	// Scratch means that it ran in a copy, which may not be faithful.
	Scratch bool `json:"scratch,omitempty"`
}
