package source

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"

	"github.com/flow/flow/gates/state/internal/cell"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/sqldb"
)

const maxPrepared = 256

// sqliteConn is what flow uses of the driver's connection. database/sql would double the cost of a lookup.
type sqliteConn interface {
	driver.Conn
	driver.ExecerContext
	sqlite.AuthorizerRegisterer
	ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtQueryContext
}

type prepared struct {
	stmt    sqliteStmt
	columns []string
}

type sqliteDB struct {
	conn sqliteConn
	path string
	// hadLog says that a write-ahead log was there before flow came.
	hadLog   bool
	timeout  time.Duration
	prepared map[string]prepared
	reading  bool
	// locked is kept until Release, so that a stuck writer costs one wait and not one for each query.
	locked error
	args   []driver.NamedValue
	row    []driver.Value
}

func openSQLite(ctx context.Context, path string, timeout time.Duration) (DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(absolute); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the database file %s does not exist; check the path, or create the database", path)
	} else if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; give the path of a SQLite database", path)
	}
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
		absolute = resolved
	}
	_, logErr := os.Stat(absolute + "-wal")
	opened, err := connect(absolute, fmt.Sprintf("mode=ro&_pragma=busy_timeout(%d)&_pragma=cache_size(-32000)", timeout.Milliseconds()))
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w", path, err)
	}
	db := &sqliteDB{conn: opened, path: absolute, hadLog: logErr == nil, timeout: timeout, prepared: map[string]prepared{}}
	if err = db.conn.RegisterAuthorizer(onlyReading); err == nil {
		err = One(ctx, db, Query{SQL: "SELECT count(*) FROM sqlite_master", Limit: 1}).Err
	}
	if err != nil {
		db.Close()
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	db.Release()
	return db, nil
}

func connect(path, options string) (sqliteConn, error) {
	conn, err := new(sqlite.Driver).Open(sqldb.SQLiteURI(path, options+"&_pragma=query_only(1)"))
	if err != nil {
		return nil, err
	}
	return conn.(sqliteConn), nil
}

// onlyReading closes what a read-only connection leaves open: ATTACH and VACUUM INTO create files.
func onlyReading(action sqlite.AuthorizerActionCode, first, second, _, _ string) sqlite.AuthorizerReturnCode {
	allowed := false
	switch action {
	case sqlite.AuthSelect, sqlite.AuthRead, sqlite.AuthFunction, sqlite.AuthRecursive, sqlite.AuthTransaction:
		allowed = true
	case sqlite.AuthUpdate:
		// SQLite asks this when it first connects a virtual table, such as json_each, and writes nothing.
		allowed = first == "sqlite_master"
	case sqlite.AuthPragma:
		name := strings.ToLower(first)
		allowed = slices.Contains([]string{"table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo",
			"foreign_key_list", "foreign_key_check", "integrity_check", "quick_check"}, name) ||
			second == "" && slices.Contains([]string{"user_version", "application_id", "schema_version", "data_version",
				"journal_mode", "page_size", "page_count", "encoding"}, name)
	}
	if allowed {
		return sqlite.AuthorizerOK
	}
	return sqlite.AuthorizerDeny
}

func (db *sqliteDB) Postgres() bool { return false }

func (db *sqliteDB) Read(ctx context.Context, queries []Query) []Answer {
	answers := make([]Answer, len(queries))
	for done := 0; done < len(queries); {
		done += db.readUntilTimeout(ctx, queries[done:], answers[done:])
	}
	return answers
}

// readUntilTimeout shares one timer among the queries, and says how many it answered.
func (db *sqliteDB) readUntilTimeout(parent context.Context, queries []Query, answers []Answer) int {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	timer := time.AfterFunc(db.timeout, cancel)
	defer timer.Stop()
	for i, query := range queries {
		err := db.read(ctx, query, &answers[i])
		inTime := timer.Reset(db.timeout)
		switch {
		case err == nil:
		case parent.Err() != nil:
			answers[i].Err = context.Cause(parent)
		case !inTime && db.locked == nil:
			answers[i].Err = fmt.Errorf("%w; a writer may also be holding a lock", timedOut(db.timeout))
		default:
			answers[i].Err = explainSQLite(err)
		}
		if !inTime {
			return i + 1
		}
	}
	return len(queries)
}

