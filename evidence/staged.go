package evidence

import "context"

// Staged returns the tree that `git commit` would record now, inside a git hook too. It leaves the index alone.
func (w *Workspace) Staged(ctx context.Context) (TreeID, error) {
	tree, err := w.repo.Staged(ctx)
	return TreeID(tree), err
}
