package evidence

import (
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/flow/flow/evidence/internal/database"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/sqldb"
)

// ErrNotFound means that the store has no such run, record or content.
var ErrNotFound = errors.New("not found")

// A Store keeps runs, their events, records and output. Several processes may use one at once.
type Store struct {
	storeHandle
	backend database.Backend
	// secrets is nil in a store that several workspaces may share.
	secrets *mask.Project
}

// storePlumbing is what flow's own packages do with a store beyond its public methods, through plumbing.Of.
type storePlumbing struct{ store *Store }

type storeHandle = plumbing.Handle[storePlumbing]

func newStore(backend database.Backend) *Store {
	store := &Store{backend: backend}
	store.storeHandle = plumbing.Hold(storePlumbing{store})
	return store
}

// Masker hides the secrets that must not get into the store.
func (p storePlumbing) Masker() *mask.Masker {
	if p.store.secrets == nil {
		return mask.Default()
	}
	return p.store.secrets.Masker()
}

// Close releases the store.
func (s *Store) Close() error { return s.backend.Close() }

func (s *Store) write(ctx context.Context, work func(*sql.Tx) error) error {
	return s.backend.Explain(s.backend.Write(ctx, work))
}

// insert runs a statement whose last argument is a value as JSON.
func (s *Store) insert(ctx context.Context, value any, statement string, args ...any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, append(args, string(data))...)
		return err
	})
}

// query collects one value for each row.
func query[T any](ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), statement string, args ...any) ([]T, error) {
	values, err := sqldb.All(ctx, s.backend.DB(), scan, statement, args...)
	return values, s.backend.Explain(err)
}

func scanJSON[T any](rows *sql.Rows) (value T, err error) {
	err = scanInto(rows, &value)
	return value, err
}

func scanInto(rows *sql.Rows, value any) error {
	var data []byte
	if err := rows.Scan(&data); err != nil {
		return err
	} else if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("a row is malformed: %w", err)
	}
	return nil
}

// only picks the one match of an ID's prefix.
func only[T any](matches []T, what, prefix string) (none T, _ error) {
	switch len(matches) {
	case 0:
		return none, fmt.Errorf("%s %q: %w in this repository's store; `flow runs` lists what is there", what, prefix, ErrNotFound)
	case 1:
		return matches[0], nil
	}
	return none, fmt.Errorf("more than one %s starts with %q; give more of the ID", what, prefix)
}

// IDs are made of characters below this one.
const afterAnyID = "z"

// Record returns the record with an ID, or with a start of it that is unique.
func (s *Store) Record(ctx context.Context, id RecordID) (Record, error) {
	matches, err := query(ctx, s, scanJSON[Record], "SELECT data FROM records WHERE id >= $1 AND id < $2 LIMIT 2", id, id+afterAnyID)
	if err != nil {
		return Record{}, err
	}
	if id == "" {
		matches = nil
	}
	return only(matches, "record", string(id))
}

// Records returns the records that a run made, oldest first. A run may also cite those of earlier runs.
func (s *Store) Records(ctx context.Context, run RunID) ([]Record, error) {
	return query(ctx, s, scanJSON[Record], "SELECT data FROM records WHERE run = $1 ORDER BY started, id", run)
}

func (s *Store) putRecord(ctx context.Context, record Record) error {
	return s.insert(ctx, record, "INSERT INTO records (id, run, output, started, data) VALUES ($1, $2, $3, $4, $5)",
		record.ID, record.Run, record.Output, record.Started.UnixMicro())
}

// Put stores content and returns its digest.
func (s *Store) Put(ctx context.Context, content io.Reader) (Digest, error) {
	blob, err := database.NewBlob(s.backend)
	if err != nil {
		return "", err
	}
	defer blob.Discard()
	if _, err := io.Copy(blob, content); err != nil {
		return "", err
	}
	digest, err := blob.Keep(ctx)
	return Digest(digest), err
}

// Open streams stored content. Reading fails at the end if the content does not match its digest.
func (s *Store) Open(ctx context.Context, digest Digest) (io.ReadCloser, error) {
	if raw, err := hex.DecodeString(string(digest)); err != nil || len(raw) != 32 {
		return nil, fmt.Errorf("content %q: %w", digest, ErrNotFound)
	}
	content, err := s.backend.Open(ctx, string(digest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("content %s: %w", digest, ErrNotFound)
	} else if err != nil {
		return nil, s.backend.Explain(err)
	}
	return database.Verified(content, string(digest)), nil
}

// Read returns all of some stored content.
func (p storePlumbing) Read(ctx context.Context, digest Digest) ([]byte, error) {
	content, err := p.store.Open(ctx, digest)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}
