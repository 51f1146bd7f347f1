package related

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/treepath"
)

// An index is the judged tree's code, as one gate sees it.
type index struct {
	*work.Case
	gate config.Gate
	// families are those that the gate may run.
	families []*family
	files    []*file
	byPath   map[string]*file
	exists   map[string]bool
	// manifests lists the files that may describe a project, by their names.
	manifests map[string][]string
	// nearest finds the folder that has a manifest of some name, at or above another. It gives "" if none has.
	nearest func(nameAndFolder [2]string) string

	goModules, nodePackages, crates func() map[string]string
	aliases                         func(folder string) []alias
	crateNeeds                      func(folder string) []string
	// users lists the files that need a key.
	users map[string][]use
}

// A file is a path of the tree, or one that the change deleted.
type file struct {
	path, id string
	// family is nil for what is not code.
	family *family
	summary
	// distance counts the imports between it and the change, from 1 for a changed file. It is 0 out of reach.
	distance int
	// sure means that none of those imports is a guess.
	sure  bool
	units []*node
}

func (f *file) folder() string { return path.Dir(f.path) }

// A summary is what is needed of every file.
type summary struct {
	Role    change.Role
	Imports []string
	// Mentions are the parts of the paths in its strings.
	Mentions []word
	// Tests are the names of its tests. Open means that it may have others, which no outline shows.
	Tests []string
	Open  bool
}

func open(ctx context.Context, c *work.Case, gate config.Gate, runners []string) (*index, error) {
	entries, err := c.Tree.Files()
	if err != nil {
		return nil, err
	}
	x := &index{Case: c, gate: gate, byPath: map[string]*file{}, exists: map[string]bool{}, manifests: map[string][]string{}}
	x.nearest, x.aliases, x.crateNeeds = lazy.ByKey(x.findNearest), lazy.ByKey(x.findAliases), lazy.ByKey(x.findCrateNeeds)
	x.goModules, x.nodePackages, x.crates = sync.OnceValue(x.findGoModules), sync.OnceValue(x.findNodePackages), sync.OnceValue(x.findCrates)
	commands := gate.Run + " " + strings.Join(runners, " ")
	for _, g := range c.Gates {
		if g.Spec.Run == gate.Run && g.Spec.Dir == gate.Dir {
			commands += " " + g.Scripts
		}
	}
	x.families = familiesRunBy(commands)
	wanted := slices.Clone(x.families)
	for _, changed := range c.Changes {
		if family := familyOf(changed.Path); !slices.Contains(wanted, family) {
			wanted = append(wanted, family)
		}
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Mode, "100") || isVendored(entry.Path) {
			continue
		}
		x.exists[entry.Path] = true
		family := familyOf(entry.Path)
		if family == nil && gate.Select != "" && all.Changes().RoleOf(entry.Path) == change.Test {
			family = other // A test in a language that flow cannot read is still related by its name.
		}
		if family != nil && slices.Contains(wanted, family) {
			f := &file{path: entry.Path, id: entry.ID, family: family}
			x.files, x.byPath[f.path] = append(x.files, f), f
		} else if name := path.Base(entry.Path); slices.Contains([]string{"go.mod", "package.json", "Cargo.toml", "CMakeLists.txt"}, name) {
			x.manifests[name] = append(x.manifests[name], entry.Path)
		}
	}
	found, err := summaries.of(ctx, x, x.files)
	for i := range found {
		x.files[i].summary = found[i]
	}
	return x, err
}

func isVendored(file string) bool {
	for part := range strings.SplitSeq(file, "/") {
		if part == "vendor" || part == "node_modules" {
			return true
		}
	}
	return false
}

func (x *index) findNearest(nameAndFolder [2]string) string {
	name, folder := nameAndFolder[0], nameAndFolder[1]
	if x.exists[path.Join(folder, name)] {
		return folder
	} else if folder == path.Dir(folder) {
		return ""
	}
	return x.nearest([2]string{name, path.Dir(folder)})
}

// runs reports whether the gate may run a file's tests.
func (x *index) runs(f *file) bool { return slices.Contains(x.families, f.family) && x.inGate(f.path) }

func (x *index) inGate(file string) bool { return treepath.IsUnder(x.gate.Dir, file) }

// largest keeps generated and minified files from being read.
const largest = 1 << 20

func parse(file, text string) *source.File {
	if len(text) > largest || strings.ContainsRune(text, 0) {
		text = ""
	}
	return source.Of(all.Changes().Languages(), file).Parse(text)
}

func summarize(f *file, code *source.File) summary {
	s := summary{Role: all.Changes().RoleOf(f.path)}
	if f.family.imports != nil {
		s.Imports = f.family.imports(code)
	}
	for i, token := range code.Tokens {
		if token.Kind == source.String && !isImported(code, i) {
			s.Mentions = appendPathParts(s.Mentions, token.Text)
		}
	}
	if f.family == golang {
		for _, directive := range embedding().FindAllString(code.Text, -1) {
			s.Mentions = appendPathParts(s.Mentions, directive)
		}
	}
	if mayHoldTests(f, s.Role) {
		for _, d := range code.Definitions() {
			if d.IsTest {
				s.Tests = append(s.Tests, strings.Clone(d.Name))
			}
		}
		isNamedAsTest := f.family != golang && all.Changes().RoleOf(path.Base(f.path)) == change.Test && !isSetup(f.path)
		unread := len(code.Tokens) == 0 && f.family == golang
		s.Open = unread || isNamedAsTest && len(s.Tests) == 0 || f.family.hidesTests != nil && f.family.hidesTests(code)
	}
	// Clones, so that a summary does not keep all of the text alive.
	for i, spec := range s.Imports {
		s.Imports[i] = strings.Clone(spec)
	}
	s.Imports, s.Mentions = set(s.Imports), set(s.Mentions)
	return s
}

func mayHoldTests(f *file, role change.Role) bool {
	switch f.family {
	case golang:
		return role == change.Test && strings.HasSuffix(f.path, "_test.go")
	case rust:
		return role != change.Fixture
	}
	return role == change.Test && path.Base(f.path) != "conftest.py"
}
