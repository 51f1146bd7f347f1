package detect

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/flow/flow/gates/internal/shellword"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// A role is a job that a script or target may do, with the names that it goes by, best first.
type role struct {
	kind  string
	names []string
	// vague names count only when the body shows that they do the job.
	vague []string
}

// roles begin with tests, because a test script often runs the other checks too.
var roles = []role{
	{config.KindTest, []string{"test", "tests", "test:ci", "test:run", "test:unit", "test:once", "unit", "unit:test", "unit:tests", "unittest"}, []string{"check", "ci", "jest", "vitest", "mocha", "spec"}},
	{config.KindLint, []string{"lint", "lint:check", "lint:ci", "check:lint", "test:lint", "lint:js"}, []string{"eslint", "check", "clippy", "vet"}},
	{config.KindTypes, []string{"typecheck", "type:check", "check:types", "test:types", "lint:types", "types:check"}, []string{"types", "tsc", "check", "mypy", "pyright", "typing", "test:typescript"}},
	{config.KindLint, []string{"format:check", "fmt:check", "check:format", "prettier:check", "lint:format"}, nil},
}

// matching lists the role's names among those declared, however their words are joined.
func (ro role) matching(declared []string) []string {
	var names []string
	for _, want := range slices.Concat(ro.names, ro.vague) {
		for _, name := range declared {
			if strings.NewReplacer("-", ":", "_", ":").Replace(name) == want {
				names = append(names, name)
			}
		}
	}
	return names
}

// fits reports whether a body does the job. One that runs only unknown programs is taken at its name.
func (ro role) fits(name string, t *trace) bool {
	if t.has(ro.kind) {
		return true
	}
	return !slices.Contains(ro.vague, name) && slices.ContainsFunc(t.steps, func(s step) bool {
		return !s.trivial() && (s.kind() == "" || ro.kind == config.KindLint && s.kind() == config.KindTypes)
	})
}

func (d *detector) node(dir string) {
	manifest := d.first(dir, "package.json")
	if manifest == "" {
		if dir == "." && d.usesNodeTest(dir) && !d.runsTool(dir, "node") {
			d.add(candidate{Gate: config.Gate{Kind: config.KindTest, Dir: dir, Run: "node --test", Source: "test files that use node:test"}, label: "node"})
		}
		return
	}
	if d.pkg(dir).broken {
		d.add(candidate{Gate: config.Gate{Kind: config.KindTest, Dir: dir, Run: d.runScript(dir, "test"), Source: manifest}, label: "node"})
		return
	}
	start := len(d.found)
	names := slices.Sorted(maps.Keys(d.pkg(dir).Scripts))
	for _, ro := range roles {
		if !d.nodeRole(dir, ro, ro.matching(names)) {
			d.nodeDefault(dir, ro.kind)
		}
	}
	d.nodeBuild(dir)
	// Checks of a built workspace may read what the build writes.
	if slices.ContainsFunc(d.found, func(c candidate) bool { return c.Kind == config.KindBuild && c.label == "node" }) {
		for i := start; i < len(d.found); i++ {
			d.found[i].Parallel = false
		}
	}
	var others []string
	for _, name := range names {
		if strings.HasPrefix(name, "test:") || strings.HasPrefix(name, "test-") || name == "e2e" {
			if t := d.trace(dir, d.runScript(dir, name)); otherSuite().MatchString(name) && !d.repeats(t.steps) {
				others = append(others, name)
			}
		}
	}
	if len(others) > 0 {
		d.note("%s: no gate runs %s, which may need services or a browser.", manifest, plain.List(others, 5))
	}
}

var otherSuite = lazy.Regexp(`(e2e|integration|browser|smoke|acceptance)$`)

