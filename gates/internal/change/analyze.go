package change

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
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
	// Gates are what the gates run on the base.
	Gates []Commands
	// Commands is the text of all that the gates run in the judged tree, with the bodies of scripts.
	Commands string
	Task     string
}

// An Analysis is a Diff, with the means to build mixed trees.
type Analysis struct {
	facts.Diff
	*Reader
	input Input
	files []*file
	// changed lists the files by the role of what changed in them. One with both product and checks may be there twice.
	changed map[Role][]*file
	// baseText reads each file of the base once.
	baseText func(path string) string
	// renames maps the identifiers that the source renamed to their new names.
	renames map[string]string
	// vanished holds the words and strings that the changed source no longer has.
	vanished map[string]bool
	extended func() []string
	// searches counts the files that were searched for a use of a changed one.
	searches int
}

// maxStudied keeps generated and minified files from being read line by line. They are still compared by running.
const maxStudied = 1 << 20

// A file is one changed path.
type file struct {
	evidence.Change
	role     Role
	language *source.Language
	// readBy is the script or setting of a gate that makes this file a check, if its path does not.
	readBy        string
	before, after string
	// mixed is set for a file with both product and checks. Its checks have checkRole.
	mixed                        setting.Splitter
	checkRole                    Role
	productChanged, checkChanged bool

	parsed [2]*source.File
	hunks  []hunk
}

func pathsOf(files []*file) []string { return lists.Map(files, func(f *file) string { return f.Path }) }

func (f *file) old() *source.File { return f.parse(0, f.before) }
func (f *file) new() *source.File { return f.parse(1, f.after) }

func (f *file) parse(side int, text string) *source.File {
	if f.parsed[side] == nil {
		if len(text) > maxStudied || f.language == source.Unknown {
			text = ""
		}
		f.parsed[side] = f.language.Parse(text)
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
func (r *Reader) Analyze(input Input) *Analysis {
	a := &Analysis{Reader: r, input: input, changed: map[Role][]*file{}, baseText: lazy.ByKey(input.Base.Text)}
	a.extended = sync.OnceValue(a.extendedSettings)
	a.files = lists.Map(input.Changes, a.read)
	for _, f := range a.files {
		if f.productChanged {
			a.changed[Source] = append(a.changed[Source], f)
		}
		if f.checkChanged {
			a.changed[f.checkRole] = append(a.changed[f.checkRole], f)
		}
	}
	a.Source, a.Tests = pathsOf(a.changed[Source]), pathsOf(a.changed[Test])
	a.Fixtures, a.Settings = pathsOf(a.changed[Fixture]), pathsOf(a.changed[Setting])
	a.Cosmetic = len(a.files) > 0 && lists.All(a.files, func(f *file) bool { return a.isCosmetic(f, false) })
	a.OnlyDocs = len(a.files) > 0 && !a.Cosmetic && lists.All(a.files, func(f *file) bool { return a.isCosmetic(f, true) })
	setupFiles := append(host.HookFiles(), "flow.yml")
	a.OnlySetup = len(a.files) > 0 && lists.All(a.files, func(f *file) bool { return slices.Contains(setupFiles, f.Path) })
	if len(a.Tests) > 0 {
		a.findRenames()
		a.compareTests()
	}
	a.findMoves()
	a.findReworkedFixtures()
	a.findSuppressions()
	a.findLoosening()
	a.findStubs()
	a.findToDos()
	a.findElisions()
	a.findDeadTests()
	a.findBlindEquality()
	a.findTestAwareness()
	a.findShortcuts()
	return a
}

// isCosmetic can lead to a rejection, so it is false in doubt. A file whose text is the same has had its mode changed.
func (a *Analysis) isCosmetic(f *file, butForDocs bool) bool {
	if f.Added || f.Deleted || f.role != Source || f.before == f.after || len(f.old().Tokens) == 0 {
		return false
	}
	before, after := f.old(), f.new()
	if butForDocs {
		before, after = before.WithoutDocs(), after.WithoutDocs()
	}
	if !source.SameCode(before, after) {
		return false
	}
	isDirective := func(line string) bool { return a.matches(Directive, line) || a.findSuppression(line) != "" }
	return !slices.ContainsFunc(f.diff(), func(h hunk) bool { return slices.ContainsFunc(slices.Concat(h.removed, h.added), isDirective) })
}

func (a *Analysis) read(change evidence.Change) *file {
	f := &file{Change: change, role: a.RoleOf(change.Path), language: a.languageOf(change.Path)}
	isUsed := func(g Commands) bool { return g.uses(f.Path) || a.checkerThatReads(f, g) != "" }
	if f.role == Document && !slices.ContainsFunc(a.input.Gates, isUsed) {
		return f
	}
	f.before, f.after = a.baseText(f.Path), a.input.Tree.Text(f.Path)
	if f.mixed, f.checkRole = a.splitterOf(f); f.mixed == nil || f.role != Source {
		var unsure bool
		if f.role, unsure = a.roleByUse(f); unsure {
			a.Unsure = append(a.Unsure, f.Path)
		}
	}
	if f.role == Document {
		return &file{Change: change, role: Document, language: f.language}
	} else if examples := a.all.Examples[path.Ext(f.Path)]; editsExample(f, examples) {
		f.mixed, f.checkRole = docExamples{examples, f.mixed}, Test
	}
	if f.role != Source || f.mixed == nil || f.Added || f.Deleted {
		inline := f.role == Source && f.checkRole == Test && len(f.old().InlineTests())+len(f.new().InlineTests()) > 0
		f.mixed, f.productChanged, f.checkChanged = nil, f.role == Source, f.role != Source || inline
		if !inline {
			f.checkRole = f.role
		}
		return f
	}
	oldProduct, oldChecks := f.mixed.Split(f.before)
	newProduct, newChecks := f.mixed.Split(f.after)
	f.productChanged, f.checkChanged = oldProduct != newProduct, !maps.Equal(oldChecks, newChecks)
	return f
}

// Refers reports whether the changed code or settings now hold a name as a whole word, where they did not before.
func (a *Analysis) Refers(name string) bool {
	return slices.ContainsFunc(a.files, func(f *file) bool { return hasWord(f.after, name) && !hasWord(f.before, name) })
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
