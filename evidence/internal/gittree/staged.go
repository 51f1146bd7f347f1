package gittree

import (
	"context"
	"os"
	"path/filepath"
)

// Staged returns the tree that `git commit` would record now. Inside a git hook that is the index
// which GIT_INDEX_FILE names, as for `git commit -a`.
func (r *Repo) Staged(ctx context.Context) (string, error) {
	source := os.Getenv("GIT_INDEX_FILE")
	if source == "" {
		source = filepath.Join(r.GitDir, "index")
	} else if !filepath.IsAbs(source) {
		source = filepath.Join(r.Root, source)
	}
	index, err := r.newIndex()
	if err != nil {
		return "", err
	}
	defer index.remove()
	if err := index.copyFrom(source); err != nil {
		return "", err
	}
	return index.writeTree(ctx)
}
