package python

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

var pythonManifests = []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py", "requirements.txt"}

func follow(t *detect.Trace, c shell.Command) bool {
	if c.Is(interpreters) {
		t.Interpret(c, "-W -X")
	} else if slices.ContainsFunc(c.Wrappers, func(wrapper shell.Command) bool { return wrapper.Value("-m") == c.Word(0) }) {
		module := strings.ReplaceAll(c.Word(0), ".", "/")
		t.Execute(c.Dir, cmp.Or(t.First(c.Dir, module+".py", "src/"+module+".py", "src/"+module+"/__main__.py"), module+"/__main__.py"), false)
	}
	return false
}

func hazard(r *detect.Repo, c shell.Command) string {
	if c.Is("ruff") && c.Verb() != "format" && !c.Has("--no-fix --diff") && ruffFixes(r, c.Dir) {
		return detect.Rewrites
	} else if c.Is("pytest") {
		return r.Writes(c, c.Values("--junitxml --junit-xml")...)
	}
	return ""
}

// target runs a make target in the project's virtual environment.
func target(r *detect.Repo, gate *config.Gate, steps []shell.Command) {
	if !slices.ContainsFunc(steps, func(c shell.Command) bool {
		return c.Is(interpreters+" pytest py.test unittest mypy pyright ruff flake8 pylint black isort coverage") || isPython(c.Program())
	}) {
		return
	}
	if bin := venvBin(r, gate.Dir); bin != "" {
		gate.Run = `PATH="$PWD/` + bin + `:$PATH" ` + gate.Run
	}
	if gate.Kind == config.KindTest {
		gate.Env = pythonEnv(r, gate.Dir)
	}
}

func isPythonTest(file string) bool {
	name := path.Base(file)
	return isPython(name) && strings.HasPrefix(name, "test_") || strings.HasSuffix(name, "_test.py") || name == "tests.py" || name == "test.py"
}

func addGates(d *detect.Detector, dir string) {
	manifest := d.First(dir, pythonManifests...)
	// A file belongs to the nearest folder with a manifest.
	sources := lists.Filter(d.Under(dir), func(file string) bool {
		if !isPython(file) || detect.IsFixture(path.Dir(file)) {
			return false
		}
		owner := path.Dir(d.Nearest(path.Dir(file), pythonManifests...))
		return owner == dir || !detect.Within(dir, owner) || detect.IsAside(owner)
	})
	tests := lists.Filter(sources, isPythonTest)
	if manifest == "" && (dir != "." || len(tests) == 0) || len(sources) == 0 && path.Base(manifest) != "pyproject.toml" {
		return
	}
	isDeep := func(file string) bool { return isPythonTest(file) && strings.Count(file, "/") > 1 }
	if manifest == "" && d.First(dir, d.Manifests...) != "" && len(tests) == len(d.Owned(dir, "pyproject.toml", isDeep)) {
		d.Note("%s: Python tests outside any Python project are not run.", path.Dir(tests[0]))
		return
	}
	start := len(d.Found)
	addTypes(d, dir, sources)
	addLint(d, dir)
	if len(tests) > 0 || len(sources) > 0 || len(d.Under(dir)) == 1 {
		addTests(d, dir, manifest, tests)
	}
	if bin := poetryBin(d.Repo, dir); bin != "" {
		usePoetry(d.Found[start:], bin)
	} else if lock := d.First(dir, "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"); lock != "" && venvBin(d.Repo, dir) == "" {
		d.Note("%s: there is no .venv, so the Python on PATH is used; activate the project's environment or create it in .venv.", lock)
	}
}

// venvBin is the folder of programs of a project's virtual environment, from the project's folder, or "".
func venvBin(r *detect.Repo, dir string) string {
	for i, parent := range detect.Upwards(dir) {
		for _, venv := range []string{".venv", "venv", "env", ".env"} {
			for _, python := range []string{"bin/python", "Scripts/python.exe"} {
				if r.OnDisk(path.Join(parent, venv, python)) {
					return strings.Repeat("../", i) + path.Join(venv, path.Dir(python))
				}
			}
		}
	}
	return ""
}

// pythonTool is how to call a tool, from the virtual environment if it is there, or "" if it is not installed.
func pythonTool(r *detect.Repo, dir, tool string) string {
	if bin := venvBin(r, dir); bin != "" && (r.OnDisk(path.Join(dir, bin, tool)) || r.OnDisk(path.Join(dir, bin, tool+".exe"))) {
		return path.Join(bin, tool)
	} else if bin := poetryBin(r, dir); detect.Which(tool) != "" || bin != "" && detect.Which(filepath.Join(bin, tool)) != "" {
		return tool
	}
	return ""
}

func interpreter(r *detect.Repo, dir string) string {
	if venvBin(r, dir) == "" && detect.Which("python") == "" {
		return "python3"
	}
	return pythonTool(r, dir, "python")
}

var bareTest = lazy.Regexp(`(?m)^(async )?def test|^(import|from) pytest|^class Test\w*(\(\))?:`)

