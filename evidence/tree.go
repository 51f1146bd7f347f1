package evidence

import (
	"context"
	"strings"
)

// Snapshot records the work tree as it is on disk. It leaves the index and all else in .git alone.
func (w *Workspace) Snapshot(ctx context.Context) (TreeID, error) {
	tree, err := w.repo.Snapshot(ctx)
	return TreeID(tree), err
}

// Resolve returns the tree of a commit, a tag or a snapshot. Before the first commit, HEAD is the empty tree.
func (w *Workspace) Resolve(ctx context.Context, revision string) (TreeID, error) {
	tree, err := w.repo.Resolve(ctx, revision)
	return TreeID(tree), err
}

// Head returns the commit that is checked out, or "" before the first one.
func (w *Workspace) Head(ctx context.Context) string {
	out, _ := w.repo.Git(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	return strings.TrimSpace(string(out))
}

// A File is one entry of a tree.
type File struct {
	// Path is relative to the root, with forward slashes.
	Path string
	// Mode is git's: 100644, 100755, 120000 for a link, 160000 for a submodule.
	Mode string
	// ID is the git hash of the content.
	ID string
}

// Files lists a tree.
func (w *Workspace) Files(ctx context.Context, tree TreeID) ([]File, error) {
	entries, err := w.repo.List(ctx, string(tree))
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = File(entry)
	}
	return files, err
}

// ReadFile returns a file of up to 16 MiB from a tree. An absent one gives fs.ErrNotExist.
func (w *Workspace) ReadFile(ctx context.Context, tree TreeID, path string) ([]byte, error) {
	return w.repo.ReadFile(ctx, string(tree), path)
}

// A Change is a path that differs between two trees. A rename is a deletion and an addition.
type Change struct {
	Path    string `json:"path"`
	Added   bool   `json:"added,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
}

// Changes lists what differs between two trees, sorted by path.
func (w *Workspace) Changes(ctx context.Context, from, to TreeID) ([]Change, error) {
	found, err := w.repo.Changes(ctx, string(from), string(to))
	changes := make([]Change, len(found))
	for i, change := range found {
		changes[i] = Change{Path: change.Path, Added: !change.Before, Deleted: !change.After}
	}
	return changes, err
}

// Patch returns the difference between two trees in the form that `git apply` takes. It is not masked.
func (w *Workspace) Patch(ctx context.Context, from, to TreeID) ([]byte, error) {
	return w.repo.Patch(ctx, string(from), string(to))
}

// Apply makes in the work tree the edits that lead from one tree to another. Other edits stay.
// If any of them is in the way, nothing is changed.
func (w *Workspace) Apply(ctx context.Context, from, to TreeID) error {
	return w.repo.Apply(ctx, string(from), string(to))
}

// Compose returns a tree that is base, but with paths as they are in donor and with the given contents.
func (w *Workspace) Compose(ctx context.Context, base, donor TreeID, paths []string, contents map[string][]byte) (TreeID, error) {
	if len(paths) == 0 && len(contents) == 0 {
		return base, nil
	}
	tree, err := w.repo.Compose(ctx, string(base), string(donor), paths, contents)
	return TreeID(tree), err
}

// Checkout writes a tree's files to dir, which becomes a repository of its own with this one's
// history in reach. Called again, it rewrites only the files that differ.
func (w *Workspace) Checkout(ctx context.Context, tree TreeID, dir string) error {
	return w.repo.Checkout(ctx, string(tree), dir)
}

// Ignored lists the work tree's ignored files, and its ignored folders with a closing slash.
func (w *Workspace) Ignored(ctx context.Context) ([]string, error) { return w.repo.Ignored(ctx) }
