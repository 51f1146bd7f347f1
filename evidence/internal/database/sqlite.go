package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the "sqlite" driver

	"github.com/flow/flow/internal/sqldb"
)

// SQLite is a folder with a database file, and content in files named by digest.
type SQLite struct {
	dir string
	db  *sql.DB
}

// OpenSQLite opens or creates the store in dir.
func OpenSQLite(ctx context.Context, dir string) (*SQLite, error) {
	s := &SQLite{dir: dir}
	if err := os.MkdirAll(filepath.Join(dir, "blobs"), 0o700); err != nil {
		return nil, s.Explain(err)
	}
	path := filepath.Join(dir, "store.db")
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(ctx, path); err != nil {
			return nil, s.Explain(err)
		}
	}
	var err error
	if s.db, err = connect(path); err != nil {
		return nil, s.Explain(err)
	}
	var version int
	switch err = s.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); {
	case err != nil:
		err = s.Explain(err)
	case version > FormatVersion:
		err = fmt.Errorf("the store at %s has format %d and this flow reads up to %d; upgrade flow", dir, version, FormatVersion)
	case version < 1:
		err = s.Explain(errors.New("store.db is malformed"))
	default:
		return s, nil
	}
	return nil, errors.Join(err, s.Close())
}

func connect(path string) (*sql.DB, error) {
	return sql.Open("sqlite", sqldb.SQLiteURI(path, "_pragma=busy_timeout(60000)&_pragma=synchronous(NORMAL)&_txlock=immediate"))
}

// create builds the file under another name, so that no process ever sees half a schema.
func create(ctx context.Context, path string) error {
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	draft := path + ".new"
	for _, leftover := range []string{draft, draft + "-journal", draft + "-wal", draft + "-shm", path + "-wal", path + "-shm"} {
		_ = os.Remove(leftover)
	}
	db, err := connect(draft)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, fmt.Sprintf("PRAGMA auto_vacuum = INCREMENTAL; BEGIN; %s PRAGMA user_version = %d; COMMIT; PRAGMA journal_mode = WAL;",
		strings.ReplaceAll(schema, ` COLLATE "C"`, ""), FormatVersion))
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// DB implements Backend.
func (s *SQLite) DB() *sql.DB { return s.db }

// Write implements Backend.
func (s *SQLite) Write(ctx context.Context, work func(*sql.Tx) error) error {
	return sqldb.Transact(ctx, s.db, sql.LevelDefault, work)
}

// Spool implements Backend.
func (s *SQLite) Spool() (*os.File, error) {
	return os.CreateTemp(filepath.Join(s.dir, "blobs"), "tmp-")
}

// Keep implements Backend. The file gets its name only when it is complete and synced.
func (s *SQLite) Keep(_ context.Context, spooled *os.File, digest string) error {
	if err := errors.Join(spooled.Sync(), spooled.Close()); err != nil {
		return err
	}
	path := s.blobPath(digest)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameOrRenew(os.Rename, spooled.Name(), path)
}

// renameOrRenew copes with Windows, which will not replace a file that is being read. The name is the content's digest,
// so the file that is there will do, once it is young enough for a collection to spare it.
func renameOrRenew(rename func(from, to string) error, from, to string) error {
	err := rename(from, to)
	if info, missing := os.Lstat(to); err != nil && missing == nil && info.Mode().IsRegular() && os.Chtimes(to, time.Now(), time.Now()) == nil {
		return os.Remove(from)
	}
	return err
}

// Open implements Backend.
func (s *SQLite) Open(_ context.Context, digest string) (io.ReadCloser, error) {
	return os.Open(s.blobPath(digest))
}

func (s *SQLite) blobPath(digest string) string {
	return filepath.Join(s.dir, "blobs", digest[:2], digest)
}

// Explain implements Backend.
func (s *SQLite) Explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	fix := "set FLOW_HOME to a folder that you can write to"
	switch text := err.Error(); {
	case strings.Contains(text, "no space left"), strings.Contains(text, "disk is full"):
		fix = "free some space, or set FLOW_HOME to a folder on another disk"
	case strings.Contains(text, "malformed"), strings.Contains(text, "not a database"), strings.Contains(text, "no such table"):
		fix = "it is damaged: move that folder away, and flow will start a new one"
	}
	return fmt.Errorf("the store at %s: %w; %s", s.dir, err, fix)
}

// Close implements Backend.
func (s *SQLite) Close() error { return s.db.Close() }
