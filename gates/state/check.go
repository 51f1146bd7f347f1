// Package state checks that a database holds what an agent says it wrote. It reads SQLite and
// Postgres, and cannot write to either.
//
// [DB.Check] runs one query against an expectation. [DB.Verify] holds a file of tool calls against a
// [Registry] that says what each tool should have done. A [Gate] does the same before an irreversible action.
package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/state/internal/inline"
	"github.com/flow/flow/gates/state/internal/source"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lists"
)

// A DB is a read-only connection. It is not safe for concurrent use.
type DB struct{ source source.DB }

// Open connects to a postgres:// URL or to a SQLite file, which is never created.
// Each query may take as long as timeout, or 30 seconds if that is 0.
func Open(ctx context.Context, location string, timeout time.Duration) (*DB, error) {
	db, err := source.Open(ctx, location, timeout)
	if err != nil && source.IsPostgres(location) {
		return nil, &Error{"POSTGRES_CLIENT_SETUP_FAILED", err.Error()}
	} else if err != nil {
		return nil, &Error{"SQLITE_DATABASE_OPEN_FAILED", err.Error()}
	}
	return &DB{db}, nil
}

// Close ends the connection.
func (db *DB) Close() { db.source.Close() }

// An Error means that there is no verdict.
type Error struct {
	// Code is stable, and documented in docs/state-registry.md.
	Code    string
	Message string
}

func (e *Error) Error() string { return e.Message }

// A Check is a reading and what it must give. It has Query or Table, and one of Expect, Exists, Count and ChangedBy.
type Check struct {
	Name  string
	Query string
	// Table, which may be schema.table, is read where its columns equal those of the JSON object Where.
	Table string
	Where json.RawMessage

	// Expect is one value, one row as an object, or a list of rows.
	Expect json.RawMessage
	// Exists asks for at least one row, or for none.
	Exists *bool
	// Count is the number of the table's rows.
	Count *int64
	// ChangedBy is how far the check's measure must be from Start, which [DB.Measure] gave earlier.
	ChangedBy, Start json.Number
}

// Check runs the checks on one snapshot. A table or column that is not there is a failure;
// any other error means that the check could not run.
func (db *DB) Check(ctx context.Context, checks ...Check) []evidence.StateResult {
	defer db.source.Release()
	return lists.Map(checks, func(check Check) evidence.StateResult {
		start := time.Now()
		result := evidence.StateResult{Name: check.Name, Kind: "sql", Outcome: evidence.Failed, Query: check.describe()}
		switch passed, err := db.check(ctx, check, &result); {
		case errors.Is(err, source.ErrNoSuchName):
			result.Observed = err.Error()
		case err != nil:
			result.Outcome, result.Problem = evidence.CouldNotRun, err.Error()
		case passed:
			result.Outcome = evidence.Passed
		}
		result.DurationMS = time.Since(start).Milliseconds()
		return result
	})
}

// Measure gives the number that a check follows: its query's one value, or the count of its table's rows.
// It is 0 while the table does not exist, or the query gives NULL or no row.
func (db *DB) Measure(ctx context.Context, check Check) (json.Number, error) {
	defer db.source.Release()
	number, err := db.measure(ctx, check)
	if errors.Is(err, source.ErrNoSuchName) {
		return "0", nil
	}
	return json.Number(number), err
}

func (db *DB) check(ctx context.Context, check Check, result *evidence.StateResult) (passed bool, err error) {
	switch {
	case check.Expect != nil:
		return db.checkRows(ctx, check, result)
	case check.Exists != nil:
		result.Expected = map[bool]string{true: "at least one row", false: "no rows"}[*check.Exists]
		answer, _ := db.read(ctx, check, selectWhere, 3)
		result.Observed = inline.Observed(&answer, true)
		return *check.Exists == (len(answer.Rows) > 0), answer.Err
	case check.Count != nil:
		result.Expected = strconv.FormatInt(*check.Count, 10)
		result.Observed, err = db.measure(ctx, check)
		return result.Observed == result.Expected, err
	case check.ChangedBy != "":
		result.Expected = fmt.Sprintf("a change of %s from %s", check.ChangedBy, check.Start)
		now, err := db.measure(ctx, check)
		if err != nil {
			return false, err
		}
		change, ok := jsonv.Subtract(now, string(check.Start))
		if !ok || !jsonv.IsNumber(string(check.ChangedBy)) {
			return false, errors.New("the starting value and the change must be numbers")
		}
		result.Observed = fmt.Sprintf("a change of %s, to %s", change, now)
		return jsonv.SameNumber(change, string(check.ChangedBy)), nil
	}
	return false, errors.New("the check expects nothing")
}

