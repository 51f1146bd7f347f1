package gittree

import (
	"context"
	"strings"
)

// Pack returns the objects of tree that are in none of the known trees.
func (r *Repo) Pack(ctx context.Context, tree string, known []string) ([]byte, error) {
	revisions := strings.Join(append([]string{tree, "--not"}, known...), "\n") + "\n"
	return r.git(ctx, nil, []byte(revisions), "pack-objects", "--quiet", "--revs", "--no-sparse", "--stdout")
}

// Unpack puts a pack's objects in the private folder.
func (r *Repo) Unpack(ctx context.Context, pack []byte) error {
	_, err := r.git(ctx, nil, pack, "unpack-objects", "-q")
	return err
}
