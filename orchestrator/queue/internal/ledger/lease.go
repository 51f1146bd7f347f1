package ledger

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/postgres"
)

// ErrFenced means that a run is no longer this worker's.
var ErrFenced = errors.New("the run was cancelled, or has gone to another worker")

// A Lease is one worker's right to write to one run. It ends when the task moves, not by any clock:
// its time only tells others when they may move the task.
type Lease struct {
	// Task is as it was when the lease was taken.
	Task   Task
	ledger *Ledger
	length time.Duration
}

// Claim takes the lease that a job offers, or gives ErrFenced.
func (l *Ledger) Claim(ctx context.Context, job Job, worker string, length time.Duration) (*Lease, error) {
	task, err := scan(l.DB.QueryRowContext(ctx, `UPDATE tasks SET state = 'held', epoch = epoch + 1, worker = $3, expires = now() + make_interval(secs => $4)
		WHERE run = $1 AND epoch = $2 AND state = 'queued' RETURNING `+columns, job.Run, job.Epoch, worker, length.Seconds()))
	if errors.Is(err, evidence.ErrNotFound) {
		return nil, ErrFenced
	}
	return &Lease{task, l, length}, err
}

func (l *Lease) update(ctx context.Context, assignment string, value any) error {
	result, err := l.ledger.DB.ExecContext(ctx, "UPDATE tasks SET "+assignment+" WHERE run = $1 AND epoch = $2", l.Task.Run, l.Task.Epoch, value)
	if err != nil {
		return postgres.Explain(err)
	} else if changed, err := result.RowsAffected(); err != nil || changed > 0 {
		return err
	}
	return ErrFenced
}

// Renew extends the lease by its length.
func (l *Lease) Renew(ctx context.Context) error {
	return l.update(ctx, "expires = now() + make_interval(secs => $3)", l.length.Seconds())
}

// WorkIn notes the folder that the run's baseline now belongs to.
func (l *Lease) WorkIn(ctx context.Context, root string) error {
	return l.update(ctx, "root = $3", root)
}

// Progress notes that a step was finished, so that earlier failures no longer count.
func (l *Lease) Progress(ctx context.Context) error {
	if l.Task.Failures == 0 {
		return nil
	}
	l.Task.Failures = 0
	return l.update(ctx, "failures = $3", 0)
}

// Write runs work in a transaction during which the task cannot move, or gives ErrFenced if it has.
func (l *Lease) Write(ctx context.Context, work func(*sql.Tx) error) error {
	return postgres.Transact(ctx, l.ledger.DB, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, "SELECT "+idleLimit+" FROM tasks WHERE run = $1 AND epoch = $2 FOR KEY SHARE", l.Task.Run, l.Task.Epoch).Scan(new(string))
		if errors.Is(err, sql.ErrNoRows) {
			return ErrFenced
		} else if err != nil {
			return err
		}
		return work(tx)
	})
}

// Release calls move, which must move the task, or gives ErrFenced if it has moved already.
func (l *Lease) Release(ctx context.Context, move func(*Tx, Task) error) error {
	return l.ledger.Change(ctx, func(tx *Tx) error {
		task, err := tx.Lock(ctx, l.Task.Run)
		if err != nil {
			return err
		} else if task.Epoch != l.Task.Epoch {
			return ErrFenced
		}
		return move(tx, task)
	})
}
