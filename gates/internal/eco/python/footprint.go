package python

import (
	_ "embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/internal/shell"
)

func footprint() eco.Footprint {
	return eco.Footprint{
		Variables:    "PYTEST_ADDOPTS PYTEST_PLUGINS PYTHONPATH PYTHONOPTIMIZE PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX",
		HomeSettings: ".pyenv/version", Toolchains: "python3 python", Installed: stampInstalled,
		Byproducts: "__pycache__ *.pyc .pytest_cache .mypy_cache .ruff_cache .hypothesis .coverage .coverage.* htmlcov", PickedUp: "conftest.py",
		Dependencies: ".venv venv __pypackages__", DependencyMarkers: "pyvenv.cfg", Caches: ".tox .nox", CacheEnv: cacheEnv,
		PathManifests: "pyproject.toml requirements*.txt setup.cfg pytest.ini tox.ini", CopyEnv: copyEnv,
		HoldPaths: "./bin/* ./Scripts/* *.pth *.egg-link __editable__*.py", Compiled: "__pycache__",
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

// stampInstalled takes only the name of a package's own folder, where running it leaves caches.
func stampInstalled(sum io.Writer, folders []string, ask eco.Ask) {
	sites := interpreterPackages(folders[0], ask)
	for _, folder := range folders {
		for _, venv := range []string{".venv", "venv", "env"} {
			found, _ := filepath.Glob(filepath.Join(folder, venv, "[lL]ib", "python*", "site-packages"))
			sites = append(append(sites, found...), filepath.Join(folder, venv, "Lib", "site-packages"))
		}
	}
	for _, site := range sites {
		entries, _ := os.ReadDir(site)
		for _, entry := range entries {
			switch name := entry.Name(); {
			case name[0] == '.' || name == "__pycache__":
			case entry.IsDir() && !strings.HasSuffix(name, "-info"):
				fmt.Fprintln(sum, name)
			default:
				eco.Stamp(sum, filepath.Join(site, name))
			}
		}
	}
}

// interpreterPackages asks the interpreter on the PATH where its packages are, once for each interpreter:
// behind a version manager's shim, nothing else can tell.
func interpreterPackages(dir string, ask eco.Ask) []string {
	entries, _ := os.ReadDir(dir)
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return isPython(e.Name()) || slices.Contains(pythonManifests, e.Name()) }) {
		return nil
	}
	python := detect.Which("python3")
	var key strings.Builder
	eco.Stamp(&key, python)
	eco.Stamp(&key, filepath.Join(dir, ".python-version"))
	key.WriteString(os.Getenv("PYENV_VERSION"))
	const script = `import site; print("\n".join(site.getsitepackages() + [site.getusersitepackages()]))`
	return ask("python-packages", key.String(), python, "-I", "-c", script)
}
