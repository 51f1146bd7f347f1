package conversation

import (
	"context"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/proof"
	"github.com/flow/flow/internal/prose"
)

// mayAsk reports whether the agent is to be sent back for what the tests did not show.
// That uses up no block, but needs one to be left, for a test that the agent then gets wrong.
func (s *stopReview) mayAsk(result evidence.Result) bool {
	return proof.Asks(result) && s.prompted() && !s.Asked && !s.Released &&
		s.mayBlock() && s.stance != prose.Admission && s.Blocks < s.policy.Hook.BlocksAllowed()
}

func (s *stopReview) ask(ctx context.Context, task string, result evidence.Result) (host.Answer, error) {
	s.Asked = true
	view := plumbing.Of(s.workspace).AgentView(ctx, task, result.Tree, result.Base)
	answer := host.Answer{Block: plain.Head(proof.Ask(view, s.workspace, result), reasonLimit) + reasonEnding}
	return answer, s.log.Append(ctx, evidence.Event{Type: evidence.EventNote, Text: "sent the agent back once, for what the tests did not show"})
}
