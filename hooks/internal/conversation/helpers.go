package conversation

import (
	"cmp"
	"context"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

func (c *conversation) helperStarted(ctx context.Context) error {
	c.next(ctx, machine.HelperStarted{ID: c.Event.Subtask, At: c.Arrived})
	return c.save(ctx)
}

// helperEnded holds a sub-agent's report against the files. It runs no gate: the work is judged when the turn ends.
func (p *Places) helperEnded(ctx context.Context) (answer host.Answer, err error) {
	here, ended := p.named[0], machine.HelperEnded{ID: p.call.Event.Subtask}
	var contradicted []evidence.Finding
	if strings.TrimSpace(here.Event.Message) != "" {
		if contradicted, err = p.checkReport(ctx); err != nil {
			return answer, err
		}
	}
	if len(contradicted) > 0 {
		policy, err := here.policyNow(ctx)
		if err = cmp.Or(err, takePause(ctx, here)); err != nil {
			return answer, err
		}
		// Each hook file counts for itself, so that a stop which comes through two is not counted twice.
		ended.Counter, ended.MaxBlocks = here.Event.Route.Name+" "+ended.ID, policy.Hook.BlocksAllowed()
		answer = notice("unverified: a sub-task's report does not match the files: %s", mask.Default().String(contradicted[0].Message))
	}
	return answer, p.each(ctx, func(c *conversation, ctx context.Context) error {
		if c.next(ctx, ended) == machine.Block {
			answer = host.Answer{Block: reason(ctx, evidence.Result{Verdict: evidence.Rejected, Findings: contradicted}, false)}
		}
		return c.save(ctx)
	})
}

func (p *Places) checkReport(ctx context.Context) ([]evidence.Finding, error) {
	if _, err := p.enterFromHome(ctx); err != nil {
		return nil, err
	}
	return falseInAll(ctx, p.named, plain.Ends(p.named[0].Event.Message, messageLimit)), nil
}

// falseClaims holds a message against the files alone.
func (c *conversation) falseClaims(ctx context.Context, message string) []evidence.Finding {
	c.withholdIgnored(ctx)
	// What cannot be read contradicts nothing, and the stop's judgement reports it.
	_, contradicted, _ := gates.CheckClaims(ctx, c.workspace, gates.Request{
		Base: cmp.Or(string(c.Origin), "HEAD"), Snapshot: c.tree, Message: message, Door: gates.DoorHook, UnknownAuthor: !c.HasBase(),
	})
	return contradicted
}
