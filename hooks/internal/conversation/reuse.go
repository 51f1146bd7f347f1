package conversation

import (
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/turns"
)

// A reuse is a verified answer, or one from the background, with all that it depended on, so that the same stop again needs no judge.
type reuse struct {
	Answer host.Answer    `json:"answer"`
	Run    evidence.RunID `json:"run"`
	// Gates are those of Trees. Said covers the task and the message, and Setup all else that they could read.
	Gates []gates.Gate `json:"gates"`
	Trees string       `json:"trees"`
	Said  string       `json:"said"`
	Setup string       `json:"setup"`
}

func (c *Conversation) said(message string) string {
	// A waiver may expire at midnight.
	return digest(c.task(), message, time.Now().Format(time.DateOnly))
}

// reuseOf returns nil unless the result follows from its inputs alone. A query or a contract never does.
func (s *stopReview) reuseOf(result evidence.Result, answer host.Answer) *reuse {
	if len(result.State) > 0 || len(s.Open) > 0 || s.event.Nameless() {
		return nil
	} else if slices.ContainsFunc(s.gates, func(gate gates.Gate) bool { return len(gate.Env) > 0 }) {
		// A gate's variables may be secrets, which must not be stored.
		return nil
	}
	trees := digest(string(s.turnBase), string(s.tree))
	return &reuse{Answer: answer, Run: result.ID, Gates: s.gates, Trees: trees, Said: s.said(s.message), Setup: s.setup}
}

// holds makes the cheap comparisons first.
func (r *reuse) holds(ctx context.Context, c *Conversation, base, tree evidence.TreeID, message string) bool {
	if r == nil || tree != c.Last.Tree || r.Trees != digest(string(base), string(tree)) || r.Said != c.said(message) {
		return false
	}
	// Any later run may have seen a gate fail on this tree.
	if latest, err := c.workspace.Store.Runs(ctx, 1); err != nil || len(latest) != 1 || latest[0].ID != r.Run {
		return false
	}
	setup, err := gates.Setup(turns.WithSnapshot(ctx, tree), c.workspace, r.Gates)
	return err == nil && setup == r.Setup
}
