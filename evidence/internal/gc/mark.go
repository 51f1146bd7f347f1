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

func (m *marks) root(ctx context.Context, r root) error {
	switch {
	case r.isRun():
		return m.run(ctx, r.key)
	case r.isMemo():
		return m.rows(ctx, "SELECT key || ' ' || data FROM memos WHERE scope = $1 AND key = $2", r.scope, r.key)
	}
	return m.record(ctx, r.key)
}

func (m *marks) run(ctx context.Context, id string) error {
	for _, record := range m.stock.byRun[id] {
		if err := m.record(ctx, record); err != nil {
			return err
		}
	}
	return m.rows(ctx, "SELECT data FROM events WHERE run = $1", id)
}

func (m *marks) record(ctx context.Context, id string) error {
	if m.records[id] {
		return nil
	}
	m.records[id] = true
	if known, ok := m.stock.records[id]; ok {
		// What a command printed cites nothing, and may be huge.
		m.scanned[known.output] = true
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
	return m.follow(ctx, cited)
}

func (m *marks) follow(ctx context.Context, ids []string) error {
	for _, id := range ids {
		var err error
		if strings.HasPrefix(id, recordPrefix) {
			err = m.record(ctx, id)
		} else if _, ok := m.stock.blobs[id]; ok {
			err = m.blob(ctx, id)
		} else {
			err = m.object(ctx, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	return m.follow(ctx, appendIDs(nil, content))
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
		}
		for _, child := range children {
			if err := m.object(ctx, child); err != nil {
				return err
			}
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
