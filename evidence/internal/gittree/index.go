package gittree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A privateIndex stands in for the user's index during one operation.
type privateIndex struct {
	repo *Repo
	path string
}

// buildTree returns the tree of an index that starts empty, once fill has had it.
func (r *Repo) buildTree(ctx context.Context, fill func(privateIndex) error) (string, error) {
	dir, err := os.MkdirTemp(r.private, "tmp-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	index := privateIndex{r, filepath.Join(dir, "index")}
	if err := fill(index); err != nil {
		return "", err
	}
	out, err := index.git(ctx, nil, "write-tree", "--missing-ok")
	return strings.TrimSpace(string(out)), err
}

// copyFrom keeps the modification time, by which git knows which entries are too recent to trust.
func (x privateIndex) copyFrom(source string) error {
	info, err := os.Stat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if err := os.WriteFile(x.path, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(x.path, info.ModTime(), info.ModTime())
}

func (x privateIndex) git(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	return x.repo.git(ctx, []string{"GIT_INDEX_FILE=" + x.path}, stdin, args...)
}

// update takes lines of the form "mode id<TAB>path".
func (x privateIndex) update(ctx context.Context, entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	_, err := x.git(ctx, nulJoined(entries), "update-index", "--add", "--replace", "-z", "--index-info")
	return err
}

func nulJoined(items []string) []byte { return []byte(strings.Join(items, "\x00") + "\x00") }
