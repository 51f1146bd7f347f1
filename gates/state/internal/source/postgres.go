package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/flow/flow/gates/state/internal/cell"
	"github.com/flow/flow/internal/lists"
)

const (
	connectTimeout = 10 * time.Second
	// grace is how long past the server's own timeout flow waits for it to answer.
	grace     = 5 * time.Second
	maxWindow = 1024
)

// A postgresDB leaves nothing in its session, so that it is safe behind a pooler: statements are
// unnamed, settings are local, and the transaction is always rolled back.
type postgresDB struct {
	conn    *pgconn.PgConn
	timeout time.Duration
	// settings are the URL's own SET LOCAL statements.
	settings string
	reading  bool
	// window is the number of queries sent in one round trip. It grows while they are quick and sound.
	window int
	// broken is why the snapshot can answer nothing more.
	broken error
	// refused holds the queries that fail whatever their values, such as those of an unknown table.
	refused map[string]error
}

func openPostgres(ctx context.Context, location string, timeout time.Duration) (DB, error) {
	_, rest, _ := strings.Cut(location, "://")
	location = "postgres://" + rest
	config, err := pgconn.ParseConfig(location)
	if err != nil || passwordSpills(location, config) {
		return nil, errors.New("the Postgres URL cannot be read; write postgres://user:password@host:5432/database, " +
			"percent-encode symbols in the password, and check its options and the files that they name")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, min(connectTimeout, timeout+grace))
	var settings string
	if schema := config.RuntimeParams["schema"]; schema != "" {
		settings = new(Builder).SQL("SET LOCAL search_path = ").name(schema).SQL("; ").Query(0).SQL
	}
	// Prisma's URLs carry options that the server would refuse.
	for _, foreign := range []string{"schema", "pgbouncer", "connection_limit", "pool_timeout"} {
		delete(config.RuntimeParams, foreign)
	}
	config.RuntimeParams["application_name"], config.RuntimeParams["client_encoding"] = "flow", "UTF8"
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		lines := strings.Split(err.Error(), "\n")
		cause := strings.TrimSpace(lines[len(lines)-1])
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
			cause = refusal.Message
		} else if _, after, found := strings.Cut(cause, "`: "); found {
			cause = after
		}
		return nil, fmt.Errorf("cannot reach Postgres at %s:%d: %s", config.Host, config.Port, cause)
	}
	return &postgresDB{conn: conn, timeout: timeout, settings: settings, window: 1, refused: map[string]error{}}, nil
}

// passwordSpills reports whether an unescaped symbol has put a part of the password in the host or
// the database's name, which errors show.
func passwordSpills(location string, config *pgconn.Config) bool {
	// An @ in the name of a database is legal, but only if it was escaped.
	return strings.Contains(config.Host, "@") || strings.Contains(config.Database, "@") && !strings.Contains(location, "%40")
}

func (db *postgresDB) Postgres() bool { return true }

func (db *postgresDB) exec(ctx context.Context, sql string) error {
	ctx, cancel := context.WithTimeout(ctx, db.timeout+grace)
	defer cancel()
	return db.conn.Exec(ctx, sql).Close()
}

func (db *postgresDB) Read(ctx context.Context, queries []Query) []Answer {
	if !db.reading {
		// SELECT takes the snapshot, after which the transaction can no longer be made writable.
		db.reading, db.broken = true, db.exec(ctx, fmt.Sprintf("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "+
			"SET LOCAL statement_timeout = %d; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 1; "+
			"SET LOCAL standard_conforming_strings = on; %sSELECT 1; SAVEPOINT flow", max(db.timeout.Milliseconds(), 1), db.settings))
	}
	answers := make([]Answer, len(queries))
	for done := 0; done < len(queries); {
		if db.broken != nil {
			answers[done].Err = fmt.Errorf("lost the connection to Postgres: %w", db.broken)
			done++
		} else if answers[done].Err = db.refused[queries[done].SQL]; answers[done].Err != nil {
			done++
		} else {
			done += db.roundTrip(ctx, queries[done:min(done+db.window, len(queries))], answers[done:])
		}
	}
	return answers
}

