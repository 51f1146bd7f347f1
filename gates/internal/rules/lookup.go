package rules

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/treepath"
)

// lookups are worked out once for all decisions on the same edits.
type lookups struct {
	edits []facts.TestEdit
	// oldEdits and newEdits find a test's definition by its name on the base and in the judged tree.
	oldEdits, newEdits func() *editIndex
	// newNamesIn lists the new names that are part of a runner's name for a test.
	newNamesIn  func(name string) []string
	subjectOf   func(name string) intent.Subject
	testPattern func(name string) *regexp.Regexp
}

// update starts afresh if the edits are others than before, as they are once a secret in them is masked.
func (l *lookups) update(edits []facts.TestEdit, sources Sources) {
	if l.oldEdits != nil && slices.Equal(l.edits, edits) {
		return
	}
	*l = lookups{edits: edits, oldEdits: indexEdits(edits, false, sources), newEdits: indexEdits(edits, true, sources),
		subjectOf: lazy.ByKey(subjectOf), testPattern: lazy.ByKey(testPattern)}
	l.newNamesIn = lazy.ByKey(func(name string) []string { return l.newEdits().within(name) })
}

// An editIndex looks up the changed files' tests, by their old names or by their new ones.
type editIndex struct {
	nameTrie
	byName map[string][]placedEdit
	// isOneFile remembers its answers, and best those of editOf.
	isOneFile func(suite string) bool
	best      map[testPlace]*facts.TestEdit
}

type placedEdit struct {
	*facts.TestEdit
	position           int
	file, folder, stem string
}

type testPlace struct {
	testID
	file string
}

func indexEdits(edits []facts.TestEdit, byNewName bool, sources Sources) func() *editIndex {
	return sync.OnceValue(func() *editIndex {
		x := &editIndex{byName: map[string][]placedEdit{}, best: map[testPlace]*facts.TestEdit{}}
		x.isOneFile = lazy.ByKey(func(suite string) bool { return sources.IsOneFile(suite) })
		for i, edit := range edits {
			name, file := edit.Name, edit.OldFile
			if byNewName {
				name, file = edit.NewName, edit.File
			}
			x.byName[name] = append(x.byName[name], placedEdit{&edits[i], i, file, path.Dir(file), treepath.Stem(file)})
		}
		x.nameTrie = newNameTrie(slices.Collect(maps.Keys(x.byName)))
		return x
	})
}

// editOf finds a test's definition: the one with the longest name, then one in the test's own file, then the first.
func (x *editIndex) editOf(test facts.Test) *facts.TestEdit {
	place := testPlace{idOf(test), test.File}
	if known, ok := x.best[place]; ok {
		return known
	}
	var best placedEdit
	bestScore := 0
	for _, name := range x.namedBy(test.Name) {
		namesakes, score := x.byName[name], 2*len(name)
		at := x.firstInFile(test, namesakes)
		if at >= 0 {
			score++
		} else if x.isOneFile(test.Suite) {
			continue
		}
		if edit := namesakes[max(at, 0)]; score > bestScore || score == bestScore && edit.position < best.position {
			best, bestScore = edit, score
		}
	}
	x.best[place] = best.TestEdit
	return best.TestEdit
}

func (x *editIndex) firstInFile(test facts.Test, edits []placedEdit) int {
	gathersFiles, fullName := !x.isOneFile(test.Suite), test.Suite+" "+test.Name
	for i := range edits {
		edit := &edits[i]
		inSuite := test.Suite != "" && (strings.HasSuffix(edit.file, test.Suite) || strings.HasSuffix(test.Suite, edit.folder))
		if test.File == edit.file || inSuite || gathersFiles && strings.Contains(fullName, edit.stem) {
			return i
		}
	}
	return -1
}
