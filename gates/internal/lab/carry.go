package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
)

// longAgo is older than any source, so that a build never takes a copied file for up to date.
var longAgo = time.Unix(1e9, 0)

// bringIgnored gives the copy the work tree's ignored paths, but for caches.
func (l *loaded) bringIgnored(ctx context.Context) error {
	// Through this, a link of the tree's cannot lead a file out of the copy.
	inCopy, err := os.OpenRoot(l.Dir)
	if err != nil {
		return err
	}
	defer inCopy.Close()
	c := carrier{l, inCopy, pathsIn(l.env)}
	for _, ignored := range slices.Concat(l.ignored, l.holds.Ignored) {
		if err := c.carry(ctx, ignored); err != nil {
			return fmt.Errorf("copying ignored files: %w", err)
		}
	}
	return nil
}

// dropCarriedOutput removes what was built from the work tree's code, and what a failed build has not replaced.
func (l *loaded) dropCarriedOutput() {
	outputs := all.Footprint().Outputs.List()
	inCopy, err := os.OpenRoot(l.Dir)
	if err != nil {
		return
	}
	defer inCopy.Close()
	for _, ignored := range slices.Concat(l.ignored, l.holds.Ignored) {
		if name := strings.TrimSuffix(ignored, "/"); config.Match(outputs, name) {
			_ = fs.WalkDir(inCopy.FS(), name, func(file string, _ fs.DirEntry, _ error) error {
				if info, err := inCopy.Lstat(file); err == nil && info.ModTime().Equal(longAgo) {
					return inCopy.Remove(file)
				}
				return nil
			})
		}
	}
}

type carrier struct {
	*loaded
	inCopy *os.Root
	// named are the paths in the commands' variables.
	named []string
}

func (c carrier) carry(ctx context.Context, ignored string) error {
	root, name := c.workspace.Root, strings.TrimSuffix(ignored, "/")
	from, to := filepath.Join(root, name), filepath.Join(c.Dir, name)
	info, err := os.Lstat(from)
	if err != nil || slices.Contains(c.omitted, ignored) || c.isBrought(from) {
		return nil
	}
	isModules := all.Footprint().Modules.Has(path.Base(name))
	isDependency := isModules || work.IsLinked(root, ignored)
	// A cache may hold the programs in use, as .tox does.
	holdsPrograms := slices.ContainsFunc(c.named, func(named string) bool { return path.Base(named) == "bin" && within(from, named) })
	if !isDependency && work.IsLeftOut(root, ignored) && !holdsPrograms || c.inCopy.MkdirAll(path.Dir(name), 0o755) != nil {
		return nil
	}
	// The tree's own files win over ignored ones.
	if present, err := os.Lstat(to); err == nil && (isDependency || !present.IsDir() || !info.IsDir()) {
		return nil
	}
	switch {
	case info.Mode().Type() == fs.ModeSymlink:
		err = c.link(ctx, from, to, isDependency)
	case isDependency && c.clones:
		return c.clone(ctx, from, to)
	case isModules && c.means == landlock:
		c.shared = append(c.shared, name)
		err = c.linkModules(from, to)
	case isDependency:
		err = c.share(name, info)
	case info.IsDir():
		err = c.carryFolder(ctx, name)
	case !info.Mode().IsRegular():
	case c.plain.take(from):
		err = cmp.Or(disk.Clone(from, to), os.Chtimes(to, longAgo, longAgo))
	case c.plain.files > 0 && c.means != unconfined:
		// Too large to copy. A comparison that needs a file which is left out fails its control run.
		c.plain.files -= 200
		err = c.share(name, info)
	}
	// Files come and go in a live work tree.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// isBrought reports whether a path lies in a folder that was shared or cloned whole.
func (c carrier) isBrought(from string) bool {
	holds := func(folder string) bool { return within(folder, from) }
	return slices.ContainsFunc(c.shared, func(name string) bool { return holds(filepath.Join(c.workspace.Root, name)) }) ||
		slices.ContainsFunc(c.cloned, func(c clone) bool { return holds(c.from) })
}

func (c carrier) carryFolder(ctx context.Context, name string) error {
	entries, err := os.ReadDir(filepath.Join(c.workspace.Root, name))
	err = cmp.Or(err, c.inCopy.MkdirAll(name, 0o755))
	for _, entry := range entries {
		inner := name + "/" + entry.Name()
		if entry.IsDir() {
			inner += "/"
		}
		if err == nil && c.plain.files > 0 {
			err = c.carry(ctx, inner)
		}
	}
	return err
}

// link copies a link. One that stands for a folder of packages becomes their clone, if the copy has clones.
func (c carrier) link(ctx context.Context, from, to string, isDependency bool) error {
	target, err := filepath.EvalSymlinks(from)
	if err == nil && c.clones && isDependency && c.moves.path(target) == target {
		c.moves[from] = to
		return c.clone(ctx, target, to)
	}
	name, _ := filepath.Rel(c.Dir, to)
	c.holds.Links = append(c.holds.Links, name)
	return disk.Clone(from, to)
}

// share lets the copy read the original. The overlay mounts it over an empty one.
func (c carrier) share(name string, info fs.FileInfo) error {
	from := filepath.Join(c.workspace.Root, name)
	c.shared, c.moves[from] = append(c.shared, name), from
	switch {
	case c.means != overlay:
		return disk.Link(from, filepath.Join(c.Dir, name))
	case info.IsDir():
		return c.inCopy.Mkdir(name, 0o755)
	}
	return c.inCopy.WriteFile(name, nil, 0o600)
}

// linkModules makes a folder of links to the installed packages, since those of a workspace must lead to the copy's own files.
func (c carrier) linkModules(from, to string) error {
	entries, err := os.ReadDir(from)
	err = cmp.Or(err, os.Mkdir(to, 0o755))
	for _, entry := range entries {
		name := entry.Name()
		from, to := filepath.Join(from, name), filepath.Join(to, name)
		switch target, missing := filepath.EvalSymlinks(from); {
		case err != nil || missing != nil || isPackageCache(name):
		case strings.HasPrefix(name, "@") || name == ".bin":
			err = c.linkModules(from, to)
		case entry.Type().IsRegular() && strings.HasPrefix(name, "."):
			err = disk.Clone(from, to)
		case slices.ContainsFunc(strings.Split(filepath.ToSlash(target), "/"), all.Footprint().Modules.Has):
			err = disk.Link(target, to)
		default:
			err = disk.Link(c.moves.path(target), to)
		}
	}
	return err
}
