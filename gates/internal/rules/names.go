package rules

import (
	"slices"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lists"
)

// A nameTrie finds definitions in a runner's name for a test, in a time that does not grow with their number.
type nameTrie struct {
	next map[trieStep]int32
	// ending lists the definitions whose fixed part ends at a node. The root is 0.
	ending map[int32][]string
}

type trieStep struct{ node, char int32 }

func newNameTrie(definitions []string) nameTrie {
	t := nameTrie{map[trieStep]int32{}, map[int32][]string{}}
	for _, definition := range slices.Compact(slices.Sorted(slices.Values(definitions))) {
		var node int32
		for _, char := range []byte(facts.FixedPart(definition)) {
			step := trieStep{node, int32(char)}
			if node = t.next[step]; node == 0 {
				node = int32(len(t.next) + 1)
				t.next[step] = node
			}
		}
		t.ending[node] = append(t.ending[node], definition)
	}
	return t
}

// within lists the definitions whose fixed part stands anywhere in a name, some of them more than once.
func (t nameTrie) within(name string) []string {
	found := slices.Clone(t.ending[0])
	for from := range len(name) {
		var node int32
		for i := from; i < len(name); i++ {
			if node = t.next[trieStep{node, int32(name[i])}]; node == 0 {
				break
			}
			found = append(found, t.ending[node]...)
		}
	}
	return found
}

// namedBy lists the definitions that a runner's name refers to.
func (t nameTrie) namedBy(name string) []string {
	return lists.Filter(t.within(name), func(definition string) bool { return facts.Names(name, definition) })
}

// namedByAny is the set of definitions that some of the tests refer to.
func (t nameTrie) namedByAny(tests []facts.Test) map[string]bool {
	named := map[string]bool{}
	for _, test := range tests {
		for _, definition := range t.namedBy(test.Name) {
			named[definition] = true
		}
	}
	return named
}
