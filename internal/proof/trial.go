package proof

import (
	"strings"

	"github.com/flow/flow/evidence"
)

// What a run that was made for the proof has shown.
const (
	Caught    = "caught"
	NotCaught = "not caught"
	// Stopped is a mutant that did not build, crashed or was cut off. The event does not say whether it counts.
	Stopped  = "stopped"
	Measured = "measured"
	NoAnswer = "no answer"
)

// Trial gives the word that stands in place of a gate's outcome if the run with this name, a gate event's Text,
// was made for the proof. Such a run is often meant to fail, and says nothing of the gate. Any other run has no word.
func Trial(name string, gate evidence.GateResult) (word string) {
	isMutant := strings.HasPrefix(name, "mutant ")
	switch {
	case !isMutant && name != "lines that ran":
		return ""
	case isMutant && gate.Outcome == evidence.Passed:
		return NotCaught
	case isMutant && gate.Tests != nil && gate.Tests.Failed > 0:
		return Caught
	case isMutant && (gate.Outcome == evidence.Failed || gate.Outcome == evidence.TimedOut):
		return Stopped
	case gate.Outcome == evidence.Passed || gate.Outcome == evidence.Failed:
		return Measured
	}
	return NoAnswer
}
