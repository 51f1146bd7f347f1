package evidence

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/flow/flow/evidence/internal/database"
)

// Remember keeps a value as JSON under a scope and a key, in place of any earlier one.
// It is for working state, such as results to reuse; evidence goes in records and events.
func (p storePlumbing) Remember(ctx context.Context, scope, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return p.store.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO memos (scope, key, updated, data) VALUES ($1, $2, $3, $4)
			ON CONFLICT (scope, key) DO UPDATE SET updated = excluded.updated, data = excluded.data`,
			p.ownScope(scope), storedKey(key), time.Now().UnixMicro(), string(data))
		return err
	})
}

// Recall reads what Remember kept into the pointer value, and reports whether there was anything.
func (p storePlumbing) Recall(ctx context.Context, scope, key string, value any) (bool, error) {
	var data []byte
	err := p.store.backend.DB().QueryRowContext(ctx, "SELECT data FROM memos WHERE scope = $1 AND key = $2", p.ownScope(scope), storedKey(key)).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	} else if err != nil {
		return false, p.store.backend.Explain(err)
	}
	if err := json.Unmarshal(data, value); err != nil {
		return false, p.store.backend.Explain(fmt.Errorf("a row is malformed: %w", err))
	}
	return true, nil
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
