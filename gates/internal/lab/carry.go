package lab

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/work"
)

// Past these limits ignored files are left out. A comparison that needed them then fails its control run.
const (
	maxCopiedBytes = 256 << 20
	maxCopiedFiles = 20_000
)

// A carrier brings ignored paths into a copy. It keeps its first error.
type carrier struct {
	from, to  string
	omitted   []string
	bytesLeft int64
	filesLeft int
	err       error
}

func (c *carrier) fail(err error) {
	// Files come and go in a live work tree, and the tree's own files win over ignored ones.
	if c.err == nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrPermission) {
		c.err = err
	}
}

func (c *carrier) carry(ignored string) {
	name := strings.TrimSuffix(ignored, "/")
	from, to := filepath.Join(c.from, name), filepath.Join(c.to, name)
	info, err := os.Lstat(from)
	if err != nil || slices.Contains(c.omitted, ignored) || c.filesLeft <= 0 {
		return
	}
	if work.IsLeftOut(c.from, ignored) && !work.IsLinked(c.from, ignored) {
		return
	}
	c.fail(os.MkdirAll(filepath.Dir(to), 0o755))
	switch {
	case all.Footprint().Modules.Has(path.Base(name)):
		c.modules(name)
	case work.IsLinked(c.from, ignored):
		c.fail(os.Symlink(from, to))
	case info.IsDir():
		c.fail(os.MkdirAll(to, 0o755))
		for _, entry := range c.entries(name) {
			if entry.IsDir() {
				c.carry(name + "/" + entry.Name() + "/")
			} else {
				c.carry(name + "/" + entry.Name())
			}
		}
	case info.Mode()&fs.ModeSymlink != 0:
		c.link(name)
	case info.Mode().IsRegular() && info.Size() <= c.bytesLeft:
		// A copy and not a link, since a check may write to it.
		c.bytesLeft, c.filesLeft = c.bytesLeft-info.Size(), c.filesLeft-1
		if err := copyFile(from, to, info.Mode()); err != nil {
			c.fail(err)
			return
		}
		// Older than any source, so that a build never takes it for up to date.
		c.fail(os.Chtimes(to, longAgo, longAgo))
	}
}

var longAgo = time.Unix(1e9, 0)

func (c *carrier) entries(folder string) []fs.DirEntry {
	entries, err := os.ReadDir(filepath.Join(c.from, folder))
	if err != nil {
		c.fail(err)
	}
	return entries
}

// modules makes a folder of links to the installed packages.
func (c *carrier) modules(folder string) {
	c.fail(os.MkdirAll(filepath.Join(c.to, folder), 0o755))
	for _, entry := range c.entries(folder) {
		switch name := entry.Name(); {
		case slices.Contains([]string{".cache", ".vite", ".vite-temp", ".vitest", ".tmp"}, name):
		case strings.HasPrefix(name, "@") || name == ".bin":
			c.modules(folder + "/" + name)
		case entry.Type().IsRegular() && strings.HasPrefix(name, "."):
			c.fail(copyFile(filepath.Join(c.from, folder, name), filepath.Join(c.to, folder, name), 0o644))
		default:
			c.link(folder + "/" + name)
		}
	}
}

// link points at the original, unless that leads to the repository's own files, as a workspace
// package does: then it points at the copy's.
func (c *carrier) link(name string) {
	target, err := filepath.EvalSymlinks(filepath.Join(c.from, name))
	if err != nil {
		return
	}
	inside, _ := filepath.Rel(c.from, target)
	if filepath.IsLocal(inside) && !slices.ContainsFunc(strings.Split(filepath.ToSlash(inside), "/"), all.Footprint().Modules.Has) {
		target = filepath.Join(c.to, inside)
	}
	c.fail(os.Symlink(target, filepath.Join(c.to, name)))
}

// linkEntries fills a submodule's folder.
func (c *carrier) linkEntries(folder string) {
	for _, entry := range c.entries(folder) {
		if entry.Name() != ".git" {
			c.fail(os.Symlink(filepath.Join(c.from, folder, entry.Name()), filepath.Join(c.to, folder, entry.Name())))
		}
	}
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
