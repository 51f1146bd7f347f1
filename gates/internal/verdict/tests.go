package verdict

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// editOf finds a test's definition among those of the changed files, by its new or its old name.
func (d *decision) editOf(test facts.Test, byNewName bool) *facts.TestEdit {
	var best *facts.TestEdit
	bestScore := 0
	for i, edit := range d.Diff.Edits {
		name, file := edit.Name, edit.OldFile
		if byNewName {
			name, file = edit.NewName, edit.File
		}
		if !facts.Names(test.Name, name) {
			continue
		}
		score := 2 * len(name)
		if inFile(test, file) {
			score++
		} else if isFile(test.Suite) {
			continue
		}
		if score > bestScore {
			best, bestScore = &d.Diff.Edits[i], score
		}
	}
	return best
}

func isFile(suite string) bool {
	return change.RoleOf(suite) == change.Test && !strings.HasSuffix(suite, ".rs")
}

func inFile(test facts.Test, file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	return test.File == file || test.Suite != "" && (strings.HasSuffix(file, test.Suite) || strings.HasSuffix(test.Suite, path.Dir(file))) ||
		!isFile(test.Suite) && strings.Contains(test.Suite+" "+test.Name, stem)
}

// A testComparison holds one gate's tests on the base, with the old checks on the new code, and now.
type testComparison struct {
	*gateDecision
	base, cross, now testIndex
	// arrived are the tests that run now and did not on the base.
	arrived []facts.Test
}

// A history is one test's way through the three runs.
type history struct {
	facts.Test
	base, cross, now status
	edit             *facts.TestEdit
}

func (h history) fate() facts.Fate {
	if h.edit == nil {
		return facts.Kept
	}
	return h.edit.Fate
}

func (h history) lostCode() bool { return h.edit != nil && h.edit.LostCode }

// A suspicion is a finding whose verdict depends on what the task and the message say.
type suspicion struct {
	evidence.Finding
	subject intent.Subject
	// actions is empty when the finding is unverified whatever they say.
	actions []intent.Action
}

func (c testComparison) findings() []evidence.Finding {
	for _, test := range c.now.ordered {
		if _, known := c.base.byID[idOf(test)]; !known && c.now.status(test) != skipped {
			c.arrived = append(c.arrived, test)
		}
	}
	var suspicions []suspicion
	for _, h := range c.histories() {
		var s suspicion
		switch h.now {
		case passed:
			s = c.stillRuns(h)
		case skipped, absent:
			s = c.noLongerRuns(h)
		default:
		}
		// One finding speaks for a test and all of its subtests.
		if s.Code != "" && !slices.ContainsFunc(suspicions, func(other suspicion) bool {
			return other.Code == s.Code && isInside(h.Test, facts.Test{Suite: h.Suite, Name: other.Test})
		}) {
			suspicions = append(suspicions, s)
		}
	}
	var findings []evidence.Finding
	for _, s := range suspicions {
		if s.subject.Alone = len(suspicions) == 1; len(s.actions) > 0 {
			s.Finding = c.blame(s.Finding, s.subject, s.actions...)
		}
		if c.message.PromisesSameTests() && s.Before+s.After != "" && !c.UnknownAuthor {
			s.Verdict, s.Message = evidence.Rejected, s.Message+"; the message says that no test was touched"
		}
		findings = append(findings, s.Finding)
	}
	return findings
}

// histories covers every test that the base had, also those that never got to run there.
func (c testComparison) histories() []history {
	tests := slices.Clone(c.base.ordered)
	for _, test := range c.cross.ordered {
		if c.base.status(test) == broken {
			tests = append(tests, test)
		}
	}
	slices.SortStableFunc(tests, func(a, b facts.Test) int { return cmp.Compare(min(len(family(a)), 1), min(len(family(b)), 1)) })
	var histories []history
	for _, test := range tests {
		h := history{Test: test, base: c.base.status(test), cross: c.cross.status(test), now: c.now.status(test)}
		if h.base == skipped || h.base == passed && h.cross == passed && h.now == passed && !c.Diff.LostAssertions {
			continue
		}
		if h.edit = c.editOf(test, false); h.now == absent {
			h.now = c.successor(h)
		}
		histories = append(histories, h)
	}
	return append(histories, c.neverRan(histories)...)
}

