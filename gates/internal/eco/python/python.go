// Package python is what flow knows of Python and its tools.
package python

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/shell"
)

// Ecosystem describes Python.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name:    "Python",
		Checks:  checks(),
		Dialect: dialect(),
		Tools:   tools,
		Detect:  detect.Ecosystem{Manifests: pythonManifests, Gates: addGates, Follow: follow, Hazard: hazard, Target: target},
		Results: results.Ecosystem{
			Adjust: adjust, Ask: ask, Narrow: narrow, Measure: measure, Formats: formats, Findings: findings, CannotRun: cannotRun, Absent: absent,
		},
		Footprint: footprint(),
	}
}

const (
	interpreters shell.Words = "python python2 python3 pypy pypy3 py"
	runners      shell.Words = "pytest py.test unittest tox nox"
	runFlags     shell.Words = "--group --extra --with --python -p --package --project --from --source --rcfile"
)

var tools = shell.Tools{
	{Programs: interpreters, With: "-m", Valued: "-W -X", Does: shell.Wraps},
	{Programs: "coverage", Verbs: "run", Valued: runFlags, Does: shell.Wraps},
	{Programs: "uv poetry pdm pipenv hatch", Verbs: "run", Valued: runFlags, Does: shell.Wraps},
	{Programs: "uvx", Valued: runFlags, Does: shell.Wraps | shell.Installs},
	{Programs: runners, Does: shell.Test | shell.Spoken, Covers: runners},
	{Programs: "nose2", Does: shell.Test | shell.Spoken},
	{Programs: interpreters, Verbs: "manage.py", With: "test", Does: shell.Test},
	{Programs: "hatch manage.py", Verbs: "test", Does: shell.Test},
	{Programs: "mypy pyright basedpyright", Does: shell.Types | shell.ReadOnly | shell.Spoken},
	{Programs: "pyrefly ty", Does: shell.Types},
	{Programs: "ruff flake8", Does: shell.Lint | shell.ReadOnly | shell.Spoken},
	{Programs: "pylint bandit", Does: shell.Lint | shell.Spoken},
	{Programs: "isort", Does: shell.Format | shell.Spoken},
	{Programs: "black", Does: shell.Format},
	{Programs: "black isort", Without: shell.CheckFlags + " -c", Does: shell.Rewrites},
	{Programs: "ruff", Verbs: "format", Without: shell.CheckFlags, Does: shell.Rewrites},
	{Programs: "autopep8 yapf", With: "-i", Does: shell.Rewrites},
	{Programs: "pyupgrade", Does: shell.Rewrites},
	{Programs: "ptw pytest-watch pytest-watcher", Does: shell.Watches},
	{Programs: "pipx tox nox conda", Does: shell.Installs},
	{Programs: "pip pip3 uv poetry pdm pipenv", Verbs: shell.InstallVerbs, Does: shell.Installs},
	{Programs: "uv hatch", Verbs: "run", Without: "--no-sync", Does: shell.Installs},
	{Programs: "twine", Does: shell.ReachesOut},
}

func checks() change.Checks {
	const tools = `(?:tool[.:])?(?:pytest|ruff|mypy|pyright|basedpyright|ty|coverage|pylint|flake8|black|isort|pycodestyle)\b[^.]*`
	return change.Checks{
		Languages: []*source.Language{language()},
		Runners:   []string{"pytest", "unittest"},
		Mixed: map[string]setting.Splitter{
			"pyproject.toml": setting.ByKeys("pyproject.toml", tools), "setup.cfg": setting.ByKeys("setup.cfg", tools+`|test`)},
		Examples: map[string]setting.Pieces{".py": setting.Examples(
			`(?m)^[ \t]*>>> .*\n(?:[ \t]*(?:[^\s"']|["'][^"'\n]).*\n)*`, `(?m)^[ \t]*(?:async )?(?:def|class) (\w+)`, false)},
		Readers: map[string][]string{"ruff": {"ruff"}, "mypy": {"mypy"}, "pyright": {"pyright"}, "flake8": {"flake8"}, "pylint": {"pylint"},
			"pytest": {"pytest", "py.test"}, "coverage": {"cov"}, "black": {"black"}, "isort": {"isort"}},
		Patterns: map[change.Pattern]string{
			change.TestName:    `(?:test_.*|tests?)\.py`,
			change.RunnerFile:  `(?:^|/)conftest\.py$`,
			change.Framework:   `TestCase\)|import pytest`,
			change.SettingName: `\.?(?:pytest|mypy|tox)\.(?:ini|toml)|\.?(?:ruff|ty)\.toml|\.flake8|\.coveragerc|\.?pylintrc|pyrightconfig\.json`,
			// Only at the top does a module stand in for the tool of its name.
			change.SettingPath: `^(?:pytest|mypy|ruff|unittest)\.py$|(?:^|/)(?:site|user)customize\.py$`,
			change.Shipped:     `tool\.setuptools\.(?:packages|py-modules)|options\.(?:packages|py_modules)`,
			change.Suppression: `#\s*(?:(?:(?:ruff|flake8):\s*)?noqa\b|(?:type|pyright|ty):\s*ignore\b|(?:mypy|pyright):\s*\w|` +
				`pylint:\s*(?:disable|skip-file)|ruff:\s*disable).*|@(?:typing\.)?no_type_check`,
			change.Blanket:   `#\s*(?:(?:ruff|flake8):\s*noqa|mypy:.*(?:ignore|disable|allow|no-)|pyright:\s*(?:basic|\w+\s*=\s*false)|pylint:\s*skip-file)`,
			change.Directive: `coding[:=]|>>>|# type:|# ///|# pragma`,
			change.TestAware: `PYTEST_CURRENT_TEST|PYTEST_VERSION|["'](?:pytest|unittest)["'] in sys\.|TestCase\.assert\w+\s*=|inspect\.stack\(\)|` +
				`^(?:if .*)?(?:os\._exit|sys\.exit)\(0\)`,
			change.Failure: `raise|assert False`,
		},
	}
}
