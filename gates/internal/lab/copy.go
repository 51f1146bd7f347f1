package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plumbing"
)

// A scratchCopy is a folder in which other trees than the judged one run, held by one lab at a time. It gets the work tree's
// ignored dependencies, redirected to itself, and keeps its place between judgements so that compilers' caches stay warm.
type scratchCopy struct {
	// Dir is the copy's root.
	Dir string
	// Env must be set for commands that run in it. Its PYTHONPATH goes before theirs.
	Env []string

	workspace *evidence.Workspace
	lock      *flock.Flock
}

// acquireCopy takes the first copy that no other process holds.
func acquireCopy(workspace *evidence.Workspace) (*scratchCopy, error) {
	home, err := filepath.EvalSymlinks(workspace.Home)
	if err != nil {
		return nil, err
	}
	for n := 0; ; n++ {
		slot := filepath.Join(home, "scratch", strconv.Itoa(n))
		if err := os.MkdirAll(slot, 0o700); err != nil {
			return nil, err
		}
		lock := flock.New(slot + ".lock")
		if free, err := lock.TryLock(); err != nil {
			return nil, err
		} else if free {
			// Some tools read the project's name from its folder.
			return &scratchCopy{Dir: filepath.Join(slot, filepath.Base(workspace.Root)), workspace: workspace, lock: lock}, nil
		}
	}
}

// load makes the copy hold a tree, and those of the work tree's ignored paths that are listed.
func (c *scratchCopy) load(ctx context.Context, tree *snapshot.Tree, ignored, omitted []string) error {
	if err := c.checkout(ctx, tree.ID); err != nil {
		// Whatever ran here last may have left anything behind.
		if err := os.RemoveAll(c.Dir); err != nil {
			return err
		}
		if err := c.checkout(ctx, tree.ID); err != nil {
			return err
		}
	}
	files, err := tree.Files()
	if err != nil {
		return err
	}
	carrier := carrier{from: c.workspace.Root, to: c.Dir, omitted: omitted, bytesLeft: maxCopiedBytes, filesLeft: maxCopiedFiles}
	for _, file := range files {
		if file.Mode == "160000" {
			carrier.linkEntries(file.Path)
		}
	}
	for _, path := range ignored {
		carrier.carry(path)
	}
	if carrier.err != nil {
		return fmt.Errorf("copying ignored files: %w", carrier.err)
	}
	c.linkSiblings(tree)
	c.Env = nil
	for _, e := range all.Ecosystems() {
		if e.Footprint.CopyEnv != nil {
			env, err := e.Footprint.CopyEnv(eco.Copy{Root: c.workspace.Root, Dir: c.Dir, Paths: tree.Paths()})
			if err != nil {
				return err
			}
			c.Env = append(c.Env, env...)
		}
	}
	return nil
}

func (c *scratchCopy) checkout(ctx context.Context, tree evidence.TreeID) error {
	if err := plumbing.Of(c.workspace).Checkout(ctx, tree, c.Dir); err != nil {
		return err
	}
	clean := []string{"-C", c.Dir, "--git-dir=" + filepath.Join(c.Dir, ".git"), "--work-tree=" + c.Dir, "clean", "-ffdxq"}
	for _, cache := range all.Footprint().WarmCaches.List() {
		clean = append(clean, "-e", "**/"+cache)
	}
	_, err := plumbing.Of(c.workspace).Git(ctx, clean...)
	return err
}

var siblingPath = lazy.Regexp(`[\s"':]\.\./([\w@][\w.@-]*)`)

// linkSiblings keeps dependencies such as `replace x => ../x` working.
func (c *scratchCopy) linkSiblings(tree *snapshot.Tree) {
	for _, manifest := range all.Footprint().PathManifests.List() {
		for _, match := range siblingPath().FindAllStringSubmatch(tree.Text(manifest), -1) {
			_ = os.Symlink(filepath.Join(c.workspace.Root, "..", match[1]), filepath.Join(c.Dir, "..", match[1]))
		}
	}
}

// unsafeInCopy says why commands must not run in a copy, or returns "".
func unsafeInCopy(commands string) string {
	for _, e := range all.Ecosystems() {
		if relinks := e.Footprint.Relinks; relinks != nil && relinks().MatchString(commands) {
			return fmt.Sprintf("it runs `%s`, which would point your installed packages at a scratch copy", relinks().FindString(commands))
		}
	}
	return ""
}
