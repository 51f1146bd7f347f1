package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
)

// A testPackage is an answer of go list, and what is picked of it.
type testPackage struct {
	Dir, ImportPath           string
	TestGoFiles, XTestGoFiles []string
	GoFiles, CgoFiles         []string
	Module                    struct{ Path string }

	// declared has the declarations of its test files, and broken means that one of those does not parse.
	declared []declaration
	broken   bool
	// picked are top-level tests.
	picked []string
	whole  bool
}

type declaration struct {
	file, name string
	// receiver is the type of a method.
	receiver string
	isTest   bool
	mentions map[string]bool
}

// pickPackages keeps the packages that have a pick, in the order of their first.
func pickPackages(r results.Request, packages []*testPackage) (picked []*testPackage) {
	byFile, bySuite := map[string][]*testPackage{}, map[string][]*testPackage{"": packages}
	for _, p := range packages {
		// gotestsum leaves out the module's path.
		for _, suite := range slices.Compact([]string{p.ImportPath, path.Join(".", strings.TrimPrefix(p.ImportPath, p.Module.Path))}) {
			bySuite[suite] = append(bySuite[suite], p)
		}
		if folder := r.Relative(p.Dir); folder != "" {
			for _, file := range p.files() {
				byFile[path.Join(folder, file)] = []*testPackage{p}
			}
		}
	}
	for _, pick := range r.Tests {
		holders := bySuite[pick.Suite]
		if pick.Suite == "" && (pick.Name == "" || pick.File != "") {
			holders = byFile[pick.File]
		}
		for _, p := range holders {
			if p.add(pick); (p.whole || len(p.picked) > 0) && !slices.Contains(picked, p) {
				picked = append(picked, p)
			}
		}
	}
	for _, p := range picked {
		p.picked = slices.Compact(slices.Sorted(slices.Values(p.picked)))
	}
	return picked
}

func (p *testPackage) files() []string { return slices.Concat(p.TestGoFiles, p.XTestGoFiles) }

func (p *testPackage) add(pick facts.Pick) {
	if pick.Suite != "" && pick.Name == "" && pick.Definition == "" {
		p.whole = true
		return
	}
	p.read()
	p.whole = p.whole || p.broken && pick.Suite+pick.File != ""
	top := pick.Name[:strings.IndexAny(pick.Name+"/", "/ ")]
	found := false
	for _, d := range p.declared {
		inFile := pick.Name == "" && d.file == path.Base(pick.File) && (pick.Definition == "" || pick.Definition == d.name)
		if d.isTest && (inFile || d.name == top) {
			p.picked, found = append(p.picked, d.name), true
		} else if inFile && d.receiver != "" && isTestName(d.name) {
			holders := p.testsUsing(d.receiver, map[string]bool{})
			p.picked, p.whole, found = append(p.picked, holders...), p.whole || len(holders) == 0, true
		}
	}
	// A file with no test of its own has helpers, or specs that some other file's test runs.
	p.whole = p.whole || !found && pick.Name+pick.Definition == ""
}

// testsUsing lists the tests that mention a name, by themselves or through other declarations.
func (p *testPackage) testsUsing(name string, seen map[string]bool) (tests []string) {
	seen[name] = true
	for _, d := range p.declared {
		if d.mentions[name] && d.isTest {
			tests = append(tests, d.name)
		} else if d.mentions[name] && d.receiver == "" && d.name != "_" && !seen[d.name] {
			tests = append(tests, p.testsUsing(d.name, seen)...)
		}
	}
	return tests
}

func (p *testPackage) tests() (names []string) {
	for _, d := range p.declared {
		if d.isTest {
			names = append(names, d.name)
		}
	}
	return names
}

func (p *testPackage) read() {
	if p.declared != nil || p.broken {
		return
	}
	for _, name := range p.files() {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			p.broken = true
			return
		}
		ast.Inspect(file, func(node ast.Node) bool {
			d := declaration{file: name}
			switch node := node.(type) {
			case *ast.FuncDecl:
				if d.name = node.Name.Name; node.Recv.NumFields() == 0 {
					d.isTest = isTestName(d.name)
				} else if names := identifiers(node.Recv.List[0].Type); len(names) > 0 {
					d.receiver = names[0]
				}
			case *ast.TypeSpec:
				d.name = node.Name.Name
			case *ast.ValueSpec:
				d.name = node.Names[0].Name
			default:
				return true
			}
			d.mentions = map[string]bool{}
			for _, mentioned := range identifiers(node) {
				d.mentions[mentioned] = true
			}
			p.declared = append(p.declared, d)
			return false
		})
	}
}

func identifiers(root ast.Node) (names []string) {
	for node := range ast.Preorder(root) {
		if identifier, ok := node.(*ast.Ident); ok {
			names = append(names, identifier.Name)
		}
	}
	return names
}
