package results

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

var (
	programNotFound = lazy.Regexp(`^(?:\S*(?:sh|make(?:\[\d+\])?|env|xargs): |\S+: (?:line )?\d+: )(?:exec: )?(\S+): (?:(?:[Cc]ommand )?not found)$|^(?:\S*make(?:\[\d+\])?|\S*env): ['‘]?([^\s'’]+)['’]?: No such file or directory$|command not found: (\S+)$`)
	pythonModule    = lazy.Regexp(`No module named '?(\w+)([\w.]*)'?$`)
	nodePackage     = lazy.Regexp(`Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)[^']*'`)
)

// cannotRun are the words with which toolchains say that the machine, not the project, is at fault.
var cannotRun = []struct{ prefix, part string }{
	{"error: ", "no such command: "},
	{"error: ", "is not installed for the toolchain"},
	{"error: toolchain ", "is not installed"},
	{"error: ", "rustup could not choose a version"},
	{"error: rustc ", "is not supported by the following package"},
	{"error: ", "cannot be built because it requires rustc"},
	{"error: linker ", "not found"},
	{"error: ", "failed to download"},
	{"error: ", "Failed to spawn: "},
	{"error: ", "Failed to fetch: "},
	{"", "Could not resolve host"},
	{"", "but --offline was specified"},
	{"go: ", "requires go >= "},
	{"go: ", "toolchain not available"},
	{"go: ", "dial tcp"},
	{"go: ", "-race requires cgo"},
	{"", "module lookup disabled by GOPROXY=off"},
	{"", `.zip": dial tcp`},
	{"cgo: ", "C compiler"},
	{"npm ", "npx canceled due to missing packages"},
	{"npm ", "could not determine executable to run"},
	{"Usage Error: ", "Couldn't find the node_modules state file"},
	{"", "ERR_PNPM_UNSUPPORTED_ENGINE"},
	{"error ", `The engine "node" is incompatible`},
	{"Command not found: ", ""},
	{"pyenv: version ", "is not installed"},
	{"", "error: unrecognized arguments: --cov"},
	{"ERROR: ", "Missing required plugins"},
	{"[ERROR] ", "Could not transfer artifact"},
	{"[ERROR] ", "in offline mode"},
	{"[ERROR] ", "invalid target release"},
	{"[ERROR] ", "error: release version "},
	{"", "JAVA_HOME is not set"},
	{"", "JAVA_HOME environment variable is not defined"},
	{"Cannot connect to the Docker daemon", ""},
}

// obstacles looks for signs that a command could not run at all, or that it waits for changes.
type obstacles struct {
	scope
	// absent lists the dependencies that were found not to be installed.
	absent []string
	// checked keeps each name from being looked up twice.
	checked map[string]bool
}

func (o *obstacles) read(line string) {
	if !mayBeTrouble(line) {
		return
	}
	text := strings.TrimSpace(line)
	if containsAny(text, "Waiting for file changes", "Watching for file changes") || text == "Watch Usage" {
		o.report.Watching = true
	}
	if m := submatch(text, "No module named ", pythonModule); m != nil {
		if strings.Contains(text, ": No module named "+m[1]) && !o.hasPythonModule(m[1], "") {
			o.missing(m[1] + " is not installed (No module named " + m[1] + ")")
		} else if m[2] == "" && o.firstSight(m[1]) && o.isUninstalledPython(m[1]) {
			o.notInstalled(m[1])
		}
	}
	if m := submatch(text, "Cannot find ", nodePackage); m != nil && o.firstSight(m[1]) && o.isUninstalledNode(m[1]) {
		o.notInstalled(m[1])
	}
	if o.report.Missing != "" || line[0] == ' ' && !strings.Contains(text, "ERR_PNPM") && !strings.Contains(text, "resolve host") {
		return
	}
	if containsAny(text, "not found", "No such file") {
		if m := programNotFound().FindStringSubmatch(text); m != nil {
			o.missing(m[1] + m[2] + m[3] + ": not found")
		}
	}
	for _, sign := range cannotRun {
		if strings.HasPrefix(text, sign.prefix) && strings.Contains(text, sign.part) {
			o.missing(text)
		}
	}
}

