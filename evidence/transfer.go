package evidence

import "context"

// Pack returns, in git's pack format, what a clone that has the known trees lacks of tree.
func (w *Workspace) Pack(ctx context.Context, tree TreeID, known []TreeID) ([]byte, error) {
	ids := make([]string, len(known))
	for i, id := range known {
		ids[i] = string(id)
	}
	return w.repo.Pack(ctx, string(tree), ids)
}

// Unpack adds what [Workspace.Pack] gave on another machine to this workspace's snapshots.
func (w *Workspace) Unpack(ctx context.Context, pack []byte) error { return w.repo.Unpack(ctx, pack) }