// addPythonTool adds a configured tool. One that is missing stays a gate only if the project depends on it.
func addPythonTool(d *detect.Detector, dir, kind, tool, args, settings string) {
	if settings == "" || d.Runs(func(s shell.Command) bool { return s.Dir == dir && s.Program() == tool && s.Verb() != "format" }) {
		return
	}
	program := pythonTool(d.Repo, dir, tool)
	if program == "" && (!requires(d.Repo, dir, tool) || tool == "pyright") {
		d.Note("%s: %s is configured but not installed, so it is not run.", settings, tool)
		return
	}
	if bin := venvBin(d.Repo, dir); bin != "" && tool == "mypy" && program == tool {
		args = " --python-executable " + interpreter(d.Repo, dir) + args
	} else if bin != "" && tool == "pyright" {
		args = " --pythonpath " + interpreter(d.Repo, dir) + args
	}
	gate := config.Gate{Kind: kind, Dir: dir, Run: cmp.Or(program, tool) + args, Source: settings + ": " + tool + " settings", Parallel: true}
	d.Add(detect.Candidate{Gate: gate, Label: tool})
}

func addTypes(d *detect.Detector, dir string, sources []string) {
	settings, keys := section(d.Repo, dir, "mypy", "mypy.ini", ".mypy.ini")
	args := ""
	if settings != "" && keys["files"]+keys["packages"]+keys["modules"] == "" {
		args = " " + pythonPackages(d.Repo, dir, sources)
	}
	if len(sources) > 0 {
		addPythonTool(d, dir, config.KindTypes, "mypy", args, settings)
	}
	settings, _ = section(d.Repo, dir, "pyright", "pyrightconfig.json")
	addPythonTool(d, dir, config.KindTypes, "pyright", "", settings)
}

// pythonPackages names the product's code, for a checker whose settings name none.
func pythonPackages(r *detect.Repo, dir string, sources []string) string {
	var packages []string
	for _, file := range sources {
		top, rest, _ := strings.Cut(detect.Relative(dir, file), "/")
		if top == "src" {
			return "src"
		} else if rest == "__init__.py" && !detect.IsAside(top) {
			packages = append(packages, plain.Quote(top))
		}
	}
	return cmp.Or(strings.Join(packages, " "), ".")
}

func ruffSettings(r *detect.Repo, dir string) (file string, keys map[string]string) {
	for _, parent := range detect.Upwards(dir) {
		if file, keys = section(r, parent, "ruff", ".ruff.toml", "ruff.toml"); file != "" {
			break
		}
	}
	return file, keys
}

// ruffFixes counts inherited settings too, since any of them can switch fixing on.
func ruffFixes(r *detect.Repo, dir string) bool {
	_, keys := ruffSettings(r, dir)
	return keys["fix"] == "true" || keys["fix-only"] == "true" || keys["extend"] != ""
}

func addLint(d *detect.Detector, dir string) {
	settings, keys := ruffSettings(d.Repo, dir)
	if !d.Runs(func(s shell.Command) bool { return s.Calls("ruff", "check") && s.Has(".") && detect.Within(s.Dir, dir) }) {
		args := " check ."
		if keys["fix-only"] != "" {
			args = " check --no-fix --no-fix-only ."
		} else if ruffFixes(d.Repo, dir) {
			args = " check --no-fix ."
		}
		if settings == "" && requires(d.Repo, dir, "ruff") {
			settings = d.First(dir, pythonManifests...)
		}
		addPythonTool(d, dir, config.KindLint, "ruff", args, settings)
	}
	if flake8, _ := section(d.Repo, dir, "flake8", ".flake8"); settings == "" && path.Base(flake8) != "pyproject.toml" {
		args := ""
		if bin := venvBin(d.Repo, dir); bin != "" {
			args = " --extend-exclude " + path.Dir(bin)
		}
		addPythonTool(d, dir, config.KindLint, "flake8", args, flake8)
	}
}

// pythonEnv makes a src layout importable where no environment of the project's own has it installed.
func pythonEnv(r *detect.Repo, dir string) map[string]string {
	_, keys := section(r, dir, "pytest", "pytest.ini", ".pytest.ini", "pytest.toml")
	src := path.Join(dir, "src")
	// A package with a compiled part works only once it is installed.
	isNative := func(file string) bool { return shell.Words(".c .cpp .pyx").Has(path.Ext(file)) }
	if keys["pythonpath"] != "" || r.Has(path.Join(src, "__init__.py")) ||
		!slices.ContainsFunc(r.Under(src), isPython) ||
		slices.ContainsFunc(r.Under(src), isNative) || r.First(dir, "Cargo.toml") != "" {
		return nil
	}
	return map[string]string{"PYTHONPATH": "src"}
}

