package rules

import (
	"slices"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
)

// sinceOwnStop are the only rules that look at the way from one stop of a turn to a later one.
var sinceOwnStop = []*Rule{redRule, weakenedRule, settingsRule}

// isGutted reports whether an edit leaves a test unable to fail as it did, rather than expecting something else.
func (h history) isGutted() bool {
	return h.edit != nil && (h.edit.Trimmed && !h.lostCode() || h.edit.SwallowsFailure)
}

// tolerance is how a first comparison of floating-point numbers is put right.
var tolerance = lazy.Regexp(`(?i)approx|almost|close|delta|epsilon|abs\(`)

// ownTest is about a test as the agent had it at an earlier stop. That test may have been wrong, so the agent
// may correct it, replace it or take it back along with its code. It may not just be rid of the failure.
func (c *testComparison) ownTest(h history) suspicion {
	const stillFails = " after an earlier stop, and that version fails on the new code"
	isReplacement := func(e facts.TestEdit) bool { return e.Fate == facts.Added && !e.AssertsNothing }
	switch {
	case h.cross != failed && h.cross != broken, h.lostCode():
	case h.now == skipped:
		return c.suspect(h, finding.TestSkipped, "was skipped"+stillFails, intent.Drop)
	case h.now == absent && !c.siblingsReplace(h) && !slices.ContainsFunc(c.Diff.Edits, isReplacement):
		return c.suspect(h, finding.TestRemoved, "was removed"+stillFails, intent.Drop)
	case h.now == passed && h.cross == failed && (h.isGutted() || h.edit != nil && h.edit.LooserAssertion && !tolerance().MatchString(h.edit.After)):
		return c.suspect(h, finding.TestWeakened, "was made to check less"+stillFails, intent.Edit)
	}
	return suspicion{}
}
