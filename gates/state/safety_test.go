package state_test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/gates/state/internal/source"
)

func (e engine) cannotWrite(t *testing.T) {
	script, dir := orders, t.TempDir()
	writes := []string{
		"DELETE FROM orders", "UPDATE orders SET status = 'x' RETURNING id", "DROP TABLE orders", "CREATE TABLE made (a INT)", "CREATE TEMP TABLE made (a INT)",
		"SELECT 1; DELETE FROM orders", "COMMIT; DELETE FROM orders", "SELECT * INTO made FROM orders",
		"WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone", "WITH one AS (SELECT 1) DELETE FROM orders",
		"ATTACH '" + dir + "/attached.db' AS other", "VACUUM INTO '" + dir + "/copy.db'", "PRAGMA query_only = 0", "PRAGMA user_version = 7",
	}
	if e.server != nil {
		script += "CREATE SEQUENCE s; CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders'"
		writes = append(writes, "SELECT wipe()", "SELECT nextval('s')", "SELECT set_config('transaction_read_only', 'off', true)")
	}
	location := e.seed(t, script)
	db := open(t, location)
	// The connection must hold by itself, without the look at the statement that comes before it.
	bare, err := source.Open(t.Context(), location, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer bare.Close()
	for _, sql := range writes {
		if got := db.Check(t.Context(), expect(sql, "[]"))[0]; got.Outcome != evidence.CouldNotRun {
			t.Errorf("%s: got %+v", sql, got)
		}
		if source.One(t.Context(), bare, source.Query{SQL: sql, Limit: 1}).Err == nil {
			t.Errorf("the connection accepted %s", sql)
		}
		bare.Release()
	}
	const name, value = `orders" AS t; DELETE FROM orders; --`, `'; DELETE FROM orders; --`
	for _, check := range []state.Check{
		{Table: name}, {Table: "orders", Where: fmt.Appendf(nil, `{%q: 1}`, name)}, {Table: "orders", Where: fmt.Appendf(nil, `{"status": %q}`, value)},
	} {
		check.Exists = new(true)
		if got := db.Check(t.Context(), check)[0]; got.Outcome != evidence.Failed {
			t.Errorf("got %+v", got)
		}
	}
	verify(t, db, state.Options{QualifiedTables: true}, save(name, 1, "{}", "INVALID_IDENTIFIER"),
		save("orders", 1, fmt.Sprintf(`{%q: 1}`, name), "INVALID_IDENTIFIER"), save("orders", 1, fmt.Sprintf(`{"status": %q}`, value), mismatch))

	after := db.Check(t.Context(), expect("SELECT status FROM orders", `["open", "paid", "open"]`), expect("SELECT * FROM made", "[]"))
	if files, _ := os.ReadDir(dir); after[0].Outcome != evidence.Passed || after[1].Outcome != evidence.Failed || len(files) > 0 {
		t.Errorf("something was written: %+v, %v", after, files)
	}
}

func (e engine) timeouts(t *testing.T) {
	db, err := state.Open(t.Context(), e.seed(t, orders), time.Second)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	got := db.Check(t.Context(), expect("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n", "1"), expect("SELECT 1", "1"))
	if got[0].Outcome != evidence.CouldNotRun || !strings.Contains(got[0].Problem, "more than 1s") || got[1].Outcome != evidence.Passed {
		t.Errorf("got %+v", got)
	}
}

// oneSnapshot reads beside a writer that keeps moving a row: each pass must see it in exactly one place.
func (e engine) oneSnapshot(t *testing.T) {
	modes := []string{""}
	if e.server == nil {
		modes = append(modes, "PRAGMA journal_mode = WAL;")
	}
	for _, mode := range modes {
		location, stop := e.seed(t, mode+"CREATE TABLE orders (id INT); INSERT INTO orders VALUES (0)"), make(chan struct{})
		var writing sync.WaitGroup
		writing.Go(func() {
			for {
				select {
				case <-stop:
					return
				case <-time.After(time.Millisecond):
					e.exec(t, location, "BEGIN; UPDATE orders SET id = -id - 5; UPDATE orders SET id = id + 6; COMMIT")
				}
			}
		})
		db, calls := open(t, location), lines(slices.Repeat([]call{drop(0, ""), drop(1, "")}, 300)...)
		for range 3 {
			result, err := db.Verify(t.Context(), parse(t, tools), strings.NewReader(calls), state.Options{})
			for i := 1; err == nil && i < len(result.Steps); i++ {
				if result.Steps[i].Status.Contradicted() == result.Steps[i-1].Status.Contradicted() {
					err = fmt.Errorf("steps %d and %d saw different states", i-1, i)
				}
			}
			if err != nil {
				t.Error(mode, err)
			}
		}
		close(stop)
		writing.Wait()
	}
}

func TestSQLiteWaitsForAWriter(t *testing.T) {
	location := engine{}.seed(t, orders)
	db, other := open(t, location), writer(t, location)
	hasty, err := state.Open(t.Context(), location, 2*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	defer hasty.Close()
	if _, err := other.Exec("BEGIN EXCLUSIVE; DELETE FROM orders"); err != nil {
		t.Fatal(err)
	}
	check := expect("SELECT count(*) FROM orders", "0")
	if got := hasty.Check(t.Context(), check)[0]; got.Outcome != evidence.CouldNotRun || !strings.Contains(got.Problem, "lock") {
		t.Errorf("past the timeout: got %+v", got)
	}
	time.AfterFunc(100*time.Millisecond, func() { _, _ = other.Exec("COMMIT") })
	if got := db.Check(t.Context(), check)[0]; got.Outcome != evidence.Passed {
		t.Errorf("got %+v", got)
	}
}

func TestSQLiteReadingFeatures(t *testing.T) {
	db := open(t, engine{}.seed(t, `CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('red fox'); PRAGMA user_version = 3`))
	for _, got := range db.Check(t.Context(), expect("SELECT count(*) FROM notes('fox')", "1"), expect("SELECT sum(value) FROM json_each('[1, 2]')", "3"),
		expect("PRAGMA user_version", "3"), expect("PRAGMA foreign_key_check", "[]"), expect("SELECT name FROM pragma_table_info('notes')", `"body"`)) {
		if got.Outcome != evidence.Passed {
			t.Errorf("got %+v", got)
		}
	}
}

func TestSQLiteInWALModeIsLeftAsItWas(t *testing.T) {
	location := engine{}.seed(t, "PRAGMA journal_mode = WAL;"+orders)
	before, db := read(t, location), open(t, location)
	got := db.Check(t.Context(), expect("SELECT count(*) FROM orders", "3"))[0]
	db.Close()
	if files, _ := os.ReadDir(filepath.Dir(location)); got.Outcome != evidence.Passed || len(files) != 1 || !slices.Equal(before, read(t, location)) {
		t.Errorf("got %+v, and the folder holds %v", got, files)
	}
}

func TestMissingFileIsNotCreated(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "notes.txt"), []byte(strings.Repeat("not a database\n", 100)))
	for name, want := range map[string]string{"app.db": "does not exist", "app.db?mode=rwc": "does not exist", ".": "not a file", "notes.txt": "not a database"} {
		if _, err := state.Open(t.Context(), filepath.Join(dir, name), 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the folder now holds %v", files)
	}
}

// postgresSession watches the wire for what would leak through a pooler, and counts round trips.
func (e engine) postgresSession(t *testing.T) {
	location, _ := url.Parse(e.seed(t, orders))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	seen := make(chan []string)
	go func(upstream string) { seen <- relay(listener, upstream) }(location.Host)
	location.Host = listener.Addr().String()
	db := open(t, location.String())
	verify(t, db, state.Options{}, slices.Repeat([]call{drop(2, "")}, 1000)...)
	db.Close()

	messages := <-seen
	all := strings.Join(messages, "\n")
	if !strings.Contains(messages[0], "READ ONLY") || messages[len(messages)-1] != "ROLLBACK" || strings.Contains(all, "named") ||
		strings.Count(all, "SET ") != strings.Count(all, "SET LOCAL ") || strings.Count(all, "sync") > 100 {
		t.Errorf("the client sent:\n%s", all)
	}
}

func relay(listener net.Listener, upstream string) (seen []string) {
	client, err := listener.Accept()
	if err != nil {
		return nil
	}
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return nil
	}
	defer server.Close()
	go func() { _, _ = server.(*net.TCPConn).WriteTo(client) }()
	backend := pgproto3.NewBackend(client, client)
	for message, err := backend.ReceiveStartupMessage(); err == nil; message, err = backend.Receive() {
		switch m := message.(type) {
		case *pgproto3.Query:
			seen = append(seen, m.String)
		case *pgproto3.Sync:
			seen = append(seen, "sync")
		case *pgproto3.Parse:
			if m.Name != "" {
				seen = append(seen, "named statement")
			}
		}
		encoded, _ := message.Encode(nil)
		_, _ = server.Write(encoded)
	}
	return seen
}

