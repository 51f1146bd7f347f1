package node

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

func addGates(d *detect.Detector, dir string) {
	manifest := d.First(dir, "package.json")
	if manifest == "" {
		if dir == "." && usesNodeTest(d.Repo, dir) && !d.RunsTool(dir, "node") {
			gate := config.Gate{Kind: config.KindTest, Dir: dir, Run: "node --test", Source: "test files that use node:test"}
			d.Add(detect.Candidate{Gate: gate, Label: "node"})
		}
		return
	}
	if manifestOf(d.Repo, dir).broken {
		gate := config.Gate{Kind: config.KindTest, Dir: dir, Run: runScript(d.Repo, dir, "test"), Source: manifest}
		d.Add(detect.Candidate{Gate: gate, Label: "node"})
		return
	}
	start := len(d.Found)
	names := slices.Sorted(maps.Keys(manifestOf(d.Repo, dir).Scripts))
	for _, ro := range detect.Roles {
		if !addRole(d, dir, ro, ro.Matching(names)) {
			addDefault(d, dir, ro.Kind)
		}
	}
	addBuild(d, dir)
	// Checks of a built workspace may read what the build writes.
	if slices.ContainsFunc(d.Found, func(c detect.Candidate) bool { return c.Kind == config.KindBuild && c.Label == "node" }) {
		for i := start; i < len(d.Found); i++ {
			d.Found[i].Parallel = false
		}
	}
	others := lists.Filter(names, func(name string) bool {
		isSuite := strings.HasPrefix(name, "test:") || strings.HasPrefix(name, "test-") || name == "e2e"
		return isSuite && !d.Repeats(traceScript(d, dir, name).Steps) && otherSuite().MatchString(name)
	})
	if len(others) > 0 {
		d.Note("%s: no gate runs %s, which may need services or a browser.", manifest, plain.List(others, 5))
	}
}

var otherSuite = lazy.Regexp(`(e2e|integration|browser|smoke|acceptance)$`)

func packageManagerOf(r *detect.Repo, dir string) string {
	for _, parent := range detect.Upwards(dir) {
		if name, _, _ := strings.Cut(manifestOf(r, parent).PackageManager, "@"); managers.Has(name) {
			return name
		}
		switch path.Base(r.First(parent, "pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock", "bun.lockb", "yarn.lock", "package-lock.json")) {
		case "pnpm-lock.yaml", "pnpm-workspace.yaml":
			return "pnpm"
		case "bun.lock", "bun.lockb":
			return "bun"
		case "yarn.lock":
			return "yarn"
		case "package-lock.json":
			return "npm"
		}
	}
	return "npm"
}

func runScript(r *detect.Repo, dir, name string) string {
	manager := packageManagerOf(r, dir)
	// `bun test` is bun's own runner, not the script.
	if name == "test" && manager != "bun" {
		return manager + " test"
	}
	return manager + " run " + plain.Quote(name)
}

func traceScript(d *detect.Detector, dir, name string) *detect.Trace {
	return d.Trace(dir, runScript(d.Repo, dir, name))
}

// addRole adds the best script for a role, and reports whether the role is taken care of.
func addRole(d *detect.Detector, dir string, ro detect.Role, names []string) bool {
	manifest := path.Join(dir, "package.json")
	var unfit []string
	for _, name := range names {
		run := runScript(d.Repo, dir, name)
		t := d.Trace(dir, run)
		if !ro.Fits(name, t) {
			continue
		} else if t.Hazard != "" {
			unfit = append(unfit, name)
			continue
		}
		addScript(d, dir, ro, name, run, manifest+": scripts."+name, t)
		return true
	}
	for _, name := range unfit {
		hazard := traceScript(d, dir, name).Hazard
		run := safePart(d, dir, name, 0)
		if t := d.Trace(dir, run); t.Hazard == "" && ro.Fits(name, t) {
			d.Note("%s: scripts.%s %s; only its safe part is run.", manifest, name, hazard)
			addScript(d, dir, ro, name, run, manifest+": the safe part of scripts."+name, t)
			return true
		}
		d.Note("%s: scripts.%s is not run: it %s.", manifest, name, hazard)
	}
	return false
}

func addScript(d *detect.Detector, dir string, ro detect.Role, name, run, source string, t *detect.Trace) {
	if d.Repeats(t.Steps) || coveredFromAbove(d, t.Steps) {
		return
	}
	label := "node"
	if strings.HasPrefix(string(ro.Names), "format") {
		label = "format"
	} else if name != ro.Names.List()[0] {
		label = strings.ReplaceAll(strings.TrimPrefix(name, ro.Kind+":"), ":", "-")
	}
	d.Add(detect.Candidate{
		Gate:  config.Gate{Kind: ro.Kind, Dir: dir, Run: run, Source: source, Parallel: t.OnlyReads()},
		Label: label, Steps: t.Steps, Declared: true,
	})
}