func (db *sqliteDB) begin(ctx context.Context) error {
	if !db.reading && db.locked == nil {
		// The snapshot starts at the first read, not at BEGIN.
		_, db.locked = db.conn.ExecContext(ctx, "BEGIN; SELECT count(*) FROM sqlite_master", nil)
		if db.reading = true; errors.Is(db.locked, context.Canceled) {
			db.locked = fmt.Errorf("the database is locked: a writer held it for more than %s", db.timeout)
		}
	}
	return db.locked
}

func (db *sqliteDB) read(ctx context.Context, query Query, answer *Answer) error {
	if err := db.begin(ctx); err != nil {
		return err
	}
	statement, err := db.prepare(query.SQL)
	if err != nil {
		return err
	}
	db.args = db.args[:0]
	for i, arg := range query.Args {
		db.args = append(db.args, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	rows, err := statement.stmt.QueryContext(ctx, db.args)
	if err != nil {
		return err
	}
	defer rows.Close()
	answer.Columns = statement.columns
	db.row = slices.Grow(db.row[:0], len(answer.Columns))[:len(answer.Columns)]
	for {
		if err := rows.Next(db.row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if answer.More = len(answer.Rows) == query.Limit; answer.More {
			return nil
		}
		answer.Rows = append(answer.Rows, lists.Map(db.row, sqliteCell))
	}
}

func (db *sqliteDB) prepare(sql string) (prepared, error) {
	if statement, ok := db.prepared[sql]; ok {
		return statement, nil
	} else if len(db.prepared) >= maxPrepared {
		db.forget()
	}
	columns, err := db.conn.ColumnInfo(sql)
	if err != nil {
		return prepared{}, err
	}
	var statement prepared
	var aliases []string
	text, dated := sql, false
	for i, column := range columns {
		statement.columns, aliases = append(statement.columns, column.Name), append(aliases, "c"+strconv.Itoa(i))
		dated = dated || slices.Contains([]string{"DATE", "DATETIME", "TIMESTAMP"}, strings.ToUpper(column.DeclType))
	}
	if dated {
		// The driver rewrites text from columns of these types. A unary plus hides the type and keeps the value.
		text = fmt.Sprintf("WITH flow_rows(%s) AS (%s\n) SELECT +%s FROM flow_rows", strings.Join(aliases, ", "), sql, strings.Join(aliases, ", +"))
	}
	stmt, err := db.conn.Prepare(text)
	if err != nil {
		return prepared{}, err
	}
	statement.stmt = stmt.(sqliteStmt)
	db.prepared[sql] = statement
	return statement, nil
}

func sqliteCell(stored driver.Value) cell.Cell {
	switch stored := stored.(type) {
	case nil:
		return cell.Cell{}
	case int64:
		return cell.Cell{Kind: cell.Integer, Text: strconv.FormatInt(stored, 10)}
	case float64:
		return cell.Cell{Kind: cell.Float, Text: jsonv.SpellFloat(stored)}
	case string:
		return cell.Cell{Kind: cell.Text, Text: stored}
	default:
		return cell.Cell{Kind: cell.Opaque, Text: fmt.Sprintf(`\x%x`, stored)}
	}
}

func explainSQLite(err error) error {
	message := strings.TrimSuffix(strings.TrimPrefix(err.Error(), "SQL logic error: "), " (1)")
	switch {
	case strings.HasPrefix(message, "no such table") || strings.HasPrefix(message, "no such column"):
		return nameError{message}
	case strings.Contains(message, "not authorized") || strings.Contains(message, "readonly database (8)"):
		return fmt.Errorf("%w, and the database refused this query", ErrNotReading)
	default:
		return errors.New(message)
	}
}

// forget drops the statements, whose columns may differ under another schema.
func (db *sqliteDB) forget() {
	for _, statement := range db.prepared {
		_ = statement.stmt.Close()
	}
	clear(db.prepared)
}

func (db *sqliteDB) Release() {
	db.forget()
	if db.reading {
		_, _ = db.conn.ExecContext(context.Background(), "ROLLBACK", nil)
	}
	db.reading, db.locked = false, nil
}

func (db *sqliteDB) Close() {
	db.Release()
	_ = db.conn.Close()
	// Reading a database in WAL mode makes -wal and -shm files, which would change the judged tree.
	// Only SQLite knows when they are safe to remove, and only a writable connection does it.
	if log, err := os.Stat(db.path + "-wal"); err == nil && log.Size() == 0 && !db.hadLog {
		if conn, err := connect(db.path, "mode=rw"); err == nil {
			_, _ = conn.ExecContext(context.Background(), "PRAGMA schema_version", nil)
			_ = conn.Close()
		}
	}
}
