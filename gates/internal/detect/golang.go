package detect

import (
	"debug/buildinfo"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

func (d *detector) golang(dir string) {
	manifest := d.first(dir, "go.mod")
	if manifest == "" {
		return
	}
	sources := d.owned(dir, "go.mod", func(file string) bool { return strings.HasSuffix(file, ".go") })
	// A module that only pins tools has no package to check.
	if dir != "." && (len(sources) == 0 || len(sources) == 1 && strings.Contains(d.text(sources[0]), "//go:build tools")) {
		return
	}
	tests := slices.DeleteFunc(slices.Clone(sources), func(file string) bool { return !strings.HasSuffix(file, "_test.go") })
	gate := func(kind, run string) config.Gate {
		gate := config.Gate{Kind: kind, Dir: dir, Run: run, Source: manifest}
		if d.nearest(dir, "go.work") != "" && !d.isGoWorkMember(dir) {
			gate.Env = map[string]string{"GOWORK": "off"}
		}
		return gate
	}
	if len(tests) < len(sources) || len(sources) == 0 {
		// Without -o, a lone main package leaves its binary in the tree.
		build := gate(config.KindBuild, "go build -o "+os.DevNull+" ./...")
		build.Paths = d.goInputs(dir)
		d.add(candidate{Gate: build, label: "go"})
	}
	if !d.runsGo(dir, "vet") && !d.runsTool(dir, "golangci-lint") {
		vet := gate(config.KindLint, "go vet ./...")
		vet.Parallel, vet.Paths = true, d.goInputs(dir)
		d.add(candidate{Gate: vet, label: "vet"})
	}
	d.golangci(gate(config.KindLint, "golangci-lint run --allow-parallel-runners --max-issues-per-linter=0 --max-same-issues=0"))
	if !d.runsGo(dir, "test") && !d.runsTool(dir, "gotestsum", "ginkgo") {
		d.add(candidate{Gate: gate(config.KindTest, "go test ./..."), label: "go", empty: len(tests) == 0})
	}
	d.noteBuildTags(dir, tests)
}

// runsGo reports whether a gate already runs a go command on a whole module, or on a list that it computes.
func (d *detector) runsGo(dir, verb string) bool {
	return d.runs(func(s step) bool {
		return s.dir == dir && s.does("go", verb) && flagValue(s.args, "-run") == "" && (s.has("./...") || strings.Contains(s.String(), "go list"))
	})
}

var (
	golangciNames = []string{".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"}
	golangciV2    = lazy.Regexp(`(?m)^\s*"?version"?\s*[:=]\s*["']?2`)
	fixSetting    = lazy.Regexp(`(?m)^\s*"?fix(-only)?"?\s*[:=]\s*true`)
	suiteTag      = lazy.Regexp(`(?m)^//go:build (\w*(?:integration|e2e|acceptance|slow)\w*)`)
)

func (r *repo) golangciFixes(dir string) bool {
	return fixSetting().MatchString(r.text(r.nearest(dir, golangciNames...)))
}

func (d *detector) golangci(gate config.Gate) {
	settings := d.nearest(gate.Dir, golangciNames...)
	if settings == "" || d.runsTool(gate.Dir, "golangci-lint") {
		return
	}
	program := which("golangci-lint")
	if program == "" {
		d.note("%s: golangci-lint is configured but not installed, so it is not run.", settings)
		return
	}
	if info, err := buildinfo.ReadFile(program); err == nil && strings.Contains(info.Path, "golangci-lint") && strings.Contains(info.Path, "/v2") != golangciV2().MatchString(d.text(settings)) {
		d.note("%s: written for another major version of golangci-lint than the one installed, so it is not run.", settings)
		return
	}
	if d.golangciFixes(gate.Dir) {
		gate.Run += " --fix=false"
	}
	gate.Source = settings
	d.add(candidate{Gate: gate, label: "golangci"})
}

// noteBuildTags reads only the files whose path hints at a separate suite, to stay quick.
func (d *detector) noteBuildTags(dir string, tests []string) {
	tests = slices.DeleteFunc(tests, func(file string) bool { return !strings.Contains(file, "integ") && !strings.Contains(file, "e2e") })
	for _, file := range tests[:min(len(tests), 8)] {
		match := suiteTag().FindStringSubmatch(d.text(file))
		if match != nil && !d.runs(func(s step) bool {
			return s.dir == dir && strings.Contains(flagValue(s.args, "-tags", "--tags"), match[1])
		}) {
			d.note("%s: tests behind the build tag %q are not run.", path.Join(dir, "go.mod"), match[1])
		}
	}
}

func (r *repo) isGoWorkMember(dir string) bool {
	file := r.nearest(dir, "go.work")
	if file == "" {
		return false
	}
	work, err := modfile.ParseWork(file, []byte(r.text(file)), nil)
	// The go command explains a broken go.work better than leaving the workspace would.
	return err != nil && !isAside(dir) || err == nil && slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return path.Join(path.Dir(file), use.Path) == dir })
}

// goInputs are the globs that compiling a self-contained nested module reads, or nil if it may read more.
func (r *repo) goInputs(dir string) []string {
	manifest := r.text(path.Join(dir, "go.mod"))
	usesC := slices.ContainsFunc(r.paths, func(file string) bool { return strings.HasSuffix(file, ".h") })
	if dir == "." || strings.ContainsAny(dir, `*?[]{}\`) || strings.Contains(manifest, "=>") || r.nearest(dir, "go.work") != "" || usesC {
		return nil
	}
	return []string{dir + "/**", "go.work"}
}

// goBinaries lists what `go build` without -o leaves in its folder.
func (r *repo) goBinaries(s step) []string {
	packages := operands(s.args, "-tags", "-ldflags", "-gcflags", "-mod")[1:]
	if len(packages) > 1 {
		return nil
	}
	dir := s.dir
	if len(packages) == 1 {
		dir = path.Join(dir, strings.TrimSuffix(packages[0], "..."))
	}
	var dirs []string
	for _, file := range r.under(dir) {
		if strings.HasSuffix(file, ".go") && (path.Dir(file) == dir || strings.HasSuffix(s.String(), "...")) && !slices.Contains(dirs, path.Dir(file)) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	if len(dirs) != 1 || !r.sampleHas(r.under(dirs[0]), "package main") && !r.has(path.Join(dirs[0], "main.go")) {
		return nil
	} else if module := r.text(path.Join(dirs[0], "go.mod")); module != "" {
		return []string{path.Base(modfile.ModulePath([]byte(module)))}
	}
	return []string{path.Base(dirs[0])}
}