// roundTrip sends the queries together and says how many were answered; an error ends the trip.
func (db *postgresDB) roundTrip(parent context.Context, queries []Query, answers []Answer) int {
	var batch pgconn.Batch
	for i, query := range queries {
		args := lists.Map(query.Args, func(arg any) []byte { return []byte(arg.(string)) })
		if i > 0 && query.SQL == queries[i-1].SQL {
			batch.ExecPrepared("", args, nil, nil)
		} else {
			batch.ExecParams(query.SQL, args, nil, nil, nil)
		}
	}
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	watchdog := time.AfterFunc(db.timeout+grace, cancel)
	defer watchdog.Stop()
	start, done := time.Now(), 0
	results := db.conn.ExecBatch(ctx, &batch)
	for done < len(queries) && results.NextResult() && readResult(results.ResultReader(), queries[done].Limit, &answers[done]) == nil {
		watchdog.Reset(db.timeout + grace)
		done++
	}
	err := results.Close()
	if done == len(queries) {
		if time.Since(start) < time.Second/4 {
			db.window = min(db.window*2, maxWindow)
		}
		return done
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || db.conn.IsClosed() {
		if db.broken = errors.Join(err, context.Cause(parent)); db.broken == nil || ctx.Err() != nil && parent.Err() == nil {
			db.broken = timedOut(db.timeout)
		}
		return done
	}
	answers[done] = Answer{Err: db.explain(refusal)}
	if strings.HasPrefix(refusal.Code, "42") {
		db.refused[queries[done].SQL] = answers[done].Err
	}
	db.window, db.broken = 1, db.exec(parent, "ROLLBACK TO flow")
	return done + 1
}

func readResult(result *pgconn.ResultReader, limit int, answer *Answer) error {
	fields := result.FieldDescriptions()
	answer.Columns = lists.Map(fields, func(field pgconn.FieldDescription) string { return field.Name })
	for result.NextRow() {
		if answer.More = len(answer.Rows) == limit; answer.More {
			continue
		}
		row := make([]cell.Cell, len(fields))
		for i, text := range result.Values() {
			if text != nil {
				row[i] = cell.Cell{Kind: postgresKind(fields[i].DataTypeOID), Text: string(text)}
			}
		}
		answer.Rows = append(answer.Rows, row)
	}
	_, err := result.Close()
	return err
}

// arrayTypes are the OIDs of the arrays of the common built-in types.
var arrayTypes = []uint32{199, 651, 791, 1000, 1001, 1005, 1007, 1009, 1014, 1015, 1016, 1017, 1021, 1022, 1028, 1040, 1041,
	1115, 1182, 1183, 1185, 1187, 1231, 1270, 2951, 3807}

func postgresKind(oid uint32) cell.Kind {
	switch oid {
	case 16:
		return cell.Bool
	case 21, 23, 26: // smallint, integer, oid
		return cell.Integer
	case 700, 701:
		return cell.Float
	case 20, 1700: // bigint, numeric
		return cell.Decimal
	case 1082, 1114, 1184:
		return cell.Time
	case 114, 3802:
		return cell.JSON
	case 17, 1186: // bytea, interval
		return cell.Opaque
	}
	if slices.Contains(arrayTypes, oid) {
		return cell.Opaque
	}
	return cell.Text
}

func (db *postgresDB) explain(refusal *pgconn.PgError) error {
	switch refusal.Code {
	case "42P01", "42703", "3F000": // undefined table, column and schema
		return nameError{refusal.Message}
	case "25006":
		return fmt.Errorf("%w: %s", ErrNotReading, refusal.Message)
	case "57014":
		return timedOut(db.timeout)
	default:
		return errors.New(refusal.Message)
	}
}

func (db *postgresDB) Release() {
	if db.reading && !db.conn.IsClosed() {
		_ = db.exec(context.Background(), "ROLLBACK")
	}
	db.reading, db.broken = false, nil
	clear(db.refused)
}

func (db *postgresDB) Close() {
	db.Release()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = db.conn.Close(ctx)
}
