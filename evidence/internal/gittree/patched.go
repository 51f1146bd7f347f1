package gittree

import "context"

// Patched returns the tree that a patch makes of base. It writes no file of the work tree.
func (r *Repo) Patched(ctx context.Context, base string, patch []byte) (string, error) {
	index, err := r.newIndex()
	if err != nil {
		return "", err
	}
	defer index.remove()
	if _, err := index.git(ctx, nil, "read-tree", "--end-of-options", base); err != nil {
		return "", err
	}
	if len(patch) > 0 {
		if _, err := index.git(ctx, patch, "apply", "--cached", "--whitespace=nowarn", "-"); err != nil {
			return "", err
		}
	}
	return index.writeTree(ctx)
}
