package gc

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/flow/flow/evidence/internal/database"
	"github.com/flow/flow/internal/sqldb"
)

// A root is a row that keeps other things alive: a run, a memo, or a record that belongs to no run.
type root struct {
	table            string
	scope, key       string
	kind, status     string
	started, updated time.Time
}

func (r root) isRun() bool  { return r.table == "runs" }
func (r root) isMemo() bool { return r.table == "memos" }

// ofRun picks the memos that have a run's ID as their key, such as what undo keeps. They stay and go with the run.
const ofRun = "(scope IN ('run/edits', 'run/undo', 'undone'))"

func (c *Collector) roots(ctx context.Context) ([]root, error) {
	return sqldb.All(ctx, c.Store.DB(), func(rows *sql.Rows) (r root, _ error) {
		var started, updated int64
		err := rows.Scan(&r.table, &r.scope, &r.key, &r.kind, &r.status, &started, &updated)
		r.started, r.updated = time.UnixMicro(started), time.UnixMicro(updated)
		return r, err
	}, `SELECT 'runs', '', id, kind, status, started, updated FROM runs
		UNION ALL SELECT 'memos', scope, key, '', '', updated, updated FROM memos WHERE NOT (`+ofRun+` AND key IN (SELECT id FROM runs))
		UNION ALL SELECT 'records', '', id, '', '', started, started FROM records WHERE run = ''`)
}

// takeStock lists what could be removed. Whatever is made after this is not on the lists.
func (c *Collector) takeStock(ctx context.Context) (err error) {
	if c.blobs, err = listBlobs(c.Home); err != nil {
		return err
	}
	if c.objects, err = c.Repo.Private(ctx); err != nil {
		return err
	}
	c.outputs, c.byRun = map[string]string{}, map[string][]string{}
	return sqldb.Each(ctx, c.Store.DB(), func(rows *sql.Rows) error {
		var id, run, output string
		err := rows.Scan(&id, &run, &output)
		c.outputs[id], c.byRun[run] = output, append(c.byRun[run], id)
		return err
	}, "SELECT id, run, output FROM records")
}

// batch keeps each transaction short, since other processes wait for it.
const batch = 200

// inBatches removes items a few to a transaction, and leaves a gap after each: SQLite's waiting writers
// poll, and would never find the lock free.
func inBatches[T any](ctx context.Context, store *database.SQLite, items []T, remove func(*sql.Tx, T) error) error {
	for some := range slices.Chunk(items, batch) {
		began := time.Now()
		err := store.Write(ctx, func(tx *sql.Tx) (err error) {
			for i := 0; i < len(some) && err == nil; i++ {
				err = remove(tx, some[i])
			}
			return err
		})
		if err != nil {
			return err
		}
		time.Sleep(time.Since(began))
	}
	return nil
}

// dropRoot removes a run or a memo, but not one that has been written to since it was chosen.
func (c *Collector) dropRoot(ctx context.Context, tx *sql.Tx, r root) error {
	switch {
	case r.isMemo():
		_, err := c.delete(ctx, tx, "octet_length(data)", "memos WHERE scope = $1 AND key = $2 AND updated = $3", r.scope, r.key, r.updated.UnixMicro())
		return err
	case r.isRun():
		if gone, err := c.delete(ctx, tx, "octet_length(title)", "runs WHERE id = $1 AND updated = $2", r.key, r.updated.UnixMicro()); !gone {
			return err
		}
		c.tally.Runs++
		if _, err := c.delete(ctx, tx, "octet_length(data)", "memos WHERE "+ofRun+" AND key = $1", r.key); err != nil {
			return err
		}
		_, err := c.delete(ctx, tx, "octet_length(data)", "events WHERE run = $1", r.key)
		return err
	}
	// The record stops being a root. It goes with the others, unless something cites it.
	if c.DryRun {
		return nil
	}
	_, err := tx.ExecContext(ctx, "UPDATE records SET run = '-' WHERE id = $1", r.key)
	return err
}

func (c *Collector) dropRecords(ctx context.Context, needed *marks) error {
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(c.outputs)), func(id string) bool { return needed.records[id] })
	c.tally.Records = len(ids)
	return inBatches(ctx, c.Store, ids, func(tx *sql.Tx, id string) error {
		_, err := c.delete(ctx, tx, "octet_length(data)", "records WHERE id = $1", id)
		return err
	})
}

// delete removes rows and counts their size as freed.
func (c *Collector) delete(ctx context.Context, tx *sql.Tx, size, rows string, args ...any) (found bool, err error) {
	var bytes sql.NullInt64
	if err := tx.QueryRowContext(ctx, "SELECT SUM("+size+") FROM "+rows, args...).Scan(&bytes); err != nil || !bytes.Valid {
		return false, err
	}
	if c.tally.FreedBytes += bytes.Int64; !c.DryRun {
		_, err = tx.ExecContext(ctx, "DELETE FROM "+rows, args...)
	}
	return err == nil, err
}

// shrink gives the database's free pages back to the disk.
func (c *Collector) shrink(ctx context.Context) error {
	if c.DryRun {
		return nil
	}
	for _, pragma := range []string{"PRAGMA incremental_vacuum", "PRAGMA wal_checkpoint(PASSIVE)"} {
		// The vacuum frees one page for each row that is read.
		if err := sqldb.Each(ctx, c.Store.DB(), func(*sql.Rows) error { return nil }, pragma); err != nil {
			return err
		}
	}
	return nil
}
