package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// Against holds an intact bundle against a tree of this repository, which messages call by name.
// Differences in the paths to ignore do not count.
func (b *Bundle) Against(ctx context.Context, check *Check, workspace *evidence.Workspace, tree evidence.TreeID, name string, ignore ...string) error {
	m := b.Manifest
	if err := b.rebuild(ctx, workspace); errors.Is(err, errWrongDiff) {
		check.Fail(diffName, "%v", err)
	} else if err != nil {
		check.Notes = append(check.Notes, fmt.Sprintf("%s was not held against the trees: %v", diffName, err))
	}
	if tree == m.Tree {
		return nil
	} else if !has(ctx, workspace, m.Tree) {
		check.Fail("", "it is about the tree %s, and %s has the tree %s", m.Tree.Short(), name, tree.Short())
		return nil
	}
	paths, err := differing(ctx, workspace, m.Tree, tree, ignore)
	if len(paths) > 0 {
		check.Fail("", "it is about other code than %s: they differ in %s", name, plain.List(paths, 10))
	}
	return err
}

// differing lists the paths at which two trees differ, but for added files that are to be ignored.
func differing(ctx context.Context, workspace *evidence.Workspace, from, to evidence.TreeID, ignore []string) ([]string, error) {
	changes, err := workspace.Changes(ctx, from, to)
	changes = slices.DeleteFunc(changes, func(c evidence.Change) bool { return c.Added && slices.Contains(ignore, c.Path) })
	return lists.Map(changes, func(c evidence.Change) string { return c.Path }), err
}

func has(ctx context.Context, workspace *evidence.Workspace, tree evidence.TreeID) bool {
	resolved, err := workspace.Resolve(ctx, string(tree))
	return err == nil && resolved == tree
}

var errWrongDiff = errors.New("does not lead from the base to the judged tree")

// rebuild makes the judged tree from the base and the diff.
func (b *Bundle) rebuild(ctx context.Context, workspace *evidence.Workspace) error {
	m := b.Manifest
	diff, err := b.stream(diffName)
	switch {
	case err != nil:
		return errors.New("the bundle has no diff")
	case len(m.Masked) > 0:
		return errors.New("a secret was masked in the diff")
	case !has(ctx, workspace, m.Base):
		return fmt.Errorf("the base %s is not in this clone", m.Base.Short())
	}
	if tree, err := plumbing.Of(workspace).Patched(ctx, m.Base, diff); err != nil || tree != m.Tree {
		return cmp.Or(context.Cause(ctx), errWrongDiff)
	}
	return nil
}

// Trees makes sure that the workspace has an intact bundle's tree. The base is empty if this clone lacks it.
func (b *Bundle) Trees(ctx context.Context, workspace *evidence.Workspace) (base, tree evidence.TreeID, _ error) {
	m := b.Manifest
	if !has(ctx, workspace, m.Tree) {
		if err := b.rebuild(ctx, workspace); err != nil {
			return "", "", fmt.Errorf("the tree %s is not in this clone and cannot be made from the diff (%w); check out the code that the bundle is about", m.Tree.Short(), err)
		}
	}
	if has(ctx, workspace, m.Base) {
		base = m.Base
	}
	return base, m.Tree, nil
}

// Import brings the unfinished run of an intact bundle into a clone, where it can then be resumed.
// With inPlace it also brings the work tree, which must hold no work of its own, to where the run stopped.
// Files at the paths to ignore are not such work.
func (b *Bundle) Import(ctx context.Context, workspace *evidence.Workspace, inPlace bool, ignore ...string) error {
	m := b.Manifest
	switch {
	case len(b.Events) == 0:
		return errors.New("the bundle has not been verified")
	case m.Kind != "run" || m.Status == evidence.Finished:
		return fmt.Errorf("%s %s has ended, so there is nothing to resume; read the report in the bundle", m.Kind, m.Run)
	case len(m.Trees) == 0:
		return fmt.Errorf("the bundle was made without the trees of run %s, so the run can be resumed only where it began", m.Run)
	}
	if _, err := workspace.Resolve(ctx, m.Commit); err != nil {
		return fmt.Errorf("the run began at commit %w; fetch it first", err)
	}
	known := []evidence.TreeID{m.Trees[0].From}
	for _, step := range m.Trees {
		patch, err := b.stream(patchName(step.To))
		if err != nil {
			return fmt.Errorf("%s %w", patchName(step.To), err)
		}
		if tree, err := plumbing.Of(workspace).Patched(ctx, step.From, patch); err != nil || tree != step.To {
			return fmt.Errorf("%s does not give its tree: %w", patchName(step.To), cmp.Or(err, errors.New("it gives another")))
		}
		known = append(known, step.To)
	}
	if !inPlace {
		return b.restore(ctx, workspace)
	}
	from, err := b.startingPoint(ctx, workspace, known, ignore)
	if err != nil {
		return err
	} else if err := b.restore(ctx, workspace); err != nil {
		return err
	}
	return plumbing.Of(workspace).Apply(ctx, from, m.Tree)
}

// startingPoint returns the one of the run's trees that the work tree holds.
func (b *Bundle) startingPoint(ctx context.Context, workspace *evidence.Workspace, known []evidence.TreeID, ignore []string) (evidence.TreeID, error) {
	here, err := workspace.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	for _, tree := range known {
		if paths, err := differing(ctx, workspace, tree, here, ignore); err != nil {
			return "", err
		} else if len(paths) == 0 {
			return tree, nil
		}
	}
	return "", fmt.Errorf("the work tree is not where the run began; commit or put away your changes, run `git checkout %.12s`, and import again", b.Manifest.Commit)
}

func (b *Bundle) restore(ctx context.Context, workspace *evidence.Workspace) error {
	for name, m := range b.members {
		if strings.HasPrefix(name, "content/") || strings.HasPrefix(name, "records/") && strings.HasSuffix(name, ".log") {
			if _, err := workspace.Store.Put(ctx, io.NewSectionReader(b.spool, m.offset, m.size)); err != nil {
				return err
			}
		}
	}
	var records []evidence.Record
	for _, id := range b.recordIDs() {
		record, err := b.Record(ctx, id)
		if err != nil {
			return err
		}
		records = append(records, record)
	}
	// A run goes on only in the folder that its start names.
	events, start := slices.Clone(b.Events), *b.Events[0].Start
	start.Dir, events[0].Start = workspace.Root, &start
	return plumbing.Of(workspace.Store).Restore(ctx, events, records)
}
