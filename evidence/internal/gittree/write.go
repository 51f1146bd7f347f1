package gittree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Patch returns the difference between two trees in the form that `git apply` takes.
func (r *Repo) Patch(ctx context.Context, from, to string) ([]byte, error) {
	return r.Git(ctx, "diff-tree", "-r", "--patch", "--binary", "--find-renames", "--no-ext-diff", "--no-textconv", from, to)
}

// Apply makes the edits that lead from one tree to another in the work tree: all of them, or none.
func (r *Repo) Apply(ctx context.Context, from, to string) error {
	patch, err := r.Patch(ctx, from, to)
	if err != nil || len(patch) == 0 {
		return err
	}
	_, err = r.git(ctx, nil, patch, "apply", "--whitespace=nowarn", "-")
	return err
}

// Compose returns base with the listed paths as they are in donor (absent, if absent there),
// and then the given contents.
func (r *Repo) Compose(ctx context.Context, base, donor string, paths []string, contents map[string][]byte) (string, error) {
	entries, err := r.List(ctx, donor)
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
	return r.buildTree(ctx, func(index privateIndex) error {
		if _, err := index.git(ctx, nil, "read-tree", base); err != nil {
			return err
		}
		return index.update(ctx, updates)
	})
}

// Checkout makes dir a repository of its own whose files are those of tree, with this one's
// history and tags in reach. Files that are already right are left alone, and so are untracked ones.
func (r *Repo) Checkout(ctx context.Context, tree, dir string) error {
	gitDir := filepath.Join(dir, ".git")
	if err := r.mirror(ctx, gitDir); err != nil {
		return err
	}
	// The user's git folder is used for its settings: filters, line ends and attributes.
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(gitDir, "index"), "GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + dir}
	// A lock left by a killed flow; the caller holds the folder.
	_ = os.Remove(filepath.Join(gitDir, "index.lock"))
	_, err := r.git(ctx, env, nil, "-C", dir, "read-tree", "--reset", "-u", tree)
	return err
}

func (r *Repo) mirror(ctx context.Context, gitDir string) error {
	for _, dir := range []string{"objects/info", "refs", "info"} {
		if err := os.MkdirAll(filepath.Join(gitDir, dir), 0o700); err != nil {
			return err
		}
	}
	// This fails where there is no commit, and then there is nothing to list.
	refs, _ := r.Git(ctx, "show-ref", "--head", "--tags")
	head, tags := "ref: refs/heads/main\n", string(refs)
	if first, rest, _ := strings.Cut(tags, "\n"); strings.HasSuffix(first, " HEAD") {
		head, tags = strings.TrimSuffix(first, " HEAD")+"\n", rest
	}
	files := map[string]string{
		"HEAD":                    head,
		"packed-refs":             tags,
		"objects/info/alternates": strings.Join(r.objectDirs(), "\n") + "\n",
		"config":                  fmt.Sprintf("[core]\n\trepositoryformatversion = %s\n", repositoryFormat(r.Format)),
	}
	for _, name := range []string{"shallow", "info/exclude"} {
		if content, err := os.ReadFile(filepath.Join(r.CommonDir, name)); err == nil {
			files[name] = string(content)
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(gitDir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func repositoryFormat(objectFormat string) string {
	if objectFormat == "sha1" {
		return "0"
	}
	return "1\n[extensions]\n\tobjectformat = " + objectFormat
}
