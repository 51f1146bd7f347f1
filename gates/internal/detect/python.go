package detect

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

var pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py", "requirements.txt"}

func (s step) isPython() bool {
	return s.is("python", "pytest", "py.test", "unittest", "mypy", "pyright", "ruff", "flake8", "pylint", "black", "isort", "coverage")
}

func isPythonTest(file string) bool {
	name := path.Base(file)
	return strings.HasSuffix(name, ".py") && (strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || name == "tests.py" || name == "test.py")
}

func (d *detector) python(dir string) {
	manifest := d.first(dir, pythonManifests...)
	// A file belongs to the nearest folder with a manifest.
	var sources, tests []string
	for _, file := range d.under(dir) {
		if !strings.HasSuffix(file, ".py") || isFixture(path.Dir(file)) {
			continue
		}
		if owner := path.Dir(d.nearest(path.Dir(file), pythonManifests...)); owner == dir || !within(dir, owner) || isAside(owner) {
			if sources = append(sources, file); isPythonTest(file) {
				tests = append(tests, file)
			}
		}
	}
	if manifest == "" && (dir != "." || len(tests) == 0) || len(sources) == 0 && path.Base(manifest) != "pyproject.toml" {
		return
	}
	if manifest == "" && d.first(dir, manifests...) != "" && len(tests) == len(d.owned(dir, "pyproject.toml", func(file string) bool { return isPythonTest(file) && strings.Count(file, "/") > 1 })) {
		d.note("%s: Python tests outside any Python project are not run.", path.Dir(tests[0]))
		return
	}
	start := len(d.found)
	d.pythonTypes(dir, sources)
	d.pythonLint(dir)
	if len(tests) > 0 || len(sources) > 0 || len(d.under(dir)) == 1 {
		d.pythonTests(dir, manifest, tests)
	}
	if bin := d.poetryBin(dir); bin != "" {
		usePoetry(d.found[start:], bin)
	} else if lock := d.first(dir, "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"); lock != "" && d.venvBin(dir) == "" {
		d.note("%s: there is no .venv, so the Python on PATH is used; activate the project's environment or create it in .venv.", lock)
	}
}

// venvBin is the folder of programs of a project's virtual environment, from the project's folder, or "".
func (r *repo) venvBin(dir string) string {
	for i, parent := range upwards(dir) {
		for _, venv := range []string{".venv", "venv", "env", ".env"} {
			for _, python := range []string{"bin/python", "Scripts/python.exe"} {
				if r.onDisk(path.Join(parent, venv, python)) {
					return strings.Repeat("../", i) + path.Join(venv, path.Dir(python))
				}
			}
		}
	}
	return ""
}

// pythonTool is how to call a tool, from the virtual environment if it is there, or "" if it is not installed.
func (r *repo) pythonTool(dir, tool string) string {
	if bin := r.venvBin(dir); bin != "" && (r.onDisk(path.Join(dir, bin, tool)) || r.onDisk(path.Join(dir, bin, tool+".exe"))) {
		return path.Join(bin, tool)
	} else if bin := r.poetryBin(dir); which(tool) != "" || bin != "" && which(filepath.Join(bin, tool)) != "" {
		return tool
	}
	return ""
}

func (r *repo) interpreter(dir string) string {
	if r.venvBin(dir) == "" && which("python") == "" {
		return "python3"
	}
	return r.pythonTool(dir, "python")
}

// section finds the file that configures a tool, and returns it with the text of the tool's main section.
func (r *repo) section(dir, tool string, ownFiles ...string) (file, body string) {
	if file := r.first(dir, ownFiles...); file != "" {
		return file, r.text(file)
	}
	for _, name := range []string{"pyproject.toml", "setup.cfg", "tox.ini"} {
		inside := false
		for line := range strings.SplitSeq(r.text(path.Join(dir, name)), "\n") {
			if match := sectionHeader().FindStringSubmatch(line); match != nil {
				title := strings.TrimPrefix(strings.TrimPrefix(match[1], "tool."), "tool:")
				inside = title == tool || title == tool+".ini_options"
				if inside || strings.HasPrefix(title, tool+".") {
					file = path.Join(dir, name)
				}
			} else if inside {
				body += line + "\n"
			}
		}
		if file != "" {
			break
		}
	}
	return file, body
}

