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

// A stint is one worker's time on one run, under one lease and in one checkout.
type stint struct {
	*shift
	lease *ledger.Lease
	// abort ends the stint's commands and requests.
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

// take works on a job. Whatever goes wrong is settled in the ledger, or else by the next sweep.
func (s *shift) take(ctx context.Context, job ledger.Job) error {
	lease, err := s.queue.ledger.Claim(ctx, job, s.name, s.Lease)
	if errors.Is(err, ledger.ErrFenced) {
		return nil
	} else if err != nil {
		return err
	}
	s.Logger.Info("taken up", "run", job.Run, "repo", lease.Task.Repo)
	working, abort := context.WithCancelCause(ctx)
	t := &stint{shift: s, lease: lease, abort: abort}
	defer t.removeCheckout()
	var renewer sync.WaitGroup
	renewer.Go(func() { t.renew(working) })
	outcome, err := t.work(working)
	if err != nil {
		err = cmp.Or(context.Cause(working), err)
	}
	abort(nil)
	renewer.Wait()
	if !errors.Is(err, ledger.ErrFenced) {
		err = t.release(ctx, outcome, err)
	}
	if err != nil {
		s.Logger.Warn("let go", "run", job.Run, "reason", err)
	}
	return nil
}

// renew keeps the lease for as long as a step takes. While the database is away the step goes on:
// it may be back before the next write.
func (t *stint) renew(ctx context.Context) {
	for sleep(ctx, t.Lease/4) == nil {
		limited, cancel := context.WithTimeout(ctx, t.Lease/2)
		err := t.lease.Renew(limited)
		if cancel(); errors.Is(err, ledger.ErrFenced) {
			t.abort(err)
		}
	}
}

// release moves the task on by how the work ended. ctx is cancelled if the worker is stopping.
func (t *stint) release(ctx context.Context, outcome orchestrator.Outcome, cause error) error {
	blameless := ctx.Err() != nil || postgres.Unreachable(cause)
	for {
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), t.Lease+time.Minute)
		err := t.lease.Release(limited, func(tx *ledger.Tx, task ledger.Task) error {
			switch {
			case cause != nil && blameless:
				return tx.Move(limited, task, ledger.Queued, 0)
			case cause != nil:
				return t.fail(limited, tx, task, cause, time.Second<<task.Failures)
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
			t.Logger.Info("paused for a person", "run", outcome.ID)
			return nil
		case err == nil:
			t.Logger.Info("finished", "run", outcome.ID, "verdict", outcome.Verdict)
			return nil
		case !postgres.Unreachable(err) || sleep(ctx, time.Second) != nil:
			return err
		}
	}
}

// work takes the run as far as it goes without a person.
func (t *stint) work(ctx context.Context) (outcome orchestrator.Outcome, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error, please report it: %v", fault)
		}
	}()
	task := t.lease.Task
	// The row may have been written by something other than flow.
	address, err := clone.Address(task.Repo, "")
	if err != nil {
		return outcome, hopeless{err}
	} else if len(t.Allow) > 0 && !clone.Allowed(address, t.Allow) {
		return outcome, hopeless{fmt.Errorf("the repository %s is not allowed on the worker %s; see its --allow-repo", address, t.name)}
	}
	events, err := t.queue.Store.Events(ctx, task.Run, 0)
	if err != nil {
		return outcome, err
	} else if outcome, err = summarize(events); err != nil {
		return outcome, err
	}
	t.start = *events[0].Start
	push := (task.Push || t.Push) && t.start.Kind == "run"
	if outcome.Status == evidence.Paused || outcome.Status == evidence.Finished && !push {
		return outcome, nil
	} else if err := t.checkOut(ctx, address); err != nil {
		return outcome, err
	}
	if outcome.Status != evidence.Finished {
		if outcome, err = t.advance(ctx, events, outcome); err != nil {
			return outcome, err
		}
	}
	if push && outcome.Status == evidence.Finished {
		outcome.Branch, err = t.push(ctx, address, outcome.Result)
	}
	return outcome, err
}

func (t *stint) advance(ctx context.Context, events []evidence.Event, outcome orchestrator.Outcome) (orchestrator.Outcome, error) {
	arrival := evidence.Event{Type: evidence.EventNote, Text: "taken up by the worker " + t.name}
	// The time that a run has waited is not part of its budget.
	if len(events) > 1 {
		if err := t.log.Append(ctx, evidence.Event{Type: evidence.EventResume}); err != nil {
			return outcome, err
		}
	}
	if err := t.log.Append(ctx, arrival); err != nil {
		return outcome, err
	} else if t.start.Kind != "run" {
		return t.verify(ctx, events, outcome)
	} else if err := t.restore(ctx, outcome.Tree); err != nil {
		return outcome, err
	}
	for {
		outcome, err := orchestrator.Step(ctx, t.workspace, t.log.ID(), orchestrator.Options{Team: t.Team})
		if errors.Is(err, roles.ErrNobody) {
			return outcome, hopeless{fmt.Errorf("on the worker %s: %w", t.name, err)}
		} else if err != nil || outcome.Status == evidence.Finished || outcome.Status == evidence.Paused {
			return outcome, err
		} else if err := t.lease.Progress(ctx); err != nil {
			return outcome, err
		}
	}
}

// verify judges the commit, unless a worker that was lost had got as far as the verdict.
func (t *stint) verify(ctx context.Context, events []evidence.Event, outcome orchestrator.Outcome) (_ orchestrator.Outcome, err error) {
	if at := slices.IndexFunc(events, func(e evidence.Event) bool { return e.Type == evidence.EventVerdict }); at >= 0 {
		outcome.Result = *events[at].Result
	} else {
		if err := t.setUp(ctx, true); err != nil {
			return outcome, err
		}
		request := gates.Request{Base: t.lease.Task.BaseCommit, Task: t.start.Task, TaskName: t.lease.Task.TaskName, Log: t.log}
		if outcome.Result, err = gates.Judge(ctx, t.workspace, request); err != nil {
			return outcome, err
		}
	}
	outcome.Status = evidence.Finished
	return outcome, t.log.End(ctx, &outcome.Result, nil)
}
