package conversation

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
)

// trees is [machine.Trees] by git, for the length of one event.
type trees struct {
	ctx       context.Context
	workspace *evidence.Workspace
}

func (t trees) SameFile(a, b evidence.TreeID, path string) bool {
	first, firstErr := t.workspace.ReadFile(t.ctx, a, path)
	second, secondErr := t.workspace.ReadFile(t.ctx, b, path)
	return (firstErr == nil) == (secondErr == nil) && bytes.Equal(first, second)
}

// Transplant leaves base as it is if the edits cannot be made.
func (t trees) Transplant(base, from, to evidence.TreeID, only map[string]bool) evidence.TreeID {
	ctx, workspace := t.ctx, t.workspace
	if from == to || from == "" {
		return base
	} else if base == from && only == nil {
		return to
	}
	edits, err := workspace.Changes(ctx, from, to)
	if err != nil {
		return base
	}
	apart, err := workspace.Changes(ctx, from, base)
	if err != nil {
		return base
	}
	taken := map[string]bool{}
	for _, edit := range edits {
		if only == nil || only[edit.Path] {
			taken[edit.Path] = true
		}
	}
	merged := map[string][]byte{}
	for _, change := range apart {
		if !taken[change.Path] {
			continue
		}
		if content, ok := mergeFile(ctx, workspace, change.Path, base, from, to); ok {
			merged[change.Path] = content
			delete(taken, change.Path)
		}
	}
	if moved, err := plumbing.Of(workspace).Compose(ctx, base, to, slices.Collect(maps.Keys(taken)), merged); err == nil {
		return moved
	}
	return base
}

// mergeFile merges line by line, so that a person's edit to one test does not adopt the agent's edit to
// the next. Where both touch the same lines, the person has seen them and their version stands.
func mergeFile(ctx context.Context, workspace *evidence.Workspace, path string, base, from, to evidence.TreeID) ([]byte, bool) {
	dir, err := os.MkdirTemp(workspace.Home, "tmp-merge-")
	if err != nil {
		return nil, false
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout", "--theirs"}
	for i, tree := range []evidence.TreeID{base, from, to} {
		file := filepath.Join(dir, strconv.Itoa(i))
		content, err := workspace.ReadFile(ctx, tree, path)
		if err != nil || os.WriteFile(file, content, 0o600) != nil {
			return nil, false
		}
		args = append(args, file)
	}
	merged, err := plumbing.Of(workspace).Git(ctx, args...)
	return merged, err == nil
}
