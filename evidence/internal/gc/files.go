package gc

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/statedir"
)

type file struct {
	path string
	size int64
}

// matching is filepath.Glob below a folder whose own name is no pattern.
func matching(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}

func listBlobs(home string) (map[string]file, error) {
	blobs := map[string]file{}
	for _, path := range matching(home, "blobs/??/*") {
		if info, err := os.Lstat(path); err == nil {
			blobs[filepath.Base(path)] = file{path, info.Size()}
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return blobs, nil
}

func (c *Collector) sweepBlobs(needed *marks, horizon time.Time) (err error) {
	for digest, blob := range c.blobs {
		if !needed.blobs[digest] {
			err = errors.Join(err, c.removeIfOlder(blob, horizon))
		}
	}
	return err
}

func (c *Collector) sweepObjects(needed *marks, horizon time.Time) (err error) {
	for path, size := range c.objects.Files {
		if !needed.objects[path] {
			err = errors.Join(err, c.removeIfOlder(file{path, size}, horizon))
		}
	}
	for _, index := range matching(c.Home, "objects/pack/pack-*") {
		pack := strings.TrimSuffix(index, filepath.Ext(index)) + ".pack"
		_, wasThere := c.objects.Files[pack]
		if _, statErr := os.Stat(pack); wasThere && errors.Is(statErr, fs.ErrNotExist) {
			err = errors.Join(err, os.Remove(index))
		}
	}
	return err
}

// removeIfOlder looks at the time once more after moving the file aside, since another process that
// stores the same content renews the file, and may do so at any moment.
func (c *Collector) removeIfOlder(f file, horizon time.Time) error {
	isOld := func(path string) bool {
		info, err := os.Lstat(path)
		return err == nil && !info.ModTime().After(horizon)
	}
	if !isOld(f.path) {
		c.tally.KeptBytes += f.size
		return nil
	}
	if !c.DryRun {
		aside := filepath.Join(c.Home, "tmp-gc")
		if err := os.Rename(f.path, aside); err != nil {
			return err
		} else if !isOld(aside) {
			c.tally.KeptBytes += f.size
			return os.Rename(aside, f.path)
		} else if err := os.Remove(aside); err != nil {
			return err
		}
	}
	c.tally.FreedBytes += f.size
	return nil
}

// sweepLitter removes what killed processes and ended conversations left.
func (c *Collector) sweepLitter(kept []root) (err error) {
	for _, pattern := range []string{"tmp-*", "blobs/tmp-*", "objects/*/tmp_*", "objects/tmp_*", "stat-cache/*"} {
		for _, path := range matching(c.Home, pattern) {
			if size, used := measure(path); c.Now.Sub(used) > unfinishedLife {
				err = errors.Join(err, c.removeAll(path, size))
			}
		}
	}
	remembered := map[string]bool{}
	for _, r := range kept {
		remembered[r.key+".lock"] = true
	}
	for _, path := range matching(c.Home, "conversations/*.lock") {
		if _, made := measure(path); !remembered[filepath.Base(path)] && c.Now.Sub(made) > unfinishedLife {
			err = errors.Join(err, ifFree(path, func() error { return c.removeAll(path, 0) }))
		}
	}
	for _, path := range matching(c.Home, "background/*") {
		if _, made := measure(path); c.Now.Sub(made) > unfinishedLife {
			err = errors.Join(err, ifFree(path, func() error { return c.removeAll(path, 0) }))
		}
	}
	return err
}

// sweepScratch keeps the scratch copies and tools' caches, which only save time, that were used lately and fit beside the evidence.
func (c *Collector) sweepScratch() (err error) {
	for _, slot := range slices.DeleteFunc(matching(c.Home, "scratch/*"), func(path string) bool { return strings.HasSuffix(path, ".lock") }) {
		err = errors.Join(err, c.sweepFolder(slot, slot+".lock"))
	}
	caches := statedir.CachesOf(c.Home)
	for _, folder := range slices.Concat(matching(caches.Stored, "*"), matching(caches.Confined, "*")) {
		err = errors.Join(err, c.sweepFolder(folder, caches.Lock))
	}
	return err
}

func (c *Collector) sweepFolder(folder, lock string) error {
	size, used := measure(folder)
	if c.tally.KeptBytes += size; c.tally.KeptBytes <= c.MaxSize && c.Now.Sub(used) <= min(c.MaxAge, unfinishedLife) {
		return nil
	}
	return ifFree(lock, func() error {
		c.tally.KeptBytes -= size
		return c.removeAll(folder, size)
	})
}

func ifFree(lockPath string, work func() error) error {
	lock := flock.New(lockPath)
	defer lock.Close()
	if free, err := lock.TryLock(); !free {
		return err
	}
	return work()
}

// measure gives the size of a file or a folder, and when anything in it last changed. It follows no link.
func measure(path string) (size int64, changed time.Time) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			if info.Mode().IsRegular() {
				size += info.Size()
			}
			if info.ModTime().After(changed) {
				changed = info.ModTime()
			}
		}
		return nil
	})
	return size, changed
}

func (c *Collector) removeAll(path string, size int64) error {
	if c.tally.FreedBytes += size; c.DryRun {
		return nil
	}
	return disk.RemoveAll(path)
}
