package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/postgres"
	"github.com/flow/flow/internal/sqldb"
)

// A Tree is a state of a run's files, kept in the store.
type Tree struct {
	ID evidence.TreeID
	// Pack has the git objects that the commit and the run's earlier trees lack. Patch leads here from the base.
	Pack, Patch evidence.Digest
}

// Trees returns a run's trees, oldest first. The base is not among them.
func (l *Ledger) Trees(ctx context.Context, run evidence.RunID) ([]Tree, error) {
	trees, err := sqldb.All(ctx, l.DB, func(rows *sql.Rows) (tree Tree, err error) {
		err = rows.Scan(&tree.ID, &tree.Pack, &tree.Patch)
		return tree, err
	}, "SELECT tree, pack, patch FROM trees WHERE run = $1 ORDER BY position", run)
	return trees, postgres.Explain(err)
}

// AddTree records a tree whose pack and patch are stored.
func (l *Lease) AddTree(ctx context.Context, tree Tree) error {
	return l.Write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO trees (run, tree, pack, patch) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
			l.Task.Run, tree.ID, tree.Pack, tree.Patch)
		return err
	})
}

// NewestTree returns the tree, if any, that the run's last event names as the transaction sees it.
func (l *Lease) NewestTree(ctx context.Context, tx *sql.Tx) (evidence.TreeID, error) {
	var data []byte
	err := tx.QueryRowContext(ctx, `SELECT data FROM events
		WHERE run = $1 AND seq = (SELECT last_seq FROM runs WHERE id = $1) AND data LIKE '%"tree":%'`, l.Task.Run).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var event struct {
		Tree evidence.TreeID `json:"tree"`
	}
	err = json.Unmarshal(data, &event)
	return event.Tree, err
}
