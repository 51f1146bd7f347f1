//go:build unix

// Package compat_test gives today's flow what earlier releases wrote. testdata/format-1/README.md says what that is.
package compat_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

const fixtures = "testdata/format-1/"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A shop is the fixture's repository, with a home folder of its own.
type shop struct {
	t         *testing.T
	dir, home string
	env       []string
}

// newShop unpacks the repository as the paused run left it. Its store is empty.
func newShop(t *testing.T) *shop {
	archive := must(zip.OpenReader(fixtures + "shop.zip"))
	defer archive.Close()
	home := must(filepath.EvalSymlinks(t.TempDir()))
	must(0, os.CopyFS(home, archive))
	env := append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "FLOW_HOME=" + home + "/flow"}, testkit.ToolEnv()...)
	return &shop{t: t, dir: home + "/shop", home: home, env: env}
}

// withStore puts the old store in place, as if it had been written here and not in /tmp/shop.
func (s *shop) withStore() *shop {
	empty := s.open()
	must(0, errors.Join(empty.Close(), os.RemoveAll(empty.Home), os.Rename(s.home+"/store", empty.Home)))
	db := must(sql.Open("sqlite", empty.Home+"/store.db"))
	defer db.Close()
	must(db.Exec(`UPDATE events SET data = replace(data, '"/tmp/shop"', json_quote(?)) WHERE seq = 1`, s.dir))
	must(db.Exec(`UPDATE memos SET key = replace(key, '/tmp/shop', ?)`, s.dir))
	conversation := sha256.Sum256(fmt.Appendf(nil, "%q", []string{s.dir, "claude", "s1"}))
	must(db.Exec(`UPDATE memos SET key = ? WHERE scope = 'hook-conversation/1'`, fmt.Sprintf("%x", conversation[:16])))
	return s
}

func (s *shop) open() *evidence.Workspace {
	return must(evidence.OpenAt(s.t.Context(), s.dir, s.home+"/flow"))
}

// withModel serves an executor that fixes Total, and inspectors that find nothing. The fix cites the command with this number.
func (s *shop) withModel(command int) *modeltest.Server {
	executor := modeltest.List(
		modeltest.Call("edit_file", `{"path": "shop.go", "old_text": "price + count", "new_text": "price * count"}`),
		modeltest.Call("run_command", `{"command": "go test ./..."}`),
		modeltest.Call("report", fmt.Sprintf(`{"summary": "Total multiplies.", "claims": [{"text": "the tests pass", "evidence": "cmd-%d"}]}`, command)),
	)
	steps := 0
	server := modeltest.New(s.t, func(request modeltest.Request) modeltest.Reply {
		if !request.HasTool("edit_file") {
			return modeltest.Call("report", `{"summary": "Nothing to add."}`)
		}
		request.Index, steps = steps, steps+1
		return executor(request)
	})
	s.env = append(s.env, server.Env()...)
	return server
}

func (s *shop) replace(file, old, now string) {
	path := filepath.Join(s.dir, file)
	must(0, os.WriteFile(path, bytes.Replace(must(os.ReadFile(path)), []byte(old), []byte(now), 1), 0o644))
}

func (s *shop) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.dir, s.env
	return command
}

// expect runs a command that must succeed and print all that is wanted.
func (s *shop) expect(command *exec.Cmd, want ...string) {
	s.t.Helper()
	out, err := command.CombinedOutput()
	if err != nil || slices.ContainsFunc(want, func(text string) bool { return !strings.Contains(string(out), text) }) {
		s.t.Fatalf("%s: %v; want %q in:\n%s", command, err, want, out)
	}
}

func (s *shop) flow(args ...string) *exec.Cmd { return s.command(testkit.Flow(s.t), args...) }

// writtenRows returns the JSON of each event and record, as it is in the tables.
func writtenRows(db *sql.DB) map[string][]byte {
	rows := must(db.Query("SELECT run || ' ' || seq, data FROM events UNION ALL SELECT id, data FROM records"))
	defer rows.Close()
	written := map[string][]byte{}
	for rows.Next() {
		var key, data string
		must(0, rows.Scan(&key, &data))
		written[key] = []byte(data)
	}
	return must(written, rows.Err())
}

// expectWhole reads all of a store's runs with all that they cite, and holds them against the rows that were written.
func expectWhole(t *testing.T, store *evidence.Store, written map[string][]byte, wantRuns ...string) {
	t.Helper()
	ctx, read := t.Context(), map[string][]byte{}
	// The store checks content against its digest as it is read.
	readContent := func(digest evidence.Digest) {
		content := must(store.Open(ctx, digest))
		defer content.Close()
		must(io.Copy(io.Discard, content))
	}
	var runs []string
	for _, run := range must(store.Runs(ctx, 100)) {
		runs = append(runs, strings.TrimSpace(fmt.Sprint(run.Kind, " ", run.Status, " ", run.Verdict)))
		for _, event := range must(store.Events(ctx, run.ID, 0)) {
			if event.Result != nil {
				readContent(event.Result.Facts)
			}
			key := fmt.Sprint(run.ID, " ", event.Seq)
			event.Seq = 0
			read[key] = must(json.Marshal(event))
		}
		for _, record := range must(store.Records(ctx, run.ID)) {
			readContent(record.Output)
			read[string(record.ID)] = must(json.Marshal(record))
		}
	}
	if !slices.Equal(runs, wantRuns) || len(read) != len(written) {
		t.Fatalf("the runs are %q, want %q; %d of %d rows were read", runs, wantRuns, len(read), len(written))
	}
	for key, row := range written {
		now := leaves("", read[key])
		for _, leaf := range leaves("", row) {
			if !slices.Contains(now, leaf) {
				t.Errorf("row %s has lost %s", key, leaf)
			}
		}
	}
}

// leaves lists the values in a JSON text with their paths, as in `.gates.0.name = "test"`.
func leaves(path string, text []byte) (found []string) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	if json.Unmarshal(text, &object) != nil && json.Unmarshal(text, &list) != nil {
		return []string{path + " = " + string(text)}
	}
	for key, value := range object {
		found = append(found, leaves(path+"."+key, value)...)
	}
	for i, value := range list {
		found = append(found, leaves(fmt.Sprint(path, ".", i), value)...)
	}
	return found
}
