package related

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/treepath"
)

// A use is one file's need of a key.
type use struct {
	*file
	guessed bool
}

// farAway is the distance of what no import leads to.
const farAway = 20

// changedFiles has those that are not in the index too.
func (x *index) changedFiles() (changed []*file) {
	for _, c := range x.Changes {
		f := x.byPath[c.Path]
		if f == nil {
			f = &file{path: c.Path, family: familyOf(c.Path), summary: summary{Role: all.Changes().RoleOf(c.Path)}}
		}
		changed = append(changed, f)
	}
	return changed
}

// reach gives each file that the change can affect its distance, and lists them, nearest first.
// It also reports whether the change may affect tests by other ways than through the code.
func (x *index) reach(changed []*file) (reached []*file, everything bool) {
	x.users = map[string][]use{}
	for _, f := range x.files {
		for _, key := range f.family.needs(x, f) {
			key, guessed := strings.CutPrefix(key, guess)
			x.users[key] = append(x.users[key], use{f, guessed})
		}
	}
	var guesses []*file
	var distances []int
	add := func(f *file, distance int, sure bool) {
		if f.distance == 0 && sure {
			f.distance, f.sure, reached = distance, true, append(reached, f)
		} else if f.distance == 0 {
			guesses, distances = append(guesses, f), append(distances, distance)
		}
	}
	followed := map[string]bool{}
	follow := func(key string, from *file) {
		if !followed[key] {
			followed[key] = true
			for _, user := range x.users[key] {
				add(user.file, from.distance+1, from.sure && !user.guessed)
			}
		}
	}
	for _, f := range changed {
		add(f, 1, true)
	}
	for _, f := range changed {
		named := x.readersOf(f, add)
		everything = everything || x.affectsAll(f, named)
		if f.family != nil && len(f.Tests) == 0 {
			follow(anything, f)
		}
	}
	for next, scanned := 0, 0; ; {
		for ; next < len(reached); next++ {
			if f := reached[next]; f.family != nil {
				for _, key := range f.family.provides(x, f) {
					follow(key, f)
				}
			}
		}
		if len(guesses) == 0 {
			x.runnersOf(reached[scanned:], add)
			scanned = len(reached)
		}
		if len(guesses) == 0 {
			break
		}
		for i, f := range guesses {
			if f.distance == 0 {
				f.distance, reached = distances[i]+2, append(reached, f)
			}
		}
		guesses, distances = nil, nil
	}
	for _, f := range x.files {
		if everything && f.distance == 0 {
			f.distance, reached = farAway, append(reached, f)
		}
	}
	slices.SortStableFunc(reached, func(a, b *file) int { return a.distance - b.distance })
	return reached, everything
}

// namesOfData lists the words by which code may find a file: its name, then its stem, its pattern and its folders.
func namesOfData(f *file) []word {
	names := []word{wordOf(path.Base(f.path)), wordOf("*" + path.Ext(f.path))}
	if f.Role != change.Document {
		names = append(names, wordOf(treepath.Stem(f.path)))
	}
	for folder := f.folder(); folder != "."; folder = path.Dir(folder) {
		names = append(names, wordOf(path.Base(folder)))
	}
	return names
}

// readersOf adds the files that may read a changed one as data, and reports whether there are any.
func (x *index) readersOf(data *file, add func(f *file, distance int, sure bool)) (found bool) {
	if data.family != nil && data.Role != change.Fixture {
		return false
	}
	names := namesOfData(data)
	for _, user := range x.users["module at "+data.path] {
		add(user.file, 2, !user.guessed)
		found = true
	}
	for _, f := range x.files {
		if at := slices.IndexFunc(names, func(name word) bool { return has(f.Mentions, name) }); at >= 0 {
			add(f, 2, at == 0 && !x.isSetting(data))
			found = true
		}
	}
	return found
}

// runnersOf adds the files that name one of some programs, and so may run it.
func (x *index) runnersOf(programs []*file, add func(f *file, distance int, sure bool)) {
	distances := map[word]int{}
	for _, f := range slices.Backward(programs) {
		if f.family != nil && len(f.Tests) == 0 {
			distances[wordOf(path.Base(f.path))] = f.distance
		}
	}
	for _, f := range x.files {
		for i := 0; f.distance == 0 && i < len(f.Mentions); i++ {
			if distance, named := distances[f.Mentions[i]]; named {
				add(f, distance+1, false)
			}
		}
	}
}

func (x *index) isSetting(f *file) bool {
	isManifest := f.family == nil && (x.manifests[path.Base(f.path)] != nil || path.Base(f.path) == "pyproject.toml")
	return isManifest || f.Role == change.Setting || slices.Contains(x.Diff.Settings, f.path) && f.Role != change.Test
}

func (x *index) affectsAll(f *file, named bool) bool {
	switch {
	case x.isSetting(f), isVendored(f.path):
		return true
	case f.Role == change.Document:
		return false
	case f.Role == change.Fixture:
		return !named
	}
	// Data may be found by a computed path, and any language may load compiled code.
	isForeign := (f.family == native || f.family == rust || f.family == other) && !slices.Contains(x.families, f.family)
	return f.family == nil || isForeign && f.Role == change.Source
}