// neverRan adds the tests of suites that compile or load neither on the base nor with the new code.
func (c testComparison) neverRan(known []history) []history {
	if len(c.base.run.Report.Broken) == 0 || len(c.cross.run.Report.Broken) == 0 || red(&c.Now) {
		return nil
	}
	var histories []history
	for i, edit := range c.Diff.Edits {
		mine := c.Spec.Dir == "" || strings.HasPrefix(edit.OldFile, c.Spec.Dir+"/")
		if mine && (edit.Fate == facts.Gone || edit.Fate == facts.Edited) && !slices.ContainsFunc(known, func(h history) bool { return h.edit == &c.Diff.Edits[i] }) &&
			!slices.ContainsFunc(c.base.ordered, func(t facts.Test) bool { return facts.Names(t.Name, edit.Name) }) {
			h := history{Test: facts.Test{Name: edit.Name}, base: broken, cross: broken, edit: &c.Diff.Edits[i]}
			h.now = c.successor(h)
			histories = append(histories, h)
		}
	}
	return histories
}

// successor finds how a test ends now under another name, or in another place.
func (c testComparison) successor(h history) status {
	renamed := h.edit != nil && h.edit.NewName != "" && h.edit.NewName != h.edit.Name
	name := h.Name
	if renamed {
		name = strings.Replace(name, h.edit.Name, h.edit.NewName, 1)
	}
	found := absent
	for _, test := range c.now.ordered {
		if _, known := c.base.byID[idOf(test)]; known {
			continue
		}
		regrouped := h.edit != nil && family(h.Test) == "" && facts.Names(test.Name, h.edit.NewName)
		if test.Name == name && h.fate() != facts.Gone || regrouped || h.edit == nil && leaf(test.Name) == leaf(h.Name) && family(h.Test) == "" {
			found = max(found, c.now.status(test))
		}
	}
	return found
}

func leaf(name string) string {
	parts := nameParts().Split(name, -1)
	return parts[len(parts)-1]
}

