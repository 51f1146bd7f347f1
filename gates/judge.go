package gates

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/claims"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/verdict"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
)

// A judgement gathers the facts for one verdict.
type judgement struct {
	workspace  *evidence.Workspace
	request    Request
	base, tree *snapshot.Tree
	// onDisk says that tree is the work tree.
	onDisk  bool
	changes []evidence.Change
	config  config.Config
	task    config.Task
	log     *evidence.Log
	runner  *gaterun.Runner
	facts   verdict.Facts
}

// Judge decides whether the work in a workspace is done. A check that fails or cannot run is part
// of the result; an error means that there is no verdict.
func Judge(ctx context.Context, workspace *evidence.Workspace, request Request) (evidence.Result, error) {
	j, err := newJudgement(ctx, workspace, request)
	if err != nil {
		return evidence.Result{}, err
	}
	if j.log != nil {
		return j.judge(ctx)
	}
	j.log, err = workspace.Store.Begin(ctx, evidence.Start{
		Kind: string(j.request.Door), Title: j.task.Title, Task: j.task.Text, Policy: j.config.Text, Message: request.Message,
		Base: j.base.ID, Commit: workspace.Head(ctx), Agent: request.Agent, Dir: workspace.Root,
	}, request.Listener)
	if err != nil {
		return evidence.Result{}, err
	}
	result, err := j.judge(ctx)
	if err != nil {
		return evidence.Result{}, errors.Join(err, j.log.End(ctx, nil, err))
	}
	return result, j.log.End(ctx, &result, nil)
}

func newJudgement(ctx context.Context, workspace *evidence.Workspace, request Request) (*judgement, error) {
	request.Door = cmp.Or(request.Door, DoorVerify)
	j := &judgement{workspace: workspace, request: request, log: request.Log,
		runner: &gaterun.Runner{Workspace: workspace, Sandbox: request.Sandbox}}
	if request.Budget > 0 {
		j.runner.Deadline = time.Now().Add(request.Budget)
	}
	var err error
	if j.task, err = config.ParseTask(cmp.Or(request.TaskName, "the task"), request.Task); err != nil {
		return nil, err
	}
	if err := j.findTrees(ctx); err != nil {
		return nil, err
	}
	return j, j.loadConfig(ctx)
}

func (j *judgement) judge(ctx context.Context) (evidence.Result, error) {
	j.runner.Run = j.log.ID()
	facts := &j.facts
	facts.Version, facts.Run, facts.Base, facts.Tree = verdict.FormatVersion, j.log.ID(), j.base.ID, j.tree.ID
	facts.Task, facts.Message, facts.Checked = j.task.Body, j.request.Message, j.request.Claims
	facts.Findings = append(facts.Findings, j.request.Findings...)

	plan, err := j.plan()
	if err != nil {
		return evidence.Result{}, err
	}
	if err := j.runGates(ctx, plan.Gates); err != nil {
		return evidence.Result{}, err
	}
	for _, check := range []func(context.Context) ([]evidence.StateResult, error){j.checkState, j.checkContracts} {
		checked, err := check(ctx)
		if err != nil {
			return evidence.Result{}, err
		}
		for _, state := range checked {
			if err := j.emit(ctx, evidence.Event{Type: evidence.EventState, State: &state}); err != nil {
				return evidence.Result{}, err
			}
		}
		facts.State = append(facts.State, checked...)
	}
	facts.Claims = claims.Find(j.request.Message, j.work())
	if err := context.Cause(ctx); err != nil {
		return evidence.Result{}, err
	}
	result, err := decide(ctx, j.workspace.Store, *facts)
	if err != nil {
		return evidence.Result{}, err
	}
	return result, j.emit(ctx, evidence.Event{Type: evidence.EventVerdict, Tree: j.tree.ID, Result: &result})
}

func (j *judgement) work() claims.Work {
	return claims.Work{Root: j.workspace.Root, Base: j.base, Tree: j.tree, Changes: j.changes}
}

func (j *judgement) emit(ctx context.Context, event evidence.Event) error {
	event.Attempt = j.request.Attempt
	return j.log.Append(ctx, event)
}

// decide stores the facts and decides from their stored form, so that anyone who has them gets the same result.
func decide(ctx context.Context, store *evidence.Store, facts verdict.Facts) (evidence.Result, error) {
	stored, err := json.Marshal(facts)
	if err != nil {
		return evidence.Result{}, err
	}
	stored = mask.Default().JSON(stored)
	result, err := Derive(stored)
	if err != nil {
		return evidence.Result{}, err
	}
	result.Facts, err = store.Put(ctx, bytes.NewReader(stored))
	return result, err
}
