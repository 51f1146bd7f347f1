package rules

import (
	"cmp"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
)

// oldFailuresProved revises the red rule: a test that fails in another way on the base is old only if the copy is not the cause.
var oldFailuresProved = &Rule{Name: "old-failures-proved"}

// doubtOldFailures gives false while it waits for the control run.
func (g *gatePass) doubtOldFailures(findings []evidence.Finding) bool {
	isOld := func(f evidence.Finding) bool { return f.Code == finding.OldFailure }
	if !slices.ContainsFunc(findings, isOld) || len(g.failingOtherwiseOnBase(g.Gate)) == 0 {
		return true
	} else if g.need(facts.Control) == nil {
		return false
	}
	doubted := g.brokenByCopy(g.Gate)
	for i, found := range findings {
		if isOld(found) && doubted[found.Test] {
			findings[i].Code = finding.CouldNotCompare
			findings[i].Message = quoted(found.Test) + " fails; could not tell whether it did before, since in a scratch copy it fails for another reason"
		}
	}
	return true
}

func (r *review) failingOtherwiseOnBase(gate facts.Gate) []facts.Test {
	base := gate.Runs[facts.Base]
	if !r.heldTo(oldFailuresProved) || !red(base) || !base.Scratch || gate.Now.Scratch {
		return nil
	}
	before, now := index(base), index(&gate.Now)
	return lists.Filter(now.failures, func(test facts.Test) bool { return before.status(test) == failed && !failAlike(before, now, test) })
}

// brokenByCopy names the tests whose failure on the base the new code repeats in a copy, and only there.
func (r *review) brokenByCopy(gate facts.Gate) map[string]bool {
	control, broken := gate.Runs[facts.Control], map[string]bool{}
	if control == nil {
		return nil
	}
	before, copied := index(gate.Runs[facts.Base]), index(control)
	for _, test := range r.failingOtherwiseOnBase(gate) {
		if failAlike(before, copied, test) {
			broken[test.Name] = true
		}
	}
	return broken
}

var foldersAndNumbers = lazy.Regexp(`\S*[/\\]|0x[0-9a-f]+|\d+`)

// failAlike reports whether a test fails in one way in two runs, but for what varies with time and place.
func failAlike(a, b testIndex, test facts.Test) bool {
	// Where a runner gives no message, the end of its output stands in.
	message := func(x testIndex) string { return cmp.Or(x.byID[idOf(test)].Message, x.run.Report.Tail) }
	gist := func(x testIndex) string { return foldersAndNumbers().ReplaceAllString(message(x), "") }
	return a.status(test) == failed && b.status(test) == failed && (message(a) == message(b) || gist(a) == gist(b))
}