// mayBeTrouble keeps most lines away from the slower checks.
func mayBeTrouble(line string) bool {
	return hasAnyPrefix(line, "error", "ERROR", "[ERROR", "go: ", "cgo: ", "npm ", "Usage ", "pyenv", "Watch ") ||
		containsAny(line, "not ", "No ", "file changes", ": error: ", "ERR_PNPM", "=off", "--offline", "dial tcp")
}

func submatch(text, part string, pattern func() *regexp.Regexp) []string {
	if !strings.Contains(text, part) {
		return nil
	}
	return pattern().FindStringSubmatch(text)
}

func (o *obstacles) firstSight(name string) bool {
	if o.checked[name] || len(o.checked) > maxDepth {
		return false
	}
	if o.checked == nil {
		o.checked = map[string]bool{}
	}
	o.checked[strings.Clone(name)] = true
	return true
}

func (o *obstacles) missing(what string) {
	if o.report.Missing == "" {
		o.report.Missing = plain.Line(o.scrub(what), maxFindingText)
	}
}

func (o *obstacles) notInstalled(name string) {
	o.absent = append(o.absent, name)
	o.missing("the package " + name + " is not installed")
}

func (o *obstacles) hasPythonModule(name, under string) bool {
	module := path.Join(o.dir, under, name)
	return o.exists(module) || o.exists(module+".py")
}

// distributions maps the modules whose package is named otherwise.
var distributions = map[string]string{
	"yaml": "pyyaml", "PIL": "pillow", "bs4": "beautifulsoup4", "sklearn": "scikit-learn", "cv2": "opencv", "attr": "attrs", "jwt": "pyjwt",
}

// isUninstalledPython tells a declared dependency, or a src layout that needs installing, from a broken import.
func (o *obstacles) isUninstalledPython(module string) bool {
	if o.hasPythonModule(module, "") {
		return false
	}
	if o.hasPythonModule(module, "src") || module == "pytest" {
		return true
	}
	name := module
	if other, ok := distributions[module]; ok {
		name = other
	}
	declared := regexp.MustCompile(`(?im)(?:^\s*|[\[,]\s*)["']?(?:python-)?` + strings.ReplaceAll(name, "_", "[-_.]") + `(?:-python|-binary)?\s*(?:["'\[<>=~!;@]|$)`)
	files := []string{"pyproject.toml", "setup.cfg", "Pipfile"}
	requirements, _ := filepath.Glob(filepath.Join(o.root, o.dir, "*requirements*.txt"))
	for _, file := range requirements {
		files = append(files, filepath.Base(file))
	}
	return slices.ContainsFunc(files, func(file string) bool {
		for line := range strings.Lines(o.readFile(path.Join(o.dir, file))) {
			// The project's own modules are named in settings, which are no promise to install them.
			if declared.MatchString(line) && !containsAny(line, "packages", "modules", "source", "include", "known", "paths", "files") {
				return true
			}
		}
		return false
	})
}

func (o *obstacles) isUninstalledNode(name string) bool {
	declared := false
	for _, dir := range []string{o.dir, ""} {
		if o.exists(path.Join(dir, "node_modules", name)) {
			return false
		}
		manifest := o.manifest(dir)
		declared = declared || manifest.Dependencies[name] != "" || manifest.DevDependencies[name] != ""
	}
	return declared
}

// end clears the suites that broke only for want of what is missing, if nothing ran at all.
func (o *obstacles) end() {
	if o.report.Missing == "" || total(o.totals) > 0 && len(o.absent) == 0 || o.totals.Passed > 0 {
		return
	}
	for _, broken := range o.report.Broken {
		explained := containsAny(broken.Message, o.absent...) || strings.Contains(broken.Message, o.report.Missing) ||
			strings.Contains(broken.Message, "while loading conftest") || broken.Message == "setup failed"
		if !explained {
			return
		}
	}
	// node:test counts each file that did not load as a failed test.
	if o.totals.Failed <= len(o.report.Broken) && !slices.ContainsFunc(o.committed, func(t *facts.Test) bool { return t.Status == facts.Failed && t.Name != t.File }) {
		o.report.Broken, o.committed, o.totals.Failed = nil, nil, 0
	}
}
