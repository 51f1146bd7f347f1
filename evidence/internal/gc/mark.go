package gc

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/flow/flow/internal/sqldb"
)

// marks are all that some roots need. They are found by the look of an ID, wherever it stands, so
// that a new field or another package's data cannot cite something unseen.
type marks struct {
	stock *Collector
	// records and blobs are by ID, and objects by file.
	records, blobs, objects map[string]bool
	scanned                 map[string]bool
	bytes                   int64
}

func (c *Collector) newMarks() *marks {
	return &marks{stock: c, records: map[string]bool{}, blobs: map[string]bool{},
		objects: map[string]bool{}, scanned: map[string]bool{}}
}

// markAll marks each item, and stops at the first error.
func markAll[T any](ctx context.Context, items []T, mark func(context.Context, T) error) error {
	for _, item := range items {
		if err := mark(ctx, item); err != nil {
			return err
		}
	}
	return nil
}

func (m *marks) root(ctx context.Context, r root) error {
	switch {
	case r.isRun():
		if err := markAll(ctx, m.stock.byRun[r.key], m.record); err != nil {
			return err
		}
		return m.rows(ctx, "SELECT data FROM events WHERE run = $1 UNION ALL SELECT data FROM memos WHERE "+ofRun+" AND key = $1", r.key)
	case r.isMemo():
		return m.rows(ctx, "SELECT key || ' ' || data FROM memos WHERE scope = $1 AND key = $2", r.scope, r.key)
	}
	return m.record(ctx, r.key)
}

func (m *marks) record(ctx context.Context, id string) error {
	if m.records[id] {
		return nil
	}
	m.records[id] = true
	if output, ok := m.stock.outputs[id]; ok {
		// What a command printed cites nothing, and may be huge.
		m.scanned[output] = true
	}
	return m.rows(ctx, "SELECT data FROM records WHERE id = $1", id)
}

// rows marks what the rows of a query cite.
func (m *marks) rows(ctx context.Context, query string, args ...any) error {
	var cited []string
	err := sqldb.Each(ctx, m.stock.Store.DB(), func(rows *sql.Rows) error {
		var data sql.RawBytes
		err := rows.Scan(&data)
		m.bytes += int64(len(data))
		cited = appendIDs(cited, data)
		return err
	}, query, args...)
	if err != nil {
		return err
	}
	return markAll(ctx, cited, m.follow)
}

func (m *marks) follow(ctx context.Context, id string) error {
	if strings.HasPrefix(id, recordPrefix) {
		return m.record(ctx, id)
	} else if _, ok := m.stock.blobs[id]; ok {
		return m.blob(ctx, id)
	}
	return m.object(ctx, id)
}

func (m *marks) blob(ctx context.Context, digest string) error {
	blob := m.stock.blobs[digest]
	if !m.blobs[digest] {
		m.blobs[digest] = true
		m.bytes += blob.size
	}
	if m.scanned[digest] {
		return nil
	}
	m.scanned[digest] = true
	content, err := os.ReadFile(blob.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return markAll(ctx, appendIDs(nil, content), m.follow)
}

func (m *marks) object(ctx context.Context, id string) error {
	for _, path := range m.stock.objects.Holders(id) {
		if m.objects[path] {
			continue
		}
		m.objects[path] = true
		m.bytes += m.stock.objects.Files[path]
		children, err := m.stock.objects.Children(ctx, path)
		if err != nil {
			return err
		} else if err := markAll(ctx, children, m.object); err != nil {
			return err
		}
	}
	return nil
}

const recordPrefix = "ev-"

// appendIDs finds record IDs, digests and git hashes.
func appendIDs(ids []string, text []byte) []string {
	start := 0
	for end := 0; end <= len(text); end++ {
		if end < len(text) && (text[end]-'0' < 10 || text[end]-'a' < 6) {
			continue
		}
		if n := end - start; n == 40 || n == 64 {
			ids = append(ids, string(text[start:end]))
		} else if n == 12 && bytes.HasSuffix(text[:start], []byte(recordPrefix)) {
			ids = append(ids, string(text[start-len(recordPrefix):end]))
		}
		start = end + 1
	}
	return ids
}
