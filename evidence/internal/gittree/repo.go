// Package gittree snapshots a work tree as git trees, and reads, compares and composes them.
// New objects go to a private folder, so nothing under the user's .git is written.
package gittree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/flow/flow/internal/git"
)

// A Repo is one work tree.
type Repo struct {
	Root      string
	GitDir    string
	CommonDir string
	// Format is the object format, "sha1" or "sha256".
	Format string

	private string
	filter  *Filter
	// outer is the repository that this one lies in, if it was reached from there.
	outer  *Repo
	mu     sync.Mutex
	reader *objectReader
	stamp  atomic.Pointer[string]
}

// ErrNotRepository means that a folder is in no git work tree.
var ErrNotRepository = errors.New("not in a git repository")

// Find returns the work tree that holds dir.
func Find(ctx context.Context, dir string) (*Repo, error) {
	out, err := git.Command{Dir: dir}.Output(ctx,
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir", "--show-object-format")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("git is not on the PATH (%s); install it", os.Getenv("PATH"))
	case err != nil && (strings.Contains(err.Error(), "not a git repository") || strings.Contains(err.Error(), "in a work tree")):
		absolute, _ := filepath.Abs(dir)
		return nil, fmt.Errorf("%s is %w; go to your project, or run `git init` there", absolute, ErrNotRepository)
	case err != nil:
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if len(lines) != 4 {
		return nil, errors.New("cannot read the repository's paths; flow needs git 2.34 or later")
	}
	return &Repo{Root: filepath.Clean(lines[0]), GitDir: filepath.Clean(lines[1]), CommonDir: filepath.Clean(lines[2]), Format: lines[3]}, nil
}

// KeepObjectsIn names the folder for flow's own objects and indexes. Call it before any other method.
func (r *Repo) KeepObjectsIn(dir string) error {
	r.private, r.filter = dir, &Filter{pick: r.ignoredEarlier}
	return os.MkdirAll(filepath.Join(dir, "objects"), 0o700)
}

func (r *Repo) objectDirs() []string {
	return []string{filepath.Join(r.private, "objects"), filepath.Join(r.CommonDir, "objects")}
}

// distrust turns off each setting by which git would skip a look at a file, or write beside the user's index.
var distrust = []string{
	"-c", "core.fsmonitor=false", "-c", "core.untrackedCache=false", "-c", "core.splitIndex=false",
	"-c", "core.ignoreStat=false", "-c", "core.trustctime=true", "-c", "core.checkStat=default",
	"-c", "core.sparseCheckout=false", "-c", "index.sparse=false", "-c", "core.safecrlf=false",
	"-c", "core.quotePath=false", "-c", "submodule.recurse=false",
}

// frugal has git stream a large file into a pack and out of one, where it would map all of it.
var frugal = []string{
	"-c", "core.bigFileThreshold=16m", "-c", "pack.compression=1", "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m",
}

// Git runs git in the work tree, with the private objects in reach.
// Objects that it writes go to flow's folder, so it must not be used to move the user's refs.
func (r *Repo) Git(ctx context.Context, args ...string) ([]byte, error) {
	return r.git(ctx, nil, nil, args...)
}

func (r *Repo) git(ctx context.Context, env []string, stdin []byte, args ...string) ([]byte, error) {
	command, args := r.command(env, stdin, args...)
	return command.Output(ctx, args...)
}

func (r *Repo) command(env []string, stdin []byte, args ...string) (git.Command, []string) {
	dirs := r.objectDirs()
	alternate := dirs[1]
	if strings.ContainsRune(alternate, os.PathListSeparator) {
		alternate = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(alternate) + `"`
	}
	env = append([]string{"GIT_OBJECT_DIRECTORY=" + dirs[0], "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + alternate,
		"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1"}, env...)
	return git.Command{Dir: r.Root, Env: env, Stdin: stdin}, slices.Concat(distrust, frugal, args)
}

func (r *Repo) line(ctx context.Context, env []string, stdin []byte, args ...string) (string, error) {
	out, err := r.git(ctx, env, stdin, args...)
	return strings.TrimSpace(string(out)), err
}

func fields(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// ErrUnknownRevision means that a revision names nothing in this clone.
var ErrUnknownRevision = errors.New("no such commit in this clone")

// Resolve returns the tree that a revision names. HEAD in a repository with no commit is the empty tree.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	// A snapshot is its own tree, which is found without starting git.
	if plumbing.IsHash(revision) && r.withTree(revision, func(*object.Tree) error { return nil }) == nil {
		return strings.ToLower(revision), nil
	}
	tree, err := r.line(ctx, nil, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	switch {
	case err == nil:
		return tree, nil
	case ctx.Err() != nil:
		return "", err
	case revision == "HEAD":
		return r.line(ctx, nil, []byte{}, "mktree")
	}
	return "", fmt.Errorf("%s: %w", revision, ErrUnknownRevision)
}

// Head returns the commit that is checked out, or "" before the first one.
func (r *Repo) Head(ctx context.Context) string {
	commit, _ := r.line(ctx, nil, nil, "rev-parse", "--verify", "--quiet", "HEAD")
	return commit
}

// Ignored lists the ignored files and folders, the latter with a closing slash, without entering them.
// What is withheld counts as ignored.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	out, err := r.Git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return append(fields(out), r.Withheld()...), err
}
