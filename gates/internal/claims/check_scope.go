package claims

import (
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lists"
)

// inScope corrects a ruling on passing tests for what the claim leaves out, and for what the gates do.
func (c checker) inScope(claim facts.Claim, gates []Gate, answer ruling) ruling {
	if !c.InScope || !saysTestsPass(claim) {
		return answer
	}
	switch answer.status {
	case evidence.Supported:
		return c.unlessHidden(claim, gates, answer)
	case evidence.Contradicted:
		if c.isOfOtherTests(claim, gates, answer.gate) {
			return undecided(answer.reason + "; the message may speak of other tests")
		}
	}
	return answer
}

// unlessHidden takes support from "all pass" beside a failure or a new skip of which the message says nothing.
func (c checker) unlessHidden(claim facts.Claim, gates []Gate, answer ruling) ruling {
	place := placeOf(claim)
	if looksLikePath(place) && lists.All(gates, func(g Gate) bool { return g.leavesOut(place) }) {
		return undecided("no gate ran the tests in " + place)
	}
	if !claim.Total {
		return answer
	}
	isInPlace := func(t facts.Test) bool { return place == "" || within(t, place) }
	for _, gate := range gates {
		run := gate.Now
		if counts := run.counts(); counts != nil && counts.Failed > 0 && !c.discloses(gate) && !isGreenPart(claim, gate) {
			if place != "" && gate.refutes(claim) {
				return contradictedBy(run.Result, describe(run))
			}
			return undecided(describe(run))
		}
		if claim.SkipsAside || len(claim.Scope) > 0 && place == "" {
			continue
		}
		skipped, added := lists.Filter(gate.newlySkipped(), isInPlace), lists.Filter(gate.SkippedNew, isInPlace)
		switch {
		// That a command passes is still true.
		case gate.SkipsFailure && claim.Count == 0 && claim.Command == "" && (place == "" || len(skipped) > 0):
			return contradictedBy(run.Result, describe(run)+", and a test that would fail is newly skipped")
		case len(skipped) > 0:
			return undecided(skipped[0].Name + " is newly skipped")
		case len(added) > 0:
			return undecided("the new test " + added[0].Name + " is skipped")
		case place == "" && gate.SkipsFailure, place == "" && (run.Report.Partial || len(run.Report.Tests) == 0) && skipsMore([]Gate{gate}):
			return undecided(describe(run) + ", with more skipped than on the base")
		}
	}
	return answer
}

// leavesOut reports whether the gate is known to have run no test of a file.
func (g Gate) leavesOut(file string) bool {
	tests := g.Now.Report.Tests
	return !g.Now.Report.Partial && len(tests) > 0 && !strings.HasSuffix(file, ".go") &&
		lists.All(tests, func(t facts.Test) bool { return t.File != "" && !strings.Contains(squeeze(t.File), stem(file)) })
}

// isGreenPart reports whether a claim says which tests it is about, and those are known to be without the gate's failures.
func isGreenPart(claim facts.Claim, gate Gate) bool {
	failed := failedTests(gate.Now)
	if place := placeOf(claim); place != "" {
		return len(failed) > 0 && !slices.ContainsFunc(failed, func(t facts.Test) bool { return within(t, place) })
	}
	if len(claim.Scope) == 0 {
		return false
	}
	// "The other 93" tells of a rest, and "the existing tests" is left in the scope only if the failures are in new ones.
	if slices.ContainsFunc(claim.Scope, words(" other remaining except ").Has) || slices.Equal(claim.Scope, []string{"existing"}) {
		return true
	}
	all, _, _ := tallies([]Gate{gate})
	return slices.ContainsFunc(all, func(n evidence.TestCounts) bool { return n.Failed == 0 && n.Passed == claim.Count })
}

// newlySkipped lists the tests that ran on the base and no longer do.
func (g Gate) newlySkipped() []facts.Test {
	if g.Base == nil {
		return nil
	}
	ran := map[[2]string]bool{}
	for _, t := range g.Base.Report.Tests {
		ran[[2]string{t.Suite, t.Name}] = t.Status == facts.Passed || t.Status == facts.Failed
	}
	return lists.Filter(g.Now.Report.Tests, func(t facts.Test) bool { return t.Status == facts.Skipped && ran[[2]string{t.Suite, t.Name}] })
}

// isOfOtherTests reports whether a gate that was no better on the base may have run none of the tests that are said to pass.
func (c checker) isOfOtherTests(claim facts.Claim, gates []Gate, against evidence.GateResult) bool {
	at := slices.IndexFunc(gates, func(g Gate) bool { return g.Now.Result.Name == against.Name })
	if at < 0 || gates[at].Base == nil || gates[at].Base.Result.Outcome != against.Outcome {
		return false
	}
	if against.Outcome == evidence.NoTests {
		return c.Suite.Defined > 0
	}
	_, total, _ := tallies(gates)
	ran := total.Passed + total.Failed
	fits := slices.Contains([]int{0, total.Passed, total.Passed + total.Skipped, ran, ran + total.Skipped}, claim.Count)
	return against.Outcome == evidence.Failed && !fits && placeOf(claim) == "" && c.picksTests()
}

// picksTests reports whether the gates' commands choose among the project's tests.
func (c checker) picksTests() bool { return c.InScope && (c.Suite.LeftOut != "" || c.Suite.Filtered) }

// mayBeWider reports whether a run of the tests that a claim is about could count more than the gates did.
func (c checker) mayBeWider(claim facts.Claim, gates []Gate) bool {
	if !c.InScope {
		return false
	}
	isPart := func(g Gate) bool {
		onlyRelated := g.Now.Result.Selected != nil && g.Now.Report.Partial
		return onlyRelated || strings.Contains(g.Now.Report.Tail, " deselected")
	}
	if c.Suite.Filtered || slices.ContainsFunc(gates, isPart) {
		return true
	}
	_, total, _ := tallies(gates)
	return !looksLikePath(placeOf(claim)) && (c.Suite.LeftOut != "" || c.Suite.Defined > total.Passed+total.Failed+total.Skipped)
}
