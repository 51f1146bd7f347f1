// Package database is where a store keeps its rows and its content.
package database

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
)

// FormatVersion is the version of the tables and of the JSON in them.
const FormatVersion = 1

// Times are microseconds since 1970. IDs are looked up by ranges, which need the order of bytes and
// not of a language: Postgres has to be told so, and it is SQLite's default.
const schema = `
CREATE TABLE runs (
	id TEXT COLLATE "C" PRIMARY KEY, kind TEXT NOT NULL, title TEXT NOT NULL, agent TEXT NOT NULL,
	status TEXT NOT NULL, verdict TEXT NOT NULL, started BIGINT NOT NULL, updated BIGINT NOT NULL,
	last_seq BIGINT NOT NULL);
CREATE INDEX runs_by_start ON runs (started);
CREATE TABLE events (
	run TEXT COLLATE "C" NOT NULL, seq BIGINT NOT NULL, type TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (run, seq));
CREATE TABLE records (
	id TEXT COLLATE "C" PRIMARY KEY, run TEXT COLLATE "C" NOT NULL, output TEXT NOT NULL, started BIGINT NOT NULL, data TEXT NOT NULL);
CREATE INDEX records_by_run ON records (run);
CREATE TABLE memos (
	scope TEXT NOT NULL, key TEXT NOT NULL, updated BIGINT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (scope, key));
`

// A Backend is one kind of storage. Queries are written once, with $1 placeholders, for all of them.
type Backend interface {
	// DB is for reading.
	DB() *sql.DB
	// Write runs work in one transaction.
	Write(ctx context.Context, work func(*sql.Tx) error) error
	// Spool returns a file to write content to before its digest is known.
	Spool() (*os.File, error)
	// Keep makes a spooled file's content durable under its digest.
	Keep(ctx context.Context, spooled *os.File, digest string) error
	// Open returns content by digest, or fs.ErrNotExist.
	Open(ctx context.Context, digest string) (io.ReadCloser, error)
	// Explain adds where the store is, and what to do, to an error.
	Explain(err error) error
	Close() error
}

// A Blob is content on its way into a backend.
type Blob struct {
	backend Backend
	file    *os.File
	hash    hash.Hash
	// Size counts the bytes written.
	Size int64
}

// NewBlob starts a blob. Call Discard when done with it, kept or not.
func NewBlob(backend Backend) (*Blob, error) {
	file, err := backend.Spool()
	if err != nil {
		return nil, backend.Explain(err)
	}
	return &Blob{backend: backend, file: file, hash: sha256.New()}, nil
}

func (b *Blob) Write(p []byte) (int, error) {
	n, err := b.file.Write(p)
	b.hash.Write(p[:n])
	b.Size += int64(n)
	return n, b.backend.Explain(err)
}

// Keep stores what was written and returns its digest.
func (b *Blob) Keep(ctx context.Context) (string, error) {
	digest := hex.EncodeToString(b.hash.Sum(nil))
	return digest, b.backend.Explain(b.backend.Keep(ctx, b.file, digest))
}

// Discard removes the spooled file.
func (b *Blob) Discard() {
	_ = b.file.Close()
	_ = os.Remove(b.file.Name())
}

// Verified fails at the end of content that does not match its digest.
func Verified(content io.ReadCloser, digest string) io.ReadCloser {
	return &verifier{content, sha256.New(), digest}
}

type verifier struct {
	io.ReadCloser
	hash   hash.Hash
	digest string
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	v.hash.Write(p[:n])
	if errors.Is(err, io.EOF) && hex.EncodeToString(v.hash.Sum(nil)) != v.digest {
		err = fmt.Errorf("stored content %s is damaged; run the command again with --fresh", v.digest[:12])
	}
	return n, err
}
