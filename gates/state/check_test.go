package state_test

import (
	"database/sql"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/testkit"
)

// An engine makes a database from a script and returns its location.
type engine struct {
	name   string
	server *testkit.PostgresServer
}

func (e engine) seed(t testing.TB, script string) string {
	t.Helper()
	location := filepath.Join(t.TempDir(), "app ?#%.db")
	if e.server != nil {
		location = e.server.URL
		script = "DROP SCHEMA public CASCADE; CREATE SCHEMA public;" + script
	}
	e.exec(t, location, script)
	return location
}

func (e engine) exec(t testing.TB, location, script string) {
	t.Helper()
	if e.server != nil {
		e.server.Exec(location, script)
		return
	}
	db := writer(t, location)
	defer db.Close()
	if _, err := db.Exec(script); err != nil {
		t.Fatal(err)
	}
}

func writer(t testing.TB, path string) *sql.DB {
	t.Helper()
	escaped := strings.NewReplacer("%", "%25", "?", "%3f", "#", "%23").Replace(path)
	db, err := sql.Open("sqlite", "file:"+escaped+"?_pragma=busy_timeout(60000)&_pragma=synchronous(0)")
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func open(t testing.TB, location string) *state.DB {
	t.Helper()
	db, err := state.Open(t.Context(), location, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

// TestEngines runs, on one Postgres server and on SQLite, all that must hold on both.
func TestEngines(t *testing.T) {
	for _, name := range []string{"sqlite", "postgres"} {
		t.Run(name, func(t *testing.T) {
			e := engine{name: name}
			if name == "postgres" {
				e.server = testkit.Postgres(t)
			}
			t.Run("inline", e.inlineChecks)
			t.Run("conformance", e.conformance)
			t.Run("extensions", e.extensions)
			t.Run("errors among many", e.errorsAmongMany)
			t.Run("eventual", e.eventual)
			t.Run("witnesses", e.witnesses)
			t.Run("cannot write", e.cannotWrite)
			t.Run("timeouts", e.timeouts)
			t.Run("one snapshot", e.oneSnapshot)
			t.Run("inference", e.inference)
			if e.server != nil {
				t.Run("values", e.postgresValues)
				t.Run("session", e.postgresSession)
				t.Run("connections", e.postgresConnections)
			}
		})
	}
}

const orders = `CREATE TABLE orders (id BIGINT PRIMARY KEY, status TEXT, total NUMERIC(10,2), paid BOOLEAN, at TIMESTAMP);
INSERT INTO orders VALUES (1, 'open', 5, FALSE, NULL), (42, 'paid', 12.50, TRUE, '2031-05-06 07:08:09'),
  (9007199254740993, 'open', 0.1, FALSE, '2030-01-01 00:00:00');`

func expect(query, want string) state.Check {
	return state.Check{Query: query, Expect: json.RawMessage(want)}
}

func (e engine) inlineChecks(t *testing.T) {
	db := open(t, e.seed(t, orders))
	const passed, failed, couldNot = evidence.Passed, evidence.Failed, evidence.CouldNotRun
	for _, c := range []struct {
		check state.Check
		want  evidence.Outcome
		shown string
	}{
		{expect("select status from orders where id = 42; -- why; not", `"paid"`), passed, "paid"},
		{expect("select status from orders where id = 1", `"paid"`), failed, "open"},
		{expect("select status from orders where id = 2", `"paid"`), failed, "no rows"},
		{expect("select status from orders where id = 2", `null`), failed, "no rows"},
		{expect("select status from orders where id <> 42", `"open"`), failed, "2 rows: open, open"},
		{expect("select status, id from orders where id = 42", `"paid"`), failed, "(paid, 42)"},
		{expect("select 'a;b'", `"a;b"`), passed, "a;b"},
		{expect("select 'NULL'", `null`), failed, `"NULL"`},
		{expect("select at from orders where id = 1", `null`), passed, "NULL"},
		{expect("select total, paid, at from orders where id = 42", `[12.5, true, "2031-05-06 07:08:09"]`), passed, "2031-05-06 07:08:09"},
		{expect("select id, at from orders order by id desc", `[{"id": 9007199254740993}, {"id": 42}, {"ID": 1}]`), passed, ""},
		{expect("select max(id) from orders", `9007199254740992`), failed, "9007199254740993"},
		{expect("select status from orders", `["paid", "open", "open"]`), passed, ""},
		{expect("select status from orders", `["paid", "paid", "open"]`), failed, "no row is paid"},
		{expect("select status from orders order by id", `["paid", "open", "open"]`), failed, "row 1 is open, not paid"},
		{expect("select id, status from orders where id <> 42", `[{"status": "open"}, {"id": 1}]`), passed, ""},
		{expect("select id from orders where id = 2", `[]`), passed, "no rows"},
		{expect("select * from refunds", `[]`), failed, "refunds"},
		{expect("select refunded from orders", `[]`), failed, "refunded"},
		{expect("select from where", `[]`), couldNot, "syntax error"},
		{state.Check{Table: "orders", Where: []byte(`{"id": 42, "paid": true}`), Exists: new(true)}, passed, "id: 42"},
		{state.Check{Table: "orders", Where: []byte(`{"at": null}`), Exists: new(false)}, failed, "at: NULL"},
		{state.Check{Table: "orders", Where: []byte(`{"nope": "nope"}`), Exists: new(false)}, failed, "nope"},
		{state.Check{Table: "orders", Where: []byte(`{"id": 1}`), Expect: []byte(`{"status": "paid"}`)}, failed, "status: open"},
		{state.Check{Table: "orders", Where: []byte(`{"status": "open"}`), Count: new(int64(2))}, passed, "2"},
		{state.Check{Table: "orders", Count: new(int64(2))}, failed, "3"},
		{state.Check{Table: "orders", ChangedBy: "1", Start: "2"}, passed, "a change of 1, to 3"},
		{state.Check{Table: "orders", ChangedBy: "1", Start: "3"}, failed, "a change of 0"},
		{state.Check{Query: "select total from orders where id = 42", ChangedBy: "-0.1", Start: "12.6"}, passed, "-0.1"},
		{state.Check{Query: "select status from orders", ChangedBy: "1", Start: "0"}, couldNot, "one number"},
	} {
		got := db.Check(t.Context(), c.check)[0]
		if got.Outcome != c.want || !strings.Contains(got.Observed+got.Problem, c.shown) {
			t.Errorf("%s: got %+v, want %s showing %q", got.Query, got, c.want, c.shown)
		}
	}
}
