package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/proof"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/turns"
)

// A stopReview is one stop that needs the judge. It is recorded as one run.
type stopReview struct {
	*conversation
	message      string
	isShared     bool
	contradicted []evidence.Finding
	deadline     time.Time

	// from judges the turn. It is the turn's base but for files that open findings are about.
	from   evidence.TreeID
	policy config.Config
	did    []evidence.Event
	log    *evidence.Log
}

// A judgement is all that the judge gives for a stop.
type judgement struct {
	machine.Review
	result evidence.Result
	// gates and setup are as the judge found them.
	gates []gates.Gate
	setup string
}

func (s *stopReview) run(ctx context.Context) (answer host.Answer, err error) {
	s.Reusable = nil
	if err := cmp.Or(s.takeOver(ctx), takePause(ctx, s.conversation)); err != nil {
		return answer, err
	}
	accepted := s.dropAccepted(ctx)
	if err := s.prepare(ctx); err != nil {
		return answer, err
	}
	before := s.State
	judged, err := s.judgeInTime(ctx)
	if err != nil {
		err = errors.Join(err, s.log.End(ctx, nil, err))
		if errors.Is(err, context.DeadlineExceeded) {
			if s.next(ctx, machine.Failed{}); s.handOver(context.WithoutCancel(ctx), before) {
				return notice("unverified: the checks are still running in the background (`flow verify` runs them now)"), nil
			}
		}
		return answer, err
	}
	step := s.next(ctx, machine.Judged{Review: judged.Review, Result: judged.result, MaxBlocks: s.maxBlocks(), Unproved: proof.Asks(judged.result)})
	if answer, err = s.record(ctx, step, before, &judged.result); err != nil {
		return answer, errors.Join(err, s.log.End(ctx, nil, err))
	} else if err := s.log.End(ctx, &judged.result, nil); err != nil {
		return answer, err
	}
	if s.NotShown = ""; step != machine.Tell || !judged.OutOfTime || judged.result.Verdict != evidence.Unverified || s.Released {
		s.endJob(ctx)
	} else if later, ok := s.leaveForLater(ctx, judged, before); ok {
		return later, nil
	}
	if step != machine.Tell {
		return answer, nil
	} else if briefing := s.takeBriefing(); briefing != "" {
		return host.Answer{Block: briefing}, nil
	}
	if answer = s.tell(ctx, judged.result, accepted); judged.result.Verdict == evidence.Verified && len(s.Open) == 0 {
		s.Reusable = s.reuseOf(judged, answer)
	}
	return answer, nil
}

func (s *stopReview) maxBlocks() int { return s.policy.Hook.BlocksAllowed() }

// takeOver is for a work tree that another conversation has used during this turn.
func (s *stopReview) takeOver(ctx context.Context) error {
	if !s.HasBase() {
		return nil
	}
	holder, err := s.holder(ctx)
	if holder != nil {
		s.next(ctx, machine.Inherited{From: holder.State, Tree: s.tree})
	}
	// A turn that an earlier release began has not made its conversation the holder.
	s.isHolder = holder != nil || s.Turns == 0
	return err
}

func (c *conversation) isAccepted(ctx context.Context) func(evidence.Finding) bool {
	return func(found evidence.Finding) bool { return gates.Acceptance(ctx, c.workspace.Store, found) != "" }
}

// dropAccepted forgets the findings that a person has accepted, and returns them with their waivers.
func (c *conversation) dropAccepted(ctx context.Context) (accepted []evidence.Finding) {
	for _, found := range machine.FindingsOf(c.Open) {
		if found.Waiver = gates.Acceptance(ctx, c.workspace.Store, found); found.Waiver != "" {
			accepted = append(accepted, found)
		}
	}
	c.next(ctx, machine.Accepted(accepted))
	return accepted
}

