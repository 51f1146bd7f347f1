package gittree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/lists"
)

// Checkout makes dir a repository of its own whose files are those of tree, with this one's history and tags in reach.
// It has the work tree's sparse cone, and the tree's own version of each submodule that the work tree has or had.
// Files that are already right are left alone, and so are untracked ones.
func (r Trees[ID]) Checkout(ctx context.Context, tree ID, dir string) (made git.Checkout, err error) {
	err = r.checkout(ctx, string(tree), dir, "", &made)
	return made, err
}

func (r *Repo) checkout(ctx context.Context, tree, dir, prefix string, made *git.Checkout) error {
	if err := r.writeFiles(ctx, tree, dir); err != nil {
		return err
	}
	// The copy is asked, since git cannot be started in a submodule that was removed.
	listing, err := r.Git(ctx, inCheckout(dir, "ls-files", "-z", "--stage")...)
	if err != nil {
		return err
	}
	for _, line := range fields(listing) {
		meta, path, _ := strings.Cut(line, "\t")
		entry := Entry{Path: path, Mode: meta[:6], ID: meta[7 : len(meta)-2]}
		if entry.Mode == "120000" {
			made.Links = append(made.Links, prefix+entry.Path)
		} else if entry.Mode != submoduleMode {
			continue
		} else if inner := r.submodule(ctx, entry.Path); inner != nil {
			name := prefix + entry.Path
			if err := inner.checkout(ctx, entry.ID, filepath.Join(dir, entry.Path), name+"/", made); err != nil {
				return fmt.Errorf("the submodule %s at %.12s: %w", name, entry.ID, err)
			}
			ignored, _ := inner.Ignored(ctx) // One that was removed has no files.
			made.Submodules = append(made.Submodules, name)
			made.Ignored = append(made.Ignored, lists.Map(ignored, func(path string) string { return name + "/" + path })...)
		}
	}
	return nil
}

// submodule opens the repository at a path, or gives nil if the user never checked it out.
func (r *Repo) submodule(ctx context.Context, path string) *Repo {
	if _, err := os.Lstat(filepath.Join(r.Root, path)); err != nil {
		// git keeps the history of one that was removed.
		gitDir := filepath.Join(r.GitDir, "modules", path)
		if _, err := os.Stat(gitDir); err != nil {
			return nil
		}
		return &Repo{Root: gitDir, GitDir: gitDir, CommonDir: gitDir, Format: r.Format, private: r.private}
	}
	return r.inner(ctx, path)
}

func (r *Repo) writeFiles(ctx context.Context, tree, dir string) error {
	gitDir, sparse := filepath.Join(dir, ".git"), r.isSparse(ctx)
	mark := filepath.Join(gitDir, "flow-sparse")
	_, unmarked := os.Stat(mark)
	// A sparse index would go on leaving files out, and a command may have put a link in the place of a folder.
	if unmarked == nil && !sparse || isLink(dir) || isLink(gitDir) {
		if err := disk.RemoveAll(dir); err != nil {
			return err
		}
	}
	if err := r.mirror(ctx, gitDir); err != nil {
		return err
	}
	// The user's git folder is used for its settings: filters, line ends, attributes and the cone.
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(gitDir, "index"), "GIT_DIR=" + r.GitDir, "GIT_WORK_TREE=" + dir}
	inCopy := func(stdin []byte, args ...string) ([]byte, error) {
		return r.git(ctx, env, stdin, append([]string{"-C", dir}, args...)...)
	}
	if _, err := inCopy(nil, "-c", fmt.Sprint("core.sparseCheckout=", sparse), "read-tree", "--reset", "-u", tree); err != nil || !sparse {
		return err
	}
	listing, err := inCopy(nil, "ls-files", "-z", "-t")
	// What the work tree has outside its cone, the copy has too.
	var present []string
	for _, entry := range fields(listing) {
		if path, skipped := strings.CutPrefix(entry, "S "); skipped {
			if _, err := os.Lstat(filepath.Join(r.Root, path)); err == nil {
				present = append(present, path)
			}
		}
	}
	for _, command := range [][]string{{"update-index", "--no-skip-worktree"}, {"checkout-index", "--force", "--index"}} {
		if err == nil && len(present) > 0 {
			_, err = inCopy(nulJoined(present), append(command, "-z", "--stdin")...)
		}
	}
	return cmp.Or(err, os.WriteFile(mark, nil, 0o600))
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func (r *Repo) isSparse(ctx context.Context) bool {
	if _, err := os.Stat(filepath.Join(r.GitDir, "info", "sparse-checkout")); err != nil {
		return false
	}
	// Not through r.git, which turns this setting off.
	out, _ := git.Command{Dir: r.Root}.Output(ctx, "config", "--bool", "core.sparseCheckout")
	return strings.HasPrefix(string(out), "true")
}

func inCheckout(dir string, args ...string) []string {
	return append([]string{"-C", dir, "--git-dir=" + filepath.Join(dir, ".git"), "--work-tree=" + dir}, args...)
}

// Clean removes from a checkout all that is not in its tree, but for the paths that end as one of the kept.
func (r *Repo) Clean(ctx context.Context, dir string, made git.Checkout, kept []string) error {
	for _, inner := range append([]string{""}, made.Submodules...) {
		args := inCheckout(filepath.Join(dir, inner), "clean", "-ffdxq")
		for _, name := range kept {
			args = append(args, "-e", "**/"+name)
		}
		if _, err := r.Git(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) mirror(ctx context.Context, gitDir string) error {
	// A command may have stored objects here, and a killed flow left a lock.
	entries, _ := os.ReadDir(gitDir)
	for _, entry := range entries {
		if entry.Name() != "index" {
			if err := disk.RemoveAll(filepath.Join(gitDir, entry.Name())); err != nil {
				return err
			}
		}
	}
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
		"config":                  "[core]\n\trepositoryformatversion = 0\n",
	}
	if r.Format != "sha1" {
		files["config"] = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = " + r.Format + "\n"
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
