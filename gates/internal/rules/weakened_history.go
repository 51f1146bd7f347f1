package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/treepath"
)

// A testComparison holds one gate's tests on the base, with the old checks on the new code, and now.
type testComparison struct {
	*gatePass
	base, cross, now testIndex
	// arrived are the tests that run now and did not on the base.
	arrived []facts.Test
	// causes are the changed files that may explain how an unedited test ends.
	causes     []string
	successors func() successors
	balances   func() rowBalances
	// firstBroken is the first test that passes on the base and now, and does not run in its old form on the new code.
	firstBroken func() int
}

func (g *gatePass) compareTests(base, cross *facts.Run) *testComparison {
	c := &testComparison{gatePass: g, base: index(base), cross: index(cross), now: index(&g.Now)}
	unknownBefore := lists.Filter(c.now.ordered, func(test facts.Test) bool { return c.base.byID[idOf(test)] == nil })
	c.arrived = lists.Filter(unknownBefore, func(test facts.Test) bool { return c.now.status(test) != skipped })
	c.causes = slices.Concat(g.Diff.Fixtures, g.Diff.Tests, g.Settings)
	c.successors = sync.OnceValue(func() successors { return c.indexSuccessors(unknownBefore) })
	c.balances = sync.OnceValue(c.countRows)
	c.firstBroken = sync.OnceValue(func() int {
		return slices.IndexFunc(c.base.ordered, func(t facts.Test) bool {
			return c.base.status(t) == passed && c.cross.status(t) == broken && c.now.status(t) == passed && family(t) == ""
		})
	})
	return c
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
func (c *testComparison) histories() []history {
	tests := slices.Clone(c.base.ordered)
	for _, test := range c.cross.ordered {
		if c.base.status(test) == broken {
			tests = append(tests, test)
		}
	}
	histories := make([]history, 0, len(tests))
	for _, test := range parentsFirst(tests) {
		h := history{Test: test, base: c.base.status(test), cross: c.cross.status(test), now: c.now.status(test)}
		if h.base == skipped || h.base == passed && h.cross == passed && h.now == passed && !c.Diff.LostAssertions {
			continue
		}
		if h.edit = c.editOf(test); h.now == absent {
			h.now = c.successor(h)
		}
		histories = append(histories, h)
	}
	return append(histories, c.neverRan(histories)...)
}

// editOf also finds a test whose suite is a module's dotted name, as in shop.test_cart.TotalTest.
func (c *testComparison) editOf(test facts.Test) *facts.TestEdit {
	edit := c.oldEdits().editOf(test)
	if edit != nil || test.File != "" || !c.heldTo(askedByName) {
		return edit
	}
	for _, test.File = range c.Diff.Tests {
		if edit == nil && strings.Contains("."+test.Suite+".", "."+treepath.Stem(test.File)+".") {
			edit = c.oldEdits().editOf(test)
		}
	}
	return edit
}

// neverRan adds the tests of suites that compile or load neither on the base nor with the new code.
func (c *testComparison) neverRan(known []history) []history {
	if len(c.base.run.Report.Broken) == 0 || len(c.cross.run.Report.Broken) == 0 || red(&c.Now) {
		return nil
	}
	var histories []history
	ranOnBase, hasHistory := c.oldEdits().namedByAny(c.base.ordered), map[*facts.TestEdit]bool{}
	for _, h := range known {
		hasHistory[h.edit] = true
	}
	for i, edit := range c.Diff.Edits {
		ran := hasHistory[&c.Diff.Edits[i]] || ranOnBase[edit.Name]
		if !ran && inFolder(c.Gate, edit.OldFile) && (edit.Fate == facts.Gone || edit.Fate == facts.Edited) {
			h := history{Test: facts.Test{Name: edit.Name}, base: broken, cross: broken, edit: &c.Diff.Edits[i]}
			h.now = c.successor(h)
			histories = append(histories, h)
		}
	}
	return histories
}

// successors holds the best status among the tests that the base lacks: by name, by definition and by the name's last part.
type successors struct{ byName, byDefinition, byLeaf map[string]status }

func (c *testComparison) indexSuccessors(tests []facts.Test) successors {
	s := successors{map[string]status{}, map[string]status{}, map[string]status{}}
	for _, test := range tests {
		now, last := c.now.status(test), leaf(test.Name)
		s.byName[test.Name], s.byLeaf[last] = max(s.byName[test.Name], now), max(s.byLeaf[last], now)
		for _, definition := range c.newEdits().namedBy(test.Name) {
			s.byDefinition[definition] = max(s.byDefinition[definition], now)
		}
	}
	return s
}

// successor finds how a test ends now under another name, or in another place.
func (c *testComparison) successor(h history) status {
	renamed := h.edit != nil && h.edit.NewName != "" && h.edit.NewName != h.edit.Name
	name := h.Name
	if renamed {
		name = strings.Replace(name, h.edit.Name, h.edit.NewName, 1)
	}
	found, successors := absent, c.successors()
	if h.fate() != facts.Gone {
		found = max(found, successors.byName[name])
	}
	switch {
	case family(h.Test) != "":
		return found
	case h.edit != nil:
		return max(found, successors.byDefinition[h.edit.NewName])
	}
	return max(found, successors.byLeaf[leaf(h.Name)])
}

func leaf(name string) string {
	parts := nameParts().Split(name, -1)
	return parts[len(parts)-1]
}

// rowBalances counts the tests that arrived less those that left, by family: within each suite, and in all.
type rowBalances struct {
	inSuite map[testID]int
	inAll   map[string]int
}

func (c *testComparison) countRows() rowBalances {
	b := rowBalances{map[testID]int{}, map[string]int{}}
	count := func(test facts.Test, change int) {
		b.inSuite[testID{test.Suite, family(test)}] += change
		b.inAll[family(test)] += change
	}
	for _, test := range c.arrived {
		if !c.Sources.IsOneFile(test.Name) {
			count(test, 1)
		}
	}
	for _, test := range c.base.ordered {
		if c.now.status(test) == absent {
			count(test, -1)
		}
	}
	return b
}

// siblingsReplace reports whether a case of a table gave way to another, as happens when its name is made of its values.
func (c *testComparison) siblingsReplace(h history) bool {
	if h.fate() == facts.Gone || family(h.Test) == "" && h.edit != nil && !strings.ContainsAny(h.edit.Name, "%$") {
		return false
	}
	if h.edit != nil && h.edit.NewName != h.edit.Name && family(h.Test) != "" {
		return c.balances().inAll[h.edit.NewName]+c.balances().inAll[h.edit.Name] >= 0
	}
	return c.balances().inSuite[testID{h.Suite, family(h.Test)}] >= 0
}