var (
	sectionHeader = lazy.Regexp(`^\s*\[\[?\s*([\w.:-]+)\s*\]\]?\s*(#.*)?$`)
	requirement   = lazy.Regexp(`(?m)(?:^\s*|["'])([A-Za-z][\w-]*)\s*(?:\[[\w,-]*\])?\s*(?:[<>=~!]=|[<>"';]|= *["{]|$)`)
	mypyTargets   = lazy.Regexp(`(?m)^\s*(files|packages|modules)\s*=`)
	pythonPath    = lazy.Regexp(`(?m)^\s*pythonpath\s*=`)
	bareTest      = lazy.Regexp(`(?m)^(async )?def test|^(import|from) pytest|^class Test\w*(\(\))?:`)
)

// requires reports whether a project lists a tool among its dependencies.
func (r *repo) requires(dir, tool string) bool {
	for _, name := range []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile", "requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements-test.txt", "requirements/dev.txt"} {
		if text := r.text(path.Join(dir, name)); strings.Contains(text, tool) {
			if slices.ContainsFunc(requirement().FindAllStringSubmatch(text, -1), func(match []string) bool { return match[1] == tool }) {
				return true
			}
		}
	}
	return false
}

// addPythonTool adds a configured tool. One that is missing stays a gate only if the project depends on it.
func (d *detector) addPythonTool(dir, kind, tool, args, settings string) {
	if settings == "" || d.runs(func(s step) bool { return s.dir == dir && s.tool == tool && s.verb() != "format" }) {
		return
	}
	program := d.pythonTool(dir, tool)
	if program == "" && (!d.requires(dir, tool) || tool == "pyright") {
		d.note("%s: %s is configured but not installed, so it is not run.", settings, tool)
		return
	}
	if bin := d.venvBin(dir); bin != "" && tool == "mypy" && program == tool {
		args = " --python-executable " + d.interpreter(dir) + args
	} else if bin != "" && tool == "pyright" {
		args = " --pythonpath " + d.interpreter(dir) + args
	}
	d.add(candidate{Gate: config.Gate{Kind: kind, Dir: dir, Run: cmp.Or(program, tool) + args, Source: settings + ": " + tool + " settings", Parallel: true}, label: tool})
}

func (d *detector) pythonTypes(dir string, sources []string) {
	settings, body := d.section(dir, "mypy", "mypy.ini", ".mypy.ini")
	args := ""
	if settings != "" && !mypyTargets().MatchString(body) {
		args = " " + d.pythonPackages(dir, sources)
	}
	if len(sources) > 0 {
		d.addPythonTool(dir, config.KindTypes, "mypy", args, settings)
	}
	settings, _ = d.section(dir, "pyright", "pyrightconfig.json")
	d.addPythonTool(dir, config.KindTypes, "pyright", "", settings)
}

// pythonPackages names the product's code, for a checker whose settings name none.
func (r *repo) pythonPackages(dir string, sources []string) string {
	var packages []string
	for _, file := range sources {
		top, rest, _ := strings.Cut(relative(dir, file), "/")
		if top == "src" {
			return "src"
		} else if rest == "__init__.py" && !isAside(top) {
			packages = append(packages, quote(top))
		}
	}
	return cmp.Or(strings.Join(packages, " "), ".")
}

func (r *repo) ruffSettings(dir string) (file, body string) {
	for _, parent := range upwards(dir) {
		if file, body = r.section(parent, "ruff", ".ruff.toml", "ruff.toml"); file != "" {
			break
		}
	}
	return file, body
}

// ruffFixes looks at inherited and nested settings alike, since any of them can switch fixing on.
func (r *repo) ruffFixes(dir string) bool {
	_, body := r.ruffSettings(dir)
	return fixSetting().MatchString(body) || strings.Contains("\n"+body, "\nextend =") || strings.Contains("\n"+body, "\nextend=")
}

