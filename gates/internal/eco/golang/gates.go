package golang

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/modfile"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
)

func addGates(d *detect.Detector, dir string) {
	manifest := d.First(dir, "go.mod")
	if manifest == "" {
		return
	}
	sources := d.Owned(dir, "go.mod", func(file string) bool { return strings.HasSuffix(file, ".go") })
	// A module that only pins tools has no package to check.
	if dir != "." && (len(sources) == 0 || len(sources) == 1 && strings.Contains(d.Text(sources[0]), "//go:build tools")) {
		return
	}
	tests := lists.Filter(sources, func(file string) bool { return strings.HasSuffix(file, "_test.go") })
	gate := func(kind, run string) config.Gate {
		gate := config.Gate{Kind: kind, Dir: dir, Run: run, Source: manifest}
		if d.Nearest(dir, "go.work") != "" && !isGoWorkMember(d.Repo, dir) {
			gate.Env = map[string]string{"GOWORK": "off"}
		}
		return gate
	}
	if len(tests) < len(sources) || len(sources) == 0 {
		// Without -o, a lone main package leaves its binary in the tree.
		build := gate(config.KindBuild, "go build -o "+os.DevNull+" ./...")
		build.Paths = goInputs(d.Repo, dir)
		d.Add(detect.Candidate{Gate: build, Label: "go"})
	}
	if !runsGo(d, dir, "vet") && !d.RunsTool(dir, "golangci-lint") {
		vet := gate(config.KindLint, "go vet ./...")
		vet.Parallel, vet.Paths = true, goInputs(d.Repo, dir)
		d.Add(detect.Candidate{Gate: vet, Label: "vet"})
	}
	addGolangci(d, gate(config.KindLint, "golangci-lint run --allow-parallel-runners --max-issues-per-linter=0 --max-same-issues=0"))
	if !runsGo(d, dir, "test") && !d.RunsTool(dir, "gotestsum ginkgo") {
		if run := restOfTests(d, dir, tests); run != "" {
			d.Add(detect.Candidate{Gate: gate(config.KindTest, run), Label: "go", Empty: len(tests) == 0})
		}
	}
	noteBuildTags(d, dir, tests)
}

// runsGo reports whether a gate already runs a go command on a whole module, or on a list that it computes.
func runsGo(d *detect.Detector, dir string, verb shell.Words) bool {
	return d.Runs(func(s shell.Command) bool {
		return s.Dir == dir && s.Calls("go", verb) && s.Value("-run") == "" && (s.Has("./...") || strings.Contains(s.String(), "go list"))
	})
}

var (
	golangciNames = []string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}
	suiteTag      = lazy.Regexp(`(?m)^//go:build (\w*(?:integration|e2e|acceptance|slow)\w*)`)
)

type golangciSettings struct {
	// Version is "2" or 2 in the second major version.
	Version any
	Issues  struct{ Fix bool }
}

func golangciOf(r *detect.Repo, dir string) (settings golangciSettings) {
	file := r.Nearest(dir, golangciNames...)
	if path.Ext(file) == ".toml" {
		return detect.TOML[golangciSettings](r, file)
	}
	_ = yaml.Unmarshal([]byte(r.Text(file)), &settings) // golangci-lint will say what is wrong with it.
	return settings
}

func addGolangci(d *detect.Detector, gate config.Gate) {
	settings := d.Nearest(gate.Dir, golangciNames...)
	if settings == "" || d.RunsTool(gate.Dir, "golangci-lint") {
		return
	}
	program := detect.Which("golangci-lint")
	if program == "" {
		d.Note("%s: golangci-lint is configured but not installed, so it is not run.", settings)
		return
	}
	info, err := buildinfo.ReadFile(program)
	wantsV2 := fmt.Sprint(golangciOf(d.Repo, gate.Dir).Version) == "2"
	if err == nil && strings.Contains(info.Path, "golangci-lint") && strings.Contains(info.Path, "/v2") != wantsV2 {
		d.Note("%s: written for another major version of golangci-lint than the one installed, so it is not run.", settings)
		return
	}
	if golangciOf(d.Repo, gate.Dir).Issues.Fix {
		gate.Run += " --fix=false"
	}
	gate.Source = settings
	d.Add(detect.Candidate{Gate: gate, Label: "golangci"})
}

