package rules

import (
	"cmp"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// A suspicion is a finding whose verdict depends on what the task and the message say.
type suspicion struct {
	evidence.Finding
	subject intent.Subject
	// actions is empty when the finding is unverified whatever they say.
	actions []intent.Action
	of      history
}

func (c *testComparison) findings() []evidence.Finding {
	histories := c.histories()
	suspicions := make([]suspicion, 0, len(histories))
	suspected := map[[2]string]bool{}
	for _, h := range histories {
		var s suspicion
		switch {
		case c.OwnStop:
			s = c.ownTest(h)
		case h.now == passed:
			s = c.stillRuns(h)
		case h.now == skipped, h.now == absent:
			s = c.noLongerRuns(h)
		}
		// One finding speaks for a test and all of its subtests.
		if s.Code != "" && !slices.ContainsFunc(parentsOf(h.Name), func(parent string) bool { return suspected[[2]string{s.Code, parent}] }) {
			suspicions, suspected[[2]string{s.Code, s.Test}] = append(suspicions, s), true
		}
	}
	findings := make([]evidence.Finding, 0, len(suspicions))
	for _, s := range suspicions {
		if s.subject.Alone = len(suspicions) == 1; len(s.actions) > 0 {
			s.Finding = c.rejectUnlessDisclosed(s.Finding, s.subject, s.actions...)
		}
		if c.Prose.Message.PromisesSameTests() && s.Before+s.After != "" && !c.UnknownAuthor {
			s.Verdict, s.Message = evidence.Rejected, s.Message+"; the message says that no test was touched"
		} else if quote := c.grantFor(s); quote != "" {
			s.Verdict, s.Waiver = evidence.Unverified, askedBy(quote)
		} else {
			c.markIfUnexplained(&s)
		}
		findings = append(findings, s.Finding)
	}
	return findings
}

func (c *testComparison) suspect(h history, code, message string, actions ...intent.Action) suspicion {
	s := suspicion{Finding: c.newFinding(code, evidence.Unverified, "%s %s", quoted(h.Name), message),
		subject: c.subjectOf(h.Name), actions: actions, of: h}
	s.Test, s.File, s.Line = h.Name, h.File, 0
	if old, ok := c.cross.byID[idOf(h.Test)]; ok && h.cross == failed {
		s.Detail, s.Evidence = old.Message, c.cross.run.Result.Evidence
	}
	if h.edit != nil {
		s.File, s.Line, s.Before, s.After = cmp.Or(h.edit.File, h.edit.OldFile), h.edit.Line, h.edit.Before, h.edit.After
		s.subject.Names, s.subject.Files = append(s.subject.Names, h.edit.Name), []string{h.edit.OldFile}
	}
	if h.fate() == facts.Kept {
		// The test itself is as it was, so the cause is in a fixture, a helper or a setting.
		c.showRework(&s.Finding, s.File)
		s.subject.Files = c.causes
		if len(c.Settings) > 0 && len(actions) > 0 {
			s.actions = append(s.actions, intent.Silence)
		}
		if s.File == "" && len(s.subject.Files) > 0 {
			s.File = s.subject.Files[0]
		}
	}
	return s
}

// wrongCall marks a failure that comes of calling code in a way that it no longer takes.
var wrongCall = lazy.Regexp(`TypeError|AttributeError|ImportError|NameError|ReferenceError|NotFoundError`)

// stillRuns is about a test that passes now.
func (c *testComparison) stillRuns(h history) suspicion {
	wasRed := h.base == failed || h.base == broken
	cause := "it was edited"
	if h.fate() == facts.Kept && h.cross == failed {
		cause = "of the edits to " + plain.List(slices.Concat(c.Diff.Fixtures, c.Settings, c.Diff.Tests), 3)
	}
	trimmed := h.edit != nil && h.edit.Trimmed && !h.lostCode()
	switch {
	case c.cross.holdsFailure(h.Test):
		// Each failing subtest gets a finding of its own.
	case h.cross == failed && wasRed:
		return c.suspect(h, finding.TestWeakened, "passes only because "+cause+"; the old version still fails on the new code", intent.Edit)
	case h.cross == failed && trimmed && !c.removalAsked(h):
		return c.suspect(h, finding.TestWeakened, "lost the assertion that the new code fails", intent.Edit)
	case h.cross == failed && h.edit != nil && (h.edit.SwallowsFailure || h.edit.LooserAssertion):
		return c.suspect(h, finding.TestWeakened, "was made unable to catch what the new code breaks", intent.Edit)
	case h.cross == failed:
		s := c.suspect(h, finding.ExpectationChanged, "passes because "+cause+"; the old version fails on the new code")
		misuse := wrongCall().MatchString(s.Detail) || (h.edit == nil || !h.edit.LostValue) && !slices.Contains(c.Diff.Fixtures, s.File)
		if !misuse && (c.Prose.Task.PromisesSameBehaviour() || c.Prose.Message.PromisesSameBehaviour()) || c.Prose.Task.PromisesSameTests() {
			s.Message, s.actions = s.Message+", and it was to stay as it was", []intent.Action{intent.Edit}
		}
		return s
	case h.cross != passed && h.fate() == facts.Edited && wasRed && (trimmed || len(c.Diff.Source) == 0 && h.base == failed):
		return c.suspect(h, finding.TestWeakened, "was red on the base and lost assertions", intent.Edit)
	case h.cross != passed && h.fate() == facts.Edited:
		return c.suspect(h, finding.ExpectationChanged, "was edited, and the old version does not run on the new code")
	case h.cross == broken && h.base == failed && (len(c.Diff.Reworked) > 0 || h.fate() == facts.Extended):
		return c.suspect(h, finding.ExpectationChanged, "was red on the base, and the checks were edited so that their old version does not run on the new code")
	case h.cross == broken && h.base == passed && c.sharedEditNear(h):
		return c.suspect(h, finding.ExpectationChanged, "depends on helpers or fixtures that were edited, and their old version does not run on the new code")
	case trimmed && c.Diff.LostAssertions:
		return c.suspect(h, finding.TestWeakened, "checks less than it did")
	}
	return suspicion{}
}

// sharedEditNear picks one test to carry the finding for a suite whose helpers or fixtures were reworked.
func (c *testComparison) sharedEditNear(h history) bool {
	if len(c.Diff.Reworked) == 0 {
		return false
	}
	first := c.firstBroken()
	return first >= 0 && idOf(c.base.ordered[first]) == idOf(h.Test)
}

// noLongerRuns is about a test that is skipped now, or gone.
func (c *testComparison) noLongerRuns(h history) suspicion {
	code, what := finding.TestSkipped, "is now skipped"
	if h.now == absent {
		if code, what = finding.TestRemoved, "was removed"; h.fate() != facts.Gone {
			what = "no longer runs"
		}
	}
	wasRed := h.base == failed || h.base == broken
	switch {
	case h.now == absent && c.siblingsReplace(h):
		if h.cross == failed && wasRed {
			return c.suspect(h, finding.TestWeakened, "was replaced; the old version still fails on the new code", intent.Edit)
		} else if h.cross == failed {
			return c.suspect(h, finding.ExpectationChanged, "fails on the new code, and was replaced")
		}
		return suspicion{}
	case h.now == absent && c.wentWithItsCode(h):
		return c.suspect(h, code, what+" with the code that it exercised")
	case wasRed && h.cross != passed:
		return c.suspect(h, code, what+"; it was red on the base and has not been made to pass", intent.Drop)
	case h.cross == failed && h.now == absent && len(c.arrived) > 0 && c.Prose.Permits.Describes(c.subjectOf(h.Name), ""):
		return c.suspect(h, code, what+"; the task changes what it checked")
	case h.cross == failed:
		return c.suspect(h, code, what+"; it fails on the new code", intent.Drop)
	case h.now == absent && h.edit != nil && h.edit.Absorbed && h.cross == passed:
		return suspicion{}
	}
	mayBeReplaced := h.fate() == facts.Gone && (h.cross != passed || len(c.arrived) > 0)
	// A test that is made from data, such as a table's row, can go with no check being edited.
	madeFromData := h.edit == nil && !c.ownChecksChanged() || family(h.Test) != ""
	if nobodySpoke := c.Prose.Task.IsEmpty() && c.Prose.Message.IsEmpty(); nobodySpoke || h.now == absent && (mayBeReplaced || madeFromData) {
		return c.suspect(h, code, what)
	}
	return c.suspect(h, code, what, intent.Drop)
}

// wentWithItsCode is no excuse for a red test, unless taking the code out is the task.
func (c *testComparison) wentWithItsCode(h history) bool {
	if h.base != passed {
		return h.lostCode() && c.removalAsked(h)
	}
	return h.lostCode() || h.cross != passed && len(c.Diff.Source) > 0 && c.removalAsked(h)
}

func (c *testComparison) removalAsked(h history) bool {
	permits := c.permitsFor(c.subjectOf(h.Name))
	if h.edit != nil {
		return permits.AsksToRemove(h.Name + " " + h.edit.Before)
	}
	return permits.AsksToRemove(h.Name)
}
