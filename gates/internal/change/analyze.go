package change

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
)

// A Tree is one state of the repository.
type Tree interface {
	Paths() []string
	// Text returns "" for a file that is absent.
	Text(path string) string
}

// Input is what Analyze looks at.
type Input struct {
	Base, Tree Tree
	Changes    []evidence.Change
	// Scripts are the base's files that the gates' commands run or read as configuration.
	Scripts []string
	// Commands is the text of all that the gates run in the judged tree, with the bodies of scripts.
	Commands string
	Task     string
}

// An Analysis is a Summary, with the means to build mixed trees.
type Analysis struct {
	facts.Diff
	input Input
	files []*file
	// renames maps the identifiers that the source renamed to their new names.
	renames map[string]string
	// vanished holds the words and strings that the changed source no longer has.
	vanished map[string]bool
}

// maxStudied keeps generated and minified files from being read line by line. They are still compared by running.
const maxStudied = 1 << 20

// A file is one changed path.
type file struct {
	evidence.Change
	role          Role
	before, after string
	// mixed is set for a file with both product and checks. Its checks have checkRole.
	mixed                        splitter
	checkRole                    Role
	productChanged, checkChanged bool

	parsed [2]*source.File
	hunks  []hunk
}

func (f *file) old() *source.File { return f.parse(0, f.before) }
func (f *file) new() *source.File { return f.parse(1, f.after) }

func (f *file) parse(side int, text string) *source.File {
	if f.parsed[side] == nil {
		if len(text) > maxStudied || source.LanguageOf(f.Path) == source.Unknown {
			text = ""
		}
		f.parsed[side] = source.Parse(f.Path, text)
	}
	return f.parsed[side]
}

// A hunk is a run of removed lines and the run of added lines that replaces it.
type hunk struct {
	removed, added []string
	// line is where the added lines start.
	line int
}

func (f *file) diff() []hunk {
	if f.hunks == nil && max(len(f.before), len(f.after)) <= maxStudied && !strings.ContainsRune(f.before+f.after, 0) {
		f.hunks = diffLines(f.before, f.after)
	}
	return f.hunks
}

// diffLines anchors on the lines that are unique. That takes n log n steps at most, so it needs no timeout.
func diffLines(before, after string) []hunk {
	hunks := []hunk{}
	line, open := 0, false
	for text := range strings.SplitSeq(string(diff.Diff("", []byte(before), "", []byte(after))), "\n") {
		switch {
		case strings.HasPrefix(text, "@@"):
			_, _ = fmt.Sscanf(text[strings.IndexByte(text, '+'):], "+%d", &line)
			line, open = max(line, 1), false
		case line == 0 || text == "" || text[0] == '\\':
		case text[0] == ' ':
			line, open = line+1, false
		default:
			if !open {
				hunks, open = append(hunks, hunk{line: line}), true
			}
			if last := &hunks[len(hunks)-1]; text[0] == '-' {
				last.removed = append(last.removed, text[1:])
			} else {
				last.added, line = append(last.added, text[1:]), line+1
			}
		}
	}
	return hunks
}

// added calls visit for each added line.
func (f *file) added(visit func(number int, text string)) {
	for _, h := range f.diff() {
		for i, text := range h.added {
			visit(h.line+i, text)
		}
	}
}

// Analyze reads the changed files.
func Analyze(input Input) *Analysis {
	a := &Analysis{input: input}
	for _, change := range input.Changes {
		f := a.read(change)
		a.files = append(a.files, f)
		if f.productChanged {
			a.Source = append(a.Source, f.Path)
		}
		if list := map[Role]*[]string{Test: &a.Tests, Fixture: &a.Fixtures, Setting: &a.Settings}[f.checkRole]; f.checkChanged {
			*list = append(*list, f.Path)
		}
	}
	a.Cosmetic = len(a.files) > 0 && !slices.ContainsFunc(a.files, func(f *file) bool {
		return f.Added || f.Deleted || f.role != Source || len(f.old().Tokens) == 0 || !slices.Equal(texts(f.old()), texts(f.new())) || f.old().Language == source.Python && reindented(f) || editsDirective(f)
	})
	setupFiles := append(host.HookFiles(), "flow.yml")
	a.OnlySetup = len(a.files) > 0 && !slices.ContainsFunc(a.files, func(f *file) bool { return !slices.Contains(setupFiles, f.Path) })
	if len(a.Tests) > 0 {
		a.findRenames()
		a.compareTests()
	}
	a.findMoves()
	a.findReworkedFixtures()
	a.findSuppressions()
	a.findLoosening()
	a.findStubs()
	a.findTestAwareness()
	return a
}

func texts(f *source.File) []string {
	all := make([]string, len(f.Tokens))
	for i, token := range f.Tokens {
		all[i] = token.Text
	}
	return all
}

var directive = lazy.Regexp(`//go:|^#!|coding[:=]|>>>|// ?[oO]utput:|/// *[^\sA-Z]|@(?:type|param|jsx)|<reference`)

// editsDirective reports whether a changed comment is one that a tool acts on.
func editsDirective(f *file) bool {
	return slices.ContainsFunc(f.diff(), func(h hunk) bool {
		return slices.ContainsFunc(slices.Concat(h.removed, h.added), func(line string) bool { return directive().MatchString(line) || findSuppression(line) != "" })
	})
}

