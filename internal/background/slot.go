// Package background keeps the one job of a work tree, which finishes a judgement while nobody waits.
// Others reach the job only through locks and marks in the store's folder, so no process is ever signalled by its number.
package background

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A Slot is a work tree's place for a job.
type Slot struct{ root, prefix string }

// The files of a slot.
const (
	// aliveLock is the job's for its whole life, and busyLock while it may have a command running.
	aliveLock, busyLock = ".alive", ".busy"
	// foregroundLock is shared by all other commands that flow runs for the work tree.
	foregroundLock = ".foreground"
	// runFile names the job's run until that is closed.
	runFile = ".run"
	// endMark asks the job to end. turnMark says that an agent is at work. networkMark says that a gate has been seen to use the network.
	endMark, turnMark, networkMark = ".end", ".turn", ".network"
)

const (
	folder = "background"
	// patience is how long others wait for the job to let go. Its commands are killed well within that.
	patience = 3 * time.Second
	retry    = 5 * time.Millisecond
)

// Of returns the slot of the work tree at root, whose store is in home.
func Of(home, root string) Slot {
	sum := sha256.Sum256([]byte(root))
	return Slot{root, filepath.Join(home, folder, fmt.Sprintf("%x", sum[:8]))}
}

func (s Slot) has(name string) bool {
	_, err := os.Lstat(s.prefix + name)
	return err == nil
}

func (s Slot) mark(name string)   { _ = os.WriteFile(s.prefix+name, nil, 0o600) }
func (s Slot) unmark(name string) { _ = os.Remove(s.prefix + name) }

// makeFolder does not bring back a store that was removed.
func (s Slot) makeFolder() { _ = os.Mkdir(filepath.Dir(s.prefix), 0o700) }

// share takes a shared lock, or gives up after a while. Close the lock either way.
func (s Slot) share(ctx context.Context, name string) *flock.Flock {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	lock := flock.New(s.prefix + name)
	_, _ = lock.TryRLockContext(ctx, retry)
	return lock
}

func (s Slot) run() string {
	run, _ := os.ReadFile(s.prefix + runFile)
	return string(run)
}

// Running returns the run of the job, or "" if there is none.
func (s Slot) Running() string {
	run := s.run()
	if run == "" {
		return ""
	}
	lock := flock.New(s.prefix + aliveLock)
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return ""
	}
	return run
}

// End ends the job, if there is one, and waits for that.
func (s Slot) End(ctx context.Context) {
	if s.has(runFile) {
		s.mark(endMark)
		_ = s.share(ctx, aliveLock).Close()
	}
}

// MakeWay ends the job's commands, and keeps it from starting any until done is called. It does nothing within the job itself.
func (s Slot) MakeWay(ctx context.Context) (done func()) {
	if ctx.Value(inJob{}) != nil {
		return func() {}
	}
	s.makeFolder()
	lock := s.share(ctx, foregroundLock)
	if s.has(runFile) {
		_ = s.share(ctx, busyLock).Close()
	}
	return func() { _ = lock.Close() }
}

// BeginTurn tells the job that an agent may run tests at any moment, until EndTurn. It reports whether there is a job.
func (s Slot) BeginTurn(ctx context.Context) bool {
	if !s.has(runFile) {
		return false
	}
	if s.mark(turnMark); s.has(networkMark) {
		_ = s.share(ctx, busyLock).Close()
	}
	return true
}

// EndTurn lets the job go on.
func (s Slot) EndTurn() { s.unmark(turnMark) }

// Sweep passes on the runs of a store's jobs that were killed, once.
func Sweep(home string, closeRun func(run string)) {
	entries, _ := os.ReadDir(filepath.Join(home, folder))
	for _, entry := range entries {
		name, isRun := strings.CutSuffix(entry.Name(), runFile)
		if !isRun {
			continue
		}
		s := Slot{prefix: filepath.Join(home, folder, name)}
		lock := flock.New(s.prefix + aliveLock)
		if free, _ := lock.TryRLock(); free {
			s.sweep(closeRun)
		}
		_ = lock.Close()
	}
}

func (s Slot) sweep(closeRun func(run string)) {
	if run := s.run(); run != "" && os.Remove(s.prefix+runFile) == nil {
		closeRun(run)
	}
}
