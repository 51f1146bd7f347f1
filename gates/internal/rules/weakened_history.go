package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
)

// A testComparison holds one gate's tests on the base, with the old checks on the new code, and now.
type testComparison struct {
	*gatePass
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
		ran := slices.ContainsFunc(known, func(h history) bool { return h.edit == &c.Diff.Edits[i] }) ||
			slices.ContainsFunc(c.base.ordered, func(t facts.Test) bool { return facts.Names(t.Name, edit.Name) })
		if !ran && inFolder(c.Gate, edit.OldFile) && (edit.Fate == facts.Gone || edit.Fate == facts.Edited) {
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
		if same(test) && !c.Sources.IsOneFile(test.Name) {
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
