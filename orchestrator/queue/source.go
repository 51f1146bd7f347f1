package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/statedir"
	"github.com/flow/flow/orchestrator/queue/internal/clone"
)

// A Source is the commit that submissions are about.
type Source struct {
	// Repo is where workers fetch it from. It has no credentials.
	Repo   string
	Commit string
	// Warnings say what the workers will not see.
	Warnings []string

	// root is a repository whose HEAD is the commit, and home is for its workspace. Both lie in temporary.
	root, home, temporary string
	resolve               func(ctx context.Context, revision string) (commit string, _ error)
}

// FindSource pins a revision, HEAD by default, of a repository's URL or path. Without one it takes the
// repository that holds dir, which workers will fetch from its origin, or from its path if it has none.
func FindSource(ctx context.Context, dir, repo, revision string) (*Source, error) {
	source, revision := &Source{}, cmp.Or(revision, "HEAD")
	objects, err := source.pin(ctx, dir, repo, revision)
	if err != nil {
		return nil, err
	} else if source.temporary, err = os.MkdirTemp("", "flow-submit-"); err != nil {
		return nil, err
	}
	source.root, source.home = filepath.Join(source.temporary, "view"), filepath.Join(source.temporary, "home")
	if err := clone.View(ctx, objects, source.Commit, source.root); err != nil {
		return nil, errors.Join(err, source.Close())
	}
	return source, nil
}

// Close removes the source's temporary files.
func (s *Source) Close() error { return os.RemoveAll(s.temporary) }

// pin finds the repository and the commit, and returns the folder of their git objects.
func (s *Source) pin(ctx context.Context, dir, repo, revision string) (objects string, err error) {
	if repo == "" {
		return s.here(ctx, dir, revision)
	} else if s.Repo, err = clone.Address(repo, dir); err != nil {
		return "", err
	}
	home, err := stateDir()
	if err != nil {
		return "", err
	}
	cache := clone.In(home, s.Repo)
	s.resolve = cache.Resolve
	s.Commit, err = s.resolve(ctx, revision)
	return cache.Objects(), err
}

func (s *Source) here(ctx context.Context, dir, revision string) (objects string, _ error) {
	root, err := clone.Git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("%w; go to your project, or name it with --repo", err)
	}
	s.resolve = func(ctx context.Context, revision string) (string, error) {
		commit, err := clone.Git(ctx, root, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
		if err != nil {
			return "", fmt.Errorf("%s: %w; workers start from a commit, so make or fetch it", plain.Line(revision, 200), evidence.ErrUnknownRevision)
		}
		return commit, nil
	}
	if s.Commit, err = s.resolve(ctx, revision); err != nil {
		return "", err
	}
	// Not `git remote get-url`: a rewrite in the user's settings may add a token.
	origin, _ := clone.Git(ctx, root, "config", "--get", "remote.origin.url")
	if s.Repo, err = clone.Address(cmp.Or(origin, root), root); err != nil {
		return "", err
	}
	if changes, _ := clone.Git(ctx, root, "--no-optional-locks", "status", "--porcelain"); changes != "" {
		s.Warnings = append(s.Warnings, fmt.Sprintf("there is uncommitted work here, which workers will not see: they start from commit %.10s", s.Commit))
	}
	if origin != "" {
		if holders, _ := clone.Git(ctx, root, "for-each-ref", "--count=1", "--contains", s.Commit, "refs/remotes/origin"); holders == "" {
			s.Warnings = append(s.Warnings, fmt.Sprintf("commit %.10s is on no branch of origin that this clone knows; push it, or workers may not find it", s.Commit))
		}
	}
	return clone.Git(ctx, root, "rev-parse", "--path-format=absolute", "--git-path", "objects")
}

func stateDir() (string, error) {
	home, err := statedir.Path()
	if err != nil {
		return "", err
	}
	return filepath.Abs(home)
}