// noteBuildTags reads only the files whose path hints at a separate suite, to stay quick.
func noteBuildTags(d *detect.Detector, dir string, tests []string) {
	tests = slices.DeleteFunc(tests, func(file string) bool { return !strings.Contains(file, "integ") && !strings.Contains(file, "e2e") })
	for _, file := range tests[:min(len(tests), 8)] {
		match := suiteTag().FindStringSubmatch(d.Text(file))
		if match != nil && !d.Runs(func(s shell.Command) bool {
			return s.Dir == dir && strings.Contains(s.Value("-tags --tags"), match[1])
		}) {
			d.Note("%s: tests behind the build tag %q are not run.", path.Join(dir, "go.mod"), match[1])
		}
	}
}

func isGoWorkMember(r *detect.Repo, dir string) bool {
	file := r.Nearest(dir, "go.work")
	if file == "" {
		return false
	}
	work, err := modfile.ParseWork(file, []byte(r.Text(file)), nil)
	// The go command explains a broken go.work better than leaving the workspace would.
	if err != nil {
		return !detect.IsAside(dir)
	}
	return slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return path.Join(path.Dir(file), use.Path) == dir })
}

// goInputs are the globs that compiling a self-contained nested module reads, or nil if it may read more.
func goInputs(r *detect.Repo, dir string) []string {
	manifest := r.Text(path.Join(dir, "go.mod"))
	usesC := slices.ContainsFunc(r.Paths, func(file string) bool { return strings.HasSuffix(file, ".h") })
	if dir == "." || strings.ContainsAny(dir, `*?[]{}\`) || strings.Contains(manifest, "=>") || r.Nearest(dir, "go.work") != "" || usesC {
		return nil
	}
	return []string{dir + "/**", "go.work"}
}

// goBinaries lists what `go build` without -o leaves in its folder.
func goBinaries(r *detect.Repo, s shell.Command) []string {
	packages := s.Operands("-tags -ldflags -gcflags -mod")[1:]
	if len(packages) > 1 {
		return nil
	}
	dir := s.Dir
	if len(packages) == 1 {
		dir = path.Join(dir, strings.TrimSuffix(packages[0], "..."))
	}
	var dirs []string
	for _, file := range r.Under(dir) {
		if strings.HasSuffix(file, ".go") && (path.Dir(file) == dir || strings.HasSuffix(s.String(), "...")) && !slices.Contains(dirs, path.Dir(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	if len(dirs) != 1 || !r.SampleHas(r.Under(dirs[0]), "package main") && !r.Has(path.Join(dirs[0], "main.go")) {
		return nil
	} else if module := r.Text(path.Join(dirs[0], "go.mod")); module != "" {
		return []string{path.Base(modfile.ModulePath([]byte(module)))}
	}
	return []string{path.Base(dirs[0])}
}

func follow(t *detect.Trace, c shell.Command) bool {
	if rest := c.Operands(""); c.Calls("go", "run") && len(rest) > 1 {
		t.Execute(c.Dir, cmp.Or(t.First(c.Dir, path.Join(rest[1], "main.go")), rest[1]), false)
	}
	return false
}

func hazard(r *detect.Repo, c shell.Command) string {
	switch {
	case c.Calls("go", "run") && strings.Contains(c.String(), "@"):
		return detect.Installs
	case c.Calls("golangci-lint", "run") && !c.Has("--fix=false") && golangciOf(r, c.Dir).Issues.Fix:
		return detect.Rewrites
	case c.Calls("go", "build") && c.Value("-o") == "":
		return r.Writes(c, goBinaries(r, c)...)
	case c.Is("go gotestsum"):
		return r.Writes(c, c.Values("-o -coverprofile --coverprofile --junitfile --jsonfile")...)
	}
	return ""
}
