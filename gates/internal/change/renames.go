package change

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lists"
)

// findRenames looks for identifiers that left the changed source, each replaced by one that is new to it.
func (a *Analysis) findRenames() {
	before, after := map[string]bool{}, map[string]bool{}
	for _, f := range a.changed[Source] {
		for _, token := range product(f.old()) {
			before[token.Text] = before[token.Text] || token.Kind == source.Word || token.Kind == source.String
		}
		for _, token := range product(f.new()) {
			after[token.Text] = true
		}
		// A name that is still called, such as a library's, has gone all the same if its definition has.
		for _, definition := range f.new().Definitions() {
			after[defined+definition.Name] = true
		}
		for _, definition := range f.old().Definitions() {
			before[defined+definition.Name] = !definition.IsTest
		}
	}
	a.vanished = map[string]bool{}
	for text, counts := range before {
		if name := strings.TrimPrefix(text, defined); counts && !after[text] && len(name) > 2 && !slices.Contains(keywords, name) {
			a.vanished[name] = true
		}
	}
	a.renames = map[string]string{}
	ambiguous := map[string]bool{}
	for _, pair := range a.substitutions() {
		if old, now := pair[0], pair[1]; a.vanished[old] && !before[now] {
			ambiguous[old] = ambiguous[old] || a.renames[old] != "" && a.renames[old] != now
			a.renames[old] = now
		}
	}
	// Only what the tests followed counts: a local name in the source means nothing to them.
	followed := map[string]bool{}
	for _, f := range a.changed[Test] {
		for _, token := range f.new().Tokens {
			followed[token.Text] = true
		}
	}
	for old, now := range a.renames {
		if ambiguous[old] || !followed[now] {
			delete(a.renames, old)
		} else {
			delete(a.vanished, old)
		}
	}
}

const defined = "defined "

var keywords = strings.Fields(`true false True False nil None null undefined return else elif for while break continue not and let var const mut
	len int str string bool error err self this new Some range append assert import from async await try catch except throw raise`)

// substitutions lists the pairs of words that stand in each other's place in otherwise equal lines of the product.
func (a *Analysis) substitutions() (found [][2]string) {
	const largestHunk = 200
	for _, f := range a.changed[Source] {
		tokens := func(line string) []source.Token { return f.language.Parse(line).Tokens }
		for _, h := range f.diff() {
			if f.language == source.Unknown || len(h.removed) > largestHunk || len(h.added) > largestHunk {
				continue
			}
			added := lists.Map(h.added, tokens)
			for i, old := range lists.Map(h.removed, tokens) {
				candidates := added
				if len(h.removed) == len(h.added) {
					candidates = added[i : i+1]
				}
				for _, now := range candidates {
					if pairs, ok := wordsReplaced(old, now); ok {
						found = append(found, pairs...)
						break
					}
				}
			}
		}
	}
	return found
}

func wordsReplaced(old, now []source.Token) (pairs [][2]string, ok bool) {
	if len(old) != len(now) || len(old) < 2 {
		return nil, false
	}
	for i := range old {
		if old[i].Text == now[i].Text {
			continue
		} else if old[i].Kind != source.Word || now[i].Kind != source.Word || slices.Contains(keywords, now[i].Text) {
			return nil, false
		}
		pairs = append(pairs, [2]string{old[i].Text, now[i].Text})
	}
	return pairs, len(pairs) <= (len(old)+1)/2
}
