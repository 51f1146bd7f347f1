// Package python is what flow knows of Python and its tools.
package python

import (
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/shell"
)

// Ecosystem describes Python.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name:      "Python",
		Checks:    checks(),
		Tools:     tools,
		Detect:    detect.Ecosystem{Manifests: pythonManifests, Gates: addGates, Follow: follow, Hazard: hazard, Target: target},
		Results:   results.Ecosystem{Adjust: adjust, Ask: ask, Formats: formats, Findings: findings, CannotRun: cannotRun, Absent: absent},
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
