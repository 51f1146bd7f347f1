package evidence

import (
	"context"
	"errors"
	"time"

	"github.com/flow/flow/evidence/internal/database"
	"github.com/flow/flow/evidence/internal/gc"
)

// Retention says how much a store keeps.
type Retention struct {
	// MaxAge and MaxBytes must both be above zero.
	MaxAge   time.Duration
	MaxBytes int64
	// DryRun counts what would go, and removes nothing.
	DryRun bool
}

// A Collection says what [Workspace.Collect] removed and what is left.
type Collection struct {
	Runs       int   `json:"runs_removed"`
	Records    int   `json:"records_removed"`
	RunsKept   int   `json:"runs_kept"`
	FreedBytes int64 `json:"bytes_freed"`
	KeptBytes  int64 `json:"bytes_kept"`
}

// Collect removes the oldest runs, and all that only they needed, until the store is within its limits.
// The latest run and recent unfinished ones stay whatever the limits, and a run that stays keeps all that
// it cites. Other processes may use the store meanwhile.
func (w *Workspace) Collect(ctx context.Context, keep Retention) (Collection, error) {
	local, ok := w.Store.backend.(*database.SQLite)
	if !ok {
		return Collection{}, errors.New("only a local store can be collected")
	} else if keep.MaxAge <= 0 || keep.MaxBytes <= 0 {
		return Collection{}, errors.New("the age and the size to keep must be above zero")
	}
	collector := gc.Collector{Store: local, Repo: w.repo, Home: w.Home, MaxAge: keep.MaxAge, MaxSize: keep.MaxBytes, DryRun: keep.DryRun, Now: time.Now()}
	tally, err := collector.Collect(ctx)
	return Collection(tally), local.Explain(err)
}
