// Package recheck holds a bundle against the judge and against the code in a repository. evidence/bundle may not import the judge.
package recheck

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/bundle"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/plumbing"
)

// A Bundle is an open bundle, with what has been found of it so far. Close it after use.
type Bundle struct {
	*bundle.Bundle
	Check bundle.Check
	path  string
}

// Open checks a bundle's signature and digests, and derives its verdict again. key, if set, is the signer to require.
func Open(ctx context.Context, path, key string) (b *Bundle, err error) {
	var signer string
	if key != "" {
		if signer, err = bundle.Signer(key); err != nil {
			return nil, err
		}
	}
	b = &Bundle{path: path}
	if b.Bundle, err = bundle.Open(ctx, path); err != nil {
		return nil, err
	} else if b.Check, err = b.Verify(ctx, signer, gates.Audit); err != nil {
		b.Close()
		return nil, err
	} else if signer == "" && b.Check.Intact {
		b.Check.Notes = append(b.Check.Notes, "anyone can sign a bundle; --key requires a signer that you trust")
	}
	return b, nil
}

// Require fails the check unless the bundle is about a revision, or with "." about the files on disk. It returns that tree's name.
func (b *Bundle) Require(ctx context.Context, workspace *evidence.Workspace, revision string) (name string, err error) {
	var tree evidence.TreeID
	if name = revision; revision == "." {
		name = "the work tree"
		// What the bundle left out as ignored is no difference.
		tree, err = plumbing.Of(workspace).SinceRevision(string(b.Manifest.Base), func(path string) bool {
			_, err := workspace.ReadFile(ctx, b.Manifest.Tree, path)
			return !errors.Is(err, fs.ErrNotExist)
		}).Snapshot(ctx)
	} else {
		tree, err = workspace.Resolve(ctx, revision)
	}
	if err != nil {
		return "", err
	}
	return name, b.Against(ctx, &b.Check, workspace, tree, name, b.PathIn(workspace))
}

// NewRerun prepares to run the bundle's gates here, and runs nothing yet.
func (b *Bundle) NewRerun(ctx context.Context, workspace *evidence.Workspace) (*gates.Rerun, error) {
	if b.Check.Result == nil {
		return nil, errors.New("the bundle's run has not finished, so it has no gates to run again")
	}
	base, tree, err := b.Trees(ctx, workspace)
	if err != nil {
		return nil, err
	}
	return gates.NewRerun(ctx, workspace, *b.Events[0].Start, base, tree)
}

// Judge runs the gates, and fails the check for each one that ends differently.
func (b *Bundle) Judge(ctx context.Context, again *gates.Rerun, listener func(evidence.Event)) (*evidence.Result, error) {
	result, differences, err := again.Judge(ctx, *b.Check.Result, listener)
	for _, difference := range differences {
		b.Check.Fail("", "%s", difference)
	}
	return &result, err
}

// PathIn is the bundle's own path from the repository's root, which comparisons with the work tree leave out.
func (b *Bundle) PathIn(workspace *evidence.Workspace) string {
	path, _ := filepath.Abs(b.path)
	path, _ = filepath.EvalSymlinks(path)
	path, _ = filepath.Rel(workspace.Root, path)
	return filepath.ToSlash(path)
}