// coveredFromAbove reports whether a workspace's root already runs the same linters over all of its folders.
// Test runners and compilers are never assumed to: their settings choose the files.
func coveredFromAbove(d *detect.Detector, steps []shell.Command) bool {
	return lists.All(steps, func(s shell.Command) bool {
		return s.Does.Any(shell.Trivial) || d.Runs(func(above shell.Command) bool {
			sameLinter := s.Does.Kind() == config.KindLint && above.Program() == s.Program()
			return sameLinter && above.Dir != s.Dir && detect.Within(above.Dir, s.Dir) && above.Has(".")
		})
	})
}

// safePart rewrites a script without its fixing and watching, or returns "".
func safePart(d *detect.Detector, dir, name string, depth int) string {
	var parts []string
	for _, hook := range []string{"pre" + name, name, "post" + name} {
		body := manifestOf(d.Repo, dir).Scripts[hook]
		calls, ok := shell.Sequence(body)
		if !ok || depth > 4 {
			return ""
		}
		for _, call := range calls {
			words := call.Words
			if words[0] == "cd" {
				return ""
			}
			part := withoutHazards(d, dir, call)
			hazard := d.Trace(dir, part).Hazard
			if inner := words[len(words)-1]; hazard != "" && len(words) <= 3 && words[0] == packageManagerOf(d.Repo, dir) {
				part = safePart(d, dir, inner, depth+1)
			} else if strings.HasSuffix(hazard, detect.ReachesOut) && !d.Trace(dir, strings.Join(parts, " && ")).HasKind(config.KindTest) {
				return "" // the tests need what it starts
			} else if hazard != "" {
				part = ""
			}
			if part != "" {
				parts = append(parts, part)
			}
		}
	}
	return strings.Join(parts, " && ")
}

// withoutHazards is a script's command without the flags that fix or watch, spelled to run outside the package manager.
func withoutHazards(d *detect.Detector, dir string, call shell.Command) string {
	kept, words := call.Assigns, call.Words
	if words[0] == "cross-env" {
		words[0] = "env"
	}
	runner, wantsProgram := slices.ContainsFunc(words, shell.Words("jest vitest mocha").Has), true
	for i, word := range words {
		switch {
		case wantsProgram && word == "env":
			kept = append(kept, word)
		case wantsProgram && !shell.IsAssignment(word):
			wantsProgram = false
			if isLocal(d.Repo, dir, word) || tools.Resolve(shell.Command{Words: []string{word}}).Does.Kind() != "" {
				kept = append(kept, localBin(d.Repo, dir, word))
			} else {
				kept = append(kept, call.Source(i))
			}
		case word == "--write" && slices.Contains(words, "prettier"):
			// A project that formats on demand has not asked for a formatting check.
			return ""
		case word == "watch" && slices.Contains(words, "vitest"):
			kept = append(kept, "run")
		case shell.FixFlags.Has(word), shell.WatchFlags.Has(word), word == "--unsafe", runner && shell.Words("-u -w --update --ui").Has(word):
		default:
			kept = append(kept, call.Source(i))
		}
	}
	if words[0] == "tsc" && d.Trace(dir, strings.Join(kept, " ")).Hazard != "" && !slices.Contains(words, "-b") && len(words) == 1 {
		return "" // what follows may need its output
	}
	return strings.Join(kept, " ")
}

// localBin runs a dependency's program in a way that cannot download it.
func localBin(r *detect.Repo, dir, program string) string {
	if r.Installed(dir, ".pnp.cjs") != "" {
		return "yarn run " + program
	}
	return cmp.Or(r.Installed(dir, "node_modules/.bin/"+program), "node_modules/.bin/"+program)
}

var nodeTestFile = lazy.Regexp(`([._-](test|spec)|(^|/)(test|tests|__tests__)/.*|(^|/)test(-[^/]*)?)\.[cm]?[jt]sx?$`)

func testFiles(r *detect.Repo, dir string) []string {
	return r.Owned(dir, "package.json", func(file string) bool {
		ext := path.Ext(file)
		return (strings.Contains(ext, "js") || strings.Contains(ext, "ts")) && nodeTestFile().MatchString(detect.Relative(dir, file))
	})
}

func usesNodeTest(r *detect.Repo, dir string) bool {
	return r.SampleHas(testFiles(r, dir), "node:test")
}

