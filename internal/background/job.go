package background

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/internal/disk"
)

const (
	// Limit is the longest that a job lives, waiting included.
	Limit = 2 * time.Hour
	// Poll is how often a job looks around.
	Poll = 50 * time.Millisecond
	// calm is how long other tests must have been over before a job starts again.
	calm = time.Second
)

var (
	errEnded   = errors.New("a later stop made it needless")
	errTooLong = errors.New("it reached the time limit of a background job")
	errYielded = errors.New("other tests are running")
)

type inJob struct{}

// A Job is this process as the holder of a slot.
type Job struct {
	slot  Slot
	alive *flock.Flock
	// isTest tells a test run by its arguments.
	isTest atomic.Pointer[func(argv []string) bool]
}

// Take ends the slot's job and takes its place. closeRun is given the run of one that was killed.
func (s Slot) Take(ctx context.Context, closeRun func(run string)) (*Job, error) {
	s.makeFolder()
	j := &Job{slot: s, alive: flock.New(s.prefix + aliveLock)}
	for {
		if free, err := j.alive.TryLock(); err != nil {
			return nil, err
		} else if free {
			break
		}
		if s.mark(endMark); !sleep(ctx, retry) {
			return nil, context.Cause(ctx)
		}
	}
	s.sweep(closeRun)
	s.unmark(endMark)
	s.unmark(turnMark)
	return j, nil
}

// Begin names the job's run and lowers its priority. The context ends when the job must.
// The process exits at once if its work tree or its store is removed.
func (j *Job) Begin(ctx context.Context, run string) (context.Context, context.CancelFunc, error) {
	err := disk.Write(j.slot.prefix+runFile, []byte(run), 0o600)
	lowerPriority()
	ctx, end := context.WithCancelCause(context.WithValue(ctx, inJob{}, true))
	go func() {
		for began := time.Now(); sleep(ctx, Poll); {
			switch _, err := os.Stat(j.slot.root); {
			case err != nil || !j.slot.has(runFile):
				// Tidying up would write into folders that are being removed. Each command's watcher ends it when flow dies.
				os.Exit(1)
			case j.slot.has(endMark):
				end(errEnded)
			case time.Since(began) > Limit:
				end(errTooLong)
			}
		}
	}()
	return ctx, func() { end(nil) }, err
}

// Close frees the slot. The run must have been closed.
func (j *Job) Close() {
	j.slot.unmark(runFile)
	_ = j.alive.Close()
}

// UsesNetwork reports whether a gate of this work tree has been seen to, or cannot be seen not to.
func (j *Job) UsesNetwork() bool { return j.slot.has(networkMark) }

// Alone calls work until one call has had the work tree's tests to itself from start to end. Any other is cancelled.
// Before it runs a command, work must call watchFor with what tells a test run by its arguments.
func (j *Job) Alone(ctx context.Context, work func(ctx context.Context, watchFor func(isTest func(argv []string) bool)) error) error {
	for {
		if err := j.attempt(ctx, work); !errors.Is(err, errYielded) {
			return err
		}
		for since := time.Now(); time.Since(since) < calm; {
			if !sleep(ctx, Poll) {
				return context.Cause(ctx)
			} else if j.mustYield() {
				since = time.Now()
			}
		}
	}
}

func (j *Job) attempt(ctx context.Context, work func(context.Context, func(func([]string) bool)) error) error {
	// The lock comes before the first look, so that whoever is missed by the look waits for the lock.
	busy := flock.New(j.slot.prefix + busyLock)
	defer busy.Close()
	if _, err := busy.TryLockContext(ctx, retry); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	look := func() {
		if j.mustYield() {
			cancel(errYielded)
		}
	}
	go func() {
		for sleep(ctx, Poll) {
			look()
		}
	}()
	err := work(ctx, func(isTest func([]string) bool) {
		j.isTest.Store(&isTest)
		look()
	})
	if look(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// mustYield does not wait to see an agent's tests if the gates use the network: by then they would have found their port taken.
func (j *Job) mustYield() bool {
	seen := lookAround(j.slot)
	if seen.network && !j.UsesNetwork() {
		j.slot.mark(networkMark)
	}
	if j.UsesNetwork() && j.slot.has(turnMark) {
		return true
	}
	if isTest := j.isTest.Load(); isTest != nil {
		for _, argv := range seen.others {
			if (*isTest)(argv) {
				return true
			}
		}
	}
	foreground := flock.New(j.slot.prefix + foregroundLock)
	defer foreground.Close()
	free, err := foreground.TryLock()
	return !free && err == nil
}

// A sight is what the process table shows.
type sight struct {
	// others are the arguments of the processes in the work tree that are not the job's.
	others [][]string
	// network says that one of the job's has a network socket.
	network bool
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
