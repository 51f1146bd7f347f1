package evidence

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"time"

	"github.com/flow/flow/evidence/internal/database"
)

// Remember keeps a value as JSON under a scope and a key, in place of any earlier one.
// It is for working state, such as results to reuse; evidence goes in records and events.
func (p storePlumbing) Remember(ctx context.Context, scope, key string, value any) error {
	return p.store.insert(ctx, value, `INSERT INTO memos (scope, key, updated, data) VALUES ($1, $2, $3, $4)
			ON CONFLICT (scope, key) DO UPDATE SET updated = excluded.updated, data = excluded.data`,
		p.ownScope(scope), storedKey(key), time.Now().UnixMicro())
}

// Recall reads what Remember kept into the pointer value, and reports whether there was anything.
func (p storePlumbing) Recall(ctx context.Context, scope, key string, value any) (bool, error) {
	found, err := query(ctx, p.store, func(rows *sql.Rows) (bool, error) { return true, scanInto(rows, value) },
		"SELECT data FROM memos WHERE scope = $1 AND key = $2", p.ownScope(scope), storedKey(key))
	return len(found) > 0, err
}

// Keys lists the keys that a scope has a value for.
func (p storePlumbing) Keys(ctx context.Context, scope string) ([]string, error) {
	return query(ctx, p.store, func(rows *sql.Rows) (key string, _ error) {
		err := rows.Scan(&key)
		return key, err
	}, "SELECT key FROM memos WHERE scope = $1", p.ownScope(scope))
}

func (p storePlumbing) ownScope(scope string) string {
	if shared, ok := p.store.backend.(*database.Postgres); ok && shared.Owner != "" {
		return shared.Owner + " " + scope
	}
	return scope
}

// storedKey shortens a memo's key, which may hold a whole command, to what Postgres can index.
func storedKey(key string) string {
	if len(key) <= 1000 {
		return key
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(key)))
}
