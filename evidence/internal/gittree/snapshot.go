package gittree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Snapshot returns the tree of the tracked and the untracked, not ignored files as they are on disk.
func (r *Repo) Snapshot(ctx context.Context) (string, error) {
	if tree, ok := r.cachedTree(); ok {
		return tree, nil
	}
	began := time.Now()
	var plan snapshotPlan
	tree, err := r.buildTree(ctx, func(index privateIndex) error {
		if err := index.copyFrom(filepath.Join(r.GitDir, "index")); err != nil {
			return err
		}
		listing, err := index.git(ctx, nil, "ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard")
		if err != nil {
			return err
		}
		plan = r.planSnapshot(fields(listing))
		return r.addWorkTree(ctx, index, plan)
	})
	// An inner repository has a cache of its own, which this one could not vouch for.
	if err == nil && len(plan.nested) == 0 {
		r.keepTree(ctx, tree, plan.listing, began)
	}
	return tree, err
}

func (r *Repo) addWorkTree(ctx context.Context, index privateIndex, plan snapshotPlan) error {
	for flag, paths := range map[string][]string{"--no-assume-unchanged": plan.assumed, "--no-skip-worktree": plan.skipped} {
		if len(paths) > 0 {
			if _, err := index.git(ctx, nulJoined(paths), "update-index", flag, "-z", "--stdin"); err != nil {
				return err
			}
		}
	}
	pathspecs := []string{"."}
	for _, path := range plan.nested {
		pathspecs = append(pathspecs, ":(exclude,literal)"+path)
	}
	if _, err := index.git(ctx, nulJoined(pathspecs), "add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return fmt.Errorf("cannot read the work tree: %w", err)
	}
	return r.addNested(ctx, index, plan.nested)
}

type snapshotPlan struct {
	listing []string
	// assumed and skipped carry an index bit that would hide their edits.
	assumed, skipped []string
	// nested are submodules and other repositories inside this one.
	nested []string
}

func (r *Repo) planSnapshot(listing []string) snapshotPlan {
	plan := snapshotPlan{listing: listing}
	exists := func(path string) bool {
		_, err := os.Lstat(filepath.Join(r.Root, path))
		return err == nil
	}
	for _, entry := range listing {
		tag, rest := entry[0], entry[2:]
		if tag == '?' {
			if dir, ok := strings.CutSuffix(rest, "/"); ok {
				plan.nested = append(plan.nested, dir)
			}
			continue
		}
		_, path, _ := strings.Cut(rest, "\t")
		if strings.HasPrefix(rest, submoduleMode) && exists(path+"/.git") {
			plan.nested = append(plan.nested, path)
		}
		if tag >= 'a' && tag <= 'z' {
			plan.assumed = append(plan.assumed, path)
		}
		// An absent file with this bit is outside a sparse checkout, not deleted.
		if (tag == 'S' || tag == 's') && exists(path) {
			plan.skipped = append(plan.skipped, path)
		}
	}
	return plan
}

const submoduleMode = "160000"

// addNested records each inner repository by its commit or, if it has edits, by its own snapshot,
// so that an edit in a submodule makes evidence stale too.
func (r *Repo) addNested(ctx context.Context, index privateIndex, paths []string) error {
	var entries []string
	for _, path := range paths {
		inner, err := Find(ctx, filepath.Join(r.Root, path))
		if err != nil || inner.Root == r.Root || inner.Format != r.Format {
			continue
		}
		inner.private = r.private
		id, err := inner.Snapshot(ctx)
		if err != nil {
			return err
		}
		head, _ := inner.Git(ctx, "rev-parse", "HEAD", "HEAD^{tree}")
		if ids := strings.Fields(string(head)); len(ids) == 2 && ids[1] == id {
			id = ids[0]
		}
		entries = append(entries, submoduleMode+" "+id+"\t"+path)
	}
	return index.update(ctx, entries)
}
