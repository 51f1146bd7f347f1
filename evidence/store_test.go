package evidence_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/postgres"
	"github.com/flow/flow/internal/testkit"
)

// A place is one empty store, which several writers may open.
type place struct {
	open func() (*evidence.Workspace, error)
	// outdate marks it as written by a newer flow, and damage alters stored content.
	outdate func()
	damage  func(evidence.Digest)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (p place) workspace(t *testing.T) *evidence.Workspace {
	t.Helper()
	workspace := must(p.open())(t)
	t.Cleanup(func() { _ = workspace.Close() })
	return workspace
}

func TestSQLiteStore(t *testing.T) {
	testStore(t, func(t *testing.T) place {
		repo := testkit.NewRepo(t, testkit.Files{"a.txt": "a"})
		return place{
			open: func() (*evidence.Workspace, error) { return evidence.OpenAt(t.Context(), repo.Dir, repo.Home) },
			outdate: func() {
				db := must(sql.Open("sqlite", filepath.Join(repo.Open().Home, "store.db")))(t)
				defer db.Close()
				must(db.Exec("PRAGMA user_version = 99"))(t)
			},
			damage: func(digest evidence.Digest) {
				must(0, os.WriteFile(filepath.Join(repo.Open().Home, "blobs", string(digest[:2]), string(digest)), []byte("forged"), 0o600))(t)
			},
		}
	})
}

func TestPostgresStore(t *testing.T) {
	server := testkit.Postgres(t)
	testStore(t, func(t *testing.T) place {
		repo, url := testkit.NewRepo(t, testkit.Files{"a.txt": "a"}), server.NewDatabase()
		return place{
			open: func() (*evidence.Workspace, error) {
				db, err := postgres.Connect(t.Context(), url)
				if err != nil {
					return nil, err
				}
				t.Cleanup(func() { _ = db.Close() })
				shared := evidence.Postgres{DB: db}
				if err := shared.Migrate(t.Context()); err != nil {
					return nil, err
				}
				return evidence.OpenWith(t.Context(), repo.Dir, repo.Home, shared.Store())
			},
			outdate: func() { server.Exec(url, "UPDATE flow_formats SET version = 99") },
			damage:  func(evidence.Digest) { server.Exec(url, "UPDATE blobs SET data = 'forged'") },
		}
	})
	t.Run("owners keep their memos apart", func(t *testing.T) {
		db := must(postgres.Connect(t.Context(), server.NewDatabase()))(t)
		defer db.Close()
		must(0, evidence.Postgres{DB: db}.Migrate(t.Context()))(t)
		must(0, plumbing.Of(evidence.Postgres{DB: db, Owner: "one"}.Store()).Remember(t.Context(), "scope", "key", 1))(t)
		for owner, want := range map[evidence.RunID]bool{"one": true, "two": false} {
			if found := must(plumbing.Of(evidence.Postgres{DB: db, Owner: owner}.Store()).Recall(t.Context(), "scope", "key", new(int)))(t); found != want {
				t.Errorf("%s found the memo: %v", owner, found)
			}
		}
	})
	t.Run("another program's tables are left alone", func(t *testing.T) {
		url := server.NewDatabase()
		server.Exec(url, "CREATE TABLE events (id INT)")
		db := must(postgres.Connect(t.Context(), url))(t)
		defer db.Close()
		wantError(t, evidence.Postgres{DB: db}.Migrate(t.Context()), "give flow a database of its own")
		server.Exec(url, "CREATE TABLE runs (id INT)")
	})
}

func testStore(t *testing.T, newPlace func(*testing.T) place) {
	for name, test := range map[string]func(*testing.T, place){
		"runs": testRuns, "events": testEvents, "prefixes": testPrefixes, "records": testRecords, "blobs": testBlobs,
		"memos": testMemos, "writers at once": testWritersAtOnce, "a newer format": testNewerFormat,
	} {
		t.Run(name, func(t *testing.T) { test(t, newPlace(t)) })
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func wantNotFound(t *testing.T, _ any, err error) {
	t.Helper()
	if !errors.Is(err, evidence.ErrNotFound) {
		t.Errorf("got the error %v, want ErrNotFound", err)
	}
}

func testRuns(t *testing.T, p place) {
	ctx, store := t.Context(), p.workspace(t).Store
	none, err := store.Run(ctx, "")
	wantNotFound(t, none, err)
	log := must(store.Begin(ctx, evidence.Start{Kind: "run", Title: "it's — ✓", Agent: "model"}, nil))(t)
	for _, step := range []struct {
		event   evidence.Event
		status  evidence.RunStatus
		verdict evidence.Verdict
	}{
		{evidence.Event{Type: evidence.EventNote}, evidence.Running, ""},
		{evidence.Event{Type: evidence.EventPause}, evidence.Paused, ""},
		{evidence.Event{Type: evidence.EventResume}, evidence.Running, ""},
		{evidence.Event{Type: evidence.EventEnd, Status: evidence.Finished, Result: &evidence.Result{Verdict: evidence.Rejected}}, evidence.Finished, evidence.Rejected},
	} {
		must(0, log.Append(ctx, step.event))(t)
		run := must(store.Run(ctx, log.ID()))(t)
		if run.Status != step.status || run.Verdict != step.verdict || run.Title != "it's — ✓" || run.Agent != "model" || run.Updated.Before(run.Started) {
			t.Errorf("after %s: %+v", step.event.Type, run)
		}
	}
	command := must(store.Begin(ctx, evidence.Start{Kind: "exec"}, nil))(t)
	if runs := must(store.Runs(ctx, 10))(t); len(runs) != 2 || runs[0].ID != command.ID() || len(must(store.Runs(ctx, 1))(t)) != 1 {
		t.Errorf("the runs are not newest first, or not limited: %+v", runs)
	}
	if latest := must(store.Run(ctx, ""))(t); latest.ID != log.ID() {
		t.Errorf("the latest run is %+v, a lone command", latest)
	}
}

func testEvents(t *testing.T, p place) {
	ctx, store := t.Context(), p.workspace(t).Store
	log := must(store.Begin(ctx, evidence.Start{Kind: "run"}, nil))(t)
	texts := []string{"nul \x00, quote ', backslash \\, 😀", strings.Repeat("long ", 100_000), "postgres://user:hunter2@db/app"}
	for _, text := range texts {
		must(0, log.Append(ctx, evidence.Event{Type: evidence.EventToken, Text: "not stored"}))(t)
		must(0, log.Append(ctx, evidence.Event{Type: evidence.EventNote, Text: text}))(t)
	}
	events := must(store.Events(ctx, log.ID(), 1))(t)
	if len(events) != 3 || events[0].Seq != 2 || events[0].Text != texts[0] || events[1].Text != texts[1] || strings.Contains(events[2].Text, "hunter2") {
		t.Errorf("got %d events: %.300v", len(events), fmt.Sprint(events))
	}
	if err := store.Continue("0000", nil).Append(ctx, evidence.Event{Type: evidence.EventNote}); err == nil || len(must(store.Events(ctx, "0000", 0))(t)) > 0 {
		t.Errorf("an event was added to a run that never began: %v", err)
	}
}

func testPrefixes(t *testing.T, p place) {
	ctx, store := t.Context(), p.workspace(t).Store
	for _, id := range []evidence.RunID{"aa10", "aa20", "ab00"} {
		must(0, store.Continue(id, nil).Append(ctx, evidence.Event{Type: evidence.EventStart, Start: &evidence.Start{Kind: "run"}}))(t)
	}
	for prefix, want := range map[evidence.RunID]evidence.RunID{"aa1": "aa10", "aa20": "aa20", "ab": "ab00"} {
		if run := must(store.Run(ctx, prefix))(t); run.ID != want {
			t.Errorf("%s gave %s", prefix, run.ID)
		}
	}
	_, err := store.Run(ctx, "aa")
	wantError(t, err, "more than one run")
	for _, prefix := range []evidence.RunID{"b", "a%", "a_1", "' OR ''='"} {
		run, err := store.Run(ctx, prefix)
		wantNotFound(t, run, err)
	}
}

func testRecords(t *testing.T, p place) {
	ctx, workspace := t.Context(), p.workspace(t)
	first := must(workspace.Exec(ctx, evidence.Command{Line: "echo one", Run: "r"}))(t)
	second := must(workspace.Exec(ctx, evidence.Command{Line: "exit 7", Run: "r"}))(t)
	store := p.workspace(t).Store
	if records := must(store.Records(ctx, "r"))(t); !slices.Equal(records, []evidence.Record{first, second}) || second.ExitCode != 7 {
		t.Errorf("got %+v", records)
	}
	if output := must(store.Excerpt(ctx, must(store.Record(ctx, first.ID[:12]))(t), 100))(t); strings.TrimSpace(output) != "one" {
		t.Errorf("the output is %q", output)
	}
	_, err := store.Record(ctx, "ev-")
	wantError(t, err, "more than one record")
	record, err := store.Record(ctx, "")
	wantNotFound(t, record, err)
}

func testBlobs(t *testing.T, p place) {
	ctx, store := t.Context(), p.workspace(t).Store
	var digest evidence.Digest
	for _, size := range []int{0, 1<<20 - 1, 1 << 20, 2<<20 + 1, 1} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)
		digest = must(store.Put(ctx, bytes.NewReader(content)))(t)
		again, reader := must(store.Put(ctx, bytes.NewReader(content)))(t), must(store.Open(ctx, digest))(t)
		if got := must(io.ReadAll(reader))(t); again != digest || !bytes.Equal(got, content) {
			t.Errorf("%d bytes came back as %d", size, len(got))
		}
		_ = reader.Close()
	}
	for _, absent := range []evidence.Digest{"", "../store.db", evidence.Digest(strings.Repeat("0", 64))} {
		reader, err := store.Open(ctx, absent)
		wantNotFound(t, reader, err)
	}
	p.damage(digest)
	reader := must(store.Open(ctx, digest))(t)
	defer reader.Close()
	_, err := io.ReadAll(reader)
	wantError(t, err, "is damaged")
}

func testMemos(t *testing.T, p place) {
	ctx, store := t.Context(), p.workspace(t).Store
	// A key may hold a whole command, which is longer than an index takes.
	long := make([]byte, 4000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(long)
	for _, key := range []string{"key", fmt.Sprintf("%x", long)} {
		must(0, errors.Join(plumbing.Of(store).Remember(ctx, "scope", key, "old"), plumbing.Of(store).Remember(ctx, "scope", key, "new")))(t)
		var value string
		if !must(plumbing.Of(store).Recall(ctx, "scope", key, &value))(t) || value != "new" || must(plumbing.Of(store).Recall(ctx, "other", key, &value))(t) {
			t.Errorf("recalled %q, or from another scope", value)
		}
	}
}

func testWritersAtOnce(t *testing.T, p place) {
	const writers, each = 4, 25
	stores := make([]*evidence.Store, writers)
	together := func(work func(writer int) error) {
		errs := make([]error, writers)
		var group sync.WaitGroup
		for i := range writers {
			group.Go(func() { errs[i] = work(i) })
		}
		group.Wait()
		must(0, errors.Join(errs...))(t)
	}
	together(func(writer int) error {
		workspace, err := p.open()
		if err == nil {
			stores[writer] = workspace.Store
			t.Cleanup(func() { _ = workspace.Close() })
		}
		return err
	})
	id := must(stores[0].Begin(t.Context(), evidence.Start{Kind: "run"}, nil))(t).ID()
	together(func(writer int) error {
		_, err := stores[writer].Put(t.Context(), strings.NewReader("the same content"))
		for n := 0; n < each && err == nil; n++ {
			err = stores[writer].Continue(id, nil).Append(t.Context(), evidence.Event{Type: evidence.EventNote, Role: fmt.Sprint(writer), Attempt: n})
		}
		return err
	})
	events, next := must(stores[1].Events(t.Context(), id, 1))(t), map[string]int{}
	for _, event := range events {
		if event.Attempt != next[event.Role] {
			t.Fatalf("writer %s's event %d came in the place of %d", event.Role, event.Attempt, next[event.Role])
		}
		next[event.Role]++
	}
	if last := must(stores[2].Events(t.Context(), id, writers*each))(t); len(events) != writers*each || len(last) != 1 {
		t.Errorf("got %d events, and %d after the last but one", len(events), len(last))
	}
}

func testNewerFormat(t *testing.T, p place) {
	p.workspace(t)
	p.outdate()
	_, err := p.open()
	wantError(t, err, "has format 99 and this flow reads up to 1; upgrade flow")
}
