package evidence

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flow/flow/evidence/internal/database"
	"github.com/flow/flow/evidence/internal/gittree"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/statedir"
)

// Errors of a workspace, for errors.Is.
var (
	// ErrNotRepository means that a folder is in no git work tree.
	ErrNotRepository = gittree.ErrNotRepository
	// ErrUnknownRevision means that a revision names nothing in this clone.
	ErrUnknownRevision = gittree.ErrUnknownRevision
)

// A Workspace is a git work tree together with its repository's store. It is safe for concurrent use.
type Workspace struct {
	// Root is the top of the work tree.
	Root string
	// Home is flow's folder for this repository. All of its work trees share it.
	Home string
	// Store holds the evidence.
	Store *Store

	repo    *gittree.Repo
	secrets *mask.Project
	gitHandle
}

// gitHandle gives flow's own packages, through plumbing.Of, more of git than the public methods do.
type gitHandle = plumbing.Handle[gitPlumbing]

type gitPlumbing struct {
	gittree.Trees[TreeID]
	workspace *Workspace
}

// SinceStart returns the same workspace, whose snapshots leave out what was ignored when base and an inventory were taken.
// It needs no closing.
func (p gitPlumbing) SinceStart(base TreeID, load func() ([]inventory.Item, error)) *Workspace {
	return withRepo(*p.workspace, p.Filtered(p.IgnoredAtStart(string(base), load)))
}

// SinceRevision is SinceStart for work whose start flow has not seen. See [gittree.IgnoredByRevision].
func (p gitPlumbing) SinceRevision(revision string, isWork func(path string) bool) *Workspace {
	return withRepo(*p.workspace, p.Filtered(gittree.IgnoredByRevision(revision, isWork)))
}

// Open finds the work tree that holds dir and opens its store: under $FLOW_HOME if that is set,
// else under the user's state folder.
func Open(ctx context.Context, dir string) (*Workspace, error) {
	root, err := statedir.Path()
	if err != nil {
		return nil, err
	}
	// A confined command, such as a gate that calls flow, cannot write to the store of the run that started it.
	if absolute, _ := filepath.Abs(root); absolute == os.Getenv("FLOW_GUARDED_HOME") {
		root = filepath.Join(os.TempDir(), fmt.Sprintf("flow-confined-%d", os.Getuid()))
	}
	return OpenAt(ctx, dir, root)
}

// OpenAt is [Open] with flowHome in place of $FLOW_HOME.
func OpenAt(ctx context.Context, dir, flowHome string) (*Workspace, error) {
	repo, err := gittree.Find(ctx, dir)
	if err != nil {
		return nil, err
	}
	home, err := filepath.Abs(filepath.Join(flowHome, folderName(repo)))
	if err != nil {
		return nil, err
	}
	backend, err := database.OpenSQLite(ctx, home)
	if err != nil {
		return nil, err
	}
	err = repo.KeepObjectsIn(home)
	if _, inside := disk.Inside(repo.Root, home); err == nil && inside {
		// Otherwise each record would change the tree that it is about.
		err = os.WriteFile(filepath.Join(home, ".gitignore"), []byte("*\n"), 0o600)
	}
	if err != nil {
		_ = backend.Close()
		return nil, backend.Explain(err)
	}
	w := newWorkspace(repo, home, newStore(backend))
	w.Store.secrets = w.secrets
	return w, nil
}

func newWorkspace(repo *gittree.Repo, home string, store *Store) *Workspace {
	secrets := mask.Open(repo.Root, repo.CommonDir)
	secrets.KeepTracesIn(filepath.Join(home, "secret-traces.json"))
	return withRepo(Workspace{Root: repo.Root, Home: home, Store: store, secrets: secrets}, repo)
}

// withRepo returns a workspace that shares all else with this one.
func withRepo(w Workspace, repo *gittree.Repo) *Workspace {
	w.repo, w.gitHandle = repo, plumbing.Hold(gitPlumbing{gittree.Trees[TreeID]{Repo: repo}, &w})
	return &w
}

func folderName(repo *gittree.Repo) string {
	name := filepath.Base(repo.CommonDir)
	if name == ".git" {
		name = filepath.Base(filepath.Dir(repo.CommonDir))
	}
	sum := sha256.Sum256([]byte(repo.CommonDir))
	return fmt.Sprintf("%s-%x", name, sum[:6])
}

// Close releases the store.
func (w *Workspace) Close() error {
	w.secrets.Close()
	return w.Store.Close()
}
