package work

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
)

var (
	// linkedFolders hold dependencies, which checks only read.
	linkedFolders = strings.Fields(".venv venv vendor .yarn .pnpm-store bower_components Pods .bundle __pypackages__")
	leftOutNames  = strings.Fields("target .tox .nox .git .idea .vscode .claude .DS_Store .next .turbo .cache coverage")
)

// isDependency reports whether an ignored path of the work tree at root holds installed packages.
func isDependency(root, ignored string) bool {
	return path.Base(ignored) == "node_modules" || IsLinked(root, ignored)
}

// IsSupport reports whether an ignored path of the work tree at root is a dependency or a cache,
// as opposed to something that a person or an agent wrote.
func IsSupport(root, ignored string) bool {
	return isDependency(root, ignored) || IsLeftOut(root, ignored) || strings.HasSuffix(path.Base(ignored), ".egg-info")
}

// IsLinked reports whether an ignored path holds packages that a copy may share with the work tree.
func IsLinked(root, ignored string) bool {
	return slices.Contains(linkedFolders, path.Base(ignored)) || exists(filepath.Join(root, ignored, "pyvenv.cfg"))
}

// IsLeftOut reports whether a copy does without an ignored path. That includes
// folders that hold the original's own path, like CMake's, and other checkouts.
func IsLeftOut(root, ignored string) bool {
	return slices.Contains(leftOutNames, path.Base(ignored)) || config.Match(byproducts, strings.TrimSuffix(ignored, "/")) ||
		strings.HasSuffix(ignored, "/") && (exists(filepath.Join(root, ignored, "CMakeCache.txt")) || exists(filepath.Join(root, ignored, "CACHEDIR.TAG")))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// byproducts are files that tools leave behind, and that no later check reads as source.
var byproducts = []string{
	"__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage", ".coverage.*",
	"coverage.xml", "coverage.out", "htmlcov", ".nyc_output", "**/coverage/lcov-report", "**/coverage/*.{json,info,xml}", "*.tsbuildinfo", ".eslintcache",
	"Cargo.lock", "**/target/{debug,tmp,classes,test-classes,surefire-reports,maven-status,generated-sources,generated-test-sources}",
	"**/target/{CACHEDIR.TAG,.rustc_info.json}", ".gradle", "**/node_modules/.{cache,vite,vite-temp}",
}

// IsGateOutput reports whether a change is only a gate's report, or the caches of its tools.
func IsGateOutput(gate config.Gate, change evidence.Change) bool {
	isReport := gate.Report != "" && config.Match([]string{"./" + path.Join(gate.Dir, gate.Report)}, change.Path)
	rewroteLock := path.Base(change.Path) == "Cargo.lock" && !change.Added
	return isReport || config.Match(byproducts, change.Path) && !rewroteLock
}
