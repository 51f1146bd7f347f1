package evidence

import (
	"context"

	"github.com/flow/flow/internal/mask"
)

// Snapshot records the work tree as it is on disk. It leaves the index and all else in .git alone.
// An untracked file that was ignored when a run or a turn last began here still counts as ignored.
func (w *Workspace) Snapshot(ctx context.Context) (TreeID, error) {
	tree, err := w.repo.Snapshot(ctx)
	file, stamp := w.repo.Stamp()
	w.secrets.Changed(mask.List{File: file + ".env-files", Stamp: stamp})
	return TreeID(tree), err
}

// Resolve returns the tree of a commit, a tag or a snapshot. Before the first commit, HEAD is the empty tree.
func (w *Workspace) Resolve(ctx context.Context, revision string) (TreeID, error) {
	tree, err := w.repo.Resolve(ctx, revision)
	return TreeID(tree), err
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
		changes[i] = Change(change)
	}
	return changes, err
}

// Patch returns the difference between two trees in the form that `git apply` takes. It is not masked.
func (w *Workspace) Patch(ctx context.Context, from, to TreeID) ([]byte, error) {
	return w.repo.Patch(ctx, string(from), string(to))
}
