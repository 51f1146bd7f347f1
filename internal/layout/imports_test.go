// Package layout_test holds the project's shape: which parts may import which, and that the manual is complete.
package layout_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/flow/flow/"

var project = os.DirFS("../..")

// mayImport lists, for each part, the parts below it. All may import internal.
var mayImport = map[string][]string{
	"cmd":          {"orchestrator", "roles", "hooks", "gates", "evidence", "prompts", "examples"},
	"examples":     {"orchestrator", "roles", "hooks", "gates", "evidence"},
	"orchestrator": {"roles", "gates", "evidence", "prompts"},
	"roles":        {"gates", "evidence", "prompts"},
	"hooks":        {"gates", "evidence"},
	"gates":        {"evidence"},
	"internal":     {"evidence"},
}

// belowCommands lists the packages in internal that hold the commands' logic, and what each may import. Only cmd imports them.
var belowCommands = map[string][]string{
	"internal/story":     {"orchestrator", "roles", "gates", "evidence", "prompts"},
	"internal/playback":  {"orchestrator", "roles", "gates", "evidence"},
	"internal/health":    {"roles", "hooks", "evidence"},
	"internal/recheck":   {"gates", "evidence"},
	"internal/statework": {"gates"},
	"internal/housekeep": {"evidence"},
	"internal/observe":   {"evidence"},
	"internal/githook":   {},
}

// sources visits the Go files that are built into programs.
func sources(t *testing.T, visit func(path string, content []byte)) {
	t.Helper()
	err := fs.WalkDir(project, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == ".git" || path == "internal/bench" || path == "internal/testkit" || path == "scripts"):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			content, err := fs.ReadFile(project, path)
			visit(path, content)
			return err
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsRunOneWay(t *testing.T) {
	checked := 0
	sources(t, func(path string, content []byte) {
		file, err := parser.ParseFile(token.NewFileSet(), path, content, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		from, _, _ := strings.Cut(path, "/")
		allowed, listed := belowCommands[path[:max(strings.LastIndex(path, "/"), 0)]]
		if !listed {
			allowed = mayImport[from]
		}
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			to, _, _ := strings.Cut(imported, "/")
			if checked++; ours && to != from && to != "internal" && !slices.Contains(allowed, to) {
				t.Errorf("%s imports %s, but %s may not depend on %s", path, imported, from, to)
			}
			if _, listed := belowCommands[imported]; listed && from != "cmd" {
				t.Errorf("%s imports %s, which is for cmd alone", path, imported)
			}
		}
	})
	if checked == 0 {
		t.Error("no import was checked")
	}
}

// inTheJudge lists what each package in gates/internal may import from there. A name with a closing slash stands for the packages below it.
var inTheJudge = map[string][]string{
	"judge":    {"examine", "prove", "work", "lab", "rules", "outside", "facts", "intent", "claims", "criteria", "eco", "eco/"},
	"examine":  {"lab", "work", "facts", "change", "related", "results", "source"},
	"prove":    {"lab", "results", "work", "facts", "change", "coverage", "rewrite", "source", "eco", "eco/"},
	"rewrite":  {"source"},
	"coverage": {"facts"},
	"setup":    {"work", "sweep", "snapshot", "eco", "eco/"},
	"sweep":    {},
	"related":  {"work", "facts", "snapshot", "change", "source", "eco", "eco/"},
	"lab":      {"coverage", "source", "related", "work", "setup", "rules", "facts", "snapshot", "change", "results", "eco", "eco/"},
	"outside":  {"work", "facts"},
	"work":     {"coverage", "facts", "snapshot", "change", "claims", "detect", "source", "eco", "eco/"},
	"rules":    {"facts", "intent", "claims"},
	"eco/":     {"coverage", "rewrite", "eco", "eco/", "facts", "source", "setting", "change", "claims", "detect", "results"},
	"eco":      {"coverage", "rewrite", "facts", "source", "change", "claims", "detect", "results"},
	"change":   {"facts", "source", "setting"},
	"setting":  {},
	"results":  {"coverage", "facts", "detect"},
	"claims":   {"facts"},
	"criteria": {"facts"},
	"detect":   {},
	"source":   {},
	"intent":   {},
	"snapshot": {},
	"facts":    {},
}

// noEffects are the packages that must not reach the system or the store by themselves.
var noEffects = []string{"rules", "facts", "intent", "criteria"}

func TestTheJudgesPartsKeepToTheirJobs(t *testing.T) {
	const folder = "gates/internal/"
	row := func(name string) string {
		if top, _, below := strings.Cut(name, "/"); below {
			return top + "/"
		}
		return name
	}
	seen := map[string]bool{}
	sources(t, func(file string, content []byte) {
		name, inside := strings.CutPrefix(path.Dir(file), folder)
		if !inside {
			return
		}
		allowed, listed := inTheJudge[row(name)]
		if seen[row(name)] = true; !listed {
			t.Errorf("%s has no row in inTheJudge", file)
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, content, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, spec := range parsed.Imports {
			imported := strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module)
			other, sibling := strings.CutPrefix(imported, folder)
			hasEffects := slices.Contains([]string{"os", "os/exec", "net", "context", "internal/memo", "internal/plumbing"}, imported)
			if sibling && !slices.Contains(allowed, row(other)) || hasEffects && slices.Contains(noEffects, name) {
				t.Errorf("%s may not import %s", file, imported)
			}
		}
		if name != "lab" && regexp.MustCompile(`exec\.Command|\.Exec\(`).Match(content) {
			t.Errorf("%s runs a command, which only the lab may", file)
		}
	})
	if len(seen) != len(inTheJudge) {
		t.Errorf("inTheJudge has rows for packages that are gone; these exist: %v", seen)
	}
}