func (d *detector) pythonLint(dir string) {
	settings, body := d.ruffSettings(dir)
	if !d.runs(func(s step) bool { return s.does("ruff", "check") && s.has(".") && within(s.dir, dir) }) {
		args := " check ."
		if strings.Contains(body, "fix-only") {
			args = " check --no-fix --no-fix-only ."
		} else if d.ruffFixes(dir) {
			args = " check --no-fix ."
		}
		if settings == "" && d.requires(dir, "ruff") {
			settings = d.first(dir, pythonManifests...)
		}
		d.addPythonTool(dir, config.KindLint, "ruff", args, settings)
	}
	if flake8, _ := d.section(dir, "flake8", ".flake8"); settings == "" && path.Base(flake8) != "pyproject.toml" {
		args := ""
		if bin := d.venvBin(dir); bin != "" {
			args = " --extend-exclude " + path.Dir(bin)
		}
		d.addPythonTool(dir, config.KindLint, "flake8", args, flake8)
	}
}

// pythonEnv makes a src layout importable where no environment of the project's own has it installed.
func (r *repo) pythonEnv(dir string) map[string]string {
	_, settings := r.section(dir, "pytest", "pytest.ini", ".pytest.ini", "pytest.toml")
	src := path.Join(dir, "src")
	if pythonPath().MatchString(settings) || r.has(path.Join(src, "__init__.py")) || r.first(dir, "Cargo.toml") != "" ||
		!slices.ContainsFunc(r.under(src), func(file string) bool { return strings.HasSuffix(file, ".py") }) ||
		slices.ContainsFunc(r.under(src), func(file string) bool { return slices.Contains([]string{".c", ".cpp", ".pyx"}, path.Ext(file)) }) {
		return nil
	}
	return map[string]string{"PYTHONPATH": "src"}
}

func (d *detector) pythonTests(dir, manifest string, tests []string) {
	if d.runsTool(dir, "pytest", "py.test", "unittest", "nose2") || d.hasOwnRunner(dir, "python") {
		return
	}
	python := d.interpreter(dir)
	gate := config.Gate{Kind: config.KindTest, Dir: dir, Source: cmp.Or(manifest, "Python test files"), Env: d.pythonEnv(dir)}
	settings, _ := d.section(dir, "pytest", "pytest.ini", ".pytest.ini", "pytest.toml")
	wantsPytest := settings != "" || d.requires(dir, "pytest") || d.first(dir, "conftest.py", "tests/conftest.py") != "" ||
		slices.ContainsFunc(tests[:min(len(tests), 20)], func(file string) bool { return bareTest().MatchString(d.text(file)) })
	label := "pytest"
	switch {
	case !wantsPytest && d.first(dir, "manage.py") != "":
		gate.Run, label = python+" manage.py test --noinput", "django"
	case !wantsPytest && (len(tests) > 0 || d.pythonTool(dir, "pytest") == ""):
		if args, ok := d.unittestArgs(dir, tests); ok || d.pythonTool(dir, "pytest") == "" {
			gate.Run, label = python+" -m unittest"+args, "unittest"
			if !ok {
				d.note("%s: unittest cannot discover all of the test files in one run; install pytest.", gate.Source)
			}
			break
		}
		fallthrough
	default:
		gate.Run = python + " -m pytest"
		// A pytest installed apart from the interpreter, as by pipx, cannot be imported by it.
		if program := which("pytest"); d.venvBin(dir)+d.poetryBin(dir) == "" && program != "" && filepath.Dir(program) != filepath.Dir(which(python)) {
			gate.Run = "pytest"
		}
	}
	if settings != "" {
		gate.Source = settings + ": pytest settings"
	}
	d.add(candidate{Gate: gate, label: label, empty: len(tests) == 0 && settings == ""})
}

// unittestArgs points discovery at the tests, and reports whether it reaches them all:
// it enters only packages, and takes only files named test*.py.
func (r *repo) unittestArgs(dir string, tests []string) (args string, all bool) {
	reaches := func(start string) bool {
		return !slices.ContainsFunc(tests, func(file string) bool {
			return !within(start, file) || !strings.HasPrefix(path.Base(file), "test") || slices.ContainsFunc(upwards(path.Dir(file)), func(parent string) bool {
				return parent != start && within(start, parent) && !r.has(path.Join(parent, "__init__.py"))
			})
		})
	}
	if reaches(dir) {
		return "", true
	}
	for _, start := range upwards(path.Dir(tests[0])) {
		if within(dir, start) && reaches(start) {
			return " discover -s " + quote(relative(dir, start)), true
		}
	}
	return " discover -s " + quote(relative(dir, path.Dir(tests[0]))), false
}
