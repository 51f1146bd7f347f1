package conversation

import (
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/host"
)

// A reuse is a verified answer with all that it depended on, so that the same stop again needs no judge.
type reuse struct {
	Answer host.Answer    `json:"answer"`
	Run    evidence.RunID `json:"run"`
	Gates  []gates.Gate   `json:"gates"`
	Inputs string         `json:"inputs"`
}

func inputs(ctx context.Context, c *Conversation, checks []gates.Gate, base, tree evidence.TreeID, message string) string {
	setup, err := gates.Setup(ctx, c.workspace, checks)
	if err != nil {
		return ""
	}
	// A waiver may expire at midnight.
	return digest(string(base), string(tree), c.task(), message, time.Now().Format(time.DateOnly), setup)
}

// reuseOf returns nil unless the result follows from its inputs alone. A query or a contract never does.
func (j *judgement) reuseOf(ctx context.Context, base evidence.TreeID, result evidence.Result, answer host.Answer) *reuse {
	if result.Verdict != evidence.Verified || len(result.State) > 0 || len(j.Open) > 0 || j.event.Nameless() {
		return nil
	}
	plan, err := gates.List(ctx, j.workspace, gates.Request{Base: string(j.base), Snapshot: j.tree, Door: gates.DoorHook})
	if err != nil || slices.ContainsFunc(plan.Gates, func(gate gates.Gate) bool { return len(gate.Env) > 0 }) {
		// A gate's variables may be secrets, which must not be stored.
		return nil
	}
	return &reuse{Answer: answer, Run: result.ID, Gates: plan.Gates, Inputs: inputs(ctx, j.Conversation, plan.Gates, base, j.tree, j.message)}
}

func (r *reuse) holds(ctx context.Context, c *Conversation, base, tree evidence.TreeID, message string) bool {
	if r == nil || r.Inputs == "" || tree != c.Last.Tree {
		return false
	}
	// Any later run may have seen a gate fail on this tree.
	latest, err := c.workspace.Store.Runs(ctx, 1)
	return err == nil && len(latest) == 1 && latest[0].ID == r.Run && r.Inputs == inputs(ctx, c, r.Gates, base, tree, message)
}
