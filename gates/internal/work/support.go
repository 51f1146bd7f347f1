package work

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/shell"
)

// isDependency reports whether an ignored path of the work tree at root holds installed packages.
func isDependency(root, ignored string) bool {
	return all.Footprint().Modules.Has(path.Base(ignored)) || IsLinked(root, ignored)
}

// IsInstalled reports whether an ignored path of the work tree at root holds installed packages or local settings.
func IsInstalled(root, ignored string) bool {
	name := path.Base(ignored)
	return strings.HasPrefix(name, ".env") || all.Footprint().Inherited.Has(name) || isDependency(root, ignored)
}

// IsSupport reports whether an ignored path of the work tree at root is a dependency or a cache,
// as opposed to something that a person or an agent wrote.
func IsSupport(root, ignored string) bool {
	return isDependency(root, ignored) || IsLeftOut(root, ignored) || strings.HasSuffix(path.Base(ignored), ".egg-info")
}

// IsLinked reports whether an ignored path holds packages that a copy may share with the work tree.
func IsLinked(root, ignored string) bool {
	return all.Footprint().Dependencies.Has(path.Base(ignored)) || isMarked(root, ignored, all.Footprint().DependencyMarkers)
}

// IsEnvironment reports whether a folder is marked as one of installed packages, whatever its name.
func IsEnvironment(folder string) bool {
	return isMarked(folder, "", all.Footprint().DependencyMarkers)
}

// IsLeftOut reports whether a copy does without an ignored path. That includes
// folders that hold the original's own path, like CMake's, and other checkouts.
func IsLeftOut(root, ignored string) bool {
	return all.Footprint().Caches.Has(path.Base(ignored)) || IsByproduct(strings.TrimSuffix(ignored, "/")) ||
		strings.HasSuffix(ignored, "/") && isMarked(root, ignored, all.Footprint().CacheMarkers)
}

func isMarked(root, folder string, markers shell.Words) bool {
	return slices.ContainsFunc(markers.List(), func(marker string) bool {
		_, err := os.Lstat(filepath.Join(root, folder, marker))
		return err == nil
	})
}

// IsByproduct reports whether tools leave a file behind, and no check reads it as source.
func IsByproduct(file string) bool { return config.Match(all.Footprint().Byproducts.List(), file) }

// IsGateOutput reports whether a change is only a gate's report, or the caches of its tools.
func IsGateOutput(gate config.Gate, change evidence.Change) bool {
	isReport := slices.ContainsFunc([]string{gate.Report, gate.Coverage}, func(glob string) bool {
		return glob != "" && config.Match([]string{"./" + path.Join(gate.Dir, glob)}, change.Path)
	})
	rewroteLock := all.Footprint().Locks.Has(path.Base(change.Path)) && !change.Added
	return isReport || IsByproduct(change.Path) && !rewroteLock
}
