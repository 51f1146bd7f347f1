// Package worktree gives a run a linked work tree of its own, and turns what it did into a branch.
package worktree

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/plumbing"
)

// Branch names a run's branch.
func Branch(run evidence.RunID) string { return "flow/" + string(run) }

// Dir is where a run's work tree lies: beside the repository's store, not in it.
func Dir(origin *evidence.Workspace, run evidence.RunID) string {
	return filepath.Join(origin.Home+"-worktrees", string(run))
}

// Open returns a run's work tree, which shares the origin's store. If it is not there, it is made with the files of tree.
func Open(ctx context.Context, origin *evidence.Workspace, run evidence.RunID, commit string, base, tree evidence.TreeID) (*evidence.Workspace, error) {
	dir := Dir(origin, run)
	// Without this mark, the folder is what a crash left half made.
	ready := dir + ".ready"
	if _, err := os.Stat(ready); err == nil {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return evidence.OpenAt(ctx, dir, filepath.Dir(origin.Home))
		}
	}
	if err := Remove(ctx, origin, run); err != nil {
		return nil, err
	}
	if _, err := (git.Command{Dir: origin.Root}).Output(ctx, "worktree", "add", "--quiet", "-B", Branch(run), dir, commit); err != nil {
		return nil, err
	}
	// This matters when the store's folder lies inside the origin.
	if err := os.WriteFile(filepath.Join(filepath.Dir(dir), ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return nil, err
	}
	workspace, err := evidence.OpenAt(ctx, dir, filepath.Dir(origin.Home))
	if err != nil {
		return nil, err
	}
	if err = fill(ctx, origin, workspace, run, base, tree); err == nil {
		err = os.WriteFile(ready, nil, 0o600)
	}
	if err != nil {
		_ = workspace.Close()
		return nil, err
	}
	return workspace, nil
}

func fill(ctx context.Context, origin, workspace *evidence.Workspace, run evidence.RunID, base, tree evidence.TreeID) error {
	committed, err := workspace.Snapshot(ctx)
	if err != nil {
		return err
	}
	if err := plumbing.Of(workspace).Apply(ctx, committed, base); err != nil {
		return err
	}
	if err := Commit(ctx, workspace, run, "Uncommitted work from before the run"); err != nil {
		return err
	}
	if err := plumbing.Of(workspace).Apply(ctx, base, tree); err != nil {
		return err
	}
	return copyDependencies(ctx, origin, workspace.Root)
}

// copyDependencies brings along the ignored folders that hold installed packages. They are copied,
// not linked, since links inside them would lead back to the origin's sources. A Python environment
// names its own place, and cannot be moved.
func copyDependencies(ctx context.Context, origin *evidence.Workspace, dir string) error {
	ignored, err := plumbing.Of(origin).Ignored(ctx)
	if err != nil {
		return err
	}
	for _, name := range ignored {
		if strings.HasSuffix(name, "/") && slices.Contains([]string{"node_modules", "vendor"}, path.Base(name)) {
			if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(origin.Root, name))); err != nil {
				return fmt.Errorf("copying %s to the run's work tree: %w", name, err)
			}
		}
	}
	return nil
}

// Commit puts the work tree's changes, if there are any, on the run's branch.
func Commit(ctx context.Context, workspace *evidence.Workspace, run evidence.RunID, message string) error {
	// The workspace's own git would write the objects to flow's folder, where the branch could not reach them.
	repo := git.Command{Dir: workspace.Root}
	// An agent may have gone to another branch, or to none. One that has no commit yet leaves ours where it was.
	branch := "refs/heads/" + Branch(run)
	_, _ = repo.Output(ctx, "update-ref", branch, "HEAD")
	if _, err := repo.Output(ctx, "symbolic-ref", "HEAD", branch); err != nil {
		return err
	} else if _, err := repo.Output(ctx, "add", "--all"); err != nil {
		return err
	}
	if withheld := plumbing.Of(workspace).Withheld(); len(withheld) > 0 {
		remove := git.Command{Dir: workspace.Root, Env: []string{"GIT_LITERAL_PATHSPECS=1"}, Stdin: []byte(strings.Join(withheld, "\x00"))}
		_, err := remove.Output(ctx, "rm", "-rfq", "--cached", "--ignore-unmatch", "--pathspec-from-file=-", "--pathspec-file-nul")
		if err != nil {
			return err
		}
	}
	if staged, err := repo.Output(ctx, "diff", "--cached", "--name-only"); err != nil || len(staged) == 0 {
		return err
	}
	args := []string{"commit", "--quiet", "--no-gpg-sign", "--message", message}
	_, noAuthor := repo.Output(ctx, "var", "GIT_AUTHOR_IDENT")
	if _, noCommitter := repo.Output(ctx, "var", "GIT_COMMITTER_IDENT"); noAuthor != nil || noCommitter != nil {
		args = append([]string{"-c", "user.name=flow", "-c", "user.email=flow@localhost"}, args...)
	}
	_, err := repo.Output(ctx, args...)
	return err
}

// Remove deletes a run's work tree and keeps its branch.
func Remove(ctx context.Context, origin *evidence.Workspace, run evidence.RunID) error {
	dir := Dir(origin, run)
	_ = os.Remove(dir + ".ready")
	// This fails when git knows of no such work tree, which is the aim.
	_, _ = git.Command{Dir: origin.Root}.Output(ctx, "worktree", "remove", "--force", "--force", dir)
	return os.RemoveAll(dir)
}