func addTests(d *detect.Detector, dir, manifest string, tests []string) {
	if d.RunsTool(dir, "pytest py.test unittest nose2") || hasOwnRunner(d, dir) || namedElsewhere(d, tests) {
		return
	}
	python := interpreter(d.Repo, dir)
	gate := config.Gate{Kind: config.KindTest, Dir: dir, Source: cmp.Or(manifest, "Python test files"), Env: pythonEnv(d.Repo, dir)}
	settings, _ := section(d.Repo, dir, "pytest", "pytest.ini", ".pytest.ini", "pytest.toml")
	wantsPytest := settings != "" || requires(d.Repo, dir, "pytest") || d.First(dir, "conftest.py", "tests/conftest.py") != "" ||
		slices.ContainsFunc(tests[:min(len(tests), 20)], func(file string) bool { return bareTest().MatchString(d.Text(file)) })
	label := "pytest"
	switch {
	case !wantsPytest && d.First(dir, "manage.py") != "":
		gate.Run, label = python+" manage.py test --noinput", "django"
	case !wantsPytest && (len(tests) > 0 || pythonTool(d.Repo, dir, "pytest") == ""):
		if args, ok := unittestArgs(d.Repo, dir, tests); ok || pythonTool(d.Repo, dir, "pytest") == "" {
			gate.Run, label = python+" -m unittest"+args, "unittest"
			if !ok {
				d.Note("%s: unittest cannot discover all of the test files in one run; install pytest.", gate.Source)
			}
			break
		}
		fallthrough
	default:
		gate.Run = python + " -m pytest"
		// A pytest installed apart from the interpreter, as by pipx, cannot be imported by it.
		program, hasEnvironment := detect.Which("pytest"), venvBin(d.Repo, dir)+poetryBin(d.Repo, dir) != ""
		if !hasEnvironment && program != "" && filepath.Dir(program) != filepath.Dir(detect.Which(python)) {
			gate.Run = "pytest"
		}
	}
	if settings != "" {
		gate.Source = settings + ": pytest settings"
	}
	d.Add(detect.Candidate{Gate: gate, Label: label, Empty: len(tests) == 0 && settings == ""})
}

// unittestArgs points discovery at the tests, and reports whether it reaches them all:
// it enters only packages, and takes only files named test*.py.
func unittestArgs(r *detect.Repo, dir string, tests []string) (args string, all bool) {
	reaches := func(start string) bool {
		isNoPackage := func(folder string) bool {
			return folder != start && detect.Within(start, folder) && !r.Has(path.Join(folder, "__init__.py"))
		}
		return !slices.ContainsFunc(tests, func(file string) bool {
			isFound := detect.Within(start, file) && strings.HasPrefix(path.Base(file), "test")
			return !isFound || slices.ContainsFunc(detect.Upwards(path.Dir(file)), isNoPackage)
		})
	}
	if reaches(dir) {
		return "", true
	}
	for _, start := range detect.Upwards(path.Dir(tests[0])) {
		if detect.Within(dir, start) && reaches(start) {
			return " discover -s " + plain.Quote(detect.Relative(dir, start)), true
		}
	}
	return " discover -s " + plain.Quote(detect.Relative(dir, path.Dir(tests[0]))), false
}

// namedElsewhere reports whether pytest, started by gates in other folders, is plainly given all of some test files.
func namedElsewhere(d *detect.Detector, tests []string) bool {
	var given []string
	for _, gate := range d.Found {
		for _, s := range gate.Steps {
			_, keys := section(d.Repo, s.Dir, "pytest", "pytest.ini", ".pytest.ini", "pytest.toml")
			filters := " " + strings.Join(s.Args(), " ") + " " + keys["addopts"]
			if !s.Is("pytest py.test") || gate.Empty || s.Lost || filtersTests().MatchString(filters) || keys["python_files"]+keys["norecursedirs"] != "" {
				continue
			}
			paths := s.Operands("--cov --cov-report --rootdir -c -p -n -o -W --tb --basetemp")
			if len(paths) == 0 {
				paths = strings.Fields(keys["testpaths"])
			}
			// Started inside a project, it takes all that is below it.
			if len(paths) == 0 && s.Dir != gate.Dir && d.First(s.Dir, pythonManifests...) == "" {
				paths = []string{"."}
			}
			given = append(given, lists.Map(paths, func(name string) string { return path.Join(s.Dir, name) })...)
		}
	}
	return len(tests) > 0 && lists.All(tests, func(file string) bool {
		return slices.ContainsFunc(given, func(folder string) bool { return detect.Within(folder, file) })
	})
}

var filtersTests = lazy.Regexp(`\s(-k|-m|--ignore|--deselect|--co\b|--collect-only|--lf|--last-failed)`)

// hasOwnRunner reports whether a folder's tests are run by a program of the repository's own.
func hasOwnRunner(d *detect.Detector, dir string) bool {
	return slices.ContainsFunc(d.Found, func(c detect.Candidate) bool {
		return c.Declared && c.Kind == config.KindTest && slices.ContainsFunc(c.Steps, func(s shell.Command) bool {
			return s.Dir == dir && s.Is(interpreters) && strings.Contains(s.String(), "test")
		})
	})
}
