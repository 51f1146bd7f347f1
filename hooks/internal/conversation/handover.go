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
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/background"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

func (c *conversation) slot() background.Slot {
	return background.Of(c.workspace.Home, c.workspace.Root)
}

// endJob is for a stop that blocks, or that has judged everything itself.
func (c *conversation) endJob(ctx context.Context) {
	c.slot().End(ctx)
	c.next(ctx, machine.JobEnded{})
}

// hasItsJob reports whether this work is being judged already. A turn that changed nothing adds nothing to the job of the turn before.
func (s *stopReview) hasItsJob() bool {
	job := s.Job
	return job != nil && job.Tree == s.tree && (job.Base == s.from || s.from == s.tree) && s.slot().Running() == string(job.Run)
}

// leaveForLater is for a stop that ran out of time. It reports whether it has an answer in place of the verdict's line.
func (s *stopReview) leaveForLater(ctx context.Context, judged judgement, before machine.State) (host.Answer, bool) {
	if late := s.Late; late != nil && late.Notice != "" && late.Verdict != evidence.Verified &&
		late.Tree == s.tree && late.Base == s.from && late.Setup == judged.setup {
		s.next(ctx, machine.JobNeedless{Latest: before.Latest})
		return host.Answer{Notice: late.Notice}, true
	}
	if doubt := withBase(notShown(judged.result), s.from); doubt != "" && !s.Doubted && s.HasBase() {
		if s.Doubted = true; slices.Contains(s.Event.Caller.TakesContext, host.Prompt) {
			s.NotShown = doubt
		} else if s.Event.Caller.TakesContext == nil && s.MaySendBack(s.maxBlocks()) {
			return host.Answer{Block: doubt}, true
		}
	}
	return s.tellProgress(judged.result), s.handOver(ctx, before)
}

// handOver leaves the stop to a job, and reports whether one is running. before is the state in which the stop was judged.
func (s *stopReview) handOver(ctx context.Context, before machine.State) bool {
	mayBlock := s.MaySendBack(s.maxBlocks())
	if len(s.JobCommand) == 0 || !s.policy.Hook.InBackground() || !background.Allowed() || s.Event.Nameless() {
		s.endJob(ctx)
		return false
	} else if s.hasItsJob() {
		s.next(ctx, machine.JobKept{Base: s.from, MayBlock: mayBlock})
		return true
	}
	handed := machine.HandedOver{Base: s.from, Said: s.said(s.message), Name: rand.Text(), MayBlock: mayBlock}
	o := order{Root: s.workspace.Root, FlowHome: filepath.Dir(s.workspace.Home), Host: s.Event.Caller.Name, Session: s.Event.Session,
		Prompt: s.Event.Prompt, Message: s.message, IsShared: s.isShared, Left: s.left, TurnBase: s.base, Base: s.from, Tree: s.tree, Did: s.did, Switches: s.Switches}
	o.State, _ = machine.Next(s.State, handed, nil)
	o.State.Words, o.State.Late = before.Words, nil
	encoded, err := json.Marshal(o)
	if s.next(ctx, machine.JobEnded{}); err != nil {
		return false
	}
	run, err := background.Start(s.JobCommand, s.workspace.Home, encoded)
	if handed.Run = evidence.RunID(run); err == nil {
		s.next(ctx, handed)
	}
	return err == nil
}

// unanswered lists the gates that were deferred, cut off or run in part.
func unanswered(result evidence.Result) []evidence.GateResult {
	return lists.Filter(result.Gates, func(gate evidence.GateResult) bool {
		return machine.LackedTime(gate) || gate.Outcome == evidence.TimedOut
	})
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
func notShown(result evidence.Result) string {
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
