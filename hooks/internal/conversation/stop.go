package conversation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/prose"
)

// Stop answers the agent's wish to end its turn. The judgement must be over by the deadline.
func (c *Conversation) Stop(ctx context.Context, deadline time.Time) (host.Answer, error) {
	c.withholdIgnored(ctx)
	tree, err := c.workspace.Snapshot(ctx)
	if err != nil {
		return host.Answer{}, err
	}
	if c.isSameStop(tree) {
		c.Last.Routes = append(c.Last.Routes, c.event.Route.Name)
		return host.Answer{Block: c.Last.Answer.Block}, c.save(ctx)
	}
	if !c.prompted() && c.Released && !c.event.Retry {
		// With no prompt event, this is the only sign of a new turn.
		c.Blocks, c.Released = 0, false
	}
	withheld := plumbing.Of(c.workspace).Withheld()
	c.collect(ctx)
	answer, err := c.answer(ctx, tree, deadline)
	if err != nil {
		if c.prompted() && c.Latest == nil && tree != c.Base {
			c.Latest = &openTurn{Base: c.Base}
		}
		answer = Fault(err)
	}
	if late := c.takeNotice(tree); answer == (host.Answer{}) {
		answer.Notice = late
	}
	base := cmp.Or(c.judgedFrom, c.Base)
	answer = c.tellExposed(host.Answer{Block: withBase(answer.Block, base), Notice: withBase(answer.Notice, base)}, withheld)
	if c.Working = answer.Block != ""; c.Working && c.Late != nil {
		c.Late.Feedback = ""
	} else if !c.Working && !c.Released && c.Job == nil {
		// While a job runs, the stop is not settled, and its blocks go on counting.
		c.Blocks, c.ToolCalls, c.Wrote = 0, 0, false
	}
	if c.HoldsJob && !c.Working {
		c.slot().EndTurn()
		c.HoldsJob = false
	}
	c.Last = lastStop{Tree: tree, Answer: answer, Ended: time.Now(), Routes: []string{c.event.Route.Name}}
	// A block that cannot be counted could be repeated for ever, so an error here lets the agent go.
	return answer, c.save(ctx)
}

// Fault is the answer when flow itself has failed: the agent may stop, and nothing looks like a pass.
func Fault(err error) host.Answer {
	if errors.Is(err, context.DeadlineExceeded) {
		return notice("unverified: timed out before the checks were done; `flow verify` has no time limit")
	}
	return notice("unverified: the work could not be checked: %v", err)
}

// TimedOut is the answer to a stop that its conversation could not answer before the host's timeout.
func TimedOut(ctx context.Context, workspace *evidence.Workspace, event host.Event) host.Answer {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 100*time.Millisecond)
	defer cancel()
	kept, _, _ := states.Get(ctx, workspace.Store, keyOf(workspace, event))
	return host.Answer{Notice: withBase(Fault(context.DeadlineExceeded).Notice, kept.Base)}
}

// sameStopWindow is how long after one hook file's answer another's call is taken for the same stop.
const sameStopWindow = time.Minute

// isSameStop spots a stop that another hook file has brought already, side by side or just before.
func (c *Conversation) isSameStop(tree evidence.TreeID) bool {
	if len(c.Last.Routes) == 0 {
		return false
	}
	overlapped := c.arrived.Before(c.Last.Ended) && c.Last.Ended.Before(time.Now())
	otherFile := !slices.Contains(c.Last.Routes, c.event.Route.Name) && c.arrived.Sub(c.Last.Ended) < sameStopWindow
	return overlapped || otherFile && tree == c.Last.Tree
}

func (c *Conversation) answer(ctx context.Context, tree evidence.TreeID, deadline time.Time) (host.Answer, error) {
	base := c.Base
	if !c.prompted() {
		var err error
		if base, err = c.workspace.Resolve(ctx, "HEAD"); err != nil {
			return host.Answer{}, err
		}
	}
	message := c.takeMessage(ctx, tree != base && tree != c.Last.Tree)
	if c.Reusable.holds(ctx, c, base, tree, message) {
		return c.Reusable.Answer, nil
	}
	if c.prompted() && tree != base {
		c.followHead(ctx, tree)
		base = c.Base
	}
	changed := tree != base && (c.prompted() || c.Working || c.Released || tree != c.Last.Tree)
	// A tool may have changed a database and no file.
	changed = changed || c.Wrote
	stance := c.stanceOf(message)
	if !changed && stance != prose.Completion && (!c.owes() || stance == prose.Question) {
		if c.Latest = nil; c.Job != nil && stance != prose.Neutral {
			c.Job.MayWake = false
		}
		return c.reminder(ctx, tree), nil
	}
	s := &stopReview{Conversation: c, base: base, tree: tree, message: message, stance: stance, deadline: deadline}
	return s.run(ctx)
}

// stanceOf keeps the promise of a block: a reply that opens by saying that it could not finish is
// an admission, even if it goes on to list what does work.
func (c *Conversation) stanceOf(message string) prose.Stance {
	stance := prose.StanceOf(message)
	if c.Blocks == 0 || stance != prose.Completion {
		return stance
	}
	opening := strings.TrimSpace(message)
	if end := strings.IndexAny(opening, ".:;,\n"); end >= 0 {
		opening = opening[:end]
	}
	if prose.EndingOf(opening).Unfinished {
		return prose.Admission
	}
	return stance
}

// reminder is all that a turn which changed nothing and claims nothing gets.
func (c *Conversation) reminder(ctx context.Context, tree evidence.TreeID) host.Answer {
	c.dropAccepted(ctx)
	for _, turn := range c.Open {
		if turn.Tree == tree {
			return notice("unverified: still open from an earlier turn: %s (%s)", plain.Line(turn.Findings[0].Message, 250), acceptHint)
		}
	}
	return host.Answer{}
}

// SubtaskStop holds a sub-agent's report against the files. It runs no gate: the work is judged when the turn ends.
func (c *Conversation) SubtaskStop(ctx context.Context) (host.Answer, error) {
	if strings.TrimSpace(c.event.Message) == "" {
		return host.Answer{}, nil
	}
	c.withholdIgnored(ctx)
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
		return notice("unverified: a sub-task's report does not match the files: %s", mask.Default().String(contradicted[0].Message)), nil
	}
	if c.SubtaskBlocks == nil {
		c.SubtaskBlocks = map[string]int{}
	}
	c.SubtaskBlocks[counter]++
	if c.event.Nameless() {
		c.Last.Ended = c.arrived
	}
	return host.Answer{Block: reason(ctx, evidence.Result{Verdict: evidence.Rejected, Findings: contradicted})}, c.save(ctx)
}