func (s *stopReview) prepare(ctx context.Context) (err error) {
	if s.from, err = s.judgingBase(ctx); err != nil {
		return err
	} else if s.policy, err = config.FromTree(ctx, s.workspace, s.from); err != nil {
		return err
	} else if s.did, err = s.trajectory(ctx, s.policy); err != nil {
		return err
	}
	if budgeted := s.Arrived.Add(s.policy.Hook.TimeAllowed()); budgeted.Before(s.deadline) {
		s.deadline = budgeted
	}
	return s.begin(ctx, "")
}

// judgingBase puts back the files that open findings are about: an edited flow.yml must not judge, and
// putting a file back as it was is not a new edit.
func (s *stopReview) judgingBase(ctx context.Context) (base evidence.TreeID, err error) {
	base = s.base
	for _, turn := range slices.Backward(s.Open) {
		var paths []string
		isBack := lazy.ByKey(func(file string) bool { return trees{ctx, s.workspace}.SameFile(turn.Base, s.tree, file) })
		for _, found := range turn.Findings {
			if found.File == config.FileName || found.File != "" && !finding.Red.Has(found) && isBack(found.File) {
				paths = append(paths, found.File)
			}
		}
		if base, err = plumbing.Of(s.workspace).Compose(ctx, base, turn.Base, paths, nil); err != nil {
			return "", err
		}
	}
	return base, nil
}

func (s *stopReview) begin(ctx context.Context, label string) (err error) {
	s.log, err = s.workspace.Store.Begin(ctx, evidence.Start{
		Kind: string(gates.DoorHook), Title: label + plain.Line(cmp.Or(s.asTask(s.LatestPrompt()), s.message), 100), Task: s.task(), Policy: s.policy.Text,
		Message: s.message, Base: s.from, Commit: s.commit(ctx), Agent: s.Event.Caller.Name, Dir: s.workspace.Root,
	}, nil)
	return err
}

func (s *stopReview) request(ctx context.Context) gates.Request {
	request := gates.Request{
		Base: string(s.from), Snapshot: s.tree, Task: s.asTask(s.OpenTask()), TaskName: s.taskName(), Message: s.message, Door: gates.DoorHook,
		UnknownAuthor: !s.HasBase() || s.left, Budget: max(time.Until(s.deadline), time.Millisecond), Log: s.log, Agent: s.Event.Caller.Name,
		Trajectory: s.did, Findings: append(s.hookEdits(ctx, s.from), s.contradicted...),
	}
	if s.HasBase() && s.tree == s.from && s.tree != s.Origin {
		// The change that an earlier prompt asked for has been made, so only this prompt can want another.
		request.Task = s.asTask(s.LatestPrompt())
	}
	earlier := plumbing.Of(&request)
	earlier.Latest = s.asTask(s.TurnTask())
	earlier.Origin, earlier.SkipClaims = s.Origin, s.isShared
	if permits := s.asTask(s.Permits()); permits != request.Task {
		earlier.Prompts = permits
	}
	return request
}

// round gives the machine the means to compare the turn's runs with earlier trees.
func (s *stopReview) round(ctx context.Context, turn evidence.Result, since turns.Since) machine.Round {
	return machine.Round{Result: turn, Message: s.message, MaxBlocks: s.maxBlocks(), Since: func(span turns.Span) (evidence.Result, error) {
		if span.Prompts = s.asTask(span.Prompts); !span.OwnStop {
			span.Findings = s.hookEdits(ctx, span.Base)
		}
		return since(span)
	}}
}

// overrun is how long flow has, once the budget is spent, to end the gates and to decide from what they gave.
const overrun = 3 * time.Second

