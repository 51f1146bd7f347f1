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
		r.noteWithheld(snapshotPlan{})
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
		kept, withheld, err := r.withhold(ctx, fields(listing))
		if err != nil {
			return err
		}
		plan = r.planSnapshot(kept)
		plan.withheld = withheld
		return r.addWorkTree(ctx, index, plan)
	})
	r.noteWithheld(plan)
	// An inner repository has a cache of its own, which this one could not vouch for. Nor does it cover what is withheld.
	if err == nil && len(plan.nested)+len(plan.withheld) == 0 {
		r.keepTree(ctx, tree, plan.listing, began)
	}
	return tree, err
}

func (r *Repo) addWorkTree(ctx context.Context, index privateIndex, plan snapshotPlan) error {
	flags := map[string][]string{"--no-assume-unchanged": plan.assumed, "--no-skip-worktree": plan.skipped, "--force-remove": plan.withheld}
	for flag, paths := range flags {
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
	var err error
	if len(plan.withheld) == 0 {
		_, err = index.git(ctx, nulJoined(pathspecs), "add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul")
	} else {
		err = addNamed(ctx, index, pathspecs, plan.untracked)
	}
	if err != nil {
		return fmt.Errorf("cannot read the work tree: %w", err)
	}
	return r.addNested(ctx, index, plan.nested)
}

// addNamed adds the tracked files and the untracked ones that are named. To exclude the others would take a pathspec each,
// and git tries each pathspec on each file.
func addNamed(ctx context.Context, index privateIndex, pathspecs, untracked []string) error {
	if len(untracked) > 0 {
		if _, err := index.git(ctx, nulJoined(untracked), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return err
		}
	}
	// With no pathspec but exclusions, an empty index is no error.
	_, err := index.git(ctx, nil, append([]string{"add", "--update", "--"}, pathspecs[1:]...)...)
	return err
}

// pathOf takes the path from a line of a listing.
func pathOf(entry string) string {
	if entry[0] == '?' {
		return entry[2:]
	}
	_, path, _ := strings.Cut(entry, "\t")
	return path
}

type snapshotPlan struct {
	// listing has no line for a path that is withheld.
	listing, untracked, withheld []string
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
			} else {
				plan.untracked = append(plan.untracked, rest)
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

// inner returns the repository at a path, or nil if there is none that a snapshot can hold.
func (r *Repo) inner(ctx context.Context, path string) *Repo {
	inner, err := Find(ctx, filepath.Join(r.Root, path))
	if err != nil || inner.Root != filepath.Join(r.Root, path) || inner.Format != r.Format {
		return nil
	}
	inner.private, inner.filter, inner.outer = r.private, r.filter, r
	return inner
}

// addNested records each inner repository by its commit or, if it has edits, by its own snapshot,
// so that an edit in a submodule makes evidence stale too.
func (r *Repo) addNested(ctx context.Context, index privateIndex, paths []string) error {
	var entries []string
	for _, path := range paths {
		inner := r.inner(ctx, path)
		if inner == nil {
			continue
		}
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
