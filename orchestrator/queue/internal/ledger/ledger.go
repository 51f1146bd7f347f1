// Package ledger records who may work on each run. River hands the jobs out; a task's row says
// which job is the current one, and its epoch fences every worker but the holder.
package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/postgres"
	"github.com/flow/flow/internal/sqldb"
)

// The unique (run, epoch) makes the epoch a key: changing it waits for a holder's write, and renewing a lease does not.
const schema = `
CREATE TABLE tasks (
	run TEXT COLLATE "C" PRIMARY KEY, key TEXT UNIQUE, spec TEXT NOT NULL, state TEXT NOT NULL,
	epoch BIGINT NOT NULL DEFAULT 0, job BIGINT NOT NULL DEFAULT 0, expires TIMESTAMPTZ,
	worker TEXT NOT NULL DEFAULT '', root TEXT NOT NULL DEFAULT '', failures INT NOT NULL DEFAULT 0,
	reason TEXT NOT NULL DEFAULT '', branch TEXT NOT NULL DEFAULT '', UNIQUE (run, epoch));
CREATE INDEX tasks_open ON tasks (state) WHERE state IN ('queued', 'held');
CREATE TABLE trees (
	run TEXT COLLATE "C" NOT NULL, tree TEXT NOT NULL, position BIGSERIAL, pack TEXT NOT NULL, patch TEXT NOT NULL, PRIMARY KEY (run, tree));
CREATE TABLE sweeps (latest TIMESTAMPTZ NOT NULL);
INSERT INTO sweeps VALUES (now());
`

// Format is the queue's tables, River's among them.
func Format(db *sql.DB) postgres.Format {
	return postgres.Format{Name: "queue", Migrations: []postgres.Migration{func(ctx context.Context, tx *sql.Tx) error {
		if err := postgres.Statements(schema)(ctx, tx); err != nil {
			return err
		}
		// River needs a transaction for each of its steps. The lock in ours keeps others out meanwhile.
		migrator, err := rivermigrate.New(riverdatabasesql.New(db), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		return err
	}}}
}

// A State says whom a task waits for.
type State string

// The states of a task. Only a queued or a held one has a job.
const (
	Queued    State = "queued"
	Held      State = "held"
	Paused    State = "paused"
	Done      State = "done"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// A Spec says where a run's code is. The rest of what was asked is in the run's first event.
type Spec struct {
	Repo   string `json:"repo"`
	Commit string `json:"commit"`
	// BaseCommit is what a verification compares with, if it has a base.
	BaseCommit string `json:"base_commit,omitempty"`
	TaskName   string `json:"task_name,omitempty"`
	Push       bool   `json:"push,omitempty"`
}

// A Task is a run's place in the queue.
type Task struct {
	Run evidence.RunID
	Spec
	State State
	// Epoch grows with each change of state.
	Epoch, Job int64
	// Worker and Root say where it was last worked on.
	Worker, Root string
	// Failures counts the tries in a row that finished no step, and Reason is the last one's.
	Failures       int
	Reason, Branch string
}

// A Job tells a worker to take a run up, if the run is still at that epoch.
type Job struct {
	Run   evidence.RunID `json:"run"`
	Epoch int64          `json:"epoch"`
}

// Kind implements river.JobArgs.
func (Job) Kind() string { return "flow_run" }

// RiverQueue is the name of flow's queue in River's tables.
const RiverQueue = "flow"

// A Ledger is the tasks of one database.
type Ledger struct {
	DB   *sql.DB
	jobs *river.Client[*sql.Tx]
}

// New returns the ledger of a database that has the tables.
func New(db *sql.DB) (*Ledger, error) {
	jobs, err := river.NewClient(riverdatabasesql.New(db), &river.Config{Logger: slog.New(slog.DiscardHandler)})
	return &Ledger{db, jobs}, err
}

const columns = "run, spec, state, epoch, job, worker, root, failures, reason, branch"

func scan(row interface{ Scan(...any) error }) (t Task, _ error) {
	var spec []byte
	if err := row.Scan(&t.Run, &spec, &t.State, &t.Epoch, &t.Job, &t.Worker, &t.Root, &t.Failures, &t.Reason, &t.Branch); errors.Is(err, sql.ErrNoRows) {
		return t, fmt.Errorf("task %w in the queue", evidence.ErrNotFound)
	} else if err != nil {
		return t, postgres.Explain(err)
	}
	err := json.Unmarshal(spec, &t.Spec)
	return t, err
}

// Task returns a run's task.
func (l *Ledger) Task(ctx context.Context, run evidence.RunID) (Task, error) {
	return scan(l.DB.QueryRowContext(ctx, "SELECT "+columns+" FROM tasks WHERE run = $1", run))
}

// A Tx changes tasks and their logs together, or not at all.
type Tx struct {
	// Store writes in this transaction, and reads outside it.
	Store *evidence.Store
	tx    *sql.Tx
	jobs  *river.Client[*sql.Tx]
}

// idleLimit frees the rows of a process that froze, or was cut off, in the middle of a transaction.
const idleLimit = "set_config('idle_in_transaction_session_timeout', '20s', true)"

// Change runs work in one transaction.
func (l *Ledger) Change(ctx context.Context, work func(*Tx) error) error {
	return postgres.Explain(postgres.Transact(ctx, l.DB, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "SELECT "+idleLimit); err != nil {
			return err
		}
		within := func(_ context.Context, write func(*sql.Tx) error) error { return write(tx) }
		return work(&Tx{evidence.Postgres{DB: l.DB, Transact: within}.Store(), tx, l.jobs})
	}))
}

