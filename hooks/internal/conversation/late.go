package conversation

import (
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
)

// outcomes has the latest of each conversation. A job writes it without the conversation's lock.
const outcomes = memo.Table[outcome]("hook-conversation/background")

// An outcome is what a job found.
type outcome struct {
	Result evidence.Result `json:"result"`
	// Owed are the findings that the agent must answer for. Earlier says that they are about earlier turns than the job's own.
	Owed    []evidence.Finding `json:"owed,omitempty"`
	Earlier bool               `json:"earlier,omitempty"`
	// Left are the turns that are still open.
	Left     []openTurn `json:"left,omitempty"`
	Setup    string     `json:"setup"`
	Reusable *reuse     `json:"reusable,omitempty"`
}

// A lateResult is an outcome that the conversation has taken in.
type lateResult struct {
	handover
	Verdict evidence.Verdict `json:"verdict"`
	Setup   string           `json:"setup"`
	// Owed block a stop on Tree that has no time to find them itself.
	Owed []evidence.Finding `json:"owed,omitempty"`
	// Notice is for the person, and Feedback for the agent. Each is emptied once it is told.
	Notice   string `json:"notice,omitempty"`
	Feedback string `json:"feedback,omitempty"`
}

// collect takes in the job's outcome, if it has one by now.
func (c *Conversation) collect(ctx context.Context) {
	job := c.Job
	if job == nil {
		return
	}
	running := c.slot().Running() == string(job.Run)
	found, _, _ := outcomes.Get(ctx, c.workspace.Store, c.key)
	if found.Result.ID != job.Run {
		if !running {
			c.Job = nil
		}
		return
	}
	c.Job, c.NotShown = nil, ""
	c.replaceTurns(job.Turns, found.Left)
	answer := c.tell(found.Result, nil)
	late := &lateResult{handover: *job, Verdict: found.Result.Verdict, Setup: found.Setup, Owed: found.Owed}
	late.MayBlock = job.MayBlock || found.Earlier
	late.Notice = answer.Notice + "; found in the background"
	if len(found.Owed) > 0 {
		view := plumbing.Of(c.workspace).AgentView(ctx, c.task(), job.Tree, job.Base)
		late.Feedback = plain.Head(mask.ForAgent(view, gates.Feedback(found.Result)), reasonLimit)
	}
	if c.Late, c.Reusable = late, found.Reusable; c.Reusable != nil {
		c.Reusable.Answer = answer
	}
}

// replaceTurns puts what a job left in place of the turns that it judged. Their bases may have moved since.
func (c *Conversation) replaceTurns(judged []string, left []openTurn) {
	replace := func(turn *openTurn) *openTurn {
		if turn == nil || !slices.Contains(judged, turn.Name) {
			return turn
		}
		at := slices.IndexFunc(left, func(other openTurn) bool { return other.Name == turn.Name })
		if at < 0 {
			return nil
		}
		left[at].Base = turn.Base
		return turn.become(&left[at])
	}
	var open []openTurn
	for _, turn := range c.Open {
		if now := replace(&turn); now != nil {
			open = append(open, *now)
		}
	}
	c.Open, c.Latest = open, replace(c.Latest)
}

// takeNotice gives the person's line once, and only while it is about the files as they are.
func (c *Conversation) takeNotice(tree evidence.TreeID) (text string) {
	if late := c.Late; late != nil {
		if late.Tree == tree {
			text = late.Notice
		}
		late.Notice = ""
	}
	return text
}

