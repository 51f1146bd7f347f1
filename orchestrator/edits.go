package orchestrator

import (
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/orchestrator/internal/rewind"
)

// editsByRun is no part of the log, which goes into bundles, since it names ignored files. An entry lives as long as its run.
const editsByRun = memo.Table[edits]("run/edits")

// edits are what is known of a run's files beyond its trees.
type edits struct {
	// Ignored is the person's, and stays out of the run's trees.
	Ignored []inventory.Item `json:"ignored,omitempty"`
	// Hidden are files that counted until the run had git ignore them.
	Hidden []inventory.Path `json:"hidden,omitempty"`
	// Isolated says that Ignored is that of the run's own work tree.
	Isolated  bool           `json:"isolated,omitempty"`
	Stretches []stretchEdits `json:"stretches,omitempty"`
}

// stretchEdits has a stretch's Before until it ends, and its Delta from then on.
type stretchEdits struct {
	// First is the index of its first event, and Length that of the log when it ended.
	First  int            `json:"first"`
	Length int            `json:"length,omitempty"`
	Began  int64          `json:"began"`
	Ended  int64          `json:"ended,omitempty"`
	Before *rewind.Record `json:"before,omitempty"`
	Delta  *rewind.Delta  `json:"delta,omitempty"`
}

// A tracker keeps a run's edits up to date.
type tracker struct {
	edits
	id evidence.RunID
	// workspace is the one for the run to work in.
	workspace *evidence.Workspace
	// working says that this process has moved the last stretch on.
	working bool
}

func openTracker(ctx context.Context, workspace *evidence.Workspace, id evidence.RunID, base evidence.TreeID) (t *tracker, err error) {
	t = &tracker{id: id}
	t.workspace = plumbing.Of(workspace).SinceStart(base, func() ([]inventory.Item, error) { return t.Ignored, nil })
	t.edits, _, err = editsByRun.Get(ctx, workspace.Store, string(id))
	return t, err
}

func (t *tracker) save(ctx context.Context) error {
	return editsByRun.Put(ctx, t.workspace.Store, string(t.id), t.edits)
}

// begin records the work tree before the event with which a stretch begins.
func (t *tracker) begin(ctx context.Context, first int, tree evidence.TreeID) error {
	before, err := rewind.Take(ctx, t.workspace, tree, t.Hidden)
	if err != nil {
		return err
	}
	// An ignored file that the run itself made earlier may yet become its work.
	t.Ignored = append(t.Ignored, lists.Filter(before.Others, func(item inventory.Item) bool {
		return !slices.ContainsFunc(t.Stretches, func(s stretchEdits) bool { return s.Began <= item.Made() && item.Made() < s.Ended })
	})...)
	if err := plumbing.Of(t.workspace).NoteIgnored(string(tree), t.Ignored); err != nil {
		return err
	}
	t.Stretches = slices.DeleteFunc(t.Stretches, func(s stretchEdits) bool { return s.First == first })
	t.Stretches, t.working = append(t.Stretches, stretchEdits{First: first, Began: before.Taken, Before: before}), true
	return t.save(ctx)
}

// beginIsolated notes only what is ignored, since a work tree of the run's own is never undone.
func (t *tracker) beginIsolated(ctx context.Context) error {
	if t.Isolated {
		return nil
	}
	t.Isolated = true
	tree, err := t.workspace.Snapshot(ctx)
	if err != nil {
		return err
	} else if t.Ignored, err = plumbing.Of(t.workspace).Inventory(ctx, string(tree), rewind.MostIgnoredListed); err != nil {
		return err
	}
	return t.save(ctx)
}

// end records what the stretch has done. If that fails, undo goes by the run's trees and says so.
func (t *tracker) end(ctx context.Context, events []evidence.Event) {
	if t == nil || !t.working || len(t.Stretches) == 0 || t.Stretches[len(t.Stretches)-1].Before == nil {
		return
	}
	ctx, t.working = context.WithoutCancel(ctx), false
	last := &t.Stretches[len(t.Stretches)-1]
	last.Ended = time.Now().UnixNano()
	delta, hidden, err := rewind.Since(ctx, t.workspace, last.Before)
	if err != nil {
		return
	}
	last.Before, last.Delta, last.Length, t.Hidden = nil, &delta, len(events), hidden
	if events[len(events)-1].Status == evidence.Finished {
		t.Ignored, t.Hidden = nil, nil
	}
	_ = t.save(ctx)
}

// endedAt reports whether a stretch ended when the log had a length.
func (e edits) endedAt(length int) bool {
	return slices.ContainsFunc(e.Stretches, func(s stretchEdits) bool { return s.Length == length })
}

// A stretch is a time in which the run alone was working.
type stretch struct {
	// first and last are the indexes of the events that gave its trees.
	first, last int
	from, to    evidence.TreeID
}

// endsStretch reports whether what changes after an event is the person's. A kill leaves no such event: see endKilled.
func endsStretch(event evidence.Event) bool {
	return event.Type == evidence.EventPause || event.Type == evidence.EventEnd
}

func (e edits) stretches(events []evidence.Event) []stretch {
	all := []stretch{{from: events[0].Tree}}
	for i, event := range events {
		interruptedAtQuestion := event.Type == evidence.EventEnd && events[i-1].Type == evidence.EventPause
		if event.Tree == "" || event.Gate != nil || event.State != nil || interruptedAtQuestion {
			continue
		}
		if event.Type == evidence.EventResume && (endsStretch(events[i-1]) || e.endedAt(i)) {
			all = append(all, stretch{first: i, from: event.Tree})
		}
		if last := &all[len(all)-1]; event.Tree != last.to {
			last.last, last.to = i, event.Tree
		}
	}
	return all
}
