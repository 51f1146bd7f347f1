package database

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/flow/flow/internal/postgres"
)

const postgresSchema = schema + `CREATE TABLE blobs (
	digest TEXT COLLATE "C" NOT NULL, part INT NOT NULL, data BYTEA NOT NULL, PRIMARY KEY (digest, part));
`

// PostgresFormat has one migration for each FormatVersion.
func PostgresFormat() postgres.Format {
	return postgres.Format{Name: "store", Migrations: []postgres.Migration{postgres.Statements(postgresSchema)}}
}

// partSize bounds the memory that content takes on its way. The last part is the one that is shorter.
const partSize = 1 << 20

// Postgres keeps everything in tables. The pool is the caller's.
type Postgres struct {
	Pool *sql.DB
	// Transact, if set, runs each write.
	Transact func(ctx context.Context, work func(*sql.Tx) error) error
	// SpoolDir defaults to the system's temporary folder.
	SpoolDir string
	// Owner, if set, keeps this store's memos apart from others' in the same tables.
	Owner string
}

// DB implements Backend.
func (p *Postgres) DB() *sql.DB { return p.Pool }

// Write implements Backend.
func (p *Postgres) Write(ctx context.Context, work func(*sql.Tx) error) error {
	if p.Transact != nil {
		return p.Transact(ctx, work)
	}
	return postgres.Transact(ctx, p.Pool, work)
}

// Spool implements Backend.
func (p *Postgres) Spool() (*os.File, error) { return os.CreateTemp(p.SpoolDir, "flow-blob-") }

// Keep implements Backend. One transaction holds all the parts, so that none is seen without the rest.
func (p *Postgres) Keep(ctx context.Context, spooled *os.File, digest string) error {
	info, err := spooled.Stat()
	if err != nil {
		return err
	}
	buffer := make([]byte, min(info.Size()+1, partSize))
	return p.Write(ctx, func(tx *sql.Tx) error {
		for part := int64(0); ; part++ {
			n, err := spooled.ReadAt(buffer, part*partSize)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			result, err := tx.ExecContext(ctx, "INSERT INTO blobs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", digest, part, buffer[:n])
			if err != nil {
				return err
			} else if added, err := result.RowsAffected(); err != nil || added == 0 || n < partSize {
				return err
			}
		}
	})
}

// Open implements Backend.
func (p *Postgres) Open(ctx context.Context, digest string) (io.ReadCloser, error) {
	reader := &partReader{fetch: func(part int) (data []byte, err error) {
		err = p.Pool.QueryRowContext(ctx, "SELECT data FROM blobs WHERE digest = $1 AND part = $2", digest, part).Scan(&data)
		if errors.Is(err, sql.ErrNoRows) {
			err = &fs.PathError{Op: "read stored content", Path: digest, Err: fs.ErrNotExist}
		}
		return data, p.Explain(err)
	}}
	return io.NopCloser(reader), reader.advance()
}

// A partReader holds no connection between parts.
type partReader struct {
	fetch   func(part int) ([]byte, error)
	current bytes.Reader
	next    int
}

func (r *partReader) advance() error {
	data, err := r.fetch(r.next)
	if err == nil {
		r.current.Reset(data)
		r.next++
	}
	return err
}

func (r *partReader) Read(p []byte) (int, error) {
	if r.current.Len() == 0 && r.current.Size() == partSize {
		if err := r.advance(); err != nil {
			return 0, err
		}
	}
	return r.current.Read(p)
}

// Explain implements Backend.
func (*Postgres) Explain(err error) error { return postgres.Explain(err) }

// Close implements Backend.
func (*Postgres) Close() error { return nil }
