package lab

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
)

// A shelf holds, from one run to the next of a judgement, the clones that no command has changed. Making them takes seconds.
type shelf struct {
	dir string
	// stamps are of the clones in the copy, as they were made.
	stamps map[clone]string
}

func (s *shelf) placeOf(c clone) string { return filepath.Join(s.dir, facts.KeyOf(c.from, c.to)) }

// take puts a clone back in the copy, if the shelf has it.
func (s *shelf) take(c clone) bool { return os.Rename(s.placeOf(c), c.to) == nil }

// note is called before any command runs.
func (s *shelf) note(clones []clone) {
	s.stamps = map[clone]string{}
	for _, c := range clones {
		s.stamps[c] = stampOf(c.to)
	}
}

func (s *shelf) keepUnchanged() {
	for c, stamp := range s.stamps {
		if stampOf(c.to) == stamp && os.MkdirAll(s.dir, 0o700) == nil {
			_ = os.Rename(c.to, s.placeOf(c)) // Otherwise it is cloned again.
		}
	}
	s.stamps = nil
}

// stampOf leaves out the caches that running a package writes beside it.
func stampOf(folder string) string {
	sum := sha256.New()
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			fmt.Fprintln(sum, err)
		} else if entry.IsDir() && path != folder && isPackageCache(entry.Name()) {
			return fs.SkipDir
		} else if info, err := entry.Info(); err == nil && !entry.IsDir() {
			fmt.Fprintln(sum, path, info.Mode(), info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	return string(sum.Sum(nil))
}

func isPackageCache(name string) bool {
	return slices.Contains([]string{".cache", ".vite", ".vite-temp", ".vitest", ".tmp"}, name) || all.Footprint().Compiled.Has(name)
}
