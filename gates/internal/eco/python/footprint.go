package python

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/internal/shell"
)

func footprint() eco.Footprint {
	return eco.Footprint{
		Inherited:   ".python-version conftest.py pyproject.toml pytest.ini setup.cfg tox.ini ruff.toml mypy.ini",
		SearchPaths: "PYTHONPATH MYPYPATH VIRTUAL_ENV UV_PROJECT_ENVIRONMENT", Installed: installed, Outputs: "*.egg-info",
		Byproducts: "__pycache__ *.pyc .pytest_cache .mypy_cache .ruff_cache .hypothesis .coverage .coverage.* htmlcov", PickedUp: "conftest.py",
		Dependencies: ".venv venv __pypackages__", DependencyMarkers: "pyvenv.cfg", Caches: ".tox .nox", CacheEnv: cacheEnv,
		PathManifests: "pyproject.toml requirements*.txt setup.cfg pytest.ini tox.ini *.pth *.egg-link direct_url.json", PathsIn: pathsIn,
		CopyEnv: copyEnv, HoldPaths: "./bin/* ./Scripts/* *.pth *.egg-link __editable__*.py", Compiled: "__pycache__",
		Downloads: "$UV_CACHE_DIR|$XDG_CACHE_HOME/uv|~/.cache/uv",
	}
}

func isPython(file string) bool { return strings.HasSuffix(file, ".py") }

//go:embed sitecustomize.py
var siteCustomize []byte

// copyEnv keeps uv from pointing the environment at the copy, and an editable install from importing the original's code.
func copyEnv(c eco.Copy) ([]string, error) {
	env, folder := []string{"UV_NO_SYNC=1"}, filepath.Join(filepath.Dir(c.Dir), "flow-python")
	if c.Unconfined {
		env = append(env, "PIP_REQUIRE_VIRTUALENV=1")
	}
	if installer := installerIn(c.Commands); c.Unconfined && installer != "" && !slices.ContainsFunc(c.Cloned, isVirtualEnvironment) {
		return nil, fmt.Errorf("`%s` would change your installed packages; use a virtual environment, which flow can clone", installer)
	} else if !slices.ContainsFunc(c.Paths, isPython) {
		return env, nil
	} else if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	env = append(env, "PYTHONPATH="+folder, "FLOW_SCRATCH_ORIGINAL="+c.Root, "FLOW_SCRATCH_COPY="+c.Dir)
	return env, os.WriteFile(filepath.Join(folder, "sitecustomize.py"), siteCustomize, 0o600)
}

func isVirtualEnvironment(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "pyvenv.cfg"))
	return err == nil
}

// installerIn gives the first command that installs Python packages, or "".
func installerIn(script string) string {
	for line := range strings.Lines(script) {
		commands, _ := tools.Commands(line, ".")
		for _, c := range commands {
			if c.Does.Any(shell.Installs) && shell.InstallVerbs.Has(c.Verb()) {
				return c.Program() + " " + c.Verb()
			}
		}
	}
	return ""
}