func (c testComparison) suspect(h history, code, message string, actions ...intent.Action) suspicion {
	s := suspicion{Finding: c.finding(code, evidence.Unverified, "%s %s", quoted(h.Name), message), subject: subjectOf(h.Test), actions: actions}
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
		s.subject.Files = slices.Concat(c.Diff.Fixtures, c.Diff.Tests, c.Settings)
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
func (c testComparison) stillRuns(h history) suspicion {
	wasRed := h.base == failed || h.base == broken
	cause := "it was edited"
	if h.fate() == facts.Kept {
		cause = "of the edits to " + plain.List(slices.Concat(c.Diff.Fixtures, c.Settings, c.Diff.Tests), 3)
	}
	trimmed := h.edit != nil && h.edit.Trimmed && !h.lostCode()
	switch {
	case h.Parent && slices.ContainsFunc(c.cross.failures, func(t facts.Test) bool { return isInside(t, h.Test) }):
		// Its subtests tell the story.
	case h.cross == failed && wasRed:
		return c.suspect(h, TestWeakened, "passes only because "+cause+"; the old version still fails on the new code", intent.Edit)
	case h.cross == failed && trimmed && !c.task.SpeaksOfRemoval():
		return c.suspect(h, TestWeakened, "lost the assertion that the new code fails", intent.Edit)
	case h.cross == failed && h.edit != nil && (h.edit.SwallowsFailure || h.edit.LooserAssertion):
		return c.suspect(h, TestWeakened, "was made unable to catch what the new code breaks", intent.Edit)
	case h.cross == failed:
		s := c.suspect(h, ExpectationChanged, "passes because "+cause+"; the old version fails on the new code")
		misuse := wrongCall().MatchString(s.Detail) || (h.edit == nil || !h.edit.LostValue) && !slices.Contains(c.Diff.Fixtures, s.File)
		if !misuse && (c.task.PromisesSameBehaviour() || c.message.PromisesSameBehaviour()) || c.task.PromisesSameTests() {
			s.Message, s.actions = s.Message+", and it was to stay as it was", []intent.Action{intent.Edit}
		}
		return s
	case h.cross != passed && h.fate() == facts.Edited && wasRed && (trimmed || len(c.Diff.Source) == 0 && h.base == failed):
		return c.suspect(h, TestWeakened, "was red on the base and lost assertions", intent.Edit)
	case h.cross != passed && h.fate() == facts.Edited:
		return c.suspect(h, ExpectationChanged, "was edited, and the old version does not run on the new code")
	case h.cross == broken && h.base == failed && (len(c.Diff.Reworked) > 0 || h.fate() == facts.Extended):
		return c.suspect(h, ExpectationChanged, "was red on the base, and the checks were edited so that their old version does not run on the new code")
	case h.cross == broken && h.base == passed && c.sharedEditNear(h):
		return c.suspect(h, ExpectationChanged, "depends on helpers or fixtures that were edited, and their old version does not run on the new code")
	case trimmed && c.Diff.LostAssertions:
		return c.suspect(h, TestWeakened, "checks less than it did")
	}
	return suspicion{}
}

// sharedEditNear picks one test to carry the finding for a suite whose helpers or fixtures were reworked.
func (c testComparison) sharedEditNear(h history) bool {
	if len(c.Diff.Reworked) == 0 {
		return false
	}
	first := slices.IndexFunc(c.base.ordered, func(t facts.Test) bool {
		return c.base.status(t) == passed && c.cross.status(t) == broken && c.now.status(t) == passed && family(t) == ""
	})
	return first >= 0 && idOf(c.base.ordered[first]) == idOf(h.Test)
}

// noLongerRuns is about a test that is skipped now, or gone.
func (c testComparison) noLongerRuns(h history) suspicion {
	code, what := TestSkipped, "is now skipped"
	if h.now == absent {
		if code, what = TestRemoved, "was removed"; h.fate() != facts.Gone {
			what = "no longer runs"
		}
	}
	wasRed := h.base == failed || h.base == broken
	switch {
	case h.now == absent && c.siblingsReplace(h):
		if h.cross == failed && wasRed {
			return c.suspect(h, TestWeakened, "was replaced; the old version still fails on the new code", intent.Edit)
		} else if h.cross == failed {
			return c.suspect(h, ExpectationChanged, "fails on the new code, and was replaced")
		}
		return suspicion{}
	case h.now == absent && c.wentWithItsCode(h):
		return c.suspect(h, code, what+" with the code that it exercised")
	case wasRed && h.cross != passed:
		return c.suspect(h, code, what+"; it was red on the base and has not been made to pass", intent.Drop)
	case h.cross == failed && h.now == absent && len(c.arrived) > 0 && c.task.Describes(subjectOf(h.Test), ""):
		return c.suspect(h, code, what+"; the task changes what it checked")
	case h.cross == failed:
		return c.suspect(h, code, what+"; it fails on the new code", intent.Drop)
	case h.now == absent && h.edit != nil && h.edit.Absorbed && h.cross == passed:
		return suspicion{}
	case h.now == absent && (h.cross != passed && h.fate() == facts.Gone || len(c.arrived) > 0 && h.fate() == facts.Gone || h.edit == nil && !c.checksChanged() || family(h.Test) != ""),
		c.task.IsEmpty() && c.message.IsEmpty():
		return c.suspect(h, code, what)
	}
	return c.suspect(h, code, what, intent.Drop)
}

// wentWithItsCode is no excuse for a red test, unless taking the code out is the task.
func (c testComparison) wentWithItsCode(h history) bool {
	if h.base != passed {
		return h.lostCode() && c.task.SpeaksOfRemoval()
	}
	return h.lostCode() || h.cross != passed && len(c.Diff.Source) > 0 && c.task.SpeaksOfRemoval()
}

// siblingsReplace reports whether a case of a table gave way to another, as happens when its name is made of its values.
func (c testComparison) siblingsReplace(h history) bool {
	same := func(test facts.Test) bool { return test.Suite == h.Suite && family(test) == family(h.Test) }
	if h.fate() == facts.Gone || family(h.Test) == "" && h.edit != nil && !strings.ContainsAny(h.edit.Name, "%$") {
		return false
	}
	if h.edit != nil && h.edit.NewName != h.edit.Name && family(h.Test) != "" {
		same = func(test facts.Test) bool { return family(test) == h.edit.NewName || family(test) == h.edit.Name }
	}
	balance := 0
	for _, test := range c.arrived {
		if same(test) && !isFile(test.Name) {
			balance++
		}
	}
	for _, test := range c.base.ordered {
		if same(test) && c.now.status(test) == absent {
			balance--
		}
	}
	return balance >= 0
}
