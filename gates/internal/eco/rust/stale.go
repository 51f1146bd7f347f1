package rust

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
)

// A staleUnit is a build that Cargo takes for fresh, although a source has changed since.
type staleUnit struct {
	// profile is the folder that holds it, such as target/debug, and hash ends the names of its files.
	profile, hash string
	changed       time.Time
	// isMember is false for a dependency that is no part of the workspace.
	isMember bool
}

// staleUnits goes through the lists of sources that rustc and build scripts leave in target folders.
func staleUnits(p *eco.Place, crates, folders []string) (stale []staleUnit) {
	// A list does not say where its paths start: at some workspace's root, or for a build script at its crate.
	roots := slices.DeleteFunc(slices.Clone(crates), func(crate string) bool {
		name, _ := filepath.Rel(p.Root, crate)
		return inWorkspace(p.Repo, filepath.ToSlash(name)) && eco.Written(filepath.Join(crate, "Cargo.lock")).IsZero()
	})
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		for _, fingerprints := range glob(folder, "*/.fingerprint", "*/*/.fingerprint") {
			profile := filepath.Dir(fingerprints)
			for _, list := range glob(profile, "deps/*.d", "examples/*-*.d", "build/*/*.d") {
				stale = append(stale, changedSince(p, profile, list, strings.TrimSuffix(list, ".d"), roots, compiled(list))...)
			}
			for _, list := range glob(profile, "build/*/output") {
				stale = append(stale, changedSince(p, profile, list, filepath.Dir(list), crates, watched(list))...)
			}
		}
	}
	return stale
}

func changedSince(p *eco.Place, profile, list, unit string, starts, sources []string) (stale []staleUnit) {
	if len(sources) == 0 {
		return nil
	}
	built := eco.Written(list)
	check := func(file string, isMember func() bool) {
		if edit := p.LastEdit(file); edit.Hides(built) {
			stale = append(stale, staleUnit{profile, unit[strings.LastIndex(unit, "-")+1:], edit.Actual, isMember()})
		}
	}
	for _, source := range sources {
		if filepath.IsAbs(source) {
			check(source, func() bool { return false })
			continue
		}
		for _, start := range starts {
			file := filepath.Join(start, source)
			check(file, func() bool { return !isSetApart(p, starts, file) })
		}
	}
	return stale
}

// isSetApart reports whether a file lies in a folder that a workspace excludes, or patches a dependency with.
func isSetApart(p *eco.Place, crates []string, file string) bool {
	return slices.ContainsFunc(crates, func(crate string) bool {
		var manifest struct {
			Workspace struct{ Exclude []string }
			Patch     map[string]map[string]struct{ Path string }
		}
		text, _ := os.ReadFile(filepath.Join(crate, "Cargo.toml"))
		_ = toml.Unmarshal(text, &manifest) // Cargo will say what is wrong with it.
		apart := manifest.Workspace.Exclude
		for _, patches := range manifest.Patch {
			for _, patch := range patches {
				apart = append(apart, patch.Path)
			}
		}
		return slices.ContainsFunc(apart, func(folder string) bool { return folder != "" && isIn(filepath.Join(crate, folder), file) })
	})
}

// compiled reads the sources from a makefile of rustc's. Cargo never looks at those of a downloaded crate again.
func compiled(list string) (sources []string) {
	text, _ := os.ReadFile(list)
	for line := range strings.Lines(string(text)) {
		if source, ok := strings.CutSuffix(strings.TrimSpace(line), ":"); ok {
			if results.ContainsAny(filepath.ToSlash(source), "/registry/src/", "/git/checkouts/") {
				return nil
			}
			sources = append(sources, strings.ReplaceAll(source, `\ `, " "))
		}
	}
	return sources
}

// watched reads the files for which a build script has asked to be run again.
func watched(output string) (sources []string) {
	text, _ := os.ReadFile(output)
	for line := range strings.Lines(string(text)) {
		if _, source, ok := strings.Cut(strings.TrimSpace(line), ":rerun-if-changed="); ok {
			sources = append(sources, source)
		}
	}
	return sources
}

// forget has Cargo build some units again. They must be in a folder of flow's own.
func forget(stale []staleUnit) (err error) {
	for _, u := range stale {
		for _, fingerprint := range glob(u.profile, ".fingerprint/*-"+u.hash) {
			err = errors.Join(err, os.RemoveAll(fingerprint))
		}
	}
	return err
}

func glob(folder string, patterns ...string) (files []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, name := range names {
			files = append(files, filepath.Join(folder, name))
		}
	}
	return files
}
