package change

import (
	"slices"
	"sort"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lists"
)

// A Recipe makes a mixed tree: take one tree, then Paths as they are in the other, then Contents.
type Recipe struct {
	Paths    []string
	Contents map[string][]byte
}

// OldChecks puts the base's checks back on the judged tree, with the source's own renames made in them.
func (a *Analysis) OldChecks() Recipe {
	recipe := Recipe{Contents: map[string][]byte{}}
	for _, f := range a.files {
		if !f.checkChanged || f.mixed == nil && f.productChanged {
			continue
		}
		old := f.before
		if f.checkRole == Test && len(a.renames) > 0 && len(f.old().Tokens) > 0 {
			old = f.old().Rename(a.renames)
		}
		switch {
		case f.mixed != nil:
			recipe.Contents[f.Path] = []byte(f.mixed.Join(f.after, old))
		case old != f.before:
			recipe.Contents[f.Path] = []byte(old)
		default:
			recipe.Paths = append(recipe.Paths, f.Path)
		}
	}
	return recipe
}

// OldSettings puts the base's settings and scripts back on the judged tree and takes out the blanket
// suppressions that were added; with narrow set, those for single lines too.
func (a *Analysis) OldSettings(narrow bool) Recipe {
	recipe := Recipe{Contents: map[string][]byte{}}
	for _, f := range a.files {
		switch {
		case f.checkChanged && f.checkRole == Setting && f.mixed != nil:
			recipe.Contents[f.Path] = []byte(f.mixed.Join(f.after, f.before))
		case f.checkChanged && f.checkRole == Setting:
			recipe.Paths = append(recipe.Paths, f.Path)
		default:
			if stripped := a.withoutSuppressions(f, narrow); stripped != f.after {
				recipe.Contents[f.Path] = []byte(stripped)
			}
		}
	}
	return recipe
}

// NewTests puts the judged tree's checks on the base.
func (a *Analysis) NewTests() Recipe {
	recipe := Recipe{Contents: map[string][]byte{}}
	for _, f := range a.files {
		switch {
		case !f.checkChanged:
		case f.mixed != nil:
			recipe.Contents[f.Path] = []byte(f.mixed.Join(f.before, f.after))
		case !f.productChanged:
			recipe.Paths = append(recipe.Paths, f.Path)
		}
	}
	return recipe
}

// product returns the tokens of a file that are not inline tests.
func product(f *source.File) []source.Token {
	spans := newSpans(f.InlineTests())
	return lists.Filter(f.Tokens, func(token source.Token) bool { return !spans.has(token.Start) })
}

// spans are byte ranges, in order and apart.
type spans [][2]int

func newSpans(ranges [][2]int) (merged spans) {
	for _, next := range slices.SortedFunc(slices.Values(ranges), func(a, b [2]int) int { return a[0] - b[0] }) {
		if last := len(merged) - 1; last >= 0 && next[0] <= merged[last][1] {
			merged[last][1] = max(merged[last][1], next[1])
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (s spans) has(offset int) bool {
	at := sort.Search(len(s), func(i int) bool { return s[i][1] > offset })
	return at < len(s) && s[at][0] <= offset
}
