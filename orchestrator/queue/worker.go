package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator/queue/internal/ledger"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model"
)

// The defaults of a [Worker].
const (
	DefaultLease = 20 * time.Second
	DefaultDrain = 5 * time.Minute
)

const (
	// maxFailures tries in a row that finish no step end a run. A lost worker counts: the task may be what kills it.
	maxFailures    = 5
	maxConcurrency = 256
	pollInterval   = 500 * time.Millisecond
)

// A Worker is one process's settings. None of them goes into the queue.
type Worker struct {
	// Team says who does the work.
	Team roles.Settings
	// Concurrency is how many runs it works on at once: 1 if it is 0.
	Concurrency int
	// Allow lists the repositories that it works on, as URLs or paths in which * and ** may stand. If empty, all are allowed.
	Allow []string
	// Setup is a shell command that installs dependencies in each new checkout.
	Setup string
	// Push puts every run's result on a branch, as [Submission.Push] does for one.
	Push bool
	// Lease is how long the worker may be silent before its runs are taken over.
	Lease time.Duration
	// Drain is how long its runs may go on after it was told to stop. Then they are handed back.
	Drain time.Duration
	// Hurry, when closed, ends the draining at once.
	Hurry <-chan struct{}
	// Logger, if set, is told what the worker does.
	Logger *slog.Logger
}

// check finds at the start what would fail every run of the queue, one after the other.
func (w Worker) check() error {
	agent := strings.ToLower(strings.TrimSpace(w.Team.Agent))
	switch {
	case w.Concurrency < 0 || w.Concurrency > maxConcurrency:
		return fmt.Errorf("the concurrency must be from 1 to %d", maxConcurrency)
	case w.Lease != 0 && w.Lease < time.Second:
		return errors.New("the lease must be at least 1s")
	case w.Drain < 0:
		return errors.New("the time to drain cannot be negative")
	case agent != "" && w.Team.AgentCommand != "":
		return config.ErrTwoExecutors
	}
	for _, pattern := range w.Allow {
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("%s is no pattern for a repository; write one like https://example.com/team/*", plain.Quote(pattern))
		}
	}
	return config.CheckAgent(agent, exec.LookPath, os.Getenv)
}

// warnOfModel does not refuse, since a repository's flow.yml may say what the name stands for.
func (w Worker) warnOfModel() {
	if name, _, _ := strings.Cut(w.Team.ModelName, ","); name != "" && w.Team.Model == nil {
		if _, err := model.Open(model.Settings{Model: strings.TrimSpace(name)}); err != nil {
			w.Logger.Warn("runs will fail unless their flow.yml defines this model", "error", err)
		}
	}
}

// A worker is a [Worker] at work.
type worker struct {
	Worker
	queue      *Queue
	name, home string
	// dir holds the checkouts.
	dir string
}

// Work takes runs until ctx is cancelled, then drains and returns nil. It outlasts a restart of the database.
func (q *Queue) Work(ctx context.Context, settings Worker) error {
	if err := settings.check(); err != nil {
		return err
	}
	host, _ := os.Hostname()
	w := &worker{Worker: settings, queue: q, name: fmt.Sprintf("%.60s-%d-%s", host, os.Getpid(), randomName())}
	w.Concurrency, w.Lease, w.Drain = max(w.Concurrency, 1), cmp.Or(w.Lease, DefaultLease), cmp.Or(w.Drain, DefaultDrain)
	w.Logger = cmp.Or(w.Logger, slog.New(slog.DiscardHandler))
	w.warnOfModel()
	leave, err := w.makeFolder()
	if err != nil {
		return err
	}
	defer leave()
	// No connection is held while a model or a command is at work.
	q.db.SetMaxOpenConns(w.Concurrency + 2)
	q.db.SetMaxIdleConns(w.Concurrency + 2)

	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[ledger.Job]) error { return w.workOn(ctx, job.Args) }))
	client, err := river.NewClient(riverdatabasesql.New(q.db), &river.Config{
		ID: w.name, Workers: workers, Queues: map[string]river.QueueConfig{ledger.RiverQueue: {MaxWorkers: w.Concurrency}},
		// A job lasts as long as its run does. Leases tell a dead worker from a busy one, which a timeout cannot.
		JobTimeout: -1, PollOnly: true, FetchPollInterval: pollInterval, FetchCooldown: 5 * time.Millisecond,
		Logger: slog.New(warningsOnly{w.Logger.Handler()}),
	})
	if err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	if err := client.Start(lasting); err != nil {
		return err
	}
	w.Logger.Info("worker started", "name", w.name, "concurrency", w.Concurrency)
	w.sweepUntilStopped(ctx)

	w.Logger.Info("draining", "at_most", w.Drain)
	var stopper sync.WaitGroup
	defer stopper.Wait()
	stopper.Go(func() { _ = client.Stop(lasting) })
	select {
	case <-client.Stopped():
		return nil
	case <-w.Hurry:
	case <-time.After(w.Drain):
	}
	return client.StopAndCancel(lasting)
}

// warningsOnly keeps River's routine out of the worker's log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// sweepUntilStopped queues again the runs of workers that have gone silent.
func (w *worker) sweepUntilStopped(ctx context.Context) {
	for interval := w.Lease / 4; sleep(ctx, interval) == nil; {
		limited, cancel := context.WithTimeout(ctx, time.Minute)
		err := w.queue.ledger.Change(limited, func(tx *ledger.Tx) error {
			tasks, err := tx.Abandoned(limited, interval, w.Lease)
			for _, task := range tasks {
				w.Logger.Warn("taking back a run whose worker is silent", "run", task.Run)
				if err := w.fail(limited, tx, task, errors.New("its worker was lost: it was killed, ran out of memory or could not reach the queue"), 0); err != nil {
					return err
				}
			}
			return err
		})
		if cancel(); err != nil && ctx.Err() == nil {
			w.Logger.Warn("cannot look for lost workers", "error", err)
		}
	}
}

// A hopeless error is one that another try would not fix.
type hopeless struct{ error }

// fail records a try that went wrong, and queues the next one or gives the run up.
func (w *worker) fail(ctx context.Context, tx *ledger.Tx, task ledger.Task, cause error, delay time.Duration) error {
	task.Failures++
	task.Reason = plain.Head(plain.Text(mask.Default().String(cause.Error())), 4000)
	state, event := ledger.Queued, evidence.Event{Type: evidence.EventError, Text: task.Reason + "; the run is queued again"}
	if _, final := errors.AsType[hopeless](cause); final || task.Failures >= maxFailures {
		if !final {
			task.Reason = fmt.Sprintf("given up after %d tries: %s", task.Failures, task.Reason)
		}
		state, event = ledger.Failed, evidence.Event{Type: evidence.EventEnd, Status: evidence.Errored, Text: task.Reason}
	}
	if err := tx.Move(ctx, task, state, delay); err != nil {
		return err
	}
	// What failed after the verdict, such as a push, adds nothing to the log.
	if finished, err := tx.Finished(ctx, task.Run); err != nil || finished {
		return err
	}
	return tx.Store.Continue(task.Run, nil).Append(ctx, event)
}

func randomName() string { return strings.ToLower(rand.Text()[:8]) }
