// Package judge is the loop: the rules say which trials could change the verdict, and the lab runs them, until none is left.
package judge

import (
	"bytes"
	"cmp"
	"context"
	"errors"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/examine"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/outside"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/reading"
	"github.com/flow/flow/internal/turns"
)

// A Request is a gates.Request with its fields sorted by who reads them.
type Request struct {
	work.Input
	lab.Options
	Message, Agent string
	MustChange     bool
	Trajectory     []evidence.Event
	Claims         []evidence.Claim
	Findings       []evidence.Finding
	Earlier        turns.Earlier
	// Reader is nil where no model reads the task and the message.
	Reader *reading.Reader

	Log      *evidence.Log
	Listener func(evidence.Event)
	Attempt  int
}

// logTo makes the lab's records and events part of a run.
func (r *Request) logTo(log *evidence.Log) {
	r.Log, r.Run = log, log.ID()
	r.Emit = func(ctx context.Context, event evidence.Event) error {
		event.Attempt = r.Attempt
		return log.Append(ctx, event)
	}
}

func (r *Request) outside(w *work.Work) *outside.Checks {
	return &outside.Checks{Work: w, Agent: r.Agent, Message: r.Message, Trajectory: r.Trajectory, Deadline: r.Deadline}
}

// Judge gives a verdict, as part of the request's run or else as a run of its own.
func Judge(ctx context.Context, workspace *evidence.Workspace, request Request) (evidence.Result, error) {
	w, err := work.Open(ctx, workspace, request.Input)
	if err != nil {
		return evidence.Result{}, err
	} else if request.Log != nil {
		return judge(ctx, w, request, request.Log)
	}
	log, err := workspace.Store.Begin(ctx, evidence.Start{
		Kind: request.Door, Title: w.Task.Title, Task: w.Task.Text, Policy: w.Config.Text, Message: request.Message,
		Base: w.Base.ID, Commit: plumbing.Of(workspace).Head(ctx), Agent: request.Agent, Dir: workspace.Root,
	}, request.Listener)
	if err != nil {
		return evidence.Result{}, err
	}
	result, err := judge(ctx, w, request, log)
	if err != nil {
		return evidence.Result{}, errors.Join(err, log.End(ctx, nil, err))
	}
	return result, log.End(ctx, &result, nil)
}

func judge(ctx context.Context, w *work.Work, request Request, log *evidence.Log) (result evidence.Result, err error) {
	request.logTo(log)
	request.Message = w.Unmasked(request.Message)
	c, err := w.Study(ctx)
	if err != nil {
		return result, err
	}
	l, err := lab.New(ctx, c, request.Options)
	if err != nil {
		return result, err
	}
	defer l.Close()
	defer l.Settle(ctx)
	if stood := request.Earlier.Stood; stood != nil {
		stood(lists.Map(c.Gates, func(g work.Gate) config.Gate { return g.Spec }), l.Setup(), all.Ecosystems().Tools())
	}
	examiner := appoint(ctx, w)
	if errors.Is(examiner.problem, exam.ErrAskedInVain) {
		return result, examiner.problem
	} else if examiner.Examiner != nil && examiner.Reader != nil {
		request.Reader = examiner.Reader(log, request.Attempt)
	}
	loop, err := gather(ctx, c, l, request)
	if err != nil {
		return result, err
	}
	loop.examine = func(ctx context.Context) (*facts.Exam, error) {
		return examiner.hold(ctx, examine.Request{Case: c, Lab: l, Known: &loop.facts, Log: log, Attempt: request.Attempt})
	}
	if err := loop.settle(ctx, firstRuns(ctx, c, l)); err != nil {
		return result, err
	}
	if err := checkOutside(ctx, c, l, request, &loop.facts); err != nil {
		return result, err
	}
	result, stored, err := loop.finish(ctx)
	if err == nil {
		err = loop.accepted.review(ctx, &loop.facts, result)
	}
	if err == nil && request.Earlier.Carry != nil {
		var open []evidence.Finding
		open, err = request.Earlier.Carry(result, func(span turns.Span) (evidence.Result, error) {
			return judgeSince(ctx, w, l, request.Options, span)
		})
		if loop.facts.Findings = append(loop.facts.Findings, open...); err == nil && len(open) > 0 {
			result, stored, err = seal(w.Workspace.Store, loop.facts, &loop.read)
		}
	}
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return evidence.Result{}, err
	}
	if result.Facts, err = w.Workspace.Store.Put(ctx, bytes.NewReader(stored)); err != nil {
		return evidence.Result{}, err
	}
	return result, request.Emit(ctx, evidence.Event{Type: evidence.EventVerdict, Tree: c.Tree.ID, Result: &result})
}

// checkOutside comes after the gates' first runs, which may have written the rows.
func checkOutside(ctx context.Context, c *work.Case, l *lab.Lab, request Request, f *facts.Facts) error {
	checks := request.outside(c.Work)
	f.State = checks.Run(ctx)
	f.Notes = append(f.Notes, checks.Notes...)
	for _, state := range f.State {
		if err := request.Emit(ctx, evidence.Event{Type: evidence.EventState, State: &state}); err != nil {
			return err
		}
	}
	return noteChangedResults(ctx, c, l, request, f)
}
