package lab

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/disk"
)

// mostNeighbours bounds the links for one folder around the work tree.
const mostNeighbours = 300

// bringOutside puts around the copy what lies around the work tree, so that `replace x => ../x` works.
func (l *loaded) bringOutside(ctx context.Context) error {
	if l.clones {
		// A folder comes before what it holds.
		for _, path := range slices.Sorted(slices.Values(slices.Concat(l.outside, environmentsIn(l.env)))) {
			if err := l.cloneOutside(ctx, path); err != nil {
				return err
			}
		}
	}
	if l.means != unconfined {
		l.linkNeighbours()
	}
	return nil
}

func (l *loaded) cloneOutside(ctx context.Context, path string) error {
	real, err := filepath.EvalSymlinks(path)
	if err != nil || within(l.workspace.Root, real) || within(l.workspace.Home, real) || l.moves.follow(path) != path || !disk.Writable(real) {
		return nil
	} else if info, err := os.Stat(real); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		return nil
	}
	if within(real, l.workspace.Root) || within(real, l.workspace.Home) {
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			err = cmp.Or(err, l.cloneOutside(ctx, filepath.Join(path, entry.Name())))
		}
		return err
	}
	to, near := l.mirrored(path)
	// A part of it may have been cloned before.
	if _, err := os.Lstat(to); !near || err == nil {
		to = filepath.Join(l.slot, fmt.Sprint("far", len(l.cloned)), filepath.Base(path))
	}
	l.moves[path] = to
	return l.clone(ctx, real, to)
}

// environmentsIn lists the folders of installed packages that variables name, or whose programs they do.
func environmentsIn(env []string) (folders []string) {
	for _, path := range pathsIn(env) {
		for _, folder := range []string{filepath.Clean(path), filepath.Dir(path)} {
			if work.IsEnvironment(folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

func (l *loaded) linkNeighbours() {
	for _, folder := range []string{l.surroundings(), filepath.Dir(l.workspace.Root)} {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			isNamed := slices.ContainsFunc(l.outside, func(outside string) bool { return within(path, outside) })
			// A tool that looks upwards from the copy would find these twice.
			isSettings := within(folder, l.slot) && entry.IsDir() && strings.HasPrefix(entry.Name(), ".")
			if to, _ := l.mirrored(path); isNamed || len(entries) <= mostNeighbours && !isSettings && !within(path, l.workspace.Home) {
				_ = disk.Link(path, to) // The way to the copy is there already, and so are the clones.
			}
		}
	}
}