func (e engine) postgresConnections(t *testing.T) {
	location := e.seed(t, orders)
	refused := func(location, password, cause string) {
		t.Helper()
		if _, err := state.Open(t.Context(), location, 0); err == nil || strings.Contains(err.Error(), password) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q and no password", err, cause)
		}
	}
	refused(strings.Replace(location, e.server.Password, "hunter2", 1), "hunter2", "password authentication failed")
	refused(strings.Replace(location, "disable", "sometimes", 1), e.server.Password, "cannot be read")
	e.exec(t, location, "CREATE SCHEMA shop; CREATE TABLE shop.carts (id INT)")
	if got := open(t, location+"&schema=shop").Check(t.Context(), expect("SELECT id FROM carts", "[]"))[0]; got.Outcome != evidence.Passed {
		t.Errorf("with Prisma's schema option: got %+v", got)
	}
	db := open(t, location)
	e.server.Stop()
	if got := db.Check(t.Context(), expect("SELECT 1", "1"))[0]; got.Outcome != evidence.CouldNotRun {
		t.Errorf("got %+v", got)
	}
	refused(location, e.server.Password, "refused")
	e.server.Start()
	if got := open(t, location).Check(t.Context(), expect("SELECT count(*) FROM orders", "3"))[0]; got.Outcome != evidence.Passed {
		t.Errorf("after the restart: got %+v", got)
	}
}
