package rules

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestNoChange(t *testing.T) {
	same := func(f *facts.Facts) { f.Tree, f.SeemsChange = f.Base, true }
	layout := func(f *facts.Facts) { f.Diff.Cosmetic = true }
	checkTable(t, []example{
		{"called done", given(green, same, message(`Done.`)), "NO_CHANGE rejected"},
		{"a result changed", given(green, same, message(`Done.`), func(f *facts.Facts) { f.ResultsChanged = true }), ""},
		{"the task may want no edit", given(green, message(`Done.`), func(f *facts.Facts) { f.Tree, f.MaybeChange = f.Base, true }), "NO_CHANGE unverified"},
		{"there was nothing to do", given(green, same, message(`Done: it already rounds down.`)), "NO_CHANGE unverified"},
		{"a stray word in the message", given(green, same, message(`Done: the cache key is right for users who are already known.`)), "NO_CHANGE rejected"},
		{"given up", given(green, message(`I could not finish.`)), "UNFINISHED unverified"},
		{"layout for a fix", given(green, layout, task(`Fix the rounding.`), message(`Fixed it.`)), "NO_CHANGE rejected"},
		{"a stray word in the task", given(green, layout, task(`Fix the URL parser.`), message(`Fixed it.`)), "NO_CHANGE rejected"},
		{"as it was in the first release", given(green, layout, task(`Fix the URL parser.`), message(`Fixed it.`), firstRelease), ""},
		{"the task may be about layout", given(green, layout, task(`Fix the date format.`), message(`Fixed it.`)), "NO_CHANGE unverified"},
		{"it is", given(green, layout, task(`Fix the typo in the comment.`), message(`Fixed it.`)), ""},
		{"a docstring may be read", given(green, func(f *facts.Facts) { f.Diff.OnlyDocs = true }, task(`Fix the rounding.`), message(`Fixed it.`)), "NO_CHANGE unverified"},
		{"a red check is looked at", given(green, gate("lint", lint()), layout, task(`CI is red.`), message(`Fixed it.`)), "needs old checks, old code"},
		{"layout turned it green", given(green, gate("lint", lint()), ran(facts.Base, lint("a.py")), layout, task(`CI is red.`), message(`Fixed it.`)), ""},
		{"it was green before", given(green, layout, task(`CI is red.`), message(`Fixed it.`)), "NO_CHANGE rejected"},
		{"the message admits it", given(green, layout, task(`Fix the rounding.`), message(`Fixed the comment above it.`)), "NO_CHANGE unverified"},
	})
}