// addDefault fills a role that no script does from the project's dependencies.
func addDefault(d *detect.Detector, dir, kind string) {
	if d.Runs(func(s shell.Command) bool {
		return s.Does.Kind() == kind && detect.Within(s.Dir, dir) && manifestOf(d.Repo, s.Dir).Scripts != nil && isNode(s)
	}) {
		return
	}
	gate := config.Gate{Kind: kind, Dir: dir, Source: path.Join(dir, "package.json")}
	switch kind {
	case config.KindTest:
		addDefaultTest(d, gate)
	case config.KindTypes:
		settings := d.First(dir, "tsconfig.json")
		if settings == "" || len(membersOf(d.Repo, dir)) > 0 {
			return
		}
		needsOwnChecker := dependsOn(d.Repo, dir, "vue") || dependsOn(d.Repo, dir, "svelte")
		if !dependsOn(d.Repo, dir, "typescript") || noFilesSetting().MatchString(d.Text(settings)) || needsOwnChecker {
			if !traceScript(d, dir, "build").HasKind(kind) {
				d.Note("%s: types are not checked; add a typecheck script.", settings)
			}
			return
		}
		gate.Run, gate.Source, gate.Parallel = localBin(d.Repo, dir, "tsc")+" --noEmit", settings, true
		if build := traceScript(d, dir, "build"); !build.HasKind(kind) || !safeBuild(d, build) {
			d.Add(detect.Candidate{Gate: gate, Label: "tsc"})
		}
	case config.KindLint:
		settings := d.First(dir, "eslint.config.js", "eslint.config.mjs", "eslint.config.cjs", "eslint.config.ts",
			".eslintrc", ".eslintrc.js", ".eslintrc.cjs", ".eslintrc.json", ".eslintrc.yml")
		if settings == "" || manifestOf(d.Repo, dir).Scripts["lint"] != "" {
			return
		} else if d.Installed(dir, "node_modules/.bin/eslint") == "" {
			d.Note("%s: eslint is configured but not installed, so it is not run.", settings)
			return
		}
		gate.Run, gate.Source, gate.Parallel = localBin(d.Repo, dir, "eslint")+" .", settings, true
		d.Add(detect.Candidate{Gate: gate, Label: "eslint"})
	}
}

func isNode(s shell.Command) bool {
	return s.Is("node tsx bun jest vitest mocha ava tap tsc vue-tsc tsgo svelte-check eslint oxlint biome xo standard")
}

func addDefaultTest(d *detect.Detector, gate config.Gate) {
	dir, tests := gate.Dir, testFiles(d.Repo, gate.Dir)
	if len(tests) == 0 && len(membersOf(d.Repo, dir)) > 0 {
		return
	}
	if t := traceScript(d, dir, "test"); t.Hazard != "" {
		return // its runner alone would lack whatever the script sets up
	}
	switch {
	case len(tests) == 0 || usesNodeTest(d.Repo, dir):
		gate.Run = "node --test"
	case dependsOn(d.Repo, dir, "vitest"):
		gate.Run = localBin(d.Repo, dir, "vitest") + " run"
	case dependsOn(d.Repo, dir, "jest"):
		gate.Run = localBin(d.Repo, dir, "jest")
	case dependsOn(d.Repo, dir, "mocha"):
		gate.Run = localBin(d.Repo, dir, "mocha")
	case d.SampleHas(tests, "bun:test"):
		gate.Run = "bun test"
	default:
		d.Note("%s: no script runs test files such as %s; add a test script.", gate.Source, tests[0])
		return
	}
	d.Add(detect.Candidate{Gate: gate, Label: "node", Empty: len(tests) == 0})
}

// safeBuild reports whether all that a build writes is known, and ignored.
func safeBuild(d *detect.Detector, t *detect.Trace) bool {
	return t.Hazard == "" && lists.All(t.Steps, func(s shell.Command) bool {
		known := s.Does.Any(shell.Trivial) || s.Does.Kind() != "" || s.Is("rm rimraf del-cli cp chmod") || bundlerOutput(s) != ""
		return known || writesIgnored(d, s)
	})
}

// writesIgnored trusts a script of the project's own where git ignores dist, or another output folder that the script names.
func writesIgnored(d *detect.Detector, s shell.Command) bool {
	return s.Is("node tsx sh") && slices.ContainsFunc([]string{"dist", "build", "out", "lib", "public", "_site"}, func(folder string) bool {
		return d.Ignored(path.Join(s.Dir, folder)) && (folder == "dist" || slices.ContainsFunc(s.Args(), func(script string) bool {
			return regexp.MustCompile(`['"` + "`" + ` /]` + folder + `['"` + "`" + `/]`).MatchString(d.Text(path.Join(s.Dir, script)))
		}))
	})
}

func addBuild(d *detect.Detector, dir string) {
	manifest, run := path.Join(dir, "package.json"), runScript(d.Repo, dir, "build")
	if manifestOf(d.Repo, dir).Scripts["build"] == "" {
		return
	}
	switch t := d.Trace(dir, run); {
	case !t.DoesWork() || d.Repeats(t.Steps):
	case safeBuild(d, t):
		gate := config.Gate{Kind: config.KindBuild, Dir: dir, Run: run, Source: manifest + ": scripts.build"}
		d.Add(detect.Candidate{Gate: gate, Label: "node", Steps: t.Steps, Declared: true})
	default:
		d.Note("%s: scripts.build is not run: it %s.", manifest, cmp.Or(t.Hazard, "may write files that git does not ignore"))
	}
}
