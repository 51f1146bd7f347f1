package conversation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/machine"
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

func (c *conversation) said(message string) string {
	// A waiver may expire at midnight.
	return machine.Digest(c.task(), message, time.Now().Format(time.DateOnly))
}

// reuseOf returns nil unless the result follows from its inputs alone. A query or a contract never does.
func (s *stopReview) reuseOf(judged judgement, answer host.Answer) *reuse {
	if len(judged.result.State) > 0 || s.Event.Nameless() || s.isShared {
		return nil
	} else if slices.ContainsFunc(judged.gates, func(gate gates.Gate) bool { return len(gate.Env) > 0 }) {
		// A gate's variables may be secrets, which must not be stored.
		return nil
	}
	trees := machine.Digest(string(s.base), string(s.tree))
	return &reuse{Answer: answer, Run: judged.result.ID, Gates: judged.gates, Trees: trees, Said: s.said(s.message), Setup: judged.setup}
}

// holds makes the cheap comparisons first.
func (r *reuse) holds(ctx context.Context, c *conversation, message string) bool {
	if r == nil || c.tree != c.Seen || r.Said != c.said(message) || !c.HasBase() && c.findBase(ctx) != nil {
		return false
	} else if r.Trees != machine.Digest(string(cmp.Or(c.base, c.Base)), string(c.tree)) {
		return false
	}
	// Any later run may have seen a gate fail on this tree.
	if latest, err := c.workspace.Store.Runs(ctx, 1); err != nil || len(latest) != 1 || latest[0].ID != r.Run {
		return false
	}
	setup, err := gates.Setup(turns.WithSnapshot(ctx, c.tree), c.workspace, r.Gates)
	return err == nil && setup == r.Setup
}
