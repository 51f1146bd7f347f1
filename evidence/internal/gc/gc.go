// Package gc keeps a local store within an age and a size.
//
// It stops no other process. It drops runs and memos first, then reads again what the rest cites,
// and removes only files that nothing cites and that are older than any work in progress.
package gc

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence/internal/database"
	"github.com/flow/flow/evidence/internal/gittree"
)

const (
	day = 24 * time.Hour
	// unfinishedLife is how long unfinished work is kept, whatever the limits.
	unfinishedLife = 7 * day
	// A run that has logged nothing for longer than silenceLimit is taken to have no process.
	silenceLimit = day
	// blobGrace covers the time between storing content and citing it.
	blobGrace = 10 * time.Minute
	// objectGrace outlasts the stat cache, which hands out a tree without touching its objects.
	objectGrace = 2 * time.Hour
)

// A Collector makes one collection.
type Collector struct {
	Store   *database.SQLite
	Repo    *gittree.Repo
	Home    string
	MaxAge  time.Duration
	MaxSize int64
	DryRun  bool
	Now     time.Time

	// outputs holds the digest of each record's output, and byRun each run's records.
	outputs map[string]string
	byRun   map[string][]string
	blobs   map[string]file
	objects *gittree.Private
	tally   Tally
}

// A Tally says what was removed and what is left.
type Tally struct {
	Runs, Records, RunsKept int
	FreedBytes, KeptBytes   int64
}

// Collect removes what is beyond the limits, oldest first.
func (c *Collector) Collect(ctx context.Context) (Tally, error) {
	lock := flock.New(filepath.Join(c.Home, "gc.lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return Tally{}, err
	}
	defer lock.Close()
	if err := c.takeStock(ctx); err != nil {
		return Tally{}, err
	}
	kept, dropped, err := c.choose(ctx)
	if err != nil {
		return Tally{}, err
	}
	// A process at work may have recalled a memo, and be about to cite what that cites.
	spared := c.newMarks()
	for _, r := range dropped {
		if r.isMemo() {
			if err := spared.root(ctx, r); err != nil {
				return Tally{}, err
			}
		}
	}
	if err := inBatches(ctx, c.Store, dropped, func(tx *sql.Tx, r root) error { return c.dropRoot(ctx, tx, r) }); err != nil {
		return Tally{}, err
	}
	if !c.DryRun {
		if kept, err = c.roots(ctx); err != nil {
			return Tally{}, err
		}
	}
	needed, horizon := c.newMarks(), c.Now
	if began, busy := c.earliestWork(kept); busy {
		needed, horizon = spared, began
	}
	for _, r := range kept {
		if err := needed.root(ctx, r); err != nil {
			return Tally{}, err
		} else if r.isRun() {
			c.tally.RunsKept++
		}
	}
	c.tally.KeptBytes = needed.bytes
	if err := c.dropRecords(ctx, needed); err != nil {
		return Tally{}, err
	}
	blobHorizon := horizon.Add(-blobGrace)
	for _, r := range dropped {
		// With nobody at work, what a dropped run wrote is not waiting to be cited.
		if horizon.Equal(c.Now) && r.updated.After(blobHorizon) {
			blobHorizon = r.updated
		}
	}
	err = errors.Join(c.sweepBlobs(needed, blobHorizon), c.sweepObjects(needed, horizon.Add(-objectGrace)),
		c.sweepLitter(kept), c.sweepScratch(), c.shrink(ctx))
	return c.tally, err
}

// choose keeps what is pinned, and then the newest of the rest for as long as they fit.
func (c *Collector) choose(ctx context.Context) (kept, dropped []root, err error) {
	roots, err := c.roots(ctx)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(roots, func(a, b root) int { return b.updated.Compare(a.updated) })
	latest := latestRun(roots)
	marks := c.newMarks()
	var rest []root
	for _, r := range roots {
		if r != latest && !c.pinned(r) {
			rest = append(rest, r)
		} else if kept, err = append(kept, r), marks.root(ctx, r); err != nil {
			return nil, nil, err
		}
	}
	for _, r := range rest {
		fits := c.Now.Sub(r.updated) <= c.MaxAge && marks.bytes <= c.MaxSize
		if fits {
			if err := marks.root(ctx, r); err != nil {
				return nil, nil, err
			}
		}
		if fits && marks.bytes <= c.MaxSize {
			kept = append(kept, r)
		} else {
			dropped = append(dropped, r)
		}
	}
	return kept, dropped, nil
}

// latestRun is the one that `flow show` would show.
func latestRun(roots []root) (latest root) {
	rank := func(r root) int {
		if r.isRun() && r.kind != "exec" {
			return 2
		} else if r.isRun() {
			return 1
		}
		return 0
	}
	for _, r := range roots {
		if r.isRun() && cmp.Or(rank(r)-rank(latest), r.started.Compare(latest.started)) > 0 {
			latest = r
		}
	}
	return latest
}

func (c *Collector) pinned(r root) bool {
	recent := c.Now.Sub(r.updated) <= max(c.MaxAge, unfinishedLife)
	if !r.isMemo() {
		resumable := r.status == "paused" || r.kind == "run" && r.status != "finished"
		return resumable && recent || r.status == "running" && c.Now.Sub(r.updated) <= unfinishedLife
	}
	switch name, _, _ := strings.Cut(r.scope, "/"); name {
	case "accepted", "hook-setup":
		// A person's decisions cannot be worked out again.
		return true
	case "hook-conversation", "hook-tool-call", "start", "state-baseline":
		// Nor can how things stood before an agent began.
		return recent
	}
	return false
}

// earliestWork is when the oldest run began that may still have a process.
func (c *Collector) earliestWork(roots []root) (began time.Time, busy bool) {
	began = c.Now
	for _, r := range roots {
		if r.status == "running" && c.Now.Sub(r.updated) <= silenceLimit {
			if busy = true; r.started.Before(began) {
				began = r.started
			}
		}
	}
	return began, busy
}
