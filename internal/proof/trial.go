package proof

import (
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/exam"
)

// What a run that was made for the proof has shown.
const (
	Caught    = "caught"
	NotCaught = "not caught"
	// Stopped is a mutant that did not build, crashed or was cut off. The event does not say whether it counts.
	Stopped  = "stopped"
	Measured = "measured"
	NoAnswer = "no answer"
	// RedBefore is an exam that fails on the base, as one of new behaviour must.
	RedBefore = "red before the work"
)

// Trial gives the word that stands in place of a gate's outcome if the run with this name, a gate event's Text,
// was made for the proof or an exam. Such a run is often meant to fail, and says nothing of the gate. Any other run has no word.
func Trial(name string, gate evidence.GateResult) (word string) {
	isMutant := strings.HasPrefix(name, "mutant ")
	switch {
	case name == exam.OnBase && gate.Outcome == evidence.Failed:
		return RedBefore
	case name == exam.OnBase || name == exam.OnNewCode:
		return string(gate.Outcome)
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
