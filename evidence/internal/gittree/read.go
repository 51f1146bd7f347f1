package gittree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/flow/flow/internal/lists"
)

// MaxFileSize is the largest file that ReadFile returns.
const MaxFileSize = 16 << 20

// ErrTooLarge means that a file is past MaxFileSize.
var ErrTooLarge = errors.New("file is larger than 16 MiB")

// objectReader gives go-git the two object folders and nothing else, so that repository
// settings which it does not understand cannot stop it.
type objectReader struct {
	*filesystem.ObjectStorage
	user *filesystem.ObjectStorage
	// trees are those decoded lately. Without them, reading each file of a folder would decode the folder each time.
	trees map[plumbing.Hash]*object.Tree
}

func (o *objectReader) tree(id plumbing.Hash) (*object.Tree, error) {
	const mostKept = 64
	if known := o.trees[id]; known != nil {
		return known, nil
	}
	tree, err := object.GetTree(o, id)
	if err != nil {
		return nil, err
	} else if len(o.trees) == mostKept {
		clear(o.trees)
	}
	o.trees[id] = tree
	return tree, nil
}

func (*objectReader) AddAlternate(string) error { return errors.ErrUnsupported }

func (o *objectReader) EncodedObject(kind plumbing.ObjectType, id plumbing.Hash) (plumbing.EncodedObject, error) {
	if found, err := o.ObjectStorage.EncodedObject(kind, id); err == nil {
		return found, nil
	}
	return o.user.EncodedObject(kind, id)
}

var errNeedsGit = errors.New("go-git cannot read this object format")

// withTree hands a tree to go-git. Callers fall back to the git program on any error but their own.
func (r *Repo) withTree(id string, use func(*object.Tree) error) error {
	if r.Format != "sha1" {
		return errNeedsGit
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reader == nil {
		open := func(objects string) *filesystem.ObjectStorage {
			return filesystem.NewObjectStorageWithOptions(dotgit.New(osfs.New(filepath.Dir(objects))),
				cache.NewObjectLRU(8*cache.MiByte), filesystem.Options{LargeObjectThreshold: 1 << 20})
		}
		dirs := r.objectDirs()
		r.reader = &objectReader{open(dirs[0]), open(dirs[1]), map[plumbing.Hash]*object.Tree{}}
	}
	tree, err := r.reader.tree(plumbing.NewHash(id))
	if err != nil {
		return err
	}
	return use(tree)
}

// ReadFile returns a file's content in a tree, or fs.ErrNotExist.
func (r *Repo) ReadFile(ctx context.Context, tree, path string) ([]byte, error) {
	var content []byte
	err := r.withTree(tree, func(t *object.Tree) error {
		entry, err := r.findEntry(t, path)
		if err != nil {
			return err
		}
		blob, err := object.GetBlob(r.reader, entry.Hash)
		if err != nil {
			return err
		}
		if blob.Size > MaxFileSize {
			return ErrTooLarge
		}
		reader, err := blob.Reader()
		if err != nil {
			return err
		}
		defer reader.Close()
		content = make([]byte, blob.Size)
		_, err = io.ReadFull(reader, content)
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, ErrTooLarge) {
		content, err = r.readFileWithGit(ctx, tree, path)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return content, nil
}

// findEntry tells an absent path from an object that go-git cannot reach, which Tree.FindEntry does not.
func (r *Repo) findEntry(tree *object.Tree, path string) (object.TreeEntry, error) {
	name, rest, nested := strings.Cut(path, "/")
	i := slices.IndexFunc(tree.Entries, func(e object.TreeEntry) bool { return e.Name == name })
	if i < 0 || tree.Entries[i].Mode == filemode.Submodule || nested != (tree.Entries[i].Mode == filemode.Dir) {
		return object.TreeEntry{}, fs.ErrNotExist
	}
	if !nested {
		return tree.Entries[i], nil
	}
	subtree, err := r.reader.tree(tree.Entries[i].Hash)
	if err != nil {
		return object.TreeEntry{}, err
	}
	return r.findEntry(subtree, rest)
}

func (r *Repo) readFileWithGit(ctx context.Context, tree, path string) ([]byte, error) {
	if !fs.ValidPath(path) {
		return nil, fs.ErrNotExist
	}
	out, err := r.Git(ctx, "--literal-pathspecs", "ls-tree", "-z", "--long", tree, "--", path)
	if err != nil {
		return nil, err
	}
	var mode, kind, id string
	var size int64
	if _, err := fmt.Sscan(string(out), &mode, &kind, &id, &size); err != nil || kind != "blob" {
		return nil, fs.ErrNotExist
	}
	if size > MaxFileSize {
		return nil, ErrTooLarge
	}
	return r.Git(ctx, "cat-file", "blob", id)
}

// An Entry is one file, link or submodule of a tree.
type Entry struct{ Path, Mode, ID string }

// List returns all of a tree's entries, in git's order.
func (r *Repo) List(ctx context.Context, tree string) ([]Entry, error) {
	out, err := r.Git(ctx, "ls-tree", "-r", "-z", tree)
	return lists.Map(fields(out), func(line string) Entry {
		meta, path, _ := strings.Cut(line, "\t")
		return Entry{Path: path, Mode: meta[:6], ID: meta[strings.LastIndexByte(meta, ' ')+1:]}
	}), err
}

// A Change is a path whose entry differs between two trees.
type Change struct {
	Path           string
	Added, Deleted bool
}

// Changes lists the paths that differ, sorted. A rename is a deletion and an addition.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	var changes []Change
	err := r.withTree(from, func(before *object.Tree) error {
		after, err := object.GetTree(r.reader, plumbing.NewHash(to))
		if err != nil {
			return err
		}
		changes, err = r.diffTrees("", before, after)
		return err
	})
	if err != nil {
		out, err := r.Git(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--name-status", from, to)
		if err != nil {
			return nil, err
		}
		changes = nil
		for pair := range slices.Chunk(fields(out), 2) {
			changes = append(changes, Change{Path: pair[1], Added: pair[0] == "A", Deleted: pair[0] == "D"})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes, nil
}

// diffTrees fails on a subtree that cannot be read. go-git's own DiffTree takes that for the end
// of the folder, which would hide changes.
func (r *Repo) diffTrees(prefix string, before, after *object.Tree) ([]Change, error) {
	type key struct {
		name string
		dir  bool
	}
	pairs := map[key][2]object.TreeEntry{}
	for side, tree := range []*object.Tree{before, after} {
		for _, entry := range tree.Entries {
			k := key{entry.Name, entry.Mode == filemode.Dir}
			pair := pairs[k]
			pair[side] = entry
			pairs[k] = pair
		}
	}
	var changes []Change
	for k, pair := range pairs {
		if pair[0] == pair[1] {
			continue
		}
		if !k.dir {
			changes = append(changes, Change{prefix + k.name, pair[0].Name == "", pair[1].Name == ""})
			continue
		}
		subtrees := [2]*object.Tree{{}, {}}
		for side, entry := range pair {
			if entry.Name != "" {
				subtree, err := object.GetTree(r.reader, entry.Hash)
				if err != nil {
					return nil, err
				}
				subtrees[side] = subtree
			}
		}
		inner, err := r.diffTrees(prefix+k.name+"/", subtrees[0], subtrees[1])
		if err != nil {
			return nil, err
		}
		changes = append(changes, inner...)
	}
	return changes, nil
}