func (r *repo) packageManagerOf(dir string) string {
	for _, parent := range upwards(dir) {
		if name, _, _ := strings.Cut(r.pkg(parent).PackageManager, "@"); slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name) {
			return name
		}
		switch path.Base(r.first(parent, "pnpm-lock.yaml", "pnpm-workspace.yaml", "bun.lock", "bun.lockb", "yarn.lock", "package-lock.json")) {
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

func (r *repo) runScript(dir, name string) string {
	manager := r.packageManagerOf(dir)
	// `bun test` is bun's own runner, not the script.
	if name == "test" && manager != "bun" {
		return manager + " test"
	}
	return manager + " run " + quote(name)
}

// nodeRole adds the best script for a role, and reports whether the role is taken care of.
func (d *detector) nodeRole(dir string, ro role, names []string) bool {
	manifest := path.Join(dir, "package.json")
	var unfit []string
	for _, name := range names {
		run := d.runScript(dir, name)
		t := d.trace(dir, run)
		if !ro.fits(name, t) {
			continue
		} else if t.hazard != "" {
			unfit = append(unfit, name)
			continue
		}
		d.addScript(dir, ro, name, run, manifest+": scripts."+name, t)
		return true
	}
	for _, name := range unfit {
		hazard := d.trace(dir, d.runScript(dir, name)).hazard
		run := d.safePart(dir, name, 0)
		if t := d.trace(dir, run); t.hazard == "" && ro.fits(name, t) {
			d.note("%s: scripts.%s %s; only its safe part is run.", manifest, name, hazard)
			d.addScript(dir, ro, name, run, manifest+": the safe part of scripts."+name, t)
			return true
		}
		d.note("%s: scripts.%s is not run: it %s.", manifest, name, hazard)
	}
	return false
}

func (d *detector) addScript(dir string, ro role, name, run, source string, t *trace) {
	if d.repeats(t.steps) || d.coveredFromAbove(t.steps) {
		return
	}
	label := "node"
	if strings.Contains(ro.names[0], "format") {
		label = "format"
	} else if name != ro.names[0] {
		label = strings.ReplaceAll(strings.TrimPrefix(name, ro.kind+":"), ":", "-")
	}
	d.add(candidate{
		Gate:  config.Gate{Kind: ro.kind, Dir: dir, Run: run, Source: source, Parallel: t.onlyReads()},
		label: label, steps: t.steps, declared: true,
	})
}

// coveredFromAbove reports whether a workspace's root already runs the same linters over all of its folders.
// Test runners and compilers are never assumed to: their settings choose the files.
func (d *detector) coveredFromAbove(steps []step) bool {
	return !slices.ContainsFunc(steps, func(s step) bool {
		return !s.trivial() && !d.runs(func(above step) bool {
			return s.kind() == config.KindLint && above.tool == s.tool && above.dir != s.dir && within(above.dir, s.dir) && above.has(".")
		})
	})
}

// safePart rewrites a script without its fixing and watching, or returns "".
func (d *detector) safePart(dir, name string, depth int) string {
	var parts []string
	for _, hook := range []string{"pre" + name, name, "post" + name} {
		body := d.pkg(dir).Scripts[hook]
		calls, ok := sequence(body)
		if !ok || depth > 4 {
			return ""
		}
		for _, call := range calls {
			words := wordsOf(body, call)
			if words[0] == "cd" {
				return ""
			}
			part := d.defused(dir, body, call)
			hazard := d.trace(dir, part).hazard
			if inner := words[len(words)-1]; hazard != "" && len(words) <= 3 && words[0] == d.packageManagerOf(dir) {
				part = d.safePart(dir, inner, depth+1)
			} else if strings.HasSuffix(hazard, reachesOut) && !d.trace(dir, strings.Join(parts, " && ")).has(config.KindTest) {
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

// defused is a script's command without the flags that fix or watch, spelled to run outside the package manager.
func (d *detector) defused(dir, body string, call *syntax.CallExpr) string {
	var kept []string
	for _, assign := range call.Assigns {
		kept = append(kept, shellword.Source(body, assign))
	}
	words := wordsOf(body, call)
	if words[0] == "cross-env" {
		words[0] = "env"
	}
	runner, wantsProgram := slices.ContainsFunc(words, func(w string) bool { return w == "jest" || w == "vitest" || w == "mocha" }), true
	for i, word := range words {
		switch {
		case wantsProgram && word == "env":
			kept = append(kept, word)
		case wantsProgram && !assignment().MatchString(word):
			wantsProgram = false
			if d.dependsOn(dir, cmp.Or(binPackages[word], word)) || d.installed(dir, "node_modules/.bin/"+word) != "" || (step{tool: word}).kind() != "" {
				kept = append(kept, d.nodeBin(dir, word))
			} else {
				kept = append(kept, shellword.Source(body, call.Args[i]))
			}
		case word == "--write" && slices.Contains(words, "prettier"):
			// A project that formats on demand has not asked for a formatting check.
			return ""
		case word == "watch" && slices.Contains(words, "vitest"):
			kept = append(kept, "run")
		case slices.Contains(fixFlags, word), slices.Contains(watchFlags, word), word == "--unsafe", runner && slices.Contains([]string{"-u", "-w", "--update", "--ui"}, word):
		default:
			kept = append(kept, shellword.Source(body, call.Args[i]))
		}
	}
	if words[0] == "tsc" && d.trace(dir, strings.Join(kept, " ")).hazard != "" && !slices.Contains(words, "-b") && len(words) == 1 {
		return "" // what follows may need its output
	}
	return strings.Join(kept, " ")
}

// nodeBin runs a dependency's program in a way that cannot download it.
func (r *repo) nodeBin(dir, program string) string {
	if r.installed(dir, ".pnp.cjs") != "" {
		return "yarn run " + program
	}
	return cmp.Or(r.installed(dir, "node_modules/.bin/"+program), "node_modules/.bin/"+program)
}

var nodeTestFile = lazy.Regexp(`([._-](test|spec)|(^|/)(test|tests|__tests__)/.*|(^|/)test(-[^/]*)?)\.[cm]?[jt]sx?$`)

func (r *repo) nodeTests(dir string) []string {
	return r.owned(dir, "package.json", func(file string) bool {
		ext := path.Ext(file)
		return (strings.Contains(ext, "js") || strings.Contains(ext, "ts")) && nodeTestFile().MatchString(relative(dir, file))
	})
}

func (r *repo) usesNodeTest(dir string) bool { return r.sampleHas(r.nodeTests(dir), "node:test") }

// sampleHas reports whether one of the first few files holds one of the texts.
func (r *repo) sampleHas(files []string, texts ...string) bool {
	return slices.ContainsFunc(files[:min(len(files), 8)], func(file string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(r.text(file), text) })
	})
}

// nodeDefault fills a role that no script does from the project's dependencies.
func (d *detector) nodeDefault(dir, kind string) {
	if d.runs(func(s step) bool {
		return s.kind() == kind && within(s.dir, dir) && d.pkg(s.dir).Scripts != nil && s.isNode()
	}) {
		return
	}
	gate := config.Gate{Kind: kind, Dir: dir, Source: path.Join(dir, "package.json")}
	switch kind {
	case config.KindTest:
		d.nodeDefaultTest(gate)
	case config.KindTypes:
		settings := d.first(dir, "tsconfig.json")
		if settings == "" || len(d.members(dir)) > 0 {
			return
		} else if !d.dependsOn(dir, "typescript") || noFilesSetting().MatchString(d.text(settings)) || d.dependsOn(dir, "vue") || d.dependsOn(dir, "svelte") {
			if !d.trace(dir, d.runScript(dir, "build")).has(kind) {
				d.note("%s: types are not checked; add a typecheck script.", settings)
			}
			return
		}
		gate.Run, gate.Source, gate.Parallel = d.nodeBin(dir, "tsc")+" --noEmit", settings, true
		if build := d.trace(dir, d.runScript(dir, "build")); !build.has(kind) || !d.safeBuild(build) {
			d.add(candidate{Gate: gate, label: "tsc"})
		}
	case config.KindLint:
		settings := d.first(dir, "eslint.config.js", "eslint.config.mjs", "eslint.config.cjs", "eslint.config.ts", ".eslintrc", ".eslintrc.js", ".eslintrc.cjs", ".eslintrc.json", ".eslintrc.yml")
		if settings == "" || d.pkg(dir).Scripts["lint"] != "" {
			return
		} else if d.installed(dir, "node_modules/.bin/eslint") == "" {
			d.note("%s: eslint is configured but not installed, so it is not run.", settings)
			return
		}
		gate.Run, gate.Source, gate.Parallel = d.nodeBin(dir, "eslint")+" .", settings, true
		d.add(candidate{Gate: gate, label: "eslint"})
	}
}

func (s step) isNode() bool {
	return s.is("node", "tsx", "bun", "jest", "vitest", "mocha", "ava", "tap", "tsc", "vue-tsc", "tsgo", "svelte-check", "eslint", "oxlint", "biome", "xo", "standard")
}

func (d *detector) nodeDefaultTest(gate config.Gate) {
	dir, tests := gate.Dir, d.nodeTests(gate.Dir)
	if len(tests) == 0 && len(d.members(dir)) > 0 {
		return
	}
	if t := d.trace(dir, d.runScript(dir, "test")); t.hazard != "" {
		return // its runner alone would lack whatever the script sets up
	}
	switch {
	case len(tests) == 0 || d.usesNodeTest(dir):
		gate.Run = "node --test"
	case d.dependsOn(dir, "vitest"):
		gate.Run = d.nodeBin(dir, "vitest") + " run"
	case d.dependsOn(dir, "jest"):
		gate.Run = d.nodeBin(dir, "jest")
	case d.dependsOn(dir, "mocha"):
		gate.Run = d.nodeBin(dir, "mocha")
	case d.sampleHas(tests, "bun:test"):
		gate.Run = "bun test"
	default:
		d.note("%s: no script runs test files such as %s; add a test script.", gate.Source, tests[0])
		return
	}
	d.add(candidate{Gate: gate, label: "node", empty: len(tests) == 0})
}

// safeBuild reports whether all that a build writes is known, and ignored.
func (d *detector) safeBuild(t *trace) bool {
	return t.hazard == "" && !slices.ContainsFunc(t.steps, func(s step) bool {
		known := s.trivial() || s.kind() != "" || s.is("rm", "rimraf", "del-cli", "cp", "chmod") || bundlerOutput(s) != ""
		return !known && !d.writesIgnored(s)
	})
}

// writesIgnored trusts a script of the project's own where git ignores dist, or another output folder that the script names.
func (d *detector) writesIgnored(s step) bool {
	return s.is("node", "tsx", "sh") && slices.ContainsFunc([]string{"dist", "build", "out", "lib", "public", "_site"}, func(folder string) bool {
		return d.ignored(path.Join(s.dir, folder)) && (folder == "dist" || slices.ContainsFunc(s.args, func(script string) bool {
			return regexp.MustCompile(`['"` + "`" + ` /]` + folder + `['"` + "`" + `/]`).MatchString(d.text(path.Join(s.dir, script)))
		}))
	})
}

func (d *detector) nodeBuild(dir string) {
	manifest, run := path.Join(dir, "package.json"), d.runScript(dir, "build")
	if d.pkg(dir).Scripts["build"] == "" {
		return
	}
	switch t := d.trace(dir, run); {
	case !t.doesWork() || d.repeats(t.steps):
	case d.safeBuild(t):
		d.add(candidate{Gate: config.Gate{Kind: config.KindBuild, Dir: dir, Run: run, Source: manifest + ": scripts.build"}, label: "node", steps: t.steps, declared: true})
	default:
		d.note("%s: scripts.build is not run: it %s.", manifest, cmp.Or(t.hazard, "may write files that git does not ignore"))
	}
}
