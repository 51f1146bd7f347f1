package evidence

import (
	"context"
	"database/sql"
	"path/filepath"

	"github.com/flow/flow/evidence/internal/database"
	"github.com/flow/flow/evidence/internal/gittree"
)

// Postgres describes a store in a database that many machines share.
type Postgres struct {
	// DB uses pgx's driver. Closing the store leaves it open.
	DB *sql.DB
	// Transact, if set, runs each write in a transaction. It may refuse, and may run the work again after a rollback.
	Transact func(ctx context.Context, work func(*sql.Tx) error) error
	// SpoolDir holds output until it is complete. It defaults to the system's temporary folder.
	SpoolDir string
	// Owner, if set, keeps reusable results apart from other runs', which may be about other machines.
	Owner RunID
}

// Migrate creates the store's tables or brings them up to date. It refuses a newer format.
func (p Postgres) Migrate(ctx context.Context) error {
	return database.PostgresFormat().Migrate(ctx, p.DB)
}

// Check fails unless the tables are there and of this version's format.
func (p Postgres) Check(ctx context.Context) error { return database.PostgresFormat().Check(ctx, p.DB) }

// Store returns the store. Call Migrate or Check once before.
func (p Postgres) Store() *Store {
	return newStore(&database.Postgres{Pool: p.DB, Transact: p.Transact, SpoolDir: p.SpoolDir, Owner: string(p.Owner)})
}

// OpenWith is [Open] on a given store. Snapshots and scratch copies go to home, a folder outside the work tree.
func OpenWith(ctx context.Context, dir, home string, store *Store) (*Workspace, error) {
	repo, err := gittree.Find(ctx, dir)
	if err != nil {
		return nil, err
	} else if home, err = filepath.Abs(home); err != nil {
		return nil, err
	}
	return newWorkspace(repo, home, store), repo.KeepObjectsIn(home)
}
