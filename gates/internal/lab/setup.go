package lab

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/memo"
)

// toolVariables change what a runner does without appearing in its command.
var toolVariables = strings.Fields(`GOFLAGS GOOS GOARCH GOEXPERIMENT GOTOOLCHAIN GOWORK CGO_ENABLED
	NODE_OPTIONS NODE_ENV NODE_PATH PYTEST_ADDOPTS PYTEST_PLUGINS PYTHONPATH PYTHONOPTIMIZE PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX
	RUSTFLAGS RUSTUP_TOOLCHAIN JAVA_HOME MAVEN_OPTS MAVEN_ARGS GRADLE_OPTS CC CXX CFLAGS CXXFLAGS MAKEFLAGS`)

// toolchains may be what a script or a make target ends up calling.
var toolchains = strings.Fields("go node python3 python rustc java cc")

var (
	commandWord = lazy.Regexp(`[\w./+-]+`)
	variable    = lazy.Regexp(`\$\{?(\w+)`)
)

// setupOf fingerprints what a gate depends on outside the tree: programs, installed packages and variables.
func setupOf(ctx context.Context, workspace *evidence.Workspace, gate config.Gate) string {
	sum := sha256.New()
	root := workspace.Root
	dir := filepath.Join(root, gate.Dir)
	// Each work tree has its own ignored files.
	fmt.Fprintln(sum, root, pairs(expanded(gate.Env)))
	for _, name := range toolVariables {
		fmt.Fprintln(sum, os.Getenv(name))
	}
	for _, match := range variable().FindAllStringSubmatch(gate.Run, -1) {
		fmt.Fprintln(sum, os.Getenv(match[1]))
	}
	for _, word := range append(commandWord().FindAllString(gate.Run, 200), toolchains...) {
		if program := outsideProgram(word, dir); program != "" {
			stamp(sum, program)
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		for _, settings := range []string{".rustup/settings.toml", ".rustup/update-hashes", ".pyenv/version", ".tool-versions", ".config/go/env"} {
			stamp(sum, filepath.Join(home, settings))
		}
	}
	for folder := dir; ; folder = filepath.Dir(folder) {
		stampDependencies(sum, folder)
		if len(folder) <= len(root) {
			break
		}
	}
	for _, packages := range pythonPackages(ctx, workspace.Store, dir) {
		stampEntries(sum, packages)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// outsideProgram resolves a word that names a program which the tree does not cover.
func outsideProgram(word, dir string) string {
	if strings.Contains(word, "/") && !filepath.IsAbs(word) {
		if !strings.Contains(word, "bin/") && !strings.HasPrefix(word, "../") {
			return ""
		}
		word = filepath.Join(dir, word)
	}
	program, _ := exec.LookPath(word)
	return program
}

func stampDependencies(sum io.Writer, folder string) {
	modules := filepath.Join(folder, "node_modules")
	stampEntries(sum, modules)
	for _, marker := range []string{".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity", ".bin"} {
		stamp(sum, filepath.Join(modules, marker))
	}
	for _, file := range []string{".env", ".env.local", ".env.test", ".pnp.cjs", "go.work"} {
		if content, err := os.ReadFile(filepath.Join(folder, file)); err == nil {
			fmt.Fprintf(sum, "%s %x\n", file, sha256.Sum256(content))
		}
	}
	for _, venv := range []string{".venv", "venv", "env"} {
		found, _ := filepath.Glob(filepath.Join(folder, venv, "[lL]ib", "python*", "site-packages"))
		for _, packages := range append(found, filepath.Join(folder, venv, "Lib", "site-packages")) {
			stampEntries(sum, packages)
		}
	}
}

func stamp(sum io.Writer, path string) {
	if info, err := os.Stat(path); err == nil {
		fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
	}
}

// stampEntries covers a folder of packages, and leaves out the caches that running them creates.
func stampEntries(sum io.Writer, folder string) {
	entries, _ := os.ReadDir(folder)
	isPython := strings.HasSuffix(folder, "-packages")
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, ".") || name == "__pycache__":
		case isPython && entry.IsDir() && !strings.HasSuffix(name, "-info"):
			fmt.Fprintln(sum, name)
		default:
			stamp(sum, filepath.Join(folder, name))
			stamp(sum, filepath.Join(folder, name, "package.json"))
		}
	}
}

// pythonPackages asks the interpreter on the PATH where its packages are, once for each interpreter:
// behind a version manager's shim, nothing else can tell.
func pythonPackages(ctx context.Context, store *evidence.Store, dir string) []string {
	if !isPythonProject(dir) {
		return nil
	}
	python, err := exec.LookPath("python3")
	if err != nil {
		return nil
	}
	var key strings.Builder
	stamp(&key, python)
	stamp(&key, filepath.Join(dir, ".python-version"))
	key.WriteString(os.Getenv("PYENV_VERSION"))
	const packageFolders = memo.Table[[]string]("python-packages")
	folders, found, _ := packageFolders.Get(ctx, store, key.String())
	if found {
		return folders
	}
	ask := exec.CommandContext(ctx, python, "-I", "-c", `import site; print("\n".join(site.getsitepackages() + [site.getusersitepackages()]))`)
	ask.Dir = dir
	if out, err := ask.Output(); err == nil {
		folders = strings.Split(strings.TrimSpace(string(out)), "\n")
		_ = packageFolders.Put(ctx, store, key.String(), folders)
	}
	return folders
}

func isPythonProject(dir string) bool {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch name := entry.Name(); name {
		case "pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "requirements.txt":
			return true
		default:
			if strings.HasSuffix(name, ".py") {
				return true
			}
		}
	}
	return false
}
