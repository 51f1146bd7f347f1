// Package sqldb has what flow's users of database/sql share.
package sqldb

import (
	"context"
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"
)

// SQLiteURI names a file with options, which the driver ignores on a plain path.
func SQLiteURI(path, options string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}).String()
}

// A Querier is a database or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Each calls read for each row of a query, until it fails.
func Each(ctx context.Context, db Querier, read func(*sql.Rows) error, query string, args ...any) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := read(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// All collects one value for each row of a query.
func All[T any](ctx context.Context, db Querier, scan func(*sql.Rows) (T, error), query string, args ...any) (values []T, _ error) {
	err := Each(ctx, db, func(rows *sql.Rows) error {
		value, err := scan(rows)
		values = append(values, value)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return values, nil
}

// Transact runs work in one transaction.
func Transact(ctx context.Context, db *sql.DB, level sql.IsolationLevel, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: level})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}
