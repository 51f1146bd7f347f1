package lab

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/plumbing"
)

// A scratchCopy is a folder in which other trees than the judged one run, held by one lab at a time.
// Between runs it holds only a tree and its compilers' caches.
type scratchCopy struct {
	// Dir is the copy's root. It lies two folders deep in the slot's "tree", with the names that lead to the work tree.
	Dir string

	workspace *evidence.Workspace
	slot      string
	lock      *flock.Flock
	holds     git.Checkout
	means     means
	shelf     shelf
	// clones says that dependencies are copied, and not shared.
	clones bool
	// soiled says that something could not be removed after a run.
	soiled bool
	// temp is the commands' temporary folder, if they need one of their own. It is not in the slot, since a socket's path must be short.
	temp string
}

// The entries of a slot. Whatever else is there goes after each run.
const (
	slotTree, slotCaches = "tree", "caches"
	// slotCleared is there while the slot holds none of the user's ignored files.
	slotCleared = "cleared"
)

// acquireCopy takes the first copy that no other process holds, of those whose name has a prefix.
func acquireCopy(workspace *evidence.Workspace, prefix string) (*scratchCopy, error) {
	home, err := filepath.EvalSymlinks(workspace.Home)
	if err != nil {
		return nil, err
	}
	for n := 0; ; n++ {
		slot := filepath.Join(home, "scratch", prefix+strconv.Itoa(n))
		if err := os.MkdirAll(slot, 0o700); err != nil {
			return nil, err
		}
		lock := flock.New(slot + ".lock")
		if free, err := lock.TryLock(); err != nil {
			return nil, err
		} else if !free {
			continue
		}
		c := &scratchCopy{workspace: workspace, slot: slot, lock: lock, shelf: shelf{dir: filepath.Join(slot, "shelf")}}
		c.Dir, _ = c.mirrored(workspace.Root)
		if err = removeUncleared(slot); err == nil {
			c.means, err = chooseMeans(slot)
		}
		if c.clones = c.means == unconfined; err != nil {
			return nil, errors.Join(err, lock.Close())
		}
		return c, nil
	}
}

// mirrored gives the place in the slot of a path near the work tree, so that `../x` means in the copy what it does there.
func (c *scratchCopy) mirrored(path string) (string, bool) {
	name, near := disk.Inside(c.surroundings(), path)
	return filepath.Join(c.slot, slotTree, name), near
}

func (c *scratchCopy) surroundings() string { return filepath.Dir(filepath.Dir(c.workspace.Root)) }

// checkout makes the copy hold a tree and nothing else.
func (c *scratchCopy) checkout(ctx context.Context, tree evidence.TreeID) (err error) {
	if err := os.RemoveAll(filepath.Join(c.slot, slotCleared)); err != nil {
		return err
	}
	// Whatever ran here last may have left anything behind, so a failure is tried again from nothing.
	for range 2 {
		c.holds, err = plumbing.Of(c.workspace).Checkout(ctx, tree, c.Dir)
		if err == nil {
			err = plumbing.Of(c.workspace).Clean(ctx, c.Dir, c.holds, all.Footprint().WarmCaches.List())
		}
		if err == nil || disk.RemoveAll(c.Dir) != nil {
			break
		}
	}
	return err
}

// clear removes the ignored files that a run was given, and all that it wrote.
func (c *scratchCopy) clear(ctx context.Context, tree evidence.TreeID) {
	var err error
	if c.temp != "" {
		err, c.temp = disk.RemoveAll(c.temp), ""
	}
	c.shelf.keepUnchanged()
	if c.checkout(context.WithoutCancel(ctx), tree) != nil {
		err = errors.Join(err, disk.RemoveAll(c.Dir))
	}
	for path := c.Dir; path != c.slot; path = filepath.Dir(path) {
		err = errors.Join(err, removeBeside(path, filepath.Join(c.slot, slotCaches), c.shelf.dir))
	}
	c.soiled = c.soiled || err != nil
}

// release empties the shelf, and lets others use the copy. One that could not be cleared is left to [clearAbandoned].
func (c *scratchCopy) release() {
	if disk.RemoveAll(c.shelf.dir) == nil && !c.soiled {
		_ = os.WriteFile(filepath.Join(c.slot, slotCleared), nil, 0o600)
	}
	_ = c.lock.Close()
}

// removeBeside empties the folder that holds the first path, but for the paths given.
func removeBeside(kept ...string) (err error) {
	entries, _ := os.ReadDir(filepath.Dir(kept[0]))
	for _, entry := range entries {
		if path := filepath.Join(filepath.Dir(kept[0]), entry.Name()); !slices.Contains(kept, path) {
			err = errors.Join(err, disk.RemoveAll(path))
		}
	}
	return err
}

func removeUncleared(slot string) error {
	cleared := filepath.Join(slot, slotCleared)
	if _, err := os.Stat(cleared); err == nil {
		return nil
	}
	if err := removeBeside(filepath.Join(slot, slotCaches)); err != nil {
		return err
	}
	return os.WriteFile(cleared, nil, 0o600)
}

// clearAbandoned empties the copies in which a flow was killed, or an earlier release ran.
func clearAbandoned(workspace *evidence.Workspace) {
	entries, _ := os.ReadDir(filepath.Join(workspace.Home, "scratch"))
	for _, entry := range entries {
		slot := filepath.Join(workspace.Home, "scratch", entry.Name())
		if _, err := os.Stat(filepath.Join(slot, slotCleared)); err == nil || !entry.IsDir() {
			continue
		}
		lock := flock.New(slot + ".lock")
		if free, _ := lock.TryLock(); free {
			_ = removeUncleared(slot) // The next judgement tries again.
		}
		_ = lock.Close()
	}
}