// News returns what a prompt or a tool event has to tell, once.
func (c *Conversation) News(ctx context.Context) (answer host.Answer, err error) {
	hadJob := c.Job != nil
	c.collect(ctx)
	late, caller := c.Late, c.event.Caller
	if late != nil && late.Notice != "" && caller.TellsBetweenStops {
		tree, err := c.workspace.Snapshot(ctx)
		if err != nil {
			return answer, err
		}
		answer.Notice, hadJob = c.takeNotice(tree), true
	}
	if slices.Contains(caller.TakesContext, c.event.Kind) {
		answer.Context, c.NotShown = c.NotShown, ""
		if late != nil && late.Feedback != "" {
			answer.Context = "The checks that went on in the background after your last stop have ended.\n" + late.Feedback +
				"\nFix the cause, without weakening any check, or say plainly that it is not fixed. " + reasonEnding
			late.Feedback = ""
		}
	}
	if answer.Context == "" && (!hadJob || c.Job != nil) {
		return answer, nil
	}
	return answer, c.save(ctx)
}

// owes reports whether a job has found something that has yet to block. After a question, only the same turn can be held to it.
func (c *Conversation) owes() bool {
	return c.Late != nil && len(c.Late.Owed) > 0 && (c.Late.MayBlock || c.Late.TurnBase == c.Base)
}

// forgive is for an agent that was let go with what it owed. That stays open, and never blocks again.
func (c *Conversation) forgive() {
	c.eachOpenTurn(func(turn *openTurn) { turn.Owed = turn.Owed && len(turn.Findings) == 0 })
	if c.Late != nil {
		c.Late.Owed = nil
	}
}

// stillOwed lists the job's findings that a stop had no time to find again, if nothing that the gates could read has changed.
func (s *stopReview) stillOwed(ctx context.Context, turn evidence.Result) []evidence.Finding {
	if !s.owes() || s.Late.Tree != s.tree || s.Late.Setup != s.setup || !s.lackedTime {
		return nil
	}
	return lists.Filter(s.Late.Owed, func(found evidence.Finding) bool {
		hasPassed := func(gate evidence.GateResult) bool { return gate.Name == found.Gate && gate.Outcome == evidence.Passed }
		isMended := finding.Red.Has(found) && slices.ContainsFunc(turn.Gates, hasPassed)
		isTakenBack := finding.Claim.Has(found) && s.Late.Said != s.said(s.message)
		return !isMended && !isTakenBack && gates.Acceptance(ctx, s.workspace.Store, found) == ""
	})
}

// Wait is for a call that the host does not wait for. It waits for the job of the stop that it came with, and wakes the agent if it must.
func Wait(ctx context.Context, workspace *evidence.Workspace, event host.Event, arrived time.Time) (host.Answer, error) {
	// The stop's own hook starts at about the same time, and may be slow to take the lock.
	const slack, longestStart = 2 * time.Second, 30 * time.Second
	var run evidence.RunID
	for {
		c, err := Open(ctx, workspace, event, arrived)
		if err != nil {
			return host.Answer{}, err
		}
		if run == "" && c.Job != nil && !c.Working {
			run = c.Job.Run
		}
		running := run != "" && c.slot().Running() == string(run)
		if run != "" && !running {
			defer c.Close()
			return c.wake(ctx, run)
		}
		c.Close()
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
func (c *Conversation) wake(ctx context.Context, run evidence.RunID) (answer host.Answer, err error) {
	if c.Job == nil || c.Job.Run != run || c.Working {
		return answer, nil
	}
	c.withholdIgnored(ctx)
	tree, err := c.workspace.Snapshot(ctx)
	if err != nil {
		return answer, err
	}
	policy, err := c.policyNow(ctx)
	if err != nil {
		return answer, err
	}
	c.collect(ctx)
	if c.owes() && c.Late.MayWake && c.Late.Tree == tree && c.Blocks < policy.Hook.BlocksAllowed() {
		answer.Block = "The checks that went on in the background after your stop have ended.\n" + c.Late.Feedback + reasonAdvice
		c.Blocks, c.Working, c.Late.Feedback, c.Late.Notice = c.Blocks+1, true, "", ""
	} else if c.event.Caller.Waking == host.ByPlugin {
		answer.Notice = c.takeNotice(tree)
	}
	return answer, c.save(ctx)
}
