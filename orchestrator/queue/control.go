package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/postgres"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/orchestrator/queue/internal/ledger"
)

// A Standing is where a queued run or verification stands. Branch is set once it has been pushed.
type Standing struct {
	orchestrator.Outcome
	// Error says why it was given up or cancelled.
	Error string `json:"error,omitempty"`
}

// Standing says where a run stands now. The ID may be a unique start of one, or "" for the latest run.
func (q *Queue) Standing(ctx context.Context, id evidence.RunID) (Standing, error) {
	id, err := q.find(ctx, id)
	if err != nil {
		return Standing{}, err
	}
	task, events, err := q.read(ctx, id, 0)
	if err != nil {
		return Standing{}, err
	}
	return standingOf(task, events)
}

// read takes the task first, so that the events are all those that led to its state.
func (q *Queue) read(ctx context.Context, id evidence.RunID, after int) (task ledger.Task, events []evidence.Event, err error) {
	if task, err = q.ledger.Task(ctx, id); err == nil {
		events, err = q.Store.Events(ctx, id, int64(after))
	}
	return task, events, err
}

func standingOf(task ledger.Task, events []evidence.Event) (Standing, error) {
	outcome, err := summarize(events)
	standing := Standing{Outcome: outcome}
	if standing.Branch = task.Branch; task.State == ledger.Failed || task.State == ledger.Cancelled {
		standing.Error = task.Reason
	}
	return standing, err
}

// summarize is orchestrator.Summarize for verifications too.
func summarize(events []evidence.Event) (orchestrator.Outcome, error) {
	outcome, err := orchestrator.Summarize(events)
	if !errors.Is(err, orchestrator.ErrNotTask) {
		return outcome, err
	}
	start, last := events[0], events[len(events)-1]
	outcome = orchestrator.Outcome{Status: evidence.Running, Kind: start.Start.Kind, Result: evidence.Result{
		Schema: 1, ID: start.Run, Verdict: evidence.Unverified, Summary: "the verification has not finished", Base: start.Start.Base, Tree: start.Start.Base,
		Gates: []evidence.GateResult{}, Claims: []evidence.Claim{}, Findings: []evidence.Finding{}}}
	if last.Type == evidence.EventEnd {
		if outcome.Status = last.Status; last.Result != nil {
			outcome.Result = *last.Result
		}
	}
	return outcome, nil
}

const (
	waitInterval = 250 * time.Millisecond
	// outageLimit is how long Wait bears with a database that does not answer.
	outageLimit = 5 * time.Minute
)

// Wait follows a run until it has ended, paused, been given up or been cancelled. The listener,
// which may be nil, gets each of its events in order. It outlasts a restart of the database.
func (q *Queue) Wait(ctx context.Context, id evidence.RunID, listener func(evidence.Event)) (Standing, error) {
	var events []evidence.Event
	look := func() (ledger.Task, error) {
		if len(events) == 0 {
			found, err := q.find(ctx, id)
			if err != nil {
				return ledger.Task{}, err
			}
			id = found
		}
		task, news, err := q.read(ctx, id, len(events))
		for _, event := range news {
			if events = append(events, event); listener != nil {
				listener(event)
			}
		}
		return task, err
	}
	for answered := time.Now(); ; {
		task, err := look()
		switch {
		case err == nil && task.State != ledger.Queued && task.State != ledger.Held:
			return standingOf(task, events)
		case err == nil:
			answered = time.Now()
		case !postgres.Unreachable(err) || time.Since(answered) > outageLimit:
			return Standing{}, err
		}
		if err := sleep(ctx, waitInterval); err != nil {
			return Standing{}, err
		}
	}
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}

// change calls work with a run's task locked, and with where the run stands under that lock.
func (q *Queue) change(ctx context.Context, id evidence.RunID, work func(*ledger.Tx, ledger.Task, orchestrator.Outcome) error) (evidence.RunID, error) {
	if id == "" {
		return "", errors.New("the run's ID is empty")
	}
	id, err := q.find(ctx, id)
	if err != nil {
		return "", err
	}
	return id, q.ledger.Change(ctx, func(tx *ledger.Tx) error {
		task, err := tx.Lock(ctx, id)
		if err != nil {
			return err
		}
		events, err := q.Store.Events(ctx, id, 0)
		if err != nil {
			return err
		}
		outcome, err := summarize(events)
		if err != nil {
			return err
		}
		return work(tx, task, outcome)
	})
}

// Cancel stops a run that waits or is at work, and returns its whole ID. From then on its worker
// can write nothing, and ends its commands at the next renewal of its lease. [Queue.Resume] takes it up again.
func (q *Queue) Cancel(ctx context.Context, id evidence.RunID) (evidence.RunID, error) {
	return q.change(ctx, id, func(tx *ledger.Tx, task ledger.Task, outcome orchestrator.Outcome) error {
		if outcome.Status == evidence.Finished {
			return fmt.Errorf("run %s has ended already: it is %s", task.Run, outcome.Verdict)
		} else if task.State == ledger.Cancelled || task.State == ledger.Failed {
			return nil
		}
		task.Reason = "cancelled"
		if err := tx.Move(ctx, task, ledger.Cancelled, 0); err != nil {
			return err
		}
		return tx.Store.Continue(task.Run, nil).Append(ctx, evidence.Event{Type: evidence.EventEnd, Status: evidence.Interrupted, Text: task.Reason})
	})
}

// Resume queues again a run that is paused, was cancelled or was given up, and returns its whole ID.
// The answer is for a paused run. Any other run is left as it is.
func (q *Queue) Resume(ctx context.Context, id evidence.RunID, answer string) (evidence.RunID, error) {
	return q.change(ctx, id, func(tx *ledger.Tx, task ledger.Task, outcome orchestrator.Outcome) (err error) {
		stopped := slices.Contains([]ledger.State{ledger.Failed, ledger.Cancelled}, task.State)
		switch {
		case answer != "":
			err = orchestrator.Answer(ctx, tx.Store, task.Run, answer)
		case !stopped:
			return nil
		case outcome.Status != evidence.Finished:
			err = tx.Store.Continue(task.Run, nil).Append(ctx, evidence.Event{Type: evidence.EventResume})
		}
		if err != nil {
			return err
		}
		task.Failures, task.Reason = 0, ""
		return tx.Move(ctx, task, ledger.Queued, 0)
	})
}
