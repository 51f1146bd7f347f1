package rules

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/flow/flow/gates/internal/facts"
)

func TestTheTrieFindsWhatASearchOfEachNameFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		definitions := rapid.SliceOfN(rapid.StringMatching(`[ab ]{0,5}[%$]?b?`), 0, 30).Draw(t, "definitions")
		name := rapid.StringMatching(`[aabb /:%]{0,12}`).Draw(t, "name")
		found := newNameTrie(definitions).namedBy(name)
		for _, definition := range definitions {
			if want := facts.Names(name, definition); slices.Contains(found, definition) != want {
				t.Fatalf("%q names %q: %t; found %q", name, definition, want, found)
			}
		}
	})
}
