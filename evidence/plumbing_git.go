package evidence

import (
	"context"
	"strings"

	"github.com/flow/flow/evidence/internal/gittree"
	"github.com/flow/flow/internal/plumbing"
)

// gitPlumbing is what flow's own packages do with a workspace beyond its public methods, through plumbing.Of.
type gitPlumbing struct{ repo *gittree.Repo }

type gitHandle = plumbing.Handle[gitPlumbing]

// Git runs a git command in the work tree with flow's snapshots in reach, and returns its output.
// Objects that it writes go to flow's folder, so it must not be used to move the user's refs.
func (g gitPlumbing) Git(ctx context.Context, args ...string) ([]byte, error) {
	return g.repo.Git(ctx, args...)
}

// Head returns the commit that is checked out, or "" before the first one.
func (g gitPlumbing) Head(ctx context.Context) string {
	out, _ := g.repo.Git(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	return strings.TrimSpace(string(out))
}

// Staged returns the tree that `git commit` would record now, inside a git hook too. It leaves the index alone.
func (g gitPlumbing) Staged(ctx context.Context) (TreeID, error) {
	tree, err := g.repo.Staged(ctx)
	return TreeID(tree), err
}

// Ignored lists the work tree's ignored files, and its ignored folders with a closing slash.
func (g gitPlumbing) Ignored(ctx context.Context) ([]string, error) { return g.repo.Ignored(ctx) }

// Apply makes in the work tree the edits that lead from one tree to another. Other edits stay.
// If any of them is in the way, nothing is changed.
func (g gitPlumbing) Apply(ctx context.Context, from, to TreeID) error {
	return g.repo.Apply(ctx, string(from), string(to))
}

// Compose returns a tree that is base, but with paths as they are in donor and with the given contents.
func (g gitPlumbing) Compose(ctx context.Context, base, donor TreeID, paths []string, contents map[string][]byte) (TreeID, error) {
	if len(paths) == 0 && len(contents) == 0 {
		return base, nil
	}
	tree, err := g.repo.Compose(ctx, string(base), string(donor), paths, contents)
	return TreeID(tree), err
}

// Patched returns the tree that a patch makes of base, and keeps it as a snapshot. The work tree is left alone.
func (g gitPlumbing) Patched(ctx context.Context, base TreeID, patch []byte) (TreeID, error) {
	tree, err := g.repo.Patched(ctx, string(base), patch)
	return TreeID(tree), err
}

// Checkout writes a tree's files to dir, which becomes a repository of its own with this one's
// history in reach. Called again, it rewrites only the files that differ.
func (g gitPlumbing) Checkout(ctx context.Context, tree TreeID, dir string) error {
	return g.repo.Checkout(ctx, string(tree), dir)
}

// Pack returns, in git's pack format, what a clone that has the known trees lacks of tree.
func (g gitPlumbing) Pack(ctx context.Context, tree TreeID, known []TreeID) ([]byte, error) {
	ids := make([]string, len(known))
	for i, id := range known {
		ids[i] = string(id)
	}
	return g.repo.Pack(ctx, string(tree), ids)
}

// Unpack adds what Pack gave on another machine to this workspace's snapshots.
func (g gitPlumbing) Unpack(ctx context.Context, pack []byte) error { return g.repo.Unpack(ctx, pack) }
