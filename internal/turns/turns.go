// Package turns is what the stop hook tells the judge of a conversation, so that one stop takes one judgement.
package turns

import (
	"context"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/shell"
)

// Earlier is what came before the turn that is judged. The zero value is no conversation.
type Earlier struct {
	// Prompts is all that the person has said. A prompt that has been dealt with demands nothing more, but what it allows stays allowed.
	Prompts string
	// Latest is the prompt that began this turn, with any that the person added during it.
	Latest string
	// Origin is the tree before the first turn. The message may speak of all the work since.
	Origin evidence.TreeID
	// SkipClaims is for a message that is about more than this change, such as the work in other work trees.
	SkipClaims bool
	// Carry sees the turn's own result before it is recorded, and returns the findings of earlier turns to add to it.
	Carry func(turn evidence.Result, since Since) ([]evidence.Finding, error)
	// Stood is told the turn's gates, what gates.Setup gives for them before any has run, and all that is known of programs.
	Stood func(gates []config.Gate, setup string, tools shell.Tools)
	// InCopy runs every gate in a scratch copy of the snapshot, since the work tree is somebody else's by now.
	InCopy bool
}

// Since compares the runs of this judgement with an earlier tree.
type Since func(Span) (evidence.Result, error)

// A Span is the work from an earlier tree to the judged one.
type Span struct {
	Base evidence.TreeID
	// Prompts is all that was asked of it, and Message what the agent says of it. Its claims are not checked.
	Prompts, Message string
	// OwnStop says that Base is an earlier stop of one turn. Only what got rid of a failure without fixing it is looked for.
	OwnStop bool
	// Findings are the caller's own.
	Findings []evidence.Finding
}

// CloseKilled ends the run of a background job that could not end it.
func CloseKilled(ctx context.Context, store *evidence.Store, id string) {
	if run, err := store.Run(ctx, evidence.RunID(id)); err == nil && run.Status == evidence.Running {
		_ = store.Continue(run.ID, nil).Append(ctx, evidence.Event{Type: evidence.EventEnd, Status: evidence.Interrupted, Text: "it was killed"})
	}
}

type snapshotKey struct{}

// WithSnapshot tells gates.Setup that the work tree has just been seen, which saves looking again.
func WithSnapshot(ctx context.Context, tree evidence.TreeID) context.Context {
	return context.WithValue(ctx, snapshotKey{}, tree)
}

// SnapshotIn returns what WithSnapshot was given, or "".
func SnapshotIn(ctx context.Context) evidence.TreeID {
	tree, _ := ctx.Value(snapshotKey{}).(evidence.TreeID)
	return tree
}
