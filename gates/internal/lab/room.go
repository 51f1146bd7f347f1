package lab

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/sandbox"
)

// A Room is a copy of the base for an examiner. It has the installed packages, and no build output, cache or history
// that could hold the change. Close it after use.
type Room struct{ *loaded }

// OpenRoom shares the packages with the work tree only if the examiner's commands are confined.
func (l *Lab) OpenRoom(ctx context.Context, isConfined bool) (*Room, error) {
	ignored, err := l.c.Ignored()
	if err != nil {
		return nil, err
	}
	run, err := l.workspace.Store.Run(ctx, l.Options.Run)
	if err != nil {
		return nil, err
	}
	c, err := acquireCopy(l.workspace, "room-")
	if err != nil {
		return nil, err
	}
	// An overlay would set aside what an agent CLI writes to its own folder, such as a renewed sign-in.
	if c.means = landlock; !isConfined || sandbox.LandlockVersion() < 3 {
		c.means, c.clones = unconfined, true
	}
	root := l.workspace.Root
	isNeeded := func(path string) bool {
		return work.IsInstalled(root, path) && !strings.HasPrefix(filepath.Base(path), ".env") || l.predatesWork(path, run.Started)
	}
	wanted := load{tree: l.c.Base, env: os.Environ(), outside: l.c.OutsidePaths(l.c.Base),
		ignored: slices.DeleteFunc(append(lists.Filter(ignored, isNeeded), l.c.Installed...), l.c.HoldsStore)}
	room := &Room{&loaded{scratchCopy: c}}
	filled, err := c.fill(ctx, wanted)
	if err == nil {
		room.loaded, err = filled, filled.forgetHistory(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, room.Close())
	}
	return room, nil
}

// predatesWork finds a generated source file, such as a version, that is older than the run and every changed file.
func (l *Lab) predatesWork(ignored string, begun time.Time) bool {
	root := l.workspace.Root
	info, err := os.Lstat(filepath.Join(root, ignored))
	if err != nil || info.IsDir() || info.ModTime().After(begun) || !all.Changes().IsCode(ignored) || config.Match(all.Footprint().Outputs.List(), ignored) {
		return false
	}
	return !slices.ContainsFunc(l.c.Changes, func(change evidence.Change) bool {
		changed, err := os.Lstat(filepath.Join(root, change.Path))
		return err == nil && !changed.ModTime().After(info.ModTime())
	})
}

// forgetHistory leaves the copy a repository with one commit, of its own files. The user's may have the change in it.
func (l *loaded) forgetHistory(ctx context.Context) error {
	pack, err := plumbing.Of(l.workspace).Pack(ctx, l.tree.ID, nil)
	gitDir := filepath.Join(l.Dir, ".git")
	for _, name := range []string{"objects/info/alternates", "packed-refs", "shallow"} {
		err = cmp.Or(err, os.RemoveAll(filepath.Join(gitDir, name)))
	}
	for _, inner := range l.holds.Submodules {
		err = cmp.Or(err, disk.RemoveAll(filepath.Join(l.Dir, inner, ".git")))
	}
	if err = cmp.Or(err, os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600)); err != nil {
		return err
	} else if _, err := (git.Command{Dir: l.Dir, NoSettings: true, Stdin: pack}).Output(ctx, "index-pack", "--stdin"); err != nil {
		return err
	}
	inCopy := git.Command{Dir: l.Dir, NoSettings: true}
	commit, err := inCopy.Output(ctx, "-c", "user.name=flow", "-c", "user.email=flow@localhost", "commit-tree", "-m", "The base", string(l.tree.ID))
	if err == nil {
		_, err = inCopy.Output(ctx, "update-ref", "HEAD", strings.TrimSpace(string(commit)))
	}
	return err
}

// Dir is the room's root.
func (r *Room) Dir() string { return r.scratchCopy.Dir }

// Exec runs a command of the examiner's.
func (r *Room) Exec(ctx context.Context, command evidence.Command) (evidence.Record, error) {
	command.Scratch, command.Tree = r.Dir(), r.tree.ID
	command.Env, command.Sandbox = place{Env: r.added}.over(command.Env), walls{r.loaded, command.Sandbox}
	return r.workspace.Exec(ctx, command)
}

// walls point a command's variables at the room, and leave the confining to the examiner's own sandbox.
type walls struct {
	*loaded
	inner evidence.Sandbox
}

func (w walls) Confine(_ string, argv, env []string) (_, _ []string, name string, err error) {
	env = slices.DeleteFunc(w.moves.environment(env), func(pair string) bool { return strings.HasPrefix(pair, "OLDPWD=") })
	return w.inner.Confine(w.slot, argv, env)
}

// Git takes every file for untracked, since the user's index may name the change's, and the room's own folder is the examiner's to edit.
func (r *Room) Git(ctx context.Context, args ...string) ([]byte, error) {
	env := []string{"GIT_DIR=" + plumbing.Of(r.workspace).GitDir, "GIT_WORK_TREE=" + r.Dir(), "GIT_INDEX_FILE=" + r.slot + ".none"}
	return git.Command{Dir: r.Dir(), Env: env}.Output(ctx, append([]string{"-c", "core.fsmonitor=false"}, args...)...)
}

// Close removes the room with all that is in it.
func (r *Room) Close() error {
	defer r.lock.Close()
	return errors.Join(disk.RemoveAll(r.slot), os.RemoveAll(r.temp))
}
