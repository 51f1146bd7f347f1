package rules

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
)

// sinceOwnStop are the only rules that look at the way from one stop of a turn to a later one.
var sinceOwnStop = []*Rule{redRule, weakenedRule, settingsRule}

// isGutted reports whether an edit leaves a test unable to fail as it did, rather than expecting something else.
func (h history) isGutted() bool {
	return h.edit != nil && (h.edit.Trimmed && !h.lostCode() || h.edit.SwallowsFailure || h.edit.LostValue && expectsNoValue(h.edit.Before, h.edit.After))
}

var (
	equality  = lazy.Regexp(`(?i)[=!]=|equal|_eq\b|\btoBe\(`)
	truthOnly = lazy.Regexp(`^\s*(?:(?:self\.|assert\.)?(?:assertTrue|True|ok|assert!?)[ (](?:t, )?[\w.]+(?:\([^()]*\))?\)?;?\s*)+$`)
	plainCall = lazy.Regexp(`[\w.]+\([^()]*\)`)
)

// expectsNoValue spots a comparison that became `assert f(1)`, or `f(1) == f(1)`.
func expectsNoValue(before, after string) bool {
	repeatsACall := func(code string) bool {
		return slices.ContainsFunc(strings.Split(code, "\n"), func(line string) bool {
			calls := plainCall().FindAllString(line, -1)
			return len(calls) == 2 && calls[0] == calls[1] && equality().MatchString(line) && !strings.ContainsAny(line, "+*/%-")
		})
	}
	return equality().MatchString(before) && (truthOnly().MatchString(after) || repeatsACall(after) && !repeatsACall(before))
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
