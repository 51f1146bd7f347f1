package conversation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
)

// outcomes has the latest of each conversation. A job writes it without the conversation's lock.
const outcomes = memo.Table[outcome]("hook-conversation/background")

type outcome struct {
	machine.Outcome
	Reusable *reuse `json:"reusable,omitempty"`
}

// collect takes in the job's outcome, if it has one by now.
func (c *conversation) collect(ctx context.Context) {
	job := c.Job
	if job == nil {
		return
	}
	running := c.slot().Running() == string(job.Run)
	found, _, _ := outcomes.Get(ctx, c.workspace.Store, c.Owner)
	if found.Result.ID != job.Run {
		if !running {
			c.next(ctx, machine.JobEnded{})
		}
		return
	}
	answer := c.tell(ctx, found.Result, nil)
	ended := machine.JobEnded{Outcome: &found.Outcome, Notice: answer.Notice + "; found in the background"}
	if len(found.Owed) > 0 {
		ended.Feedback = feedback(plumbing.Of(c.workspace).AgentView(ctx, c.task(), job.Tree, job.Base), found.Result)
	}
	c.next(ctx, ended)
	if c.NotShown, c.Reusable = "", found.Reusable; c.Reusable != nil {
		c.Reusable.Answer = answer
	}
}

// takeNotice gives the person's line once, and only while it is about the files as they are.
func (c *conversation) takeNotice(ctx context.Context) (text string) {
	if late := c.Late; late != nil {
		if late.Tree == c.tree {
			text = late.Notice
		}
		c.next(ctx, machine.LateTold{Person: true})
	}
	return text
}

// news returns what a prompt or a tool event has to tell, once.
func (c *conversation) news(ctx context.Context) (answer host.Answer, err error) {
	hadJob := c.Job != nil
	c.collect(ctx)
	late, caller := c.Late, c.Event.Caller
	if late != nil && late.Notice != "" && caller.TellsBetweenStops {
		if err := c.look(ctx); err != nil {
			return answer, err
		}
		answer.Notice, hadJob = c.takeNotice(ctx), true
	}
	if slices.Contains(caller.TakesContext, c.Event.Kind) {
		answer.Context, c.NotShown, c.Briefing = cmp.Or(c.Briefing, c.NotShown), "", ""
		if late != nil && late.Feedback != "" {
			answer.Context = "The checks that went on in the background after your last stop have ended.\n" + late.Feedback +
				"\nFix the cause, without weakening any check, or say plainly that it is not fixed. " + reasonEnding
			c.next(ctx, machine.LateTold{Agent: true})
		}
	}
	if answer.Context == "" && (!hadJob || c.Job != nil) {
		return answer, nil
	}
	return answer, c.save(ctx)
}

// Wait is for a call that the host does not wait for. It waits for the job of the stop that it came with, and wakes the agent if it must.
func Wait(ctx context.Context, workspace *evidence.Workspace, event host.Event, arrived time.Time) (host.Answer, error) {
	// The stop's own hook starts at about the same time, and may be slow to take the lock.
	const slack, longestStart = 2 * time.Second, 30 * time.Second
	var run evidence.RunID
	for {
		c, err := open(ctx, workspace, Call{Event: event, Arrived: arrived})
		if err != nil {
			return host.Answer{}, err
		}
		if run == "" && c.Job != nil && !c.Working {
			run = c.Job.Run
		}
		running := run != "" && c.slot().Running() == string(run)
		if run != "" && !running {
			defer c.close()
			return c.wake(ctx, run)
		}
		c.close()
		if run == "" && (c.Last.Ended.After(arrived.Add(-slack)) || time.Since(arrived) > longestStart) {
			return host.Answer{}, nil
		}
		for waiting := true; waiting; waiting = running && c.slot().Running() == string(run) {
			select {
			case <-ctx.Done():
				return host.Answer{}, nil
			case <-time.After(5 * background.Poll):
			}
		}
	}
}

// wake blocks a stop that is over. If a turn has begun since, or the files have changed, it leaves that to the next stop.
func (c *conversation) wake(ctx context.Context, run evidence.RunID) (answer host.Answer, err error) {
	if c.Job == nil || c.Job.Run != run || c.Working {
		return answer, nil
	}
	policy, err := c.policyNow(ctx)
	if err = cmp.Or(err, c.lookAsAgent(ctx), takePause(ctx, c)); err != nil {
		return answer, err
	}
	c.collect(ctx)
	if late := c.Late; c.next(ctx, machine.Waking{Tree: c.tree, MaxBlocks: policy.Hook.BlocksAllowed()}) == machine.Block {
		answer.Block = "The checks that went on in the background after your stop have ended.\n" + late.Feedback + reasonAdvice
	} else if c.Event.Caller.Waking == host.ByPlugin {
		answer.Notice = c.takeNotice(ctx)
	}
	return answer, c.save(ctx)
}
