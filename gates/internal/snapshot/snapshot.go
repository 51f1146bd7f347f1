// Package snapshot reads one tree lazily, for the parts of the judge that only look at files.
package snapshot

import (
	"context"
	"sync"

	"github.com/flow/flow/evidence"
)

// A Tree is a view of one snapshot, safe for concurrent use.
type Tree struct {
	ID evidence.TreeID
	// Files lists the tree, once.
	Files func() ([]evidence.File, error)

	paths func() []string
	read  func(path string) ([]byte, error)
}

// Open reads nothing yet. The view is valid for as long as ctx is.
func Open(ctx context.Context, workspace *evidence.Workspace, id evidence.TreeID) *Tree {
	tree := &Tree{
		ID:    id,
		Files: sync.OnceValues(func() ([]evidence.File, error) { return workspace.Files(ctx, id) }),
		read:  func(path string) ([]byte, error) { return workspace.ReadFile(ctx, id, path) },
	}
	tree.paths = sync.OnceValue(func() []string {
		files, _ := tree.Files()
		paths := make([]string, len(files))
		for i, file := range files {
			paths[i] = file.Path
		}
		return paths
	})
	return tree
}

// Paths lists the files. It is empty if the tree cannot be read, which Files reports.
func (t *Tree) Paths() []string { return t.paths() }

// ReadFile returns a file's content.
func (t *Tree) ReadFile(path string) ([]byte, error) { return t.read(path) }

// Text returns a file's content, or "" if it is absent or too large.
func (t *Tree) Text(path string) string {
	content, _ := t.read(path)
	return string(content)
}