func (db *DB) checkRows(ctx context.Context, check Check, result *evidence.StateResult) (bool, error) {
	expect, err := jsonv.Parse(string(check.Expect))
	if err != nil {
		return false, fmt.Errorf("the expectation is not JSON: %w", err)
	}
	var columns []string
	for _, row := range inline.Rows(expect, 0) {
		for _, field := range row.Items {
			if row.Kind == jsonv.Object && !slices.Contains(columns, field.Key) {
				columns = append(columns, field.Key)
			}
		}
	}
	answer, ordered := db.read(ctx, check, func(b *source.Builder, _ jsonv.Value) { selectColumns(b, columns) }, len(expect.Items)+inline.ShownRows)
	want := inline.Rows(expect, len(answer.Columns))
	result.Expected = inline.Expected(want)
	if answer.Err != nil {
		return false, answer.Err
	}
	result.Observed = inline.Observed(&answer, len(columns) > 0)
	difference := inline.Difference(want, &answer, ordered)
	if len(want) > 1 {
		result.Problem = difference
	}
	return difference == "", nil
}

func (db *DB) measure(ctx context.Context, check Check) (string, error) {
	answer, _ := db.read(ctx, check, func(b *source.Builder, _ jsonv.Value) { b.SQL("count(*)") }, 2)
	if answer.Err != nil {
		return "", answer.Err
	}
	if len(answer.Columns) == 1 && len(answer.Rows) == 0 {
		return "0", nil
	} else if len(answer.Columns) == 1 && len(answer.Rows) == 1 {
		if value := answer.Rows[0][0].Value(); value.Absent() {
			return "0", nil
		} else if jsonv.IsNumber(value.Text) {
			return value.Text, nil
		}
	}
	return "", fmt.Errorf("the query must give one number, and gave %s", inline.Observed(&answer, false))
}

// selectWhere reads only the columns that the check names, so that a report shows nothing else of a row.
func selectWhere(b *source.Builder, where jsonv.Value) {
	selectColumns(b, lists.Map(where.Items, func(pair jsonv.Value) string { return pair.Key }))
}

func selectColumns(b *source.Builder, columns []string) {
	if len(columns) == 0 {
		b.SQL("'yes' AS present")
	}
	for i, column := range columns {
		if i > 0 {
			b.SQL(", ")
		}
		b.Column("t", column)
	}
}

// read runs the check's own query, or selects from its table.
func (db *DB) read(ctx context.Context, check Check, selection func(*source.Builder, jsonv.Value), limit int) (_ source.Answer, ordered bool) {
	if check.Table == "" {
		statement, err := source.ParseStatement(check.Query, db.source.Postgres())
		if err != nil {
			return source.Answer{Err: err}, false
		}
		return source.One(ctx, db.source, source.Query{SQL: statement.SQL, Limit: limit}), statement.Ordered
	}
	where, err := jsonv.Parse(cmp.Or(string(check.Where), "{}"))
	if err != nil || where.Kind != jsonv.Object || slices.ContainsFunc(where.Items, jsonv.Value.Structured) {
		return source.Answer{Err: errors.New("where must pair each column with one value")}, false
	}
	b := &source.Builder{Postgres: db.source.Postgres()}
	selection(b.SQL("SELECT "), where)
	b.SQL(" FROM ").Table(check.Table, "t").SQL(" WHERE 1 = 1")
	for _, pair := range where.Items {
		b.SQL(" AND ").Equals("t", pair.Key, pair)
	}
	return source.One(ctx, db.source, b.SQL(" LIMIT "+strconv.Itoa(limit+1)).Query(limit)), false
}

func (c Check) describe() string {
	if c.Table == "" {
		return c.Query
	} else if c.Where == nil {
		return "rows of " + c.Table
	}
	return fmt.Sprintf("rows of %s where %s", c.Table, c.Where)
}
