package evidence_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/report"
	"github.com/flow/flow/internal/testkit"
)

// testdata/format-1 is a store as the first release wrote it: the demo, a recorded command, a verification
// and a hook decision. Never write it again; a new format gets a folder of its own.
func TestAStoreOfFormat1OpensWhole(t *testing.T) {
	ctx, repo := t.Context(), testkit.NewRepo(t, nil)
	empty := repo.Open()
	check := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	check(errors.Join(empty.Close(), os.RemoveAll(empty.Home), os.CopyFS(empty.Home, os.DirFS("testdata/format-1"))))
	written := writtenRows(t, filepath.Join(empty.Home, "store.db"))
	workspace := repo.Open()
	_, err := workspace.Collect(ctx, evidence.Retention{MaxAge: 200 * 365 * 24 * time.Hour, MaxBytes: 1 << 30})
	check(err)

	runs, err := workspace.Store.Runs(ctx, 10)
	check(err)
	var summary, pages strings.Builder
	read := map[string][]byte{}
	for _, run := range runs {
		fmt.Fprintf(&summary, "%s:%s ", run.Kind, run.Verdict)
		events, err := workspace.Store.Events(ctx, run.ID, 0)
		check(err)
		for _, event := range events {
			key := fmt.Sprint(run.ID, " ", event.Seq)
			event.Seq = 0
			read[key], _ = json.Marshal(event)
		}
		records, err := workspace.Store.Records(ctx, run.ID)
		check(err)
		for _, record := range records {
			_, err := workspace.Store.Excerpt(ctx, record, 1<<20)
			check(err)
			read[string(record.ID)], _ = json.Marshal(record)
		}
		check(report.Write(ctx, &pages, workspace.Store, run.ID, workspace))
	}
	if want := "hook:unverified verify:rejected exec: run:verified "; summary.String() != want || len(read) != len(written) {
		t.Errorf("runs %q, want %q; %d of %d rows were read", &summary, want, len(read), len(written))
	}
	for key, row := range written {
		var before, after any
		check(errors.Join(json.Unmarshal(row, &before), json.Unmarshal(read[key], &after)))
		if !holds(after, before) {
			t.Errorf("%s\nis now read as\n%s", row, read[key])
		}
	}
	if all := pages.String(); !strings.Contains(all, `class="patch"`) || strings.Contains(all, "not available") || strings.Contains(all, "not in the store") {
		t.Error("a report lacks its diff or a record")
	}
}

func writtenRows(t *testing.T, path string) map[string][]byte {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	rows, err := db.Query("SELECT run || ' ' || seq, data FROM events UNION ALL SELECT id, data FROM records")
	written := map[string][]byte{}
	for err == nil && rows.Next() {
		var key, data string
		err = rows.Scan(&key, &data)
		written[key] = []byte(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return written
}

// holds reports whether a JSON value has all of an older one. It may have gained keys.
func holds(now, old any) bool {
	switch old := old.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for key := range old {
			if !holds(object[key], old[key]) {
				return false
			}
		}
		return object != nil
	case []any:
		list, _ := now.([]any)
		for i := range min(len(old), len(list)) {
			if !holds(list[i], old[i]) {
				return false
			}
		}
		return len(list) == len(old)
	}
	return now == old
}
