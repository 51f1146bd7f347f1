package lab

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
)

type clone struct{ from, to string }

// An allowance is how much more may be copied.
type allowance struct{ bytes, files int64 }

// take counts a file or a folder against the allowance, if all of it fits.
func (a *allowance) take(path string) bool {
	left := *a
	err := filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		} else if info, err := entry.Info(); err == nil {
			left.bytes, left.files = left.bytes-info.Size(), left.files-1
		}
		if left.bytes < 0 || left.files < 0 {
			return fs.ErrInvalid
		}
		return nil
	})
	if err == nil {
		*a = left
	}
	return err == nil
}

// clone gives the copy its own of something that a gate might write to.
func (l *loaded) clone(ctx context.Context, from, to string) error {
	l.cloned, l.moves[from] = append(l.cloned, clone{from, to}), to
	if err := cmp.Or(context.Cause(ctx), os.MkdirAll(filepath.Dir(to), 0o755)); err != nil || l.shelf.take(clone{from, to}) {
		return err
	} else if !l.dependencies.take(from) {
		return fmt.Errorf("%s is too large to copy, and a gate could change it", from)
	}
	return disk.Clone(from, to)
}

// repoint makes the copy's links, and the paths that installers wrote down in its clones, lead to the copy.
func (l *loaded) repoint(ctx context.Context) (err error) {
	for _, name := range l.holds.Links {
		// It is no link outside the sparse cone, or where the system has none.
		if written, notLink := os.Readlink(filepath.Join(l.Dir, name)); notLink == nil && err == nil {
			err = l.repointLink(ctx, written, filepath.Join(l.workspace.Root, name), filepath.Join(l.Dir, name), l.clones)
		}
	}
	holdPaths := all.Footprint().HoldPaths.List()
	// Each link may add a clone.
	for i := 0; i < len(l.cloned) && err == nil; i++ {
		from, to := l.cloned[i].from, l.cloned[i].to
		err = filepath.WalkDir(to, func(path string, entry fs.DirEntry, err error) error {
			switch name := path[len(to):]; {
			case err != nil:
				return err
			case entry.Type() == fs.ModeSymlink:
				// A linked package is cloned, and a linked interpreter is not.
				target, missing := os.Stat(from + name)
				if written, err := os.Readlink(from + name); err == nil {
					return l.repointLink(ctx, written, from+name, path, missing == nil && target.IsDir())
				}
			case entry.Type().IsRegular() && config.Match(holdPaths, strings.TrimPrefix(filepath.ToSlash(name), "/")):
				return l.moves.file(path, entry)
			}
			return nil
		})
	}
	return err
}

// repointLink makes the link at to lead where it would from its place at from, or to the copy's own of that.
func (l *loaded) repointLink(ctx context.Context, written, from, to string, cloneTarget bool) error {
	target := filepath.Clean(disk.Abs(filepath.Dir(from), written))
	if _, err := os.Lstat(target); err != nil && l.moves.path(target) == target || within(target, filepath.Dir(l.workspace.Root)) {
		return nil // Test data has links to nowhere, and to the top.
	}
	if cloneTarget {
		if err := l.cloneOutside(ctx, target); err != nil {
			return err
		}
	}
	wanted, present := l.moves.follow(target), filepath.Clean(disk.Abs(filepath.Dir(to), written))
	if wanted == present || wanted == target && disk.SameFile(target, present) {
		return nil
	}
	return cmp.Or(os.Remove(to), disk.Link(wanted, to))
}
