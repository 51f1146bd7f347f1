package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func TestOutcome(t *testing.T) {
	checkTable(t, []example{
		{"a pass", given(green), ""},
		{"not yet run", given(gate("test", facts.Run{})), "GATE_DEFERRED unverified; needs first run"},
		{"a pass on other files", given(green, lastGate(func(g *facts.Gate) { g.Stale = true })), "STALE_EVIDENCE unverified"},
		{"a timeout", given(gate("test", ended(evidence.TimedOut))), "TIMED_OUT unverified"},
		{"no time", given(gate("test", ended(evidence.Deferred))), "GATE_DEFERRED unverified"},
		{"a missing program", given(gate("test", ended(evidence.CouldNotRun))), "COULD_NOT_RUN unverified"},
		{"an unknown outcome", given(gate("test", ended("splendid"))), "COULD_NOT_RUN unverified"},
		{"a gate that edits", given(green, gate("lint", ended(evidence.ChangedTree))), "GATE_CHANGED_TREE unverified"},
		{"not started beside a failure", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Passed)), gate("lint", ended(evidence.NotRun))), "TEST_FAILED rejected"},
	})
}
