package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/orchestrator/internal/rewind"
	"github.com/flow/flow/orchestrator/internal/worktree"
)

// A Reversal says what [TakeBack] or [Redo] did.
type Reversal struct {
	// Paths are the files that it changed, and the folders that it changed and that hold none of those.
	Paths []string `json:"paths"`
	// Left is what the run may have changed and still stands.
	Left []Leftover `json:"not_taken_back"`
}

// A Leftover is something that undo cannot take back.
type Leftover struct {
	// Kind is "commits", "stash", "stash_dropped", "staged", "database", "ignored_changed", "ignored_deleted", "ignored_new",
	// "ignored_moved", "after_kill", "maybe_copy", "maybe_yours", "lost" or "unrecorded".
	Kind string `json:"kind"`
	Name string `json:"name"`
}

const (
	// undoneAt holds, by run, the length of its log when it was undone.
	undoneAt = memo.Table[int]("undone")
	undos    = memo.Table[undo]("run/undo")
)

// An undo is the last edit that was made to take a run back, or to bring it back. It is stored before it is made.
type undo struct {
	Plan rewind.Delta `json:"plan"`
	// Length is that of the run's log, or 0 for a redo.
	Length     int  `json:"length,omitempty"`
	Unfinished bool `json:"unfinished,omitempty"`
}

// Undo is [TakeBack], and returns only the paths that it changed.
func Undo(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) ([]string, error) {
	reversal, err := TakeBack(ctx, workspace, id)
	return reversal.Paths, err
}

// TakeBack takes back a run's edits and no others, and keeps what it removes for [Redo].
// If a later edit is in the way, or the run is undone already, it changes nothing.
func TakeBack(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) (Reversal, error) {
	u, unlock, err := openUndo(ctx, workspace, id)
	if err != nil {
		return Reversal{}, err
	}
	defer unlock()
	if u.finished && u.last.Length > 0 {
		return u.report(ctx), nil
	}
	// A second undo could match lines that the person has since written again.
	if length, _, err := undoneAt.Get(ctx, workspace.Store, string(u.id)); err != nil || length == len(u.events) {
		return Reversal{}, err
	}
	deltas, err := u.deltas(ctx)
	if err == nil {
		err = u.reverse(ctx, len(u.events), deltas...)
	}
	if errors.Is(err, rewind.ErrHalfDone) {
		return Reversal{}, fmt.Errorf("%w; fix that, and run `flow undo %s` again", err, u.id)
	} else if err != nil {
		return Reversal{}, fmt.Errorf("nothing was undone, because %w; `flow diff %s` shows the run's patch", err, u.id)
	}
	return u.report(ctx), nil
}

// Redo takes back a run's undo in the same way. If the run is not undone, it changes nothing.
func Redo(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) (Reversal, error) {
	u, unlock, err := openUndo(ctx, workspace, id)
	if err != nil {
		return Reversal{}, err
	}
	defer unlock()
	if u.last.Length > 0 {
		u.last.Plan.Left = nil
		if err := u.reverse(ctx, 0, u.last.Plan); errors.Is(err, rewind.ErrHalfDone) {
			return Reversal{}, fmt.Errorf("%w; fix that, and run `flow undo --redo %s` again", err, u.id)
		} else if err != nil {
			return Reversal{}, fmt.Errorf("nothing was brought back, because %w", err)
		}
	} else if !u.finished {
		return Reversal{}, nil
	}
	return u.report(ctx), nil
}

type undoer struct {
	*state
	workspace *evidence.Workspace
	events    []evidence.Event
	last      undo
	// finished says that last had been cut off, and has just been completed.
	finished bool
}

func openUndo(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID) (_ *undoer, unlock func(), _ error) {
	j, s, err := openJournal(ctx, workspace.Store, id, nil)
	if err != nil {
		return nil, nil, err
	} else if s.setup.Worktree {
		return nil, nil, fmt.Errorf("run %s left your files alone; to drop its work: git branch -D %s", s.id, worktree.Branch(s.id))
	} else if s.start.Dir != workspace.Root {
		return nil, nil, fmt.Errorf("run %s worked in %s; undo it there", s.id, s.start.Dir)
	} else if unlock, err = lock(workspace, s.id, false); err != nil {
		return nil, nil, err
	}
	u := &undoer{state: s, workspace: workspace, events: j.events()}
	if u.last, _, err = undos.Get(ctx, workspace.Store, string(s.id)); err == nil && u.last.Unfinished {
		if err = u.finish(context.WithoutCancel(ctx)); err != nil {
			err = fmt.Errorf("an earlier undo of run %s was cut off, and cannot be finished: %w", s.id, err)
		}
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return u, unlock, nil
}

func (u *undoer) finish(ctx context.Context) error {
	if err := rewind.CheckUnfinished(ctx, u.workspace, u.last.Plan); err != nil {
		return err
	} else if err := rewind.Apply(ctx, u.workspace, u.last.Plan); err != nil {
		return err
	}
	u.finished = true
	return u.markDone(ctx)
}

func (u *undoer) deltas(ctx context.Context) (deltas []rewind.Delta, _ error) {
	known, err := openTracker(ctx, u.workspace, u.id, u.start.Base)
	if err != nil {
		return nil, err
	} else if err := known.endKilled(ctx, u.events); err != nil {
		return nil, err
	}
	for _, s := range known.stretches(u.events) {
		var kept stretchEdits
		if i := slices.IndexFunc(known.Stretches, func(e stretchEdits) bool { return e.First == s.first }); i >= 0 {
			kept = known.Stretches[i]
		}
		// Step and earlier releases move a run on without a record.
		if kept.Delta != nil && s.last < kept.Length {
			deltas = append(deltas, *kept.Delta)
			continue
		}
		delta, err := rewind.Guess(ctx, u.workspace, kept.Before, s.from, s.to, u.events[s.first].Time)
		if err != nil {
			return nil, err
		}
		unrecorded := "changes to modes, empty folders and ignored files"
		if u.status == evidence.Running {
			unrecorded = "the last edits before the run was cut off; `flow resume` puts them on record"
		}
		delta.Left = append(delta.Left, rewind.Leftover{Kind: rewind.Unrecorded, Name: unrecorded})
		if plumbing.Of(u.workspace).Head(ctx) != u.start.Commit {
			delta.Left = append(delta.Left, rewind.Leftover{Kind: rewind.Commits, Name: "."})
		}
		deltas = append(deltas, delta)
	}
	return deltas, nil
}

func (u *undoer) reverse(ctx context.Context, length int, deltas ...rewind.Delta) error {
	plan, err := rewind.Plan(ctx, u.workspace, deltas...)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	next := undo{Plan: plan, Length: length, Unfinished: true}
	if err := undos.Put(ctx, u.workspace.Store, string(u.id), next); err != nil {
		return err
	} else if err := rewind.Apply(ctx, u.workspace, plan); errors.Is(err, rewind.ErrHalfDone) {
		return err
	} else if err != nil {
		return errors.Join(err, undos.Put(ctx, u.workspace.Store, string(u.id), u.last))
	}
	u.last = next
	if err := u.markDone(ctx); err != nil {
		return fmt.Errorf("%w: %w", rewind.ErrHalfDone, err)
	}
	return nil
}

func (u *undoer) markDone(ctx context.Context) error {
	if err := undoneAt.Put(ctx, u.workspace.Store, string(u.id), u.last.Length); err != nil {
		return err
	}
	u.last.Unfinished = false
	return undos.Put(ctx, u.workspace.Store, string(u.id), u.last)
}
