package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/postgres"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/orchestrator/queue/internal/clone"
	"github.com/flow/flow/orchestrator/queue/internal/ledger"
	"github.com/flow/flow/roles"
)

// A leasedJob is one worker's time on one run, under one lease and in one checkout.
type leasedJob struct {
	*worker
	lease *ledger.Lease
	// abort ends the job's commands and requests.
	abort     context.CancelCauseFunc
	workspace *evidence.Workspace
	log       *evidence.Log
	start     evidence.Start

	// mu orders the writes, and guards what follows.
	mu sync.Mutex
	// kept are the trees that any worker can rebuild.
	kept []evidence.TreeID
	// broken is the first write that failed. No later one is let through: a verdict must not rest on a gap.
	broken error
}

// workOn works on a job. Whatever goes wrong is settled in the ledger, or else by the next sweep.
func (w *worker) workOn(ctx context.Context, job ledger.Job) error {
	lease, err := w.queue.ledger.Claim(ctx, job, w.name, w.Lease)
	if errors.Is(err, ledger.ErrFenced) {
		return nil
	} else if err != nil {
		return err
	}
	w.Logger.Info("taken up", "run", job.Run, "repo", lease.Task.Repo)
	working, abort := context.WithCancelCause(ctx)
	j := &leasedJob{worker: w, lease: lease, abort: abort}
	defer j.removeCheckout()
	var renewer sync.WaitGroup
	renewer.Go(func() { j.renew(working) })
	outcome, err := j.work(working)
	if err != nil {
		err = cmp.Or(context.Cause(working), err)
	}
	abort(nil)
	renewer.Wait()
	if !errors.Is(err, ledger.ErrFenced) {
		err = j.release(ctx, outcome, err)
	}
	if err != nil {
		w.Logger.Warn("let go", "run", job.Run, "reason", err)
	}
	return nil
}

// renew keeps the lease for as long as a step takes. While the database is away the step goes on:
// it may be back before the next write.
func (j *leasedJob) renew(ctx context.Context) {
	for sleep(ctx, j.Lease/4) == nil {
		limited, cancel := context.WithTimeout(ctx, j.Lease/2)
		err := j.lease.Renew(limited)
		if cancel(); errors.Is(err, ledger.ErrFenced) {
			j.abort(err)
		}
	}
}

// release moves the task on by how the work ended. ctx is cancelled if the worker is stopping.
func (j *leasedJob) release(ctx context.Context, outcome orchestrator.Outcome, cause error) error {
	blameless := ctx.Err() != nil || postgres.Unreachable(cause)
	for {
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), j.Lease+time.Minute)
		err := j.lease.Release(limited, func(tx *ledger.Tx, task ledger.Task) error {
			switch {
			case cause != nil && blameless:
				return tx.Move(limited, task, ledger.Queued, 0)
			case cause != nil:
				return j.fail(limited, tx, task, cause, time.Second<<task.Failures)
			case outcome.Status == evidence.Paused:
				return tx.Move(limited, task, ledger.Paused, 0)
			}
			task.Branch = outcome.Branch
			return tx.Move(limited, task, ledger.Done, 0)
		})
		cancel()
		switch {
		case err == nil && cause != nil:
			return cause
		case err == nil && outcome.Status == evidence.Paused:
			j.Logger.Info("paused for a person", "run", outcome.ID)
			return nil
		case err == nil:
			j.Logger.Info("finished", "run", outcome.ID, "verdict", outcome.Verdict)
			return nil
		case !postgres.Unreachable(err) || sleep(ctx, time.Second) != nil:
			return err
		}
	}
}

// work takes the run as far as it goes without a person.
func (j *leasedJob) work(ctx context.Context) (outcome orchestrator.Outcome, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error, please report it: %v", fault)
		}
	}()
	task := j.lease.Task
	// The row may have been written by something other than flow.
	address, err := clone.Address(task.Repo, "")
	if err != nil {
		return outcome, hopeless{err}
	} else if len(j.Allow) > 0 && !clone.Allowed(address, j.Allow) {
		return outcome, hopeless{fmt.Errorf("the repository %s is not allowed on the worker %s; see its --allow-repo", address, j.name)}
	}
	events, err := j.queue.Store.Events(ctx, task.Run, 0)
	if err != nil {
		return outcome, err
	} else if outcome, err = summarize(events); err != nil {
		return outcome, err
	}
	j.start = *events[0].Start
	push := (task.Push || j.Push) && j.start.Kind == "run"
	if outcome.Status == evidence.Paused || outcome.Status == evidence.Finished && !push {
		return outcome, nil
	} else if err := j.checkOut(ctx, address); err != nil {
		return outcome, err
	}
	if outcome.Status != evidence.Finished {
		if outcome, err = j.advance(ctx, events, outcome); err != nil {
			return outcome, err
		}
	}
	if push && outcome.Status == evidence.Finished {
		outcome.Branch, err = j.push(ctx, address, outcome.Result)
	}
	return outcome, err
}

func (j *leasedJob) advance(ctx context.Context, events []evidence.Event, outcome orchestrator.Outcome) (orchestrator.Outcome, error) {
	arrival := evidence.Event{Type: evidence.EventNote, Text: "taken up by the worker " + j.name}
	// The time that a run has waited is not part of its budget.
	if len(events) > 1 {
		if err := j.log.Append(ctx, evidence.Event{Type: evidence.EventResume}); err != nil {
			return outcome, err
		}
	}
	if err := j.log.Append(ctx, arrival); err != nil {
		return outcome, err
	} else if j.start.Kind != "run" {
		return j.verify(ctx, events, outcome)
	} else if err := j.restore(ctx, outcome.Tree); err != nil {
		return outcome, err
	}
	for {
		outcome, err := orchestrator.Step(ctx, j.workspace, j.log.ID(), orchestrator.Options{Team: j.Team})
		if errors.Is(err, roles.ErrNobody) {
			return outcome, hopeless{fmt.Errorf("on the worker %s: %w", j.name, err)}
		} else if err != nil || outcome.Status == evidence.Finished || outcome.Status == evidence.Paused {
			return outcome, err
		} else if err := j.lease.Progress(ctx); err != nil {
			return outcome, err
		}
	}
}

// verify judges the commit, unless a worker that was lost had got as far as the verdict.
func (j *leasedJob) verify(ctx context.Context, events []evidence.Event, outcome orchestrator.Outcome) (_ orchestrator.Outcome, err error) {
	if at := slices.IndexFunc(events, func(e evidence.Event) bool { return e.Type == evidence.EventVerdict }); at >= 0 {
		outcome.Result = *events[at].Result
	} else {
		if err := j.setUp(ctx, true); err != nil {
			return outcome, err
		}
		request := gates.Request{Base: j.lease.Task.BaseCommit, Task: j.start.Task, TaskName: j.lease.Task.TaskName, Log: j.log}
		if outcome.Result, err = gates.Judge(ctx, j.workspace, request); err != nil {
			return outcome, err
		}
	}
	outcome.Status = evidence.Finished
	return outcome, j.log.End(ctx, &outcome.Result, nil)
}
