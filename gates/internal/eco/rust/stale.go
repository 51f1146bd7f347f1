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
	"github.com/flow/flow/internal/disk"
)

// A staleUnit is a build that Cargo takes for fresh, although a source has changed since.
type staleUnit struct {
	// profile is the folder that holds it, such as target/debug, and hash ends the names of its files.
	profile, hash string
	source        string
	// isOutside means that the source lies outside the workspace's folder.
	isOutside bool
	changed   time.Time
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
	for _, source := range sources {
		for _, start := range starts {
			file := disk.Abs(start, source)
			if edit := p.LastEdit(file); edit.Hides(built) {
				stale = append(stale, staleUnit{profile, unit[strings.LastIndex(unit, "-")+1:], file, filepath.IsAbs(source), edit.Actual})
			}
			if filepath.IsAbs(source) {
				break
			}
		}
	}
	return stale
}

// nonMembers lists the crates that lie below a workspace and that it depends on, but that are no part of it.
func nonMembers(crates []string) (found []string) {
	type manifest struct {
		Package   struct{ Name string }
		Workspace *struct{ Exclude []string }
		Patch     map[string]map[string]struct{ Path string }
	}
	read := func(crate string) (m manifest) {
		text, _ := os.ReadFile(filepath.Join(crate, "Cargo.toml"))
		_ = toml.Unmarshal(text, &m) // Cargo will say what is wrong with it.
		return m
	}
	for _, root := range crates {
		lock, err := os.ReadFile(filepath.Join(root, "Cargo.lock"))
		if err != nil {
			continue
		}
		// A lone package is its workspace's only member.
		top, apart := read(root), []string{"."}
		if top.Workspace != nil {
			apart = top.Workspace.Exclude
		}
		for _, patches := range top.Patch {
			for _, patch := range patches {
				apart = append(apart, patch.Path)
			}
		}
		for _, crate := range crates {
			isApart := slices.ContainsFunc(apart, func(folder string) bool { return folder != "" && isIn(filepath.Join(root, folder), crate) })
			if crate != root && isApart && strings.Contains(string(lock), `name = "`+read(crate).Package.Name+`"`) {
				found = append(found, crate)
			}
		}
	}
	return found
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
