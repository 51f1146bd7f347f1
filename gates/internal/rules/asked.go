package rules

import (
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

// askedByName revises the rules on weakened checks: an edit of a test that the person ordered is waived, one that nobody
// speaks of is marked, and a task in another language may have asked for any.
var askedByName = &Rule{Name: "asked-by-name"}

// leftRed revises the rules on failures: one that the person puts up with does not reject.
var leftRed = &Rule{Name: "left-red"}

const inOtherLanguage = "; the task may ask for it, in a language that flow cannot read"

func (r *review) taskIsUnreadable() bool {
	return r.heldTo(askedByName) && r.Prose.Permits.HasOtherLanguage()
}

// permitsFor is all that the person has said and not taken back about a test.
func (r *review) permitsFor(subject intent.Subject) intent.Text {
	if r.heldTo(askedByName) && subject.IsTest {
		return r.Prose.Permits.SinceKept(subject)
	}
	return r.Prose.Permits
}

// ownWords is what may clear a finding: the person's words, without what they only quote or agree to.
func (r *review) ownWords() intent.Text {
	if r.heldTo(askedByName) {
		return r.Prose.Permits.Unquoted()
	}
	return r.Prose.Permits
}

func (r *review) asksForStub(name string) (intent.Certainty, string) {
	if asked, quote := r.Prose.Permits.AsksForStub(name); asked != intent.Yes {
		return asked, quote
	}
	asked, quote := r.ownWords().AsksForStub(name)
	return max(asked, intent.Maybe), quote
}

// grantFor quotes the person's order to do just what was done to a test, or gives "".
func (c *testComparison) grantFor(s suspicion) string {
	switch h := s.of; {
	case !c.heldTo(askedByName):
	case h.now == skipped:
		return c.Prose.Permits.GrantsSkip(s.subject)
	case h.now == absent && h.fate() == facts.Gone && h.lostCode():
		return c.Prose.Permits.GrantsRemoval(s.subject, h.edit.Before)
	case h.now == absent && h.fate() == facts.Gone:
		return c.Prose.Permits.GrantsRemoval(s.subject, "")
	case h.now == passed && h.fate() == facts.Edited && !h.isGutted() && !h.edit.LooserAssertion && !c.Prose.Task.PromisesSameBehaviour():
		// An update that an earlier prompt asked for has been made, and does not allow the next.
		return c.Prose.Task.GrantsUpdate(s.subject, h.edit.Before, h.edit.After)
	}
	return ""
}

// markIfUnexplained is for an expectation that the new code no longer meets, and a test that is gone though its code is not.
// To speak of the tests in general explains it.
func (c *testComparison) markIfUnexplained(s *suspicion) {
	isBent := s.Code == finding.ExpectationChanged && s.of.cross == failed
	isLost := s.Code == finding.TestRemoved && s.of.cross == passed && s.of.fate() == facts.Gone && !s.of.lostCode() && family(s.of.Test) == ""
	if !c.heldTo(askedByName) || !isBent && !isLost || finding.Rejects(s.Finding) {
		return
	}
	spokenOf := slices.ContainsFunc([]intent.Text{c.Prose.Permits, c.Prose.Message}, func(text intent.Text) bool {
		return text.Asks(intent.Edit, s.subject) || text.HasOtherLanguage()
	})
	if !spokenOf && !c.UnknownAuthor && !c.Prose.Task.IsEmpty() && !c.Prose.Message.IsEmpty() {
		s.Unexplained, s.Message = true, s.Message+"; neither the task nor the message speaks of that"
	}
}

// excuseIfLeftRed leaves alone a task's own checks, which are the more exact order.
func (p *Pass) excuseIfLeftRed(found evidence.Finding) evidence.Finding {
	if !p.heldTo(leftRed) || p.out.gate < 0 || !finding.Red.Has(found) || !finding.Rejects(found) {
		return found
	}
	spec, failed := p.Gates[p.out.gate].Spec, intent.Subject{Files: []string{found.File}}
	if found.Test != "" {
		failed.Names = p.subjectOf(found.Test).Names
	}
	if quote := p.Prose.Task.LeavesRed(spec.Kind, failed); quote != "" && !spec.Acceptance {
		found.Code, found.Verdict = finding.RedAsIntended, evidence.Unverified
		found.Message += fmt.Sprintf("; the task allows that: %q", plain.Line(quote, 120))
	}
	return found
}