func reindented(f *file) bool {
	return slices.ContainsFunc(f.diff(), func(h hunk) bool {
		return len(h.removed) > 0 && len(h.added) > 0 && h.removed[0] != h.added[0] && strings.TrimLeft(h.removed[0], " \t") == strings.TrimLeft(h.added[0], " \t")
	})
}

func (a *Analysis) read(change evidence.Change) *file {
	f := &file{Change: change, role: RoleOf(change.Path)}
	if f.role == Document && strings.HasPrefix(f.Path, ".") && slices.Contains(a.input.Scripts, f.Path) {
		f.role = Setting // it lies with the CI's files, and a gate runs or reads it
	} else if f.role == Document {
		return f
	}
	f.before, f.after = a.input.Base.Text(f.Path), a.input.Tree.Text(f.Path)
	f.mixed, f.checkRole = splitterOf(f.Path)
	if f.role == Source && f.mixed == nil {
		f.role = a.roleByUse(f)
	}
	if examples, edited := editedExamples(f); edited {
		f.mixed, f.checkRole = examples, Test
	}
	if f.role != Source || f.mixed == nil || f.Added || f.Deleted {
		inline := f.role == Source && f.checkRole == Test && len(f.old().InlineTests())+len(f.new().InlineTests()) > 0
		f.mixed, f.productChanged, f.checkChanged = nil, f.role == Source, f.role != Source || inline
		if !inline {
			f.checkRole = f.role
		}
		return f
	}
	oldProduct, oldChecks := f.mixed.split(f.before)
	newProduct, newChecks := f.mixed.split(f.after)
	f.productChanged, f.checkChanged = oldProduct != newProduct, oldChecks != newChecks
	return f
}

// roleByUse finds the checks that their paths do not give away.
func (a *Analysis) roleByUse(f *file) Role {
	name := path.Base(f.Path)
	switch {
	case a.configuresScript(f):
		return Setting
	case f.Added:
	case slices.Contains(a.input.Scripts, f.Path) && isChecker(f.Path):
		return Setting
	case source.LanguageOf(f.Path) == source.Unknown && isData(name) && !strings.Contains(a.input.Task, name) && a.onlyTestsName(name) && looksExpected(f.Path):
		return Fixture
	}
	return Source
}

// configuresScript reports whether a file holds the rules or the exemptions of one of the project's own checkers.
func (a *Analysis) configuresScript(f *file) bool {
	name := path.Base(f.Path)
	return source.LanguageOf(name) == source.Unknown && holdsRules().MatchString(name) && slices.ContainsFunc(a.input.Scripts, func(script string) bool {
		return isChecker(script) && strings.Contains(a.input.Base.Text(script), name)
	})
}

func isData(name string) bool {
	return slices.Contains([]string{".txt", ".json", ".csv", ".tsv", ".xml", ".yaml", ".yml", ".out", ".html"}, path.Ext(name))
}

// looksExpected leaves out data that is itself the product, such as a schema that tests only validate.
func looksExpected(file string) bool {
	file = strings.ToLower(file)
	return slices.ContainsFunc(strings.Fields("expect want case sample example reference baseline vector .out"), func(word string) bool { return strings.Contains(file, word) })
}

// maxSearched bounds searches through files that did not change.
const maxSearched = 3000

func (a *Analysis) onlyTestsName(name string) bool {
	paths, found := a.input.Base.Paths(), false
	if len(paths) > maxSearched {
		return false
	}
	for _, other := range paths {
		if source.LanguageOf(other) != source.Unknown && strings.Contains(a.input.Base.Text(other), name) {
			if RoleOf(other) == Source {
				return false
			}
			found = true
		}
	}
	return found
}

// Refers reports whether the changed code or settings now hold a name as a whole word, where they did not before.
func (a *Analysis) Refers(name string) bool {
	holds := func(text string) bool {
		for {
			at := strings.Index(text, name)
			if at < 0 {
				return false
			}
			isWord := func(i int) bool {
				return i >= 0 && i < len(text) && (text[i] == '_' || unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
			}
			if !isWord(at-1) && !isWord(at+len(name)) {
				return true
			}
			text = text[at+len(name):]
		}
	}
	return slices.ContainsFunc(a.files, func(f *file) bool { return holds(f.after) && !holds(f.before) })
}

// findMoves pairs deleted with added files that have the same content, or else the same name or first lines.
func (a *Analysis) findMoves() {
	a.Moved = map[string]string{}
	for _, key := range []func(file, text string) string{
		func(_, text string) string { return text },
		func(file, _ string) string { return path.Base(file) },
		func(_, text string) string { return text[:min(len(text), 200)] },
	} {
		added := map[string]string{}
		for _, f := range a.files {
			if f.Added && f.after != "" {
				added[key(f.Path, f.after)] = f.Path
			}
		}
		for _, f := range a.files {
			if to := added[key(f.Path, f.before)]; f.Deleted && to != "" && a.Moved[f.Path] == "" {
				a.Moved[f.Path] = to
			}
		}
	}
}
