// Package queue spreads runs over workers on many machines, with River on Postgres.
//
// [Queue.Submit] records a run and a job. A worker in [Queue.Work] takes a lease on the run, checks
// its code out and calls [orchestrator.Step] until the run ends or pauses. Each event and each tree
// goes to the database as it is made, so any worker can go on where another was lost.
//
// Whoever can submit can run code on the workers.
package queue

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/postgres"
	"github.com/flow/flow/orchestrator/queue/internal/ledger"
)

// A Queue is a connection to the database that submitters and workers share. It is safe for concurrent use.
type Queue struct {
	// Store holds the evidence of all the queue's runs.
	Store *evidence.Store

	db     *sql.DB
	ledger *ledger.Ledger
}

// Open connects to a postgres:// URL, and creates or migrates the tables.
func Open(ctx context.Context, url string) (*Queue, error) {
	return open(ctx, url, func(db *sql.DB) error {
		if err := (evidence.Postgres{DB: db}).Migrate(ctx); err != nil {
			return err
		}
		return ledger.Format(db).Migrate(ctx, db)
	})
}

// OpenExisting is [Open] for a queue that is there already. It changes no table.
func OpenExisting(ctx context.Context, url string) (*Queue, error) {
	return open(ctx, url, func(db *sql.DB) error {
		if err := (evidence.Postgres{DB: db}).Check(ctx); err != nil {
			return err
		}
		return ledger.Format(db).Check(ctx, db)
	})
}

func open(ctx context.Context, url string, prepare func(*sql.DB) error) (*Queue, error) {
	db, err := postgres.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	q := &Queue{Store: evidence.Postgres{DB: db}.Store(), db: db}
	if err = prepare(db); err == nil {
		q.ledger, err = ledger.New(db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return q, nil
}

// Close releases the connections.
func (q *Queue) Close() error { return q.db.Close() }

// find takes an ID, a start of one that is unique, or "" for the latest run.
func (q *Queue) find(ctx context.Context, id evidence.RunID) (evidence.RunID, error) {
	run, err := q.Store.Run(ctx, id)
	if errors.Is(err, evidence.ErrNotFound) {
		return "", fmt.Errorf("run %q: %w in the queue; `flow runs --queue URL` lists what is there", id, evidence.ErrNotFound)
	}
	return run.ID, err
}

// Diff returns what a run has changed so far, in the form that `git apply` takes. It needs no clone.
func (q *Queue) Diff(ctx context.Context, id evidence.RunID) ([]byte, error) {
	standing, err := q.Standing(ctx, id)
	if err != nil {
		return nil, err
	}
	return q.Patch(ctx, standing.ID, standing.Tree)
}

// Patch returns the difference between a run's base and a tree that one of its events names.
func (q *Queue) Patch(ctx context.Context, id evidence.RunID, tree evidence.TreeID) ([]byte, error) {
	id, err := q.find(ctx, id)
	if err != nil {
		return nil, err
	}
	trees, err := q.ledger.Trees(ctx, id)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(trees, func(kept ledger.Tree) bool { return kept.ID == tree }); at >= 0 {
		return plumbing.Of(q.Store).Read(ctx, trees[at].Patch)
	}
	events, err := q.Store.Events(ctx, id, 0)
	if err != nil || events[0].Start.Base == tree {
		return nil, err
	}
	return nil, fmt.Errorf("the tree %s of run %s: %w", tree.Short(), id, evidence.ErrNotFound)
}
