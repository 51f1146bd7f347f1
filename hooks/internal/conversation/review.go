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
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/turns"
)

// A stopReview is one stop that needs the judge. It is recorded as one run.
type stopReview struct {
	*Conversation
	// base judges the turn. It is turnBase but for files that open findings are about.
	turnBase, base, tree evidence.TreeID
	message              string
	stance               prose.Stance
	deadline             time.Time

	policy config.Config
	did    []evidence.Event
	log    *evidence.Log
	// gates and setup are as the judge found them.
	gates []gates.Gate
	setup string
	// lackedTime says that the judgement of this turn or of an earlier one was cut short by the budget.
	lackedTime bool
}

func (s *stopReview) run(ctx context.Context) (answer host.Answer, err error) {
	s.Reusable = nil
	accepted := s.dropAccepted(ctx)
	s.turnBase = s.base
	if s.prompted() {
		if s.base, err = s.judgingBase(ctx, s.tree); err != nil {
			return answer, err
		}
	}
	s.judgedFrom = s.base
	if s.policy, err = config.FromTree(ctx, s.workspace, s.base); err != nil {
		return answer, err
	}
	if s.did, err = s.trajectory(ctx, s.policy); err != nil {
		return answer, err
	}
	if budgeted := s.arrived.Add(s.policy.Hook.TimeAllowed()); budgeted.Before(s.deadline) {
		s.deadline = budgeted
	}
	if err := s.begin(ctx, ""); err != nil {
		return answer, err
	}
	before := s.state
	result, answer, err := s.decideInTime(ctx, accepted)
	if err != nil {
		err = errors.Join(err, s.log.End(ctx, nil, err))
		if errors.Is(err, context.DeadlineExceeded) && s.handOver(context.WithoutCancel(ctx), before) {
			return notice("unverified: the checks are still running in the background (`flow verify` runs them now)"), nil
		}
		return answer, err
	}
	if err := s.log.End(ctx, &result, nil); err != nil {
		return answer, err
	}
	if result.Verdict == evidence.Verified && answer.Block == "" {
		s.Reusable = s.reuseOf(result, answer)
	}
	return s.seeToTheRest(ctx, result, answer, before), nil
}

func (s *stopReview) begin(ctx context.Context, label string) (err error) {
	s.log, err = s.workspace.Store.Begin(ctx, evidence.Start{
		Kind: string(gates.DoorHook), Title: label + plain.Line(cmp.Or(s.latestPrompt(), s.message), 100), Task: s.task(), Policy: s.policy.Text,
		Message: s.message, Base: s.base, Commit: s.commit(ctx), Agent: s.event.Caller.Name, Dir: s.workspace.Root,
	}, nil)
	return err
}

// seeToTheRest starts, keeps or ends the job once a stop is judged, and says what is not yet shown.
func (s *stopReview) seeToTheRest(ctx context.Context, result evidence.Result, answer host.Answer, before state) host.Answer {
	s.NotShown = ""
	if answer.Block != "" || !s.lackedTime || result.Verdict != evidence.Unverified || s.Released {
		s.endJob(ctx)
		return answer
	}
	if late := s.Late; late != nil && late.Notice != "" && late.Verdict != evidence.Verified &&
		late.Tree == s.tree && late.Base == s.base && late.Setup == s.setup {
		// A job has just been through this very work.
		s.Latest = before.Latest
		return host.Answer{Notice: late.Notice}
	}
	if doubt := withBase(s.notShown(result), s.base); doubt != "" && !s.Doubted {
		s.Doubted = true
		if slices.Contains(s.event.Caller.TakesContext, host.Prompt) && s.prompted() {
			s.NotShown = doubt
		} else if s.event.Caller.TakesContext == nil && s.stance == prose.Completion && s.policy.Hook.BlocksAllowed() > 0 && s.prompted() {
			return host.Answer{Block: doubt}
		}
	}
	if s.handOver(ctx, before) {
		// The job's line is the one that announces old failures.
		s.Announced = before.Announced
		return tellProgress(result)
	}
	return answer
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
	earlier.Latest = asPlainText(s.latestPrompt())
	if earlier.Origin = s.Origin; request.Task != s.task() {
		earlier.Prompts = s.task()
	}
	return request
}

func (s *stopReview) decide(ctx context.Context, accepted []evidence.Finding) (result evidence.Result, answer host.Answer, err error) {
	request, mustFix := s.request(ctx), false
	if s.hasItsJob() && len(s.policy.State)+len(s.policy.Contracts) == 0 {
		// Any run would show nothing new, and would make the job start over.
		request.Budget = time.Nanosecond
	}
	plumbing.Of(&request).Stood = func(gates []config.Gate, setup string, _ shell.Tools) { s.gates, s.setup = gates, setup }
	plumbing.Of(&request).Carry = func(turn evidence.Result, since turns.Since) ([]evidence.Finding, error) {
		before := s.Latest
		if s.lackedTime = outOfTime(turn); s.prompted() {
			s.Latest = openTurnOf(turn, s.openFindings())
		}
		if mustFix = s.mustFix(turn); mustFix {
			return nil, nil
		}
		open, err := s.stillOpen(ctx, turn, since)
		if owed := s.stillOwed(ctx, turn); len(owed) > 0 {
			s.Latest = cmp.Or(before, s.Latest)
			open = slices.Concat(owed, slices.DeleteFunc(open, setOf(owed).has))
		} else if s.Late != nil {
			s.Late.Owed = nil
		}
		if mustFix = s.mayBlock() && s.stance != prose.Admission && slices.ContainsFunc(open, finding.Rejects); s.stance == prose.Admission {
			s.forgive()
		}
		return open, err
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
	case s.mayAsk(result):
		answer, err = s.ask(ctx, request.Task, result)
		return result, answer, err
	case result.Verdict != evidence.Rejected && (s.stance == prose.Completion || s.stance == prose.Neutral && s.tree != s.base):
		s.OpenPrompts = 0
	}
	return result, s.tell(result, accepted), nil
}

// stillOpen lists what earlier turns left. It lowers the verdict, and rejects only for a turn that is owed.
func (s *stopReview) stillOpen(ctx context.Context, turn evidence.Result, since turns.Since) (open []evidence.Finding, err error) {
	if len(s.Open) == 0 {
		return nil, nil
	}
	owed, err := s.reviewOpenTurns(ctx, turn, func(base evidence.TreeID) (evidence.Result, error) {
		result, err := since(turns.Span{Base: base, Prompts: s.task(), Findings: s.hookEdits(ctx, base)})
		s.lackedTime = s.lackedTime || outOfTime(result)
		return result, err
	})
	foundNow, isOwed := setOf(turn.Findings), setOf(owed).has
	for _, found := range s.openFindings() {
		if isOwed(found) {
			found.Message = "from an earlier turn: " + found.Message
			open = append(open, found)
		} else if !foundNow.has(found) {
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

// mayBlock is false after a question: the agent would read the feedback as the person's answer.
func (s *stopReview) mayBlock() bool {
	// Files that change while a question is only being answered are most likely the person's edits, or another agent's.
	onlyAnswered := s.stance == prose.Neutral && s.message != "" && s.Blocks == 0 && !s.Asked && isInquiry(s.latestPrompt())
	return s.policy.Hook.BlocksAllowed() > 0 && s.stance != prose.Question && !onlyAnswered
}

// mustFix reports whether the agent is to be sent back for this turn's own work.
func (s *stopReview) mustFix(result evidence.Result) bool {
	if !s.mayBlock() {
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
	s.forgive()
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
