// Package postgres connects to the database of a queue and keeps its tables up to date.
//
// Nothing here or in its callers leaves state in a session: no named statement, SET, LISTEN or
// session lock. So the database may be behind a pooler in transaction mode.
package postgres

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/flow/flow/internal/sqldb"
)

const example = "postgres://user:password@host:5432/database"

// Connect returns a pool for a URL. Its errors never quote the URL, which may hold a password.
func Connect(ctx context.Context, address string) (*sql.DB, error) {
	address = strings.TrimSpace(address)
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "postgres" && parsed.Scheme != "postgresql" || parsed.Opaque != "" || strings.Contains(parsed.Path+parsed.Fragment, "@") {
		return nil, errors.New("the queue's URL must look like " + example + ", with any @, /, ? or # in the password percent-encoded")
	}
	config, err := pgx.ParseConfig(parsed.Scheme + address[len(parsed.Scheme):])
	if err != nil {
		parts := strings.Split(err.Error(), "`: ")
		return nil, fmt.Errorf("the queue's URL has a bad setting: %s", parts[len(parts)-1])
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 15*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "flow")
	db := stdlib.OpenDB(*config)
	db.SetConnMaxIdleTime(time.Minute)
	if err := db.PingContext(ctx); err != nil {
		_ = db.Close()
		return nil, Explain(err)
	}
	return db, nil
}

// Transact runs work in one transaction.
func Transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	// The locks that fence writers rely on this level, whatever the server's default is.
	return sqldb.Transact(ctx, db, sql.LevelReadCommitted, work)
}

// Unreachable reports whether an error that has been through [Explain] comes of a lost or refused
// connection, which may come back by itself. Those of other services do not count.
func Unreachable(err error) bool {
	fault, ok := errors.AsType[explained](err)
	return ok && disconnected(fault.error)
}

func disconnected(err error) bool {
	if fault, ok := errors.AsType[*pgconn.PgError](err); ok {
		return strings.HasPrefix(fault.Code, "08") || strings.HasPrefix(fault.Code, "57P") || fault.Code == "53300"
	}
	_, refused := errors.AsType[*pgconn.ConnectError](err)
	_, cut := errors.AsType[*net.OpError](err)
	return refused || cut || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

type explained struct {
	error
	fix string
}

func (e explained) Error() string {
	return "the queue's database: " + strings.Join(strings.Fields(e.error.Error()), " ") + "; " + e.fix
}

func (e explained) Unwrap() error { return e.error }

// Explain adds what to do to an error of the database, and leaves any other as it is.
func Explain(err error) error {
	if _, done := errors.AsType[explained](err); done || errors.Is(err, context.Canceled) {
		return err
	}
	fault, fromServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case disconnected(err):
		return explained{err, "check that Postgres is up, and the URL's host and port"}
	case !fromServer:
		return err
	case strings.HasPrefix(fault.Code, "28"):
		return explained{err, "check the URL's user and password"}
	case fault.Code == "3D000":
		return explained{err, "create it with createdb"}
	case fault.Code == "42P07":
		return explained{err, "give flow a database of its own"}
	case fault.Code == "42501":
		return explained{err, "make the URL's user the owner of the database"}
	}
	return explained{err, "see the server's log"}
}
