// Package source reads SQLite and Postgres databases, and cannot write to them.
package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flow/flow/gates/state/internal/cell"
)

// DefaultTimeout limits one query.
const DefaultTimeout = 30 * time.Second

// Errors of a query, for errors.Is.
var (
	// ErrNoSuchName means that the database answered, and lacks a table or column.
	ErrNoSuchName = errors.New("no such table or column")
	// ErrNotReading means that a statement was refused because it does more than read.
	ErrNotReading = errors.New("a check may only read")
)

type nameError struct{ message string }

func (e nameError) Error() string        { return e.message }
func (e nameError) Is(target error) bool { return target == ErrNoSuchName }

// A Query is one reading statement.
type Query struct {
	SQL string
	// Args are strings or, on SQLite, also int64 and float64.
	Args []any
	// Limit is the most rows to keep.
	Limit int
}

// An Answer is what a query gave.
type Answer struct {
	Columns []string
	Rows    [][]cell.Cell
	// More means that there were rows past the limit.
	More bool
	Err  error
}

// Column finds a column by its exact name, or else in any letter case. It is -1 if there is none.
func (a *Answer) Column(name string) int {
	found := -1
	for i, column := range a.Columns {
		if column == name {
			return i
		} else if found < 0 && strings.EqualFold(column, name) {
			found = i
		}
	}
	return found
}

// A DB is one read-only connection. It is not safe for concurrent use.
type DB interface {
	// Read answers each query. All reads until Release see one snapshot.
	Read(ctx context.Context, queries []Query) []Answer
	// Release ends the snapshot, so that writers go on and the next read is fresh.
	Release()
	Close()
	Postgres() bool
}

// IsPostgres tells a Postgres URL from the path of a SQLite file.
func IsPostgres(location string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(location), "://")
	scheme, _, _ = strings.Cut(scheme, "+")
	return found && (scheme == "postgres" || scheme == "postgresql")
}

// Open connects to a Postgres URL or a SQLite file, which must exist. No error holds a password.
func Open(ctx context.Context, location string, timeout time.Duration) (DB, error) {
	if timeout <= 0 {
		timeout = DefaultTimeout
	}
	if IsPostgres(location) {
		return openPostgres(ctx, location, timeout)
	} else if scheme, _, found := strings.Cut(location, "://"); found {
		return nil, fmt.Errorf("%.20s:// is not supported; give the path of a SQLite file or a postgres:// URL", scheme)
	} else if strings.Contains(location, "password=") {
		return nil, errors.New("a keyword connection string is not supported; write it as a postgres:// URL")
	}
	return openSQLite(ctx, location, timeout)
}

// One answers a single query.
func One(ctx context.Context, db DB, query Query) Answer { return db.Read(ctx, []Query{query})[0] }

func timedOut(limit time.Duration) error {
	return fmt.Errorf("the query took more than %s; add an index or raise the timeout", limit)
}
