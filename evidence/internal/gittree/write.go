package gittree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
)

// Trees is a repository whose trees have IDs of the caller's own type.
type Trees[ID ~string] struct{ *Repo }

// Staged returns the tree that `git commit` would record now, and leaves the index alone. Inside a git
// hook that is the index which GIT_INDEX_FILE names, as for `git commit -a`.
func (r Trees[ID]) Staged(ctx context.Context) (ID, error) {
	source := disk.Abs(r.Root, cmp.Or(os.Getenv("GIT_INDEX_FILE"), filepath.Join(r.GitDir, "index")))
	tree, err := r.buildTree(ctx, func(index privateIndex) error { return index.copyFrom(source) })
	return ID(tree), err
}

// Apply makes the edits that lead from one tree to another in the work tree: all of them, or none. Other edits stay.
func (r Trees[ID]) Apply(ctx context.Context, from, to ID) error {
	patch, err := r.Patch(ctx, string(from), string(to))
	if err != nil || len(patch) == 0 {
		return err
	}
	_, err = r.git(ctx, nil, patch, "apply", "--whitespace=nowarn", "-")
	return err
}

// Compose returns base with the listed paths as they are in donor (absent, if absent there),
// and then the given contents.
func (r Trees[ID]) Compose(ctx context.Context, base, donor ID, paths []string, contents map[string][]byte) (ID, error) {
	if len(paths) == 0 && len(contents) == 0 {
		return base, nil
	}
	entries, err := r.List(ctx, string(donor))
	if err != nil {
		return "", err
	}
	donated := make(map[string]Entry, len(entries))
	for _, entry := range entries {
		donated[entry.Path] = entry
	}
	var updates []string
	for _, path := range paths {
		if entry, ok := donated[path]; ok {
			updates = append(updates, entry.Mode+" "+entry.ID+"\t"+path)
		} else {
			updates = append(updates, "0 "+strings.Repeat("0", len(base))+"\t"+path)
		}
	}
	for path, content := range contents {
		id, err := r.line(ctx, nil, append([]byte{}, content...), "hash-object", "-w", "--no-filters", "--stdin")
		if err != nil {
			return "", err
		}
		mode := "100644"
		if donated[path].Mode == "100755" {
			mode = "100755"
		}
		updates = append(updates, mode+" "+id+"\t"+path)
	}
	tree, err := r.buildTree(ctx, func(index privateIndex) error {
		if _, err := index.git(ctx, nil, "read-tree", string(base)); err != nil {
			return err
		}
		return index.update(ctx, updates)
	})
	return ID(tree), err
}

// Pack returns, in git's pack format, what a clone that has the known trees lacks of tree.
func (r Trees[ID]) Pack(ctx context.Context, tree ID, known []ID) ([]byte, error) {
	lines := lists.Map(append([]ID{tree, "--not"}, known...), func(id ID) string { return string(id) + "\n" })
	return r.git(ctx, nil, []byte(strings.Join(lines, "")), "pack-objects", "--quiet", "--revs", "--no-sparse", "--stdout")
}

// Unpack puts the objects that Pack gave on another machine in the private folder.
func (r *Repo) Unpack(ctx context.Context, pack []byte) error {
	_, err := r.git(ctx, nil, pack, "unpack-objects", "-q")
	return err
}
