package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/install"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/prose"
	"github.com/flow/flow/internal/turns"
)

// A stopReview is one stop that needs the judge. It is recorded as one run.
type stopReview struct {
	*Conversation
	base, tree evidence.TreeID
	message    string
	stance     prose.Stance
	deadline   time.Time

	policy config.Config
	did    []evidence.Event
	log    *evidence.Log
	// gates and setup are as the judge found them.
	gates []gates.Gate
	setup string
}

func (s *stopReview) run(ctx context.Context) (answer host.Answer, err error) {
	s.Reusable = nil
	accepted := s.dropAccepted(ctx)
	turnBase := s.base
	if s.prompted() {
		if s.base, err = s.judgingBase(ctx, s.tree); err != nil {
			return answer, err
		}
	}
	if s.policy, err = config.FromTree(ctx, s.workspace, s.base); err != nil {
		return answer, err
	}
	if s.did, err = s.trajectory(ctx, s.policy); err != nil {
		return answer, err
	}
	if budgeted := s.arrived.Add(s.policy.Hook.TimeAllowed()); budgeted.Before(s.deadline) {
		s.deadline = budgeted
	}
	s.log, err = s.workspace.Store.Begin(ctx, evidence.Start{
		Kind: string(gates.DoorHook), Title: plain.Line(cmp.Or(s.latestPrompt(), s.message), 100), Task: s.task(), Policy: s.policy.Text,
		Message: s.message, Base: s.base, Commit: s.commit(ctx), Agent: s.event.Caller.Name, Dir: s.workspace.Root,
	}, nil)
	if err != nil {
		return answer, err
	}
	result, answer, err := s.decideInTime(ctx, accepted)
	if err != nil {
		return answer, errors.Join(err, s.log.End(ctx, nil, err))
	}
	if err := s.log.End(ctx, &result, nil); err != nil {
		return answer, err
	}
	s.Reusable = s.reuseOf(turnBase, result, answer)
	return answer, nil
}

func (s *stopReview) latestPrompt() string {
	if len(s.Prompts) == 0 {
		return ""
	}
	return mask.Default().Restore(s.Prompts[len(s.Prompts)-1])
}

func (s *stopReview) request(ctx context.Context) gates.Request {
	request := gates.Request{
		Base: string(s.base), Snapshot: s.tree, Task: s.openTask(), TaskName: s.taskName(), Message: s.message, Door: gates.DoorHook,
		UnknownAuthor: !s.prompted(), Budget: max(time.Until(s.deadline), time.Millisecond), Log: s.log, Agent: s.event.Caller.Name,
		Trajectory: s.did, Findings: s.hookEdits(ctx, s.base),
	}
	if s.prompted() && s.tree == s.base && s.tree != s.Origin {
		// The change that an earlier prompt asked for has been made, so only this prompt can want another.
		request.Task = asPlainText(s.latestPrompt())
	}
	earlier := plumbing.Of(&request)
	if earlier.Origin = s.Origin; request.Task != s.task() {
		earlier.Prompts = s.task()
	}
	return request
}

func (s *stopReview) decide(ctx context.Context, accepted []evidence.Finding) (result evidence.Result, answer host.Answer, err error) {
	request, mustFix := s.request(ctx), false
	plumbing.Of(&request).Stood = func(gates []config.Gate, setup string) { s.gates, s.setup = gates, setup }
	plumbing.Of(&request).Carry = func(turn evidence.Result, since turns.Since) ([]evidence.Finding, error) {
		if s.prompted() {
			s.Latest = openTurnOf(turn, s.openFindings())
		}
		if mustFix = s.policy.Hook.BlocksAllowed() > 0 && s.mustFix(turn); mustFix || len(s.Open) == 0 {
			return nil, nil
		}
		return s.stillOpen(ctx, turn, since)
	}
	switch result, err = gates.Judge(ctx, s.workspace, request); {
	case err != nil:
		return result, answer, err
	case mustFix && !s.Released && s.Blocks < s.policy.Hook.BlocksAllowed():
		s.Blocks++
		note := fmt.Sprintf("blocked the stop (%d of %d)", s.Blocks, s.policy.Hook.BlocksAllowed())
		view := plumbing.Of(s.workspace).AgentView(ctx, request.Task, result.Tree, result.Base)
		return result, host.Answer{Block: reason(view, result)}, s.log.Append(ctx, evidence.Event{Type: evidence.EventNote, Text: note})
	case mustFix:
		return s.release(ctx, result)
	case result.Verdict != evidence.Rejected && (s.stance == prose.Completion || s.stance == prose.Neutral && s.tree != s.base):
		s.OpenPrompts = 0
	}
	return result, s.tell(result, accepted), nil
}

