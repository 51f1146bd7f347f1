package conversation

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/prose"
)

// A handover is a stop that was left to a job.
type handover struct {
	Run  evidence.RunID  `json:"run"`
	Base evidence.TreeID `json:"base"`
	Tree evidence.TreeID `json:"tree"`
	// TurnBase is empty where there is no prompt event.
	TurnBase evidence.TreeID `json:"turn_base,omitempty"`
	// Said covers the task and the message.
	Said string `json:"said"`
	// Turns are the names of the open turns that the job judges.
	Turns []string `json:"turns,omitempty"`
	// MayBlock says that a rejection would have blocked the stop. MayWake says so of the latest stop on the same tree.
	MayBlock bool `json:"may_block,omitempty"`
	MayWake  bool `json:"may_wake,omitempty"`
}

func (c *Conversation) slot() background.Slot {
	return background.Of(c.workspace.Home, c.workspace.Root)
}

func lackedTime(gate evidence.GateResult) bool {
	return gate.Outcome == evidence.Deferred || gate.Selected != nil
}

// outOfTime reports whether more time would have given an answer that a result lacks.
// A gate that was cut off and a comparison that was not made show it only by what their finding advises.
func outOfTime(result evidence.Result) bool {
	return slices.ContainsFunc(result.Gates, lackedTime) || slices.ContainsFunc(result.Findings, func(found evidence.Finding) bool {
		return found.Verdict == evidence.Unverified && strings.Contains(found.Message, "hook.budget")
	})
}

// endJob is for a stop that blocks, or that has judged everything itself.
func (c *Conversation) endJob(ctx context.Context) {
	c.slot().End(ctx)
	c.Job = nil
}

// hasItsJob reports whether this work is being judged already. A turn that changed nothing adds nothing to the job of the turn before.
func (s *stopReview) hasItsJob() bool {
	job := s.Job
	return job != nil && job.Tree == s.tree && (job.Base == s.base || s.base == s.tree) && s.slot().Running() == string(job.Run)
}

// handOver leaves the stop to a job, and reports whether one is running. before is the state in which the stop was judged.
func (s *stopReview) handOver(ctx context.Context, before state) bool {
	if len(s.JobCommand) == 0 || !s.policy.Hook.InBackground() || !background.Allowed() || s.event.Nameless() {
		s.endJob(ctx)
		return false
	}
	mayBlock := s.mayBlock() && s.stance != prose.Admission && !s.Released
	if job := s.Job; s.hasItsJob() {
		if s.Latest != nil && job.Base == s.base && len(job.Turns) > 0 {
			s.Latest.Name, s.Latest.Owed = job.Turns[len(job.Turns)-1], mayBlock
		}
		job.MayBlock, job.MayWake = job.MayBlock || mayBlock, mayBlock
		return true
	}
	job := &handover{Base: s.base, Tree: s.tree, TurnBase: s.Base, Said: s.said(s.message), MayBlock: mayBlock, MayWake: mayBlock}
	if s.Latest == nil && s.prompted() && s.tree != s.base {
		s.Latest = &openTurn{Base: s.base, Waiting: true}
	}
	s.eachOpenTurn(func(turn *openTurn) {
		turn.Name = rand.Text()
		job.Turns = append(job.Turns, turn.Name)
	})
	if s.Latest != nil {
		s.Latest.Owed = mayBlock
	}
	o := order{Root: s.workspace.Root, FlowHome: filepath.Dir(s.workspace.Home), Key: s.key, Host: s.event.Caller.Name, Session: s.event.Session,
		Prompt: s.event.Prompt, Message: s.message, TurnBase: s.turnBase, Base: s.base, Tree: s.tree, State: s.state, Did: s.did}
	o.State.OpenPrompts, o.State.Late = before.OpenPrompts, nil
	encoded, err := json.Marshal(o)
	if s.Job = nil; err != nil {
		return false
	}
	run, err := background.Start(s.JobCommand, s.workspace.Home, encoded)
	if err != nil {
		return false
	}
	job.Run, s.Job = evidence.RunID(run), job
	return true
}

// unanswered lists the gates that were deferred, cut off or run in part.
func unanswered(result evidence.Result) []evidence.GateResult {
	return lists.Filter(result.Gates, func(gate evidence.GateResult) bool { return lackedTime(gate) || gate.Outcome == evidence.TimedOut })
}

// progress says what has run and what the job is left with.
func progress(result evidence.Result) string {
	var passed, running []string
	related := 0
	for _, gate := range result.Gates {
		if gate.Outcome == evidence.Passed {
			passed = append(passed, gate.Name)
		} else if gate.Selected != nil {
			related += gate.Selected.Tests
		}
	}
	for _, gate := range unanswered(result) {
		running = append(running, gate.Name)
	}
	text := "the rest is still running in the background"
	if len(running) > 0 {
		text = "still running in the background: " + plain.Line(plain.List(running, 3), 80)
	}
	if related > 0 {
		text = plain.Count(related, "related test") + " showed no new failure; " + text
	}
	if len(passed) > 0 {
		text = plain.Line(plain.List(passed, 3), 80) + " passed; " + text
	}
	return text
}

// notShown tells an agent that what it claimed rests on a gate that gave no answer. It is empty if it claimed no such thing.
func (s *stopReview) notShown(result evidence.Result) string {
	for _, claim := range result.Claims {
		for _, gate := range unanswered(result) {
			if claim.Status != evidence.Unsupported || gate.Holdout || !strings.Contains(claim.Reason, "`"+plain.Line(gate.Command, 80)+"`") {
				continue
			}
			return mask.Default().String(fmt.Sprintf("flow: you said %q, and that is not yet shown: the %s gate did not fit the time for a stop. "+
				"Do not repeat it unless you have seen the whole run pass; `flow verify` makes that run. ", plain.Line(claim.Text, 200), gate.Name)) +
				reasonEnding
		}
	}
	return ""
}

// withBase makes the advice in a text work on what has since been committed, and leave out what was there before the turn.
func withBase(text string, base evidence.TreeID) string {
	if base == "" {
		return text
	}
	return strings.ReplaceAll(text, "`flow verify`", "`flow verify --base "+base.Short()+"`")
}