// judgeInTime gives up with [context.DeadlineExceeded] if flow's own work outlasts the budget.
// Not all of that work can be interrupted, so it is done on a copy of the conversation and left behind.
func (s *stopReview) judgeInTime(ctx context.Context) (judgement, error) {
	ctx, cancel := context.WithTimeout(ctx, max(time.Until(s.deadline), 0)+overrun)
	defer cancel()
	review := *s
	review.conversation = new(*s.conversation)

	var judged judgement
	done := make(chan error, 1)
	go func() {
		defer func() {
			if fault := recover(); fault != nil {
				done <- fmt.Errorf("internal error, please report it: %v %s", fault, debug.Stack())
			}
		}()
		done <- review.judge(ctx, &judged)
	}()
	limit, _ := ctx.Deadline()
	select {
	case err := <-done:
		return judged, err
	case <-time.After(time.Until(limit)):
		return judgement{}, context.DeadlineExceeded
	}
}

func (s *stopReview) judge(ctx context.Context, judged *judgement) (err error) {
	request := s.request(ctx)
	if s.hasItsJob() && len(s.policy.State)+len(s.policy.Contracts) == 0 {
		// Any run would show nothing new, and would make the job start over.
		request.Budget = time.Nanosecond
	}
	plumbing.Of(&request).Stood = func(gates []config.Gate, setup string, _ shell.Tools) { judged.gates, judged.setup = gates, setup }
	plumbing.Of(&request).Carry = func(turn evidence.Result, since turns.Since) (_ []evidence.Finding, err error) {
		round := s.round(ctx, turn, since)
		round.Late = slices.DeleteFunc(s.StillOwed(turn, judged.setup, s.said(s.message)), s.isAccepted(ctx))
		judged.Review, err = s.Review(round, trees{ctx, s.workspace})
		return judged.Carried, err
	}
	judged.result, err = gates.Judge(ctx, s.workspace, request)
	return err
}

// record puts a step in the run's log, and returns its answer unless it is Tell.
func (s *stopReview) record(ctx context.Context, step machine.Step, before machine.State, result *evidence.Result) (answer host.Answer, err error) {
	note := func(format string, args ...any) error {
		return s.log.Append(ctx, evidence.Event{Type: evidence.EventNote, Text: fmt.Sprintf(format, args...)})
	}
	view := func() context.Context {
		return plumbing.Of(s.workspace).AgentView(ctx, s.task(), result.Tree, result.Base)
	}
	switch {
	case step == machine.Block:
		isUnsure := slices.ContainsFunc(result.Findings, func(found evidence.Finding) bool { return s.MayBeThePersons(found, trees{ctx, s.workspace}) })
		return host.Answer{Block: reason(view(), *result, isUnsure)}, note("blocked the stop (%d of %d)", s.Blocks, s.maxBlocks())
	case step == machine.Ask:
		text, about := question(view(), s.workspace, *result, s.Questioned && !before.Questioned, s.Asked && !before.Asked)
		return host.Answer{Block: text}, note("sent the agent back once, for %s", about)
	case step == machine.Release:
		return s.release(ctx, result)
	case s.IsPaused():
		return answer, note("blocking is paused for this %s, by %s", s.Pause.Scope, s.Pause.By)
	}
	return answer, nil
}

// release lets a turn go that the agent did not fix. It ends unverified, with the rejection before it in the log.
func (s *stopReview) release(ctx context.Context, result *evidence.Result) (_ host.Answer, err error) {
	s.next(ctx, machine.Told(s.News(*result)))
	message := fmt.Sprintf("the agent was let go after %s, and its work is not verified: %s", plain.Count(s.Blocks, "block"), result.Summary)
	findings := append([]evidence.Finding{{Code: finding.Released, Message: message}}, result.Findings...)
	for i := range findings {
		findings[i].Verdict = evidence.Unverified
	}
	bare := evidence.Result{ID: result.ID, Base: result.Base, Tree: result.Tree, Claims: result.Claims, Notes: result.Notes}
	if *result, err = gates.Amend(ctx, s.workspace.Store, bare, findings...); err == nil {
		err = s.log.Append(ctx, evidence.Event{Type: evidence.EventVerdict, Tree: result.Tree, Result: result})
	}
	return notice("unverified: %s (flow show %s)", plain.Line(message, 320), bare.ID), err
}
