package ledger

import (
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/flow/flow/internal/postgres"
	"github.com/flow/flow/internal/testkit"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// riverVersion is the last of River's migrations that a database of the current format is sure to have.
const riverVersion = 8

func TestFormatKeepsUpWithRiver(t *testing.T) {
	migrator, err := rivermigrate.New(riverdatabasesql.New(nil), nil)
	check(t, err)
	if got := len(migrator.AllVersions()); got != riverVersion {
		t.Errorf("River's tables are at version %d: add a migration to Format that applies it", got)
	}
}

func TestLedger(t *testing.T) {
	ctx, server := t.Context(), testkit.Postgres(t)
	db, err := postgres.Connect(ctx, server.URL)
	check(t, err)
	defer db.Close()
	format := Format(db)
	check(t, format.Migrate(ctx, db))
	l, err := New(db)
	check(t, err)
	check(t, l.Change(ctx, func(tx *Tx) error { return tx.Add(ctx, "run", "key", Spec{}) }))
	wantAbandoned := func(after string, want int) {
		t.Helper()
		server.Exec(server.URL, after)
		check(t, l.Change(ctx, func(tx *Tx) error {
			tasks, err := tx.Abandoned(ctx, 0, time.Millisecond)
			if len(tasks) != want {
				t.Errorf("after %s, %d tasks are abandoned", after, len(tasks))
			}
			return err
		}))
	}
	wantAbandoned("SELECT", 0)
	// A worker died between getting the job and taking the lease.
	wantAbandoned("UPDATE river_job SET state = 'running', attempted_at = now() - interval '1 hour'", 1)

	lease, err := l.Claim(ctx, Job{"run", 1}, "first", time.Hour)
	check(t, err)
	_, twice := l.Claim(ctx, Job{"run", 1}, "second", time.Hour)
	wantAbandoned("SELECT", 0)
	check(t, lease.Write(ctx, func(*sql.Tx) error {
		// A write in progress can be renewed under, and cannot be taken over.
		check(t, lease.Renew(ctx))
		wantAbandoned("UPDATE tasks SET expires = now() - interval '1 second'", 0)
		return nil
	}))
	wantAbandoned("SELECT", 1)

	check(t, lease.Release(ctx, func(tx *Tx, task Task) error { return tx.Move(ctx, task, Queued, 0) }))
	for what, err := range map[string]error{
		"a second claim": twice, "a renewal": lease.Renew(ctx), "a tree": lease.AddTree(ctx, Tree{}),
		"a write": lease.Write(ctx, func(*sql.Tx) error { return nil }), "a release": lease.Release(ctx, func(*Tx, Task) error { return nil }),
	} {
		if !errors.Is(err, ErrFenced) {
			t.Errorf("%s was not fenced: %v", what, err)
		}
	}

	newer := Format(db)
	newer.Migrations = append(newer.Migrations, postgres.Statements("ALTER TABLE tasks ADD later INT"))
	check(t, newer.Migrate(ctx, db))
	server.Exec(server.URL, "SELECT later FROM tasks")
	if err := format.Migrate(ctx, db); err == nil || !strings.Contains(err.Error(), "upgrade flow") {
		t.Errorf("an older flow took the newer tables: %v", err)
	}
}