// stillOpen lists what earlier turns left. It lowers the verdict, and never blocks again.
func (s *stopReview) stillOpen(ctx context.Context, turn evidence.Result, since turns.Since) (open []evidence.Finding, err error) {
	err = s.reviewOpenTurns(ctx, turn, func(base evidence.TreeID) (evidence.Result, error) { return since(base, s.hookEdits(ctx, base)) })
	foundNow := setOf(turn.Findings)
	for _, found := range s.openFindings() {
		if !foundNow.has(found) {
			found.Verdict, found.Message = evidence.Unverified, "still open from an earlier turn: "+found.Message
			open = append(open, found)
		}
	}
	if turn.Verdict == evidence.Verified && len(open) == 0 && len(s.Open) > 0 {
		open = append(open, evidence.Finding{Code: finding.TimedOut, Verdict: evidence.Unverified,
			Message: "the work of an earlier turn could not be checked in time"})
	}
	return open, err
}

// mustFix reports whether the agent is to be sent back. After a question it is not:
// it would read the feedback as the person's answer.
func (s *stopReview) mustFix(result evidence.Result) bool {
	// Files that change while a question is only being answered are most likely the person's edits, or another agent's.
	onlyAnswered := s.stance == prose.Neutral && s.message != "" && s.Blocks == 0 && isInquiry(s.latestPrompt())
	if s.stance == prose.Question || onlyAnswered {
		return false
	}
	open := setOf(s.openFindings())
	return slices.ContainsFunc(result.Findings, func(found evidence.Finding) bool {
		switch {
		case found.Verdict != evidence.Rejected:
			return false
		case s.stance == prose.Admission:
			return finding.Claim.Has(found)
		case open.has(found):
			return finding.Red.Has(found) && s.stance == prose.Completion
		}
		return true
	})
}

// release lets a turn go that the agent did not fix. It ends unverified, with the rejection before it in the log.
func (s *stopReview) release(ctx context.Context, rejected evidence.Result) (evidence.Result, host.Answer, error) {
	s.Released = true
	message := fmt.Sprintf("the agent was let go after %s, and its work is not verified: %s", plain.Count(s.Blocks, "block"), rejected.Summary)
	findings := append([]evidence.Finding{{Code: finding.Released, Message: message}}, rejected.Findings...)
	for i := range findings {
		findings[i].Verdict = evidence.Unverified
	}
	bare := evidence.Result{ID: rejected.ID, Base: rejected.Base, Tree: rejected.Tree, Claims: rejected.Claims, Notes: rejected.Notes}
	released, err := gates.Amend(ctx, s.workspace.Store, bare, findings...)
	if err == nil {
		err = s.log.Append(ctx, evidence.Event{Type: evidence.EventVerdict, Tree: released.Tree, Result: &released})
	}
	return released, notice("unverified: %s (flow show %s)", plain.Line(message, 320), rejected.ID), err
}

// hookEdits finds settings that were edited so that later stops would go unjudged.
func (s *stopReview) hookEdits(ctx context.Context, base evidence.TreeID) (findings []evidence.Finding) {
	// The judge meets any error here again, and reports it.
	changes, _ := s.workspace.Changes(ctx, base, s.tree)
	for _, change := range changes {
		if !slices.Contains(install.Files(), change.Path) {
			continue
		}
		before, _ := s.workspace.ReadFile(ctx, base, change.Path)
		after, _ := s.workspace.ReadFile(ctx, s.tree, change.Path)
		if install.TakesHooksAway(change.Path, before, after) {
			findings = append(findings, evidence.Finding{Code: finding.ConfigChanged, Verdict: evidence.Unverified, File: change.Path,
				Message: "flow's hooks were edited or turned off in " + change.Path + "; `flow init` puts them back"})
		}
	}
	return findings
}
