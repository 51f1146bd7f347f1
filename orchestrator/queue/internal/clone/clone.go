// Package clone keeps a bare copy of each repository, and makes isolated checkouts from it.
// Addresses and revisions come from a queue, so none of them may be read as an option.
package clone

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// NetworkTimeout ends a transfer that hangs.
const NetworkTimeout = 30 * time.Minute

// A Cache is the copy of one repository. Processes on one machine may share it.
type Cache struct{ address, dir string }

// In returns the cache of an address, which [Address] has checked, under flow's folder.
func In(home, address string) Cache {
	sum := sha256.Sum256([]byte(address))
	return Cache{address, filepath.Join(home, "queue", "clones", fmt.Sprintf("%s-%x.git", Name(address), sum[:8]))}
}

var objectID = lazy.Regexp(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Resolve returns the commit that a revision names in the repository now.
func (c Cache) Resolve(ctx context.Context, revision string) (commit string, _ error) {
	if revision == "" || strings.ContainsAny(revision[:1], "-+^") || strings.ContainsAny(revision, ":* \n\x00") {
		return "", fmt.Errorf("%s is no branch, tag or commit", plain.Quote(revision))
	}
	find := func(name string) bool {
		commit, _ = Git(ctx, c.dir, "--git-dir=.", "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
		return commit != ""
	}
	pinned := objectID().MatchString(revision)
	if pinned && find(revision) {
		return commit, nil
	}
	unlock, err := c.lock(ctx, (*flock.Flock).TryLockContext)
	if err != nil {
		return "", err
	}
	defer unlock()
	if pinned && find(revision) {
		return commit, nil
	} else if err := c.update(ctx); err != nil {
		return "", fmt.Errorf("cannot fetch %s: %w", c.address, err)
	}
	// The copy's HEAD is the branch that was the default when it was made.
	name, steps := revision, ""
	if at := strings.IndexAny(revision, "~^"); at >= 0 {
		name, steps = revision[:at], revision[at:]
	}
	if name != "HEAD" && find(revision) {
		return commit, nil
	}
	// A pull request's ref, or a commit that is on no branch, has to be asked for.
	kept := fmt.Sprintf("refs/flow/%x", sha256.Sum256([]byte(name)))
	if err := c.fetch(ctx, "+"+name+":"+kept); err == nil && find(kept+steps) {
		return commit, nil
	}
	return "", cmp.Or(context.Cause(ctx), fmt.Errorf("%s has no commit %s; check its spelling, or push it", c.address, plain.Line(revision, 200)))
}

func (c Cache) update(ctx context.Context) error {
	if _, err := os.Stat(c.dir); err == nil {
		c.removeGitLocks()
		return c.fetch(ctx, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	}
	// A clone gets its name only when it is whole.
	litter, _ := filepath.Glob(c.dir + ".new-*")
	for _, dir := range litter {
		_ = os.RemoveAll(dir)
	}
	draft, err := os.MkdirTemp(filepath.Dir(c.dir), filepath.Base(c.dir)+".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if _, err := Git(ctx, draft, "clone", "--quiet", "--bare", "--no-local", "--template=", "--", c.address, "."); err != nil {
		return err
	}
	return os.Rename(draft, c.dir)
}

// removeGitLocks clears up after a fetch that was killed. The caller has the cache to itself.
func (c Cache) removeGitLocks() {
	_ = os.Remove(filepath.Join(c.dir, "packed-refs.lock"))
	_ = filepath.WalkDir(filepath.Join(c.dir, "refs"), func(path string, _ os.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") {
			_ = os.Remove(path)
		}
		return nil
	})
}

func (c Cache) fetch(ctx context.Context, refspecs ...string) error {
	_, err := Git(ctx, c.dir, slices.Concat([]string{"--git-dir=.", "-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false",
		"fetch", "--quiet", "--prune", "--no-tags", "--update-shallow", "--", c.address}, refspecs)...)
	return err
}

// Checkout makes dir a repository of its own with the files of a commit.
func (c Cache) Checkout(ctx context.Context, commit, dir string) error {
	if !objectID().MatchString(commit) {
		return fmt.Errorf("%s is no commit's full hash", plain.Quote(commit))
	} else if _, err := c.Resolve(ctx, commit); err != nil {
		return err
	}
	unlock, err := c.lock(ctx, (*flock.Flock).TryRLockContext)
	if err != nil {
		return err
	}
	// Objects are hard links, so this takes little time or space. An agent's `git push` must not reach the cache.
	_, err = Git(ctx, c.dir, "clone", "--quiet", "--no-checkout", "--template=", "--origin=origin", "--config", "remote.origin.pushurl="+os.DevNull, "--", ".", dir)
	unlock()
	if err != nil {
		return fmt.Errorf("cannot check %s out from the cache: %w; if it is damaged, remove %s", c.address, err, c.dir)
	}
	_, err = Git(ctx, dir, "checkout", "--quiet", "--detach", commit)
	return err
}

// Objects is the folder of the copy's git objects.
func (c Cache) Objects() string { return filepath.Join(c.dir, "objects") }

// View makes dir a repository with no files, whose HEAD is a commit of the objects in another's folder.
func View(ctx context.Context, objects, commit, dir string) error {
	format := "--object-format=sha1"
	if len(commit) == sha256.Size*2 {
		format = "--object-format=sha256"
	}
	if _, err := Git(ctx, filepath.Dir(dir), "init", "--quiet", "--template=", format, "--", dir); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, ".git", "objects", "info", "alternates"), []byte(objects+"\n"), 0o600),
		os.WriteFile(filepath.Join(dir, ".git", "HEAD"), []byte(commit+"\n"), 0o600))
}

func (c Cache) lock(ctx context.Context, take func(*flock.Flock, context.Context, time.Duration) (bool, error)) (unlock func(), _ error) {
	if err := os.MkdirAll(filepath.Dir(c.dir), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(c.dir + ".lock")
	if _, err := take(file, ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}

// Git runs git without hooks, prompts or remote helpers, and returns its trimmed output.
func Git(ctx context.Context, dir string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, NetworkTimeout, errors.New("git took more than "+plain.Duration(NetworkTimeout)))
	defer cancel()
	out, err := git.Command{Dir: dir, Env: []string{"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=" + transports}}.Output(ctx, args...)
	if err != nil {
		// A remote can put anything in the message.
		return "", cmp.Or(context.Cause(ctx), errors.New(plain.Line(err.Error(), 500)))
	}
	return strings.TrimSpace(string(out)), nil
}
