package conversation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// stop answers for one work tree.
func (c *conversation) stop(ctx context.Context, said message, deadline time.Time) (answer host.Answer, err error) {
	withheld := plumbing.Of(c.workspace).Withheld()
	c.collect(ctx)
	switched := c.lookAtSwitches(ctx)
	isReused := !switched && c.Reusable.holds(ctx, c, said.text)
	if !isReused {
		if err := c.findBase(ctx); err != nil {
			return answer, err
		}
	}
	judgedFrom, stopped := c.Base, c.stopped(said)
	stopped.Wrote = stopped.Wrote || switched && len(c.Switches.Off) > 0
	switch step := c.next(ctx, stopped); {
	case step == machine.Wait && c.Waits == 1 && c.tree != c.base:
		return notice("unverified: not checked yet, with %s still at work", plain.Count(len(c.WaitedFor), "sub-agent")), nil
	case step == machine.Wait:
		return answer, nil
	case isReused:
		answer = c.Reusable.Answer
	case step == machine.Rest:
		answer = c.reminder(ctx)
	default:
		review := &stopReview{conversation: c, message: said.text, isShared: said.isShared, contradicted: said.falseEverywhere, deadline: deadline}
		if answer, err = review.run(ctx); err != nil {
			c.next(ctx, machine.Failed{})
			answer = Fault(err)
		}
		judgedFrom = cmp.Or(review.from, judgedFrom)
	}
	if late := c.takeNotice(ctx); answer == (host.Answer{}) {
		answer.Notice = late
	}
	answer = c.tellExposed(host.Answer{Block: withBase(answer.Block, judgedFrom), Notice: withBase(answer.Notice, judgedFrom)}, withheld)
	c.answered(ctx, answer.Block != "")
	return answer, nil
}

// rest ends the turn in a work tree that it has not changed.
func (c *conversation) rest(ctx context.Context, said message) {
	stopped := c.stopped(said)
	if stopped.Elsewhere = true; c.next(ctx, stopped) != machine.Wait {
		c.answered(ctx, false)
	}
}

func (c *conversation) stopped(said message) machine.Stopped {
	return machine.Stopped{Tree: c.tree, Base: cmp.Or(c.base, c.Base), Stance: said.stance(c.Blocks > 0), Spoke: said.text != "",
		SaysWaiting: len(c.Event.Helpers)+len(c.Started) > 0 && said.waits(), Helpers: c.Event.Helpers, Wakeups: lists.Map(c.Event.Wakeups, wakeupKey),
		Wrote: c.Wrote, Retry: c.Event.Retry, Left: c.left}
}

func (c *conversation) answered(ctx context.Context, sentBack bool) {
	if c.next(ctx, machine.Answered{SentBack: sentBack}); c.Working {
		return
	} else if c.Blocks == 0 && c.Job == nil {
		c.ToolCalls, c.Wrote = 0, false
	}
	if c.HoldsJob {
		c.slot().EndTurn()
		c.HoldsJob = false
	}
	c.noteHeads(ctx)
}

// findBase takes into the base what was pulled since the prompt. Without a prompt, the base is HEAD.
func (c *conversation) findBase(ctx context.Context) (err error) {
	switch {
	case c.base != "":
	case !c.HasBase():
		c.base, err = c.workspace.Resolve(ctx, "HEAD")
	default:
		if c.tree != c.Base {
			for _, moved := range c.pulled(ctx, &c.stored) {
				c.next(ctx, moved)
			}
		}
		c.base = c.Base
	}
	return err
}

func (c *conversation) interrupted(ctx context.Context) error {
	if !c.Working {
		return nil
	} else if err := c.lookAsAgent(ctx); err != nil {
		return err
	} else if err := c.findBase(ctx); err != nil {
		return err
	}
	c.next(ctx, machine.Interrupted{Tree: c.tree})
	c.noteHeads(ctx)
	return c.save(ctx)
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
	kept, _ := load(ctx, workspace.Store, keyOf(workspace.Root, event))
	return host.Answer{Notice: withBase(Fault(context.DeadlineExceeded).Notice, kept.Base)}
}

// sameStopWindow is how long after one hook file's answer another's call is taken for the same stop.
const sameStopWindow = time.Minute

// isSameStop spots a stop that another hook file has brought already, side by side or just before.
func (c *conversation) isSameStop() bool {
	if len(c.Last.Routes) == 0 {
		return false
	}
	overlapped := c.Arrived.Before(c.Last.Ended) && c.Last.Ended.Before(time.Now())
	otherFile := !slices.Contains(c.Last.Routes, c.Event.Route.Name) && c.Arrived.Sub(c.Last.Ended) < sameStopWindow
	return overlapped || otherFile && c.tree == c.Last.Tree
}
