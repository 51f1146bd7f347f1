package gittree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	index, err := r.newIndex()
	if err != nil {
		return "", err
	}
	defer index.remove()
	if err := index.copyFrom(filepath.Join(r.GitDir, "index")); err != nil {
		return "", err
	}
	listing, err := index.git(ctx, nil, "ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	plan := r.planSnapshot(fields(listing))
	for flag, paths := range map[string][]string{"--no-assume-unchanged": plan.assumed, "--no-skip-worktree": plan.skipped} {
		if len(paths) > 0 {
			if _, err := index.git(ctx, nulJoined(paths), "update-index", flag, "-z", "--stdin"); err != nil {
				return "", err
			}
		}
	}
	pathspecs := []string{"."}
	for _, path := range plan.nested {
		pathspecs = append(pathspecs, ":(exclude,literal)"+path)
	}
	if _, err := index.git(ctx, nulJoined(pathspecs), "add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
		return "", fmt.Errorf("cannot read the work tree: %w", err)
	}
	if err := r.addNested(ctx, index, plan.nested); err != nil {
		return "", err
	}
	tree, err := index.writeTree(ctx)
	// An inner repository has a cache of its own, which this one could not vouch for.
	if err == nil && len(plan.nested) == 0 {
		r.keepTree(ctx, tree, fields(listing), began)
	}
	return tree, err
}

type snapshotPlan struct {
	// assumed and skipped carry an index bit that would hide their edits.
	assumed, skipped []string
	// nested are submodules and other repositories inside this one.
	nested []string
}

func (r *Repo) planSnapshot(listing []string) snapshotPlan {
	var plan snapshotPlan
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

// A privateIndex stands in for the user's index during one operation.
type privateIndex struct {
	repo *Repo
	path string
}

func (r *Repo) newIndex() (privateIndex, error) {
	dir, err := os.MkdirTemp(r.private, "tmp-index-")
	return privateIndex{r, filepath.Join(dir, "index")}, err
}

func (x privateIndex) remove() { _ = os.RemoveAll(filepath.Dir(x.path)) }

// copyFrom keeps the modification time, by which git knows which entries are too recent to trust.
func (x privateIndex) copyFrom(source string) error {
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := os.WriteFile(x.path, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(x.path, info.ModTime(), info.ModTime())
}

func (x privateIndex) git(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	return x.repo.git(ctx, []string{"GIT_INDEX_FILE=" + x.path}, stdin, args...)
}

// update takes lines of the form "mode id<TAB>path".
func (x privateIndex) update(ctx context.Context, entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	_, err := x.git(ctx, nulJoined(entries), "update-index", "--add", "--replace", "-z", "--index-info")
	return err
}

func (x privateIndex) writeTree(ctx context.Context) (string, error) {
	out, err := x.git(ctx, nil, "write-tree", "--missing-ok")
	return strings.TrimSpace(string(out)), err
}

func nulJoined(items []string) []byte { return []byte(strings.Join(items, "\x00") + "\x00") }
