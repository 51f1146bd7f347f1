package judge

import (
	"context"
	"errors"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/examine"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/task"
)

// An appointment is the examiner of a judgement, or why the one that flow.yml names cannot serve. The zero value is none.
type appointment struct {
	*exam.Examiner
	problem error
}

func appoint(ctx context.Context, w *work.Work) appointment {
	source := exam.In(ctx)
	if source == nil {
		return appointment{}
	}
	examiner, err := source(ctx, w.Workspace, w.Config, w.Input.Door)
	return appointment{examiner, err}
}

// isDue keeps an examiner from being paid for a question or a typo.
func (a appointment) isDue(w *work.Work) bool {
	switch {
	case a.Examiner == nil && a.problem == nil, w.Task.Body == "":
		return false
	case a.Examiner != nil && a.IsAsked:
		return true
	}
	kind := w.Task.Classify()
	return kind != task.Trivial && !task.ReadOnly(kind) && (w.Input.Door != config.DoorHook || describesWork(w))
}

// fewestWords is more than "go on" and "now commit it" have.
const fewestWords = 6

// describesWork tells a prompt that an exam can be written from. Once files have changed, it need not be worded as an order.
func describesWork(w *work.Work) bool {
	isOrder := intent.Read(w.Task.Body, "", "").Task.AsksForChange() != intent.No || len(w.Task.Criteria()) > 0
	return isOrder || len(w.Changes) > 0 && len(strings.Fields(w.Task.Body)) >= fewestWords
}

func (a appointment) hold(ctx context.Context, r examine.Request) (*facts.Exam, error) {
	switch {
	case !a.isDue(r.Case.Work) || len(r.Case.Changes) == 0 || r.Lab.OnlyRelated:
		return nil, nil
	case a.problem != nil:
		return &facts.Exam{Exam: evidence.Exam{By: "nobody", Problem: strings.TrimSpace(a.problem.Error()),
			Tests: []evidence.ExamTest{}, Files: []evidence.ExamFile{}}}, nil
	}
	r.Examiner = a.Examiner
	return examine.Hold(ctx, r)
}

// WriteExam has the exam written while the work goes on, as part of the request's run or else as a run of its own.
func WriteExam(ctx context.Context, workspace *evidence.Workspace, request Request) (err error) {
	// The work tree is in the agent's hands.
	request.Tree, request.Snapshot, request.InCopy = request.Base, evidence.TreeID(request.Base), true
	w, err := work.Open(ctx, workspace, request.Input)
	if err != nil {
		return err
	}
	appointed := appoint(ctx, w)
	if !appointed.isDue(w) || appointed.problem != nil {
		return nil
	}
	log := request.Log
	if log == nil {
		start := evidence.Start{Kind: "exam", Title: w.Task.Title, Task: w.Task.Text, Base: w.Base.ID,
			Commit: plumbing.Of(workspace).Head(ctx), Agent: appointed.Name, Dir: workspace.Root}
		if log, err = workspace.Store.Begin(ctx, start, request.Listener); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, log.End(ctx, nil, err)) }()
	}
	request.logTo(log)
	c, err := w.Study(ctx)
	if err != nil {
		return err
	}
	l, err := lab.New(ctx, c, request.Options)
	if err != nil {
		return err
	}
	defer l.Close()
	return examine.Write(ctx, examine.Request{Case: c, Lab: l, Known: new(c.Facts(ctx)), Examiner: appointed.Examiner, Log: log})
}
