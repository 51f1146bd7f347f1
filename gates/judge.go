package gates

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/claims"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/gates/internal/scratch"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/verdict"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/task"
)

// A judgement gathers the facts for one verdict.
type judgement struct {
	workspace  *evidence.Workspace
	request    Request
	base, tree *snapshot.Tree
	// onDisk says that tree is the work tree.
	onDisk bool
	// baseMissing says why HEAD stands in for the base that was asked for.
	baseMissing string
	changes     []evidence.Change
	// installed are folders of packages that are in the judged tree only because git does not ignore them.
	installed []string
	config    config.Config
	task      task.Task
	log       *evidence.Log
	facts     verdict.Facts

	analysis *change.Analysis
	ignored  func() ([]string, error)
	runner   *gaterun.Runner
	// specs and keys run parallel to known.Gates.
	specs []Gate
	keys  []gaterun.Key
	// pending indexes the gates that must run.
	pending []int
	// place is the work tree as the gates have left it.
	place     gaterun.Place
	copy      *scratch.Copy
	conducted map[gaterun.Key]facts.Run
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
		Base: j.base.ID, Commit: plumbing.Of(workspace).Head(ctx), Agent: request.Agent, Dir: workspace.Root,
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
		runner: &gaterun.Runner{Workspace: workspace, Sandbox: request.Sandbox}, conducted: map[gaterun.Key]facts.Run{},
		ignored: sync.OnceValues(func() ([]string, error) { return plumbing.Of(workspace).Ignored(ctx) })}
	if j.log != nil {
		j.runner.Run = j.log.ID()
	}
	if request.Budget > 0 {
		j.runner.Deadline = time.Now().Add(request.Budget)
	}
	var err error
	if j.task, err = task.Parse(cmp.Or(request.TaskName, "the task"), request.Task); err != nil {
		return nil, err
	}
	if err := j.findTrees(ctx); err != nil {
		return nil, err
	}
	return j, j.loadConfig(ctx)
}

func (j *judgement) judge(ctx context.Context) (evidence.Result, error) {
	defer j.releaseCopy()
	j.runner.Run = j.log.ID()
	j.facts = verdict.Facts{
		Version: verdict.FormatVersion, Run: j.log.ID(), Base: j.base.ID, Tree: j.tree.ID, Today: time.Now().Format(time.DateOnly),
		Task: j.task.Body, Message: j.request.Message, MustChange: j.request.MustChange, SeemsChange: j.seemsChange(), UnknownAuthor: j.request.UnknownAuthor,
		Checked: j.request.Claims, Findings: slices.Clone(j.request.Findings),
	}
	j.checkPolicy(ctx)
	for _, step := range []func(context.Context) error{
		j.studyChange, j.reusePasses, j.findIgnoredNeeds, j.runGates, j.checkBeyondGates, j.noteChangedResults, j.compare, j.gatherClaims, j.recallAccepted, context.Cause,
	} {
		if err := step(ctx); err != nil {
			return evidence.Result{}, err
		}
	}
	result, err := decide(ctx, j.workspace.Store, j.facts)
	if err != nil {
		return evidence.Result{}, err
	}
	return result, j.emit(ctx, evidence.Event{Type: evidence.EventVerdict, Tree: j.tree.ID, Result: &result})
}

func (j *judgement) releaseCopy() {
	if j.copy != nil {
		j.copy.Release()
	}
}

// seemsChange needs a base that is known to be from before the work: without one, the work may already be committed.
func (j *judgement) seemsChange() bool {
	task := intent.Read(j.task.Body)
	isChangeKind := j.task.Kind == "trivial" || j.task.Kind == "implementation" || j.task.Kind == "complex"
	return j.request.Door != DoorRun && j.request.Base != "" && j.baseMissing == "" &&
		(isChangeKind || j.task.Kind == "" && (task.AsksForChange() || task.AnsweredByChange(intent.Read(j.request.Message))))
}

func (j *judgement) checkBeyondGates(ctx context.Context) error {
	for _, check := range []func(context.Context) ([]evidence.StateResult, error){j.checkState, j.checkContracts} {
		checked, err := check(ctx)
		if err != nil {
			return err
		}
		for _, state := range checked {
			if err := j.emit(ctx, evidence.Event{Type: evidence.EventState, State: &state}); err != nil {
				return err
			}
		}
		j.facts.State = append(j.facts.State, checked...)
	}
	return nil
}

// compare runs the experiments, then looks at how the tests that turned green came to.
func (j *judgement) compare(ctx context.Context) error {
	result, err := j.experiment(ctx)
	// Accepting a finding can reopen experiments that a rejection had made pointless.
	for accepted := -1; err == nil && accepted < len(j.facts.Accepted); {
		accepted = len(j.facts.Accepted)
		if err = j.recallAccepted(ctx); err == nil && accepted < len(j.facts.Accepted) {
			result, err = j.experiment(ctx)
		}
	}
	if err == nil && result.Progress != nil {
		j.analysis.FindHardCoded(result.Progress.Fixed, result.Progress.New)
		j.facts.Diff = j.analysis.Diff
	}
	return err
}

func (j *judgement) work() claims.Work {
	return claims.Work{Root: j.workspace.Root, Base: j.base, Tree: j.tree, Changes: j.changes}
}

func (j *judgement) emit(ctx context.Context, event evidence.Event) error {
	if j.log == nil {
		return nil
	}
	event.Attempt = j.request.Attempt
	return j.log.Append(ctx, event)
}

// decide stores the facts and decides from their stored form, so that anyone who has them gets the same result.
func decide(ctx context.Context, store *evidence.Store, known verdict.Facts) (evidence.Result, error) {
	stored, err := json.Marshal(known)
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
