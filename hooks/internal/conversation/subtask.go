package conversation

import (
	"cmp"
	"context"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/plain"
)

// SubtaskStop holds a sub-agent's report against the files. It runs no gate: the work is judged when the turn ends.
func (c *Conversation) SubtaskStop(ctx context.Context) (host.Answer, error) {
	if strings.TrimSpace(c.event.Message) == "" {
		return host.Answer{}, nil
	}
	base := cmp.Or(string(c.Origin), "HEAD")
	_, contradicted, err := gates.CheckClaims(ctx, c.workspace, gates.Request{
		Base: base, Message: plain.Ends(c.event.Message, messageLimit), Door: gates.DoorHook, UnknownAuthor: !c.prompted(),
	})
	if err != nil || len(contradicted) == 0 {
		return host.Answer{}, err
	}
	tree, err := c.workspace.Resolve(ctx, base)
	if err != nil {
		return host.Answer{}, err
	}
	policy, err := config.FromTree(ctx, c.workspace, tree)
	if err != nil {
		return host.Answer{}, err
	}
	// Each hook file counts for itself, so that a stop which comes through two is not counted twice.
	counter := c.event.Route.Name + " " + c.event.Subtask
	if c.SubtaskBlocks[counter] >= policy.Hook.BlocksAllowed() {
		return notice("unverified: a sub-task's report does not match the files: %s", contradicted[0].Message), nil
	}
	if c.SubtaskBlocks == nil {
		c.SubtaskBlocks = map[string]int{}
	}
	c.SubtaskBlocks[counter]++
	if c.event.Nameless() {
		c.Last.Ended = c.arrived
	}
	return host.Answer{Block: reason(evidence.Result{Verdict: evidence.Rejected, Findings: contradicted})}, c.save(ctx)
}
