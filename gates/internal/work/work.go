// Package work builds the case: the trees, the change, the configuration, the task and the gates of one judgement.
// What it returns is read-only. It runs no gate.
package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/task"
)

// An Input says what to judge. Its fields are those of gates.Request.
type Input struct {
	Base, Tree     string
	Snapshot       evidence.TreeID
	Task, TaskName string
	ConfigFile     string
	Door           string
	UnknownAuthor  bool
	// InCopy keeps every run out of the work tree, though Snapshot is what is judged.
	InCopy bool
}

// Work is what an agent did and what it is held to. It is cheap to open; [Work.Study] makes a Case of it.
type Work struct {
	Workspace  *evidence.Workspace
	Input      Input
	Base, Tree *snapshot.Tree
	// Disk is the work tree, and OnDisk says that Tree is the same.
	Disk   *snapshot.Tree
	OnDisk bool
	// BaseMissing says why HEAD stands in for the base that was asked for.
	BaseMissing string
	Changes     []evidence.Change
	// Installed are folders of packages that are in the judged tree only because git does not ignore them.
	Installed []string
	Config    config.Config
	Task      task.Task
	// Ignored lists the work tree's ignored paths, once.
	Ignored func() ([]string, error)
}

// Open finds the trees and reads the task and the configuration. The result is valid for as long as ctx is.
func Open(ctx context.Context, workspace *evidence.Workspace, input Input) (w *Work, err error) {
	w = &Work{Workspace: workspace, Input: input}
	if w.guessesStart() {
		w.Workspace = plumbing.Of(workspace).SinceRevision(cmp.Or(input.Base, "HEAD"), w.looksLikeWork(ctx))
	}
	w.Ignored = sync.OnceValues(func() ([]string, error) { return plumbing.Of(w.Workspace).Ignored(ctx) })
	if w.Task, err = task.Parse(cmp.Or(input.TaskName, "the task"), input.Task); err != nil {
		return nil, err
	}
	if err := w.findTrees(ctx); err != nil {
		return nil, err
	}
	if err := w.loadConfig(ctx); err != nil {
		return nil, err
	}
	if whole := w.Unmasked(input.Task); whole != input.Task {
		w.Task, err = task.Parse(cmp.Or(input.TaskName, "the task"), whole)
	}
	return w, err
}

// From opens the same tree against another base, and for another task if one is given.
func (w *Work) From(ctx context.Context, base evidence.TreeID, task string) (*Work, error) {
	input := w.Input
	if input.Base, input.Task = string(base), cmp.Or(task, input.Task); w.OnDisk {
		input.Snapshot = w.Tree.ID
	}
	return Open(ctx, w.Workspace, input)
}

func (w *Work) findTrees(ctx context.Context) (err error) {
	onDisk := w.Input.Snapshot
	if onDisk == "" {
		if onDisk, err = w.Workspace.Snapshot(ctx); err != nil {
			return err
		}
	}
	tree := onDisk
	if w.Input.Tree != "" && w.Input.Tree != string(onDisk) {
		if tree, err = w.Workspace.Resolve(ctx, w.Input.Tree); err != nil {
			return err
		}
	}
	w.OnDisk = tree == onDisk && !w.Input.InCopy
	base := tree
	if w.Input.Base != string(tree) {
		if base, err = w.resolveBase(ctx); err != nil {
			return err
		}
	}
	w.Tree = snapshot.Open(ctx, w.Workspace, tree)
	if w.Disk = w.Tree; !w.OnDisk {
		w.Disk = snapshot.Open(ctx, w.Workspace, onDisk)
	}
	if w.Base = w.Tree; base != tree {
		w.Base = snapshot.Open(ctx, w.Workspace, base)
	}
	w.Changes, err = w.Workspace.Changes(ctx, base, tree)
	w.setAsideDependencies()
	return err
}

func (w *Work) resolveBase(ctx context.Context) (evidence.TreeID, error) {
	base, err := w.Workspace.Resolve(ctx, cmp.Or(w.Input.Base, "HEAD"))
	if !errors.Is(err, evidence.ErrUnknownRevision) {
		return base, err
	}
	if shallow, _ := plumbing.Of(w.Workspace).Git(ctx, "rev-parse", "--is-shallow-repository"); !strings.HasPrefix(string(shallow), "true") {
		return "", fmt.Errorf("the base %w; check its spelling, or fetch it", err)
	}
	w.BaseMissing = fmt.Sprintf("the base %s is not in this shallow clone; fetch it with `git fetch --unshallow`", w.Input.Base)
	return w.Workspace.Resolve(ctx, "HEAD")
}

// setAsideDependencies takes installed packages that git was not told to ignore out of the change.
func (w *Work) setAsideDependencies() {
	for _, c := range w.Changes {
		if !c.Added {
			continue
		}
		names := strings.Split(c.Path, "/")
		last := len(names) - 1
		depth := slices.IndexFunc(names[:last], all.Footprint().Modules.Has) + 1
		if depth == 0 && all.Footprint().DependencyMarkers.Has(names[last]) {
			depth = last
		}
		if folder := path.Join(names[:depth]...) + "/"; depth > 0 && !slices.Contains(w.Installed, folder) {
			w.Installed = append(w.Installed, folder)
		}
	}
	w.Changes = slices.DeleteFunc(w.Changes, func(c evidence.Change) bool {
		return c.Added && slices.ContainsFunc(w.Installed, func(folder string) bool { return strings.HasPrefix(c.Path, folder) })
	})
}

func (w *Work) changed(path string) bool {
	return slices.ContainsFunc(w.Changes, func(c evidence.Change) bool { return c.Path == path })
}

// Files is what claims about files are held against.
func (w *Work) Files() claims.Work {
	return claims.Work{Root: w.Workspace.Root, Base: w.Base, Tree: w.Tree, Changes: w.Changes}
}
