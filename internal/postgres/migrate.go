package postgres

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// A Format is a group of tables. Its version is the number of its migrations.
type Format struct {
	Name string
	// Migrations are only ever added to.
	Migrations []Migration
}

// A Migration takes a format to its next version.
type Migration func(context.Context, *sql.Tx) error

// Statements is the migration that runs some SQL.
func Statements(text string) Migration {
	return func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, text)
		return err
	}
}

// ErrOutdated means that tables are missing or older than this program.
var ErrOutdated = errors.New("the database has no queue of this flow's format; `flow worker` and `flow submit` create or migrate the tables")

const selectVersion = "SELECT version FROM flow_formats WHERE name = $1"

func (f Format) version(row *sql.Row) (version int, _ error) {
	err := row.Scan(&version)
	if fault, ok := errors.AsType[*pgconn.PgError](err); errors.Is(err, sql.ErrNoRows) || ok && fault.Code == "42P01" {
		return 0, nil
	} else if version > len(f.Migrations) {
		return 0, fmt.Errorf("the database's %s has format %d and this flow reads up to %d; upgrade flow", f.Name, version, len(f.Migrations))
	}
	return version, Explain(err)
}

// Check fails unless the tables are of exactly this version.
func (f Format) Check(ctx context.Context, db *sql.DB) error {
	version, err := f.version(db.QueryRowContext(ctx, selectVersion, f.Name))
	if err == nil && version < len(f.Migrations) {
		return ErrOutdated
	}
	return err
}

// migrationLock is "flow" in ASCII.
const migrationLock = 0x666c6f77

// Migrate creates or updates the tables. Any number of processes may call it at once.
func (f Format) Migrate(ctx context.Context, db *sql.DB) error {
	if err := f.Check(ctx, db); !errors.Is(err, ErrOutdated) {
		return err
	}
	return Explain(Transact(ctx, db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d);
			CREATE TABLE IF NOT EXISTS flow_formats (name TEXT PRIMARY KEY, version INT NOT NULL)`, migrationLock)); err != nil {
			return err
		}
		version, err := f.version(tx.QueryRowContext(ctx, selectVersion, f.Name))
		if err != nil {
			return err
		}
		for _, migrate := range f.Migrations[version:] {
			if err := migrate(ctx, tx); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO flow_formats VALUES ($1, $2)
			ON CONFLICT (name) DO UPDATE SET version = excluded.version`, f.Name, len(f.Migrations))
		return err
	}))
}
