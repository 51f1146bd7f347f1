package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/orchestrator/internal/worktree"
)

// Diff returns what a run has changed, in the form that `git apply` takes. For a verification or a
// hook decision it is the change that was judged.
func Diff(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) ([]byte, error) {
	j, s, err := openJournal(ctx, workspace.Store, id, nil)
	if errors.Is(err, ErrNotTask) {
		for _, event := range slices.Backward(j.events()) {
			if event.Result != nil {
				return workspace.Patch(ctx, event.Result.Base, event.Result.Tree)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return workspace.Patch(ctx, s.start.Base, s.tree)
}

// A stretch is a time in which the run alone was working.
type stretch struct{ from, to evidence.TreeID }

// stretches leaves out what changed while the run was paused or interrupted: that is the person's.
// What changed around a crash cannot be told apart, and counts as the run's.
func stretches(events []evidence.Event) []stretch {
	all := []stretch{{events[0].Tree, events[0].Tree}}
	for i, event := range events {
		if event.Tree == "" || event.Gate != nil || event.State != nil {
			continue
		}
		if event.Type == evidence.EventResume && (events[i-1].Type == evidence.EventPause || events[i-1].Type == evidence.EventEnd) {
			all = append(all, stretch{from: event.Tree})
		}
		all[len(all)-1].to = event.Tree
	}
	return slices.DeleteFunc(all, func(s stretch) bool { return s.from == s.to })
}

// undoneAt holds, by run, the length of its log when it was undone.
const undoneAt = memo.Table[int]("undone")

// Undo takes back a run's edits and no others, and returns the paths that it changed. If a later
// edit is in the way, it changes nothing. Ignored files and commits are not a run's edits.
func Undo(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) ([]string, error) {
	j, s, err := openJournal(ctx, workspace.Store, id, nil)
	if err != nil {
		return nil, err
	} else if s.setup.Worktree {
		return nil, fmt.Errorf("run %s left your files alone; to drop its work: git branch -D %s", s.id, worktree.Branch(s.id))
	} else if s.start.Dir != workspace.Root {
		return nil, fmt.Errorf("run %s worked in %s; undo it there", s.id, s.start.Dir)
	}
	unlock, err := lock(workspace, s.id, false)
	if err != nil {
		return nil, err
	}
	defer unlock()
	// A second undo could match lines that the person has since written again.
	if length, _, err := undoneAt.Get(ctx, workspace.Store, string(s.id)); err != nil || length == len(j.events()) {
		return nil, err
	}
	before, err := workspace.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := takeBack(ctx, workspace, stretches(j.events())); err != nil {
		return nil, fmt.Errorf("nothing was undone, because a later edit is in the way; `flow diff %s` shows the run's patch: %w", s.id, err)
	}
	after, err := workspace.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	changes, err := workspace.Changes(ctx, before, after)
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths, errors.Join(err, undoneAt.Put(ctx, workspace.Store, string(s.id), len(j.events())))
}

// takeBack reverses the stretches, newest first: all of them, or none.
func takeBack(ctx context.Context, workspace *evidence.Workspace, stretches []stretch) error {
	for i, undone := range slices.Backward(stretches) {
		if err := plumbing.Of(workspace).Apply(ctx, undone.to, undone.from); err != nil {
			for _, redone := range stretches[i+1:] {
				err = errors.Join(err, plumbing.Of(workspace).Apply(ctx, redone.from, redone.to))
			}
			return err
		}
	}
	return nil
}
