package python

import (
	"cmp"
	_ "embed"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

//go:embed preload.py
var preload string

func adjust(inv *results.Invocation, c shell.Command) (edits []shell.Edit, known bool) {
	switch {
	case c.Is("pytest py.test"):
		inv.Runs["pytest"], inv.Filtered = inv.Runs["pytest"] || !c.Consumed, inv.Filtered || c.Consumed
		if c.Sets("-q -qq --quiet") {
			edits = c.AtEnd("--verbosity=1")
		}
	case c.Is("unittest") && !c.Sets("-v --verbose"):
		edits = c.AtEnd("-v")
	}
	return edits, c.Is("pytest py.test unittest")
}

func ask(inv *results.Invocation) {
	if inv.MayAsk() && inv.Opaque {
		askPytest(inv)
		askUnittest(inv)
	} else if inv.Runs["pytest"] {
		askPytest(inv)
	}
}

// askUnittest reaches a unittest to which no flag can be passed.
func askUnittest(inv *results.Invocation) {
	// A script may give the path a default, as in PYTHONPATH ?= src, which a value from flow would displace.
	if !strings.Contains(inv.Scripts, "-m unittest") || strings.Contains(inv.Scripts, "PYTHONPATH") {
		return
	}
	if file, err := results.PreloadFile("flow-preload-%x/sitecustomize.py", preload); err == nil {
		separator := string(os.PathListSeparator)
		inv.Env = append(inv.Env, "PYTHONPATH="+strings.TrimSuffix(filepath.Dir(file)+separator+inv.Getenv("PYTHONPATH"), separator))
	}
}

// askPytest names each test even under -q: by a setting since pytest 8, and in the closing list before that.
func askPytest(inv *results.Invocation) {
	options := inv.Getenv("PYTEST_ADDOPTS")
	settings := inv.Scripts + options
	for _, file := range []string{"pyproject.toml", "pytest.ini", "pytest.toml", "tox.ini", "setup.cfg"} {
		settings += inv.Repo.Text(path.Join(inv.Dir(), file))
	}
	if strings.Contains(settings, "no:terminal") {
		return
	}
	// These plugins only redraw the output, on a terminal.
	if !results.ContainsAny(settings, "required_plugins", "--force-sugar", "--sugar", "--old-summary", "--new-summary") {
		options += " -p no:sugar -p no:pretty"
	}
	inv.Env = append(inv.Env, "PYTEST_ADDOPTS="+strings.TrimSpace(options+" --durations=0 --verbosity=1 -o verbosity_test_cases=1 -rfEsxXp"))
}

func formats(s results.Scope) []results.Format {
	return []results.Format{&pytest{Run: s.NewRun("pytest")}, &unittest{Run: s.NewRun("unittest")}}
}

// findings reads black and ruff format.
func findings(f *results.Findings) func(string) bool {
	return func(line string) bool {
		listed := results.HasAnyPrefix(line, "Would reformat: ", "would reformat ")
		if listed {
			f.Unformatted(strings.TrimSpace(line[len("would reformat "):]), 0)
		}
		return listed
	}
}

var cannotRun = []results.Sign{
	{Prefix: "error: ", Part: "Failed to spawn: "},
	{Prefix: "error: ", Part: "Failed to fetch: "},
	{Prefix: "pyenv: version ", Part: "is not installed"},
	{Part: "error: unrecognized arguments: --cov"},
	{Prefix: "ERROR: ", Part: "Missing required plugins"},
}

var noModule = lazy.Regexp(`No module named '?(\w+)([\w.]*)'?$`)

// distributions maps the modules whose package is named otherwise.
var distributions = map[string]string{
	"yaml": "pyyaml", "PIL": "pillow", "bs4": "beautifulsoup4", "sklearn": "scikit-learn", "cv2": "opencv", "attr": "attrs", "jwt": "pyjwt",
}

// absent tells a declared dependency, or a src layout that needs installing, from a broken import.
func absent(o *results.Obstacles, line string) {
	m := results.Submatch(line, "No module named ", noModule)
	has := func(under string) bool {
		return o.Exists(path.Join(o.Dir, under, m[1])) || o.Exists(path.Join(o.Dir, under, m[1]+".py"))
	}
	switch {
	case m == nil || has(""):
	case strings.Contains(line, ": No module named "+m[1]):
		o.Missing(m[1] + " is not installed (No module named " + m[1] + ")")
	case m[2] == "" && o.FirstSight(m[1]):
		name := cmp.Or(distributions[m[1]], m[1])
		if has("src") || name == "pytest" || requires(o.Repo, path.Clean(o.Dir), name, "python-"+name, name+"-python", name+"-binary") {
			o.NotInstalled(m[1])
		}
	}
}
