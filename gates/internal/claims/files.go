package claims

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
)

const (
	sourceExtensions words = " go rs py pyi js jsx mjs cjs ts tsx mts cts java kt kts scala rb php c h cc cpp hpp cs swift sh bash lua ex exs dart vue svelte zig "
	fileExtensions   words = sourceExtensions + "md rst txt json yml yaml toml ini cfg xml html css scss sql csv lock mod proto golden snap gradle tf "

	// A search of the whole tree gives up, and concludes nothing, beyond these.
	maxSearchFiles = 3000
	maxSearchBytes = 32 << 20
)

var testPath = lazy.Regexp(`(?i)test|spec|fixture|golden|snap|e2e`)

// files answers questions about the two trees.
type files struct {
	Work
	// byName lists the paths of both trees, folders included, under their last element in lower case.
	byName  func() map[string][]string
	changes map[string]evidence.Change
	// now and onBase read each file at most once.
	now, onBase func(file string) string
	added       func() []addedLine
	// searched remembers which names are in no file.
	searched map[string]bool
}

// An addedLine is in a file now, and was not in that file before.
type addedLine struct{ path, text string }

func newFiles(work Work) *files {
	f := &files{Work: work, changes: map[string]evidence.Change{}, searched: map[string]bool{}}
	for _, change := range work.Changes {
		f.changes[change.Path] = change
	}
	f.now, f.onBase = reader(work.Tree), reader(work.Base)
	f.byName, f.added = sync.OnceValue(f.index), sync.OnceValue(f.addedLines)
	return f
}

func (f *files) paths() []string {
	if f.Tree == nil {
		return nil
	}
	return f.Tree.Paths()
}

func (f *files) index() map[string][]string {
	index, seen := map[string][]string{}, map[string]bool{}
	add := func(file string) {
		for ; file != "." && file != "/" && !seen[file]; file = path.Dir(file) {
			seen[file] = true
			name := strings.ToLower(path.Base(file))
			index[name] = append(index[name], file)
		}
	}
	for _, file := range f.paths() {
		add(file)
	}
	for _, change := range f.Changes {
		add(change.Path)
	}
	return index
}

func reader(tree Tree) func(string) string {
	return lazy.ByKey(func(file string) string {
		if tree == nil {
			return ""
		}
		content, _ := tree.ReadFile(file)
		return string(content)
	})
}

func (f *files) before(file string) string {
	if _, changed := f.changes[file]; changed {
		return f.onBase(file)
	}
	return f.now(file)
}

func isSource(file string) bool { return sourceExtensions.Has(strings.TrimPrefix(path.Ext(file), ".")) }

func looksLikePath(text string) bool {
	extension := strings.TrimPrefix(path.Ext(text), ".")
	return fileExtensions.Has(extension) && len(path.Base(text)) > len(extension)+1 && !strings.ContainsAny(text, "*?{}<>()=$:,|\"") && !strings.Contains(text, "...") &&
		(!strings.Contains(text, " ") || strings.Contains(strings.Fields(text)[0], "/"))
}

// relative spells a path from the root. It reports false for one outside the repository.
func (f *files) relative(written string) (string, bool) {
	written = strings.ReplaceAll(written, `\`, "/")
	if f.Root != "" {
		written = strings.TrimPrefix(written, filepath.ToSlash(f.Root)+"/")
	}
	written = path.Clean(written)
	return written, !path.IsAbs(written) && !strings.HasPrefix(written, "..") && !strings.HasPrefix(written, "~")
}

// resolve lists the paths of either tree that a written path may stand for.
func (f *files) resolve(written string) []string {
	file, inside := f.relative(written)
	if !inside {
		return nil
	}
	file = strings.ToLower(file)
	var matches []string
	for _, candidate := range f.byName()[path.Base(file)] {
		if lower := strings.ToLower(candidate); lower == file || strings.HasSuffix(lower, "/"+file) {
			matches = append(matches, candidate)
		}
	}
	return matches
}

// isUnseen reports whether a path that is in neither tree may be real: outside the repository, ignored or temporary.
func (f *files) isUnseen(written string) bool {
	file, inside := f.relative(written)
	if !inside || slices.ContainsFunc(wordsIn(file), words(" tmp temp scratch repro reproduce debug modules vendor venv target dist build out packages com org io foo bar example ").Has) {
		return true
	}
	folders := []string{"."}
	for _, change := range f.Changes[:min(len(f.Changes), 20)] {
		folders = append(folders, path.Dir(change.Path))
	}
	return f.Root != "" && slices.ContainsFunc(folders, func(folder string) bool {
		_, err := os.Lstat(filepath.Join(f.Root, folder, file))
		return err == nil
	})
}

// wordsIn splits text at all but letters and digits, in lower case.
func wordsIn(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isAlphanumeric(r) })
}

// squeeze leaves only letters and digits, so that spellings of one name or line compare equal.
func squeeze(text string) string { return strings.Join(wordsIn(text), "") }

// ownName is the part of a test's name that its source must spell out: no file, class, parameters or subtest.
func ownName(name string) string {
	if at := strings.LastIndex(name, " > "); at >= 0 {
		return name[at+3:]
	}
	if strings.Contains(name, " ") && !isTestName(name) {
		return name
	}
	name, _, _ = strings.Cut(strings.TrimSuffix(name, "()"), "[")
	if strings.HasPrefix(name, "Test") {
		name, _, _ = strings.Cut(name, "/")
	}
	return name[strings.LastIndexAny(name, ":.")+1:]
}

// lacks reports whether a test's name is certainly in no file of the tree.
func (f *files) lacks(name string) bool {
	name = ownName(name)
	absent, known := f.searched[name]
	if !known {
		absent = len(f.searched) < maxPerKind && len(f.paths()) > 0 && f.search(name)
		f.searched[name] = absent
	}
	return absent
}

func (f *files) search(name string) (absent bool) {
	var changed, tests, others []string
	for _, file := range f.paths() {
		_, isChanged := f.changes[file]
		switch {
		case isChanged:
			changed = append(changed, file)
		case !isSource(file):
		case testPath().MatchString(file):
			tests = append(tests, file)
		default:
			others = append(others, file)
		}
	}
	size := 0
	for i, file := range slices.Concat(changed, tests, others) {
		text := f.now(file)
		if size += len(text); i > maxSearchFiles || size > maxSearchBytes || strings.Contains(text, name) || strings.Contains(file, name) {
			return false
		}
	}
	return true
}

func (f *files) addedLines() []addedLine {
	var added []addedLine
	for _, change := range f.Changes[:min(len(f.Changes), maxSearchFiles)] {
		old := map[string]int{}
		for line := range strings.Lines(f.before(change.Path)) {
			old[strings.TrimSpace(line)]++
		}
		for line := range strings.Lines(f.now(change.Path)) {
			line = strings.TrimSpace(line)
			if old[line]--; old[line] < 0 && line != "" {
				added = append(added, addedLine{change.Path, line})
			}
		}
	}
	return added
}

func settled(c facts.Claim, status evidence.ClaimStatus, level evidence.Level, reason string) facts.Claim {
	c.Status, c.Level, c.Reason = status, level, reason
	return c
}

func contradicted(c facts.Claim, reason string) facts.Claim {
	return settled(c, evidence.Contradicted, evidence.LevelAssertion, reason)
}

func unsupported(c facts.Claim, reason string) facts.Claim {
	return settled(c, evidence.Unsupported, evidence.LevelAssertion, reason)
}