// Lock returns a run's task, and keeps all others from changing it or writing to its log.
func (t *Tx) Lock(ctx context.Context, run evidence.RunID) (Task, error) {
	return scan(t.tx.QueryRowContext(ctx, "SELECT "+columns+" FROM tasks WHERE run = $1 FOR UPDATE", run))
}

// Finished reports whether a run has its verdict.
func (t *Tx) Finished(ctx context.Context, run evidence.RunID) (finished bool, err error) {
	err = t.tx.QueryRowContext(ctx, "SELECT status = $2 FROM runs WHERE id = $1", run, evidence.Finished).Scan(&finished)
	return finished, err
}

// submissionLock is "task" in ASCII.
const submissionLock = 0x7461736b

// Submitting makes other submitters wait for this transaction, so that no two of them find a key free.
func (t *Tx) Submitting(ctx context.Context) error {
	_, err := t.tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock($1)", submissionLock)
	return err
}

// Keyed returns the task with a key, or ErrNotFound.
func (t *Tx) Keyed(ctx context.Context, key string) (Task, error) {
	return scan(t.tx.QueryRowContext(ctx, "SELECT "+columns+" FROM tasks WHERE key = $1", key))
}

// Add queues a run under a key, which it takes from any earlier task.
func (t *Tx) Add(ctx context.Context, run evidence.RunID, key string, spec Spec) error {
	encoded, err := json.Marshal(spec)
	if err != nil {
		return err
	} else if _, err := t.tx.ExecContext(ctx, "UPDATE tasks SET key = NULL WHERE key = $1", key); err != nil {
		return err
	} else if _, err := t.tx.ExecContext(ctx, "INSERT INTO tasks (run, key, spec, state) VALUES ($1, $2, $3, $4)", run, key, string(encoded), Queued); err != nil {
		return err
	}
	return t.Move(ctx, Task{Run: run}, Queued, 0)
}

// Move puts a locked task in another state, which fences its holder. A queued one gets a job that is due after delay.
func (t *Tx) Move(ctx context.Context, task Task, state State, delay time.Duration) error {
	var job int64
	if state == Queued {
		// Work that has begun goes before new work, unless it keeps failing. River never retries: the task counts the tries.
		options := &river.InsertOpts{Queue: RiverQueue, MaxAttempts: 1, Priority: 2}
		if delay > 0 {
			options.ScheduledAt = time.Now().Add(delay)
		} else if task.Epoch > 0 {
			options.Priority = 1
		}
		inserted, err := t.jobs.InsertTx(ctx, t.tx, Job{task.Run, task.Epoch + 1}, options)
		if err != nil {
			return err
		}
		job = inserted.Job.ID
	}
	// River's own calls refuse to remove a running job, and that of a dead worker would stay for good.
	_, err := t.tx.ExecContext(ctx, `WITH dropped AS (DELETE FROM river_job WHERE id = $2)
		UPDATE tasks SET epoch = epoch + 1, state = $3, job = $4, failures = $5, reason = $6, branch = $7, expires = NULL WHERE run = $1`,
		task.Run, task.Job, state, job, task.Failures, task.Reason, task.Branch)
	return err
}

// Abandoned locks the tasks whose lease has run out, or whose job was lost before a lease was taken.
// One caller in each interval gets them, however many ask.
func (t *Tx) Abandoned(ctx context.Context, interval, lease time.Duration) ([]Task, error) {
	// After a restart of the server, holders get the time to renew.
	result, err := t.tx.ExecContext(ctx, `UPDATE sweeps SET latest = now() WHERE pg_postmaster_start_time() < now() - make_interval(secs => $2)
		AND ctid = (SELECT ctid FROM sweeps WHERE latest < now() - make_interval(secs => $1) FOR UPDATE SKIP LOCKED)`, interval.Seconds(), lease.Seconds()/2)
	if err != nil {
		return nil, err
	} else if turns, err := result.RowsAffected(); turns == 0 {
		return nil, err
	}
	return sqldb.All(ctx, t.tx, func(rows *sql.Rows) (Task, error) { return scan(rows) }, "SELECT "+columns+` FROM tasks t
		WHERE state = 'held' AND expires < now() OR state = 'queued' AND NOT EXISTS (SELECT FROM river_job j WHERE j.id = t.job
			AND (j.state IN ('available', 'scheduled') OR j.state = 'running' AND j.attempted_at > now() - make_interval(secs => $1)))
		LIMIT 500 FOR UPDATE SKIP LOCKED`, lease.Seconds())
}
