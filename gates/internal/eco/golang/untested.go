package golang

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

// A packages is one folder, or with below all that is in it.
type packages struct {
	dir   string
	below bool
}

func (p packages) has(dir string) bool { return dir == p.dir || p.below && detect.Within(p.dir, dir) }

// testedBy lists the packages whose tests a command runs in full.
func testedBy(s shell.Command, dir, module string) (tested []packages) {
	if !s.Calls("go", "test") || s.Lost || !detect.Within(dir, s.Dir) || s.Sets("-run -skip -short -c -list -fuzz -C -args") {
		return nil
	}
	operands := s.Operands("-timeout -count -cpu -p -parallel -tags -coverprofile -covermode -coverpkg -o -bench -shuffle -ldflags -gcflags -mod")[1:]
	if len(operands) == 0 {
		return []packages{{dir: s.Dir}}
	}
	for _, operand := range operands {
		name, below := strings.CutSuffix(operand, "/...")
		if name == "." || strings.HasPrefix(name, "./") {
			tested = append(tested, packages{path.Join(s.Dir, name), below})
		} else if module != "" && detect.Within(module, name) {
			tested = append(tested, packages{path.Join(dir, detect.Relative(module, name)), below})
		}
	}
	return tested
}

// restOfTests is the command for the tests of a module that no gate runs yet, or "" if there are none.
func restOfTests(d *detect.Detector, dir string, tests []string) string {
	manifest := path.Join(dir, "go.mod")
	module := modfile.ModulePath([]byte(d.Text(manifest)))
	var done []packages
	for _, gate := range d.Found {
		for _, step := range gate.Steps {
			done = append(done, testedBy(step, dir, module)...)
		}
	}
	isDone := func(folder string) bool {
		return slices.ContainsFunc(done, func(p packages) bool { return p.has(folder) })
	}
	folders := slices.Compact(slices.Sorted(slices.Values(lists.Map(tests, path.Dir))))
	if module == "" || !slices.ContainsFunc(folders, isDone) {
		return "go test ./..."
	}
	makefile := d.Text(d.First(dir, "GNUmakefile", "makefile", "Makefile"))
	var apart []string
	for _, folder := range folders {
		// As ./tests/e2e, which a target of its own prepares for.
		name := detect.Relative(dir, folder)
		if !isDone(folder) && detect.IsAside(name) && regexp.MustCompile(`\btest .* \./`+regexp.QuoteMeta(name)+`(/\.\.\.)?\s`).MatchString(makefile) {
			done, apart = append(done, packages{dir: folder}), append(apart, name)
		}
	}
	if len(apart) > 0 {
		d.Note("%s: no gate runs the tests in %s, which have make targets of their own.", manifest, plain.List(apart, 5))
	}
	rest := lists.Filter(tests, func(file string) bool { return !isDone(path.Dir(file)) && !suiteTag().MatchString(d.Text(file)) })
	surelyRuns := func(file string) bool {
		text := d.Text(file)
		mayNot := strings.Contains(text, "//go:build") || strings.Contains(text, "Skip") || strings.Contains(text, "func TestMain")
		return strings.Contains(text, "func Test") && !mayNot && !strings.Contains("/"+file, "/_")
	}
	if len(rest) == 0 {
		return ""
	} else if !slices.ContainsFunc(rest, surelyRuns) {
		// A gate in which no test passes would leave all work unverified.
		return "go test ./..."
	}
	// The rest is worked out at each run, so that it takes in new packages.
	patterns := lists.Map(done, func(p packages) string {
		pattern := regexp.QuoteMeta(path.Join(module, detect.Relative(dir, p.dir)))
		if p.below {
			pattern += "(/.*)?"
		}
		return pattern
	})
	slices.Sort(patterns)
	return "go test $(go list -e ./... | grep -vxE " + plain.Quote(strings.Join(slices.Compact(patterns), "|")) + ")"
}
