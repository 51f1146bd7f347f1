package facts

import (
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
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
	// FailedInPlace and PassedInPlace are what the work tree has shown against a first run in a copy: of the gate, and of its new tests.
	FailedInPlace bool     `json:"failed_in_place,omitempty"`
	PassedInPlace []string `json:"passed_in_place,omitempty"`
	// Obscured means that the stored output reads otherwise than the output did, since secrets are masked in it.
	Obscured bool `json:"obscured,omitempty"`
	// Shared means that it is the run of another gate, which comes down to the same command.
	Shared bool `json:"shared,omitempty"`
	// Whole is set in a run that is kept masked for reuse. It is the digest of what restoring the run must give.
	Whole string `json:"whole,omitempty"`
	// Coverage is of the statements that the run was asked about.
	Coverage Coverage `json:"coverage,omitempty"`
	// Probed means that flow added something to the command to learn that. Visits serve only to plan other runs.
	Probed bool    `json:"-"`
	Visits []Visit `json:"-"`
	// Stale is stored as Gate.Stale.
	Stale bool `json:"-"`
}

// Duration is how long the command took.
func (r Run) Duration() time.Duration { return time.Duration(r.Result.DurationMS) * time.Millisecond }

// NotStarted is the result of a gate that did not run.
func NotStarted(gate config.Gate, outcome evidence.Outcome, problem string) Run {
	return Run{Problem: problem, Result: evidence.GateResult{
		Name: gate.Name, Kind: gate.Kind, Command: gate.Run, Dir: gate.Dir, Outcome: outcome, ExitCode: -1, Holdout: gate.Holdout,
	}}
}
