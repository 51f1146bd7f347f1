package confine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/sandbox"
)

// An environment says where a command's tools keep their files.
type environment struct{ sandbox.Environment }

func (e environment) temporary() []string {
	return []string{"/tmp", "/var/tmp", e.First("$TMPDIR"), e.First("$GOTMPDIR")}
}

const userCache = "$XDG_CACHE_HOME|~/.cache"

// toolCaches lists where tools write. A confined tool could not make its folder, so that of an installed one is made for it.
// Folders of programs and settings, such as ~/.cargo/bin, are left out.
var toolCaches = []struct{ tool, path string }{
	{"sh", userCache},
	{"go", "$GOCACHE"}, {"go", "$GOMODCACHE"}, {"go", "$GOPATH/pkg|~/go/pkg"}, {"", "$GOLANGCI_LINT_CACHE"},
	{"npm", "$npm_config_cache|$NPM_CONFIG_CACHE|~/.npm"}, {"", "$COREPACK_HOME"}, {"", "$PLAYWRIGHT_BROWSERS_PATH"},
	{"pnpm", "$PNPM_HOME/store|$XDG_DATA_HOME/pnpm/store|~/.local/share/pnpm/store"}, {"pnpm", "$XDG_STATE_HOME/pnpm|~/.local/state/pnpm"},
	{"yarn", "$YARN_CACHE_FOLDER|~/.yarn/berry"}, {"bun", "$BUN_INSTALL/install/cache|~/.bun/install/cache"}, {"", "$DENO_DIR"},
	{"cargo", "$CARGO_HOME/registry|~/.cargo/registry"}, {"cargo", "$CARGO_HOME/git|~/.cargo/git"}, {"cargo", "$CARGO_TARGET_DIR"},
	{"", "$CARGO_HOME/.package-cache|~/.cargo/.package-cache"}, {"", "$CARGO_HOME/.package-cache-mutate|~/.cargo/.package-cache-mutate"},
	{"", "$SCCACHE_DIR"}, {"", "$CCACHE_DIR|~/.ccache"},
	{"uv", "$UV_CACHE_DIR"}, {"", "$PIP_CACHE_DIR"}, {"", "$POETRY_CACHE_DIR"}, {"", "$PYTHONPYCACHEPREFIX"},
	{"", "$RUFF_CACHE_DIR"}, {"", "$MYPY_CACHE_DIR"}, {"", "$PRE_COMMIT_HOME"}, {"hatch", "$HATCH_DATA_DIR|~/.local/share/hatch"},
	{"mvn", "~/.m2/repository"}, {"", "~/.m2/wrapper"}, {"java", "$GRADLE_USER_HOME|~/.gradle"}, {"", "~/.ivy2"}, {"", "~/.sbt/boot"},
	{"dotnet", "$NUGET_PACKAGES|~/.nuget/packages"}, {"dotnet", "~/.local/share/NuGet"}, {"dotnet", "$DOTNET_CLI_HOME|~/.dotnet"},
	{"", "~/.bundle/cache"}, {"", "~/.composer/cache"}, {"", "~/.hex"}, {"", "~/.pub-cache"}, {"", "~/.stack"}, {"", "~/.cabal/store"},
}

func (e environment) caches() []string {
	settings := slices.Concat(e.goSettings(), e.Environment)
	var paths []string
	for _, cache := range toolCaches {
		path := settings.First(cache.path)
		if _, err := os.Stat(path); err != nil && path != "" && cache.tool != "" {
			if _, err := exec.LookPath(cache.tool); err == nil {
				_ = os.MkdirAll(path, 0o755) // If it cannot be made, the tool could not have made it either.
			}
		}
		paths = append(paths, path)
	}
	return paths
}

// goSettings reads what `go env -w` has stored.
func (e environment) goSettings() sandbox.Environment {
	text, _ := os.ReadFile(e.First("$GOENV|$XDG_CONFIG_HOME/go/env|~/.config/go/env"))
	return strings.Split(string(text), "\n")
}

// cachesOutsideTree lets tools that keep a cache in the tree work when it is read-only.
func (e environment) cachesOutsideTree(root string) []string {
	sum := sha256.Sum256([]byte(root))
	folder := filepath.Join(cmp.Or(e.First(userCache), "/tmp"), "flow-read-only", fmt.Sprintf("%x", sum[:6]))
	return []string{
		"CARGO_TARGET_DIR=" + filepath.Join(folder, "cargo"), "RUFF_CACHE_DIR=" + filepath.Join(folder, "ruff"),
		"MYPY_CACHE_DIR=" + filepath.Join(folder, "mypy"), "COVERAGE_FILE=" + folder + ".coverage", "GIT_OPTIONAL_LOCKS=0",
		"PYTEST_ADDOPTS=" + strings.TrimSpace(e.Get("PYTEST_ADDOPTS")+fmt.Sprintf(" -o cache_dir=%q", filepath.Join(folder, "pytest"))),
	}
}

// bundlerCaches are the folders among the installed packages that JavaScript tools cannot run without.
func bundlerCaches(root string) []string {
	var found []string
	for _, name := range []string{".cache", ".vite", ".vite-temp"} {
		path := filepath.Join(root, "node_modules", name)
		if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved == path {
			found = append(found, path)
		}
	}
	return found
}

// gitFolders returns the git folders of a linked work tree or a submodule.
func gitFolders(root string) []string {
	link, err := os.ReadFile(filepath.Join(root, ".git"))
	own, linked := strings.CutPrefix(strings.TrimSpace(string(link)), "gitdir: ")
	if err != nil || !linked {
		return nil
	}
	own = disk.Abs(root, own)
	text, _ := os.ReadFile(filepath.Join(own, "commondir"))
	common := disk.Abs(own, strings.TrimSpace(string(text)))
	return []string{resolve(own), resolve(common)}
}

// privateTemp makes a temporary folder that holds nothing guarded.
func privateTemp(e environment, guarded []string) (string, error) {
	for _, parent := range []string{e.First("$TMPDIR"), "/tmp", "/var/tmp"} {
		path := filepath.Join(resolve(parent), fmt.Sprintf("flow-tmp-%d", os.Getuid()))
		if parent == "" || withinAny(guarded, path) {
			continue
		}
		_ = os.Mkdir(path, 0o700)
		// Only its owner can change a folder's mode.
		if info, err := os.Lstat(path); err == nil && info.IsDir() && os.Chmod(path, 0o700) == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("no temporary folder for a confined command; set TMPDIR to a folder outside %s", strings.Join(guarded, " and "))
}
