package gc_test

import (
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/statedir"
	"github.com/flow/flow/internal/testkit"
)

const day = 24 * time.Hour

var month = evidence.Retention{MaxAge: 30 * day, MaxBytes: 1 << 30}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type store struct {
	t *testing.T
	*evidence.Workspace
	repo *testkit.Repo
}

func newStore(t *testing.T) store {
	t.Parallel()
	repo := testkit.NewRepo(t, testkit.Files{"a": "a"})
	return store{t, repo.Open(), repo}
}

func (s store) check(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

// A run has a tree, a record and facts that no other has.
type run struct {
	log    *evidence.Log
	tree   evidence.TreeID
	record evidence.Record
	facts  evidence.Digest
}

func (s store) run(status evidence.RunStatus, bytes int, cites ...evidence.RecordID) (r run) {
	ctx := s.t.Context()
	s.repo.Write(testkit.Files{"deep/er/work": rand.Text()})
	r.tree = must(s.Snapshot(ctx))
	r.log = must(s.Store.Begin(ctx, evidence.Start{Kind: "run", Base: r.tree}, nil))
	r.record = must(s.Exec(ctx, evidence.Command{Run: r.log.ID(), Tree: r.tree, Line: fmt.Sprintf("echo %s; yes | head -c %d", rand.Text(), bytes)}))
	r.facts = must(s.Store.Put(ctx, strings.NewReader(fmt.Sprintf("%s %q", rand.Text(), cites))))
	s.check(r.log.Append(ctx, evidence.Event{Type: evidence.EventEnd, Status: status, Result: &evidence.Result{Facts: r.facts}}))
	return r
}

// pass makes all that is in the store older.
func (s store) pass(age time.Duration) {
	db := must(sql.Open("sqlite", filepath.Join(s.Home, "store.db")))
	defer db.Close()
	must(db.Exec(fmt.Sprintf(`UPDATE runs SET started = started - %[1]d, updated = updated - %[1]d;
		UPDATE memos SET updated = updated - %[1]d; UPDATE records SET started = started - %[1]d`, age.Microseconds())))
	s.check(filepath.Walk(s.Home, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.Mode()&fs.ModeSymlink != 0 {
			return nil
		}
		return os.Chtimes(path, time.Time{}, info.ModTime().Add(-age))
	}))
}

func (s store) hasContent(digest evidence.Digest) bool {
	content, err := s.Store.Open(s.t.Context(), digest)
	if err == nil {
		_, err = io.Copy(io.Discard, content)
		content.Close()
	}
	return err == nil
}

func (s store) hasTree(tree evidence.TreeID) bool {
	_, err := plumbing.Of(s.Workspace).Git(s.t.Context(), "archive", string(tree))
	return err == nil
}

// want checks which parts of a run are there.
func (s store) want(r run, parts string) {
	s.t.Helper()
	_, recordErr := s.Store.Record(s.t.Context(), r.record.ID)
	_, runErr := s.Store.Run(s.t.Context(), r.log.ID())
	var have []string
	for i, there := range []bool{runErr == nil, len(must(s.Store.Events(s.t.Context(), r.log.ID(), 0))) > 0, s.hasContent(r.facts), recordErr == nil, s.hasContent(r.record.Output), s.hasTree(r.tree)} {
		if there {
			have = append(have, strings.Fields(whole)[i])
		}
	}
	if got := strings.Join(have, " "); got != parts {
		s.t.Errorf("the store has %q, want %q", got, parts)
	}
}

const whole = "run events facts record output tree"

func TestAge(t *testing.T) {
	s := newStore(t)
	gone, reused, talkedAbout := s.run(evidence.Finished, 1), s.run(evidence.Finished, 1), s.run(evidence.Paused, 1)
	loose := must(s.Exec(t.Context(), evidence.Command{Line: "echo loose"}))
	for _, scope := range []string{"accepted", "gate-run/1", "hook-conversation/1"} {
		s.check(plumbing.Of(s.Store).Remember(t.Context(), scope, "old", 1))
	}
	s.pass(31 * day)
	kept := s.run(evidence.Finished, 1, reused.record.ID)
	s.check(plumbing.Of(s.Store).Remember(t.Context(), "hook-conversation/1", "new", talkedAbout.tree))
	s.pass(day)
	s.run(evidence.Finished, 1)

	dry := month
	dry.DryRun = true
	foretold := must(s.Collect(t.Context(), dry))
	s.want(gone, whole)
	if done := must(s.Collect(t.Context(), month)); done != foretold || done.Runs != 3 || done.Records != 3 || done.RunsKept != 2 {
		t.Errorf("collected %+v, foretold %+v", done, foretold)
	}
	s.want(gone, "")
	s.want(reused, "record output tree")
	s.want(talkedAbout, "tree")
	s.want(kept, whole)
	for scope, want := range map[string]bool{"accepted": true, "gate-run/1": false, "hook-conversation/1": false} {
		if found := must(plumbing.Of(s.Store).Recall(t.Context(), scope, "old", new(int))); found != want {
			t.Errorf("the old memo in %s: kept %v", scope, found)
		}
	}
	if s.hasContent(loose.Output) {
		t.Error("an old record of no run was kept")
	}
}

func TestSize(t *testing.T) {
	s := newStore(t)
	paused, oldest, older, latest := s.run(evidence.Paused, 1), s.run(evidence.Finished, 100_000), s.run(evidence.Finished, 100_000), s.run(evidence.Finished, 100_000)
	if done := must(s.Collect(t.Context(), evidence.Retention{MaxAge: day, MaxBytes: 250_000})); done.KeptBytes > 250_000 || done.FreedBytes < 100_000 {
		t.Errorf("collected %+v", done)
	}
	s.want(oldest, "tree")
	s.want(older, whole)
	s.pass(day)
	must(s.Collect(t.Context(), evidence.Retention{MaxAge: 1, MaxBytes: 1}))
	s.want(oldest, "")
	s.want(older, "")
	s.want(latest, whole)
	s.want(paused, whole)
}

func TestWorkInProgressLosesNothing(t *testing.T) {
	s := newStore(t)
	earlier := s.run(evidence.Finished, 1)
	s.check(plumbing.Of(s.Store).Remember(t.Context(), "gate-run/1", "key", earlier.record.ID))
	s.pass(40 * day)
	working := s.run(evidence.Running, 1)
	s.repo.Write(testkit.Files{"more": "not yet logged"})
	tree, content := must(s.Snapshot(t.Context())), must(s.Store.Put(t.Context(), strings.NewReader("not yet cited")))
	s.pass(5 * time.Hour)
	s.run(evidence.Finished, 1)
	must(s.Collect(t.Context(), evidence.Retention{MaxAge: 1, MaxBytes: 1}))
	s.want(working, whole)
	s.want(earlier, "record output tree")
	if !s.hasTree(tree) || !s.hasContent(content) {
		t.Error("what a running process had stored is gone")
	}
}

func TestBesideAnotherWriter(t *testing.T) {
	s := newStore(t)
	other, stop := s.repo.Open(), make(chan struct{})
	var collecting sync.WaitGroup
	collecting.Go(func() {
		for {
			if _, err := other.Collect(t.Context(), evidence.Retention{MaxAge: 1, MaxBytes: 1}); err != nil {
				t.Error(err)
			}
			select {
			case <-stop:
				return
			case <-time.After(time.Millisecond):
			}
		}
	})
	defer collecting.Wait()
	defer close(stop)
	for range 15 {
		// Each run stores again the output that the collector is dropping with the run before.
		record := must(s.ExecAsRun(t.Context(), evidence.Command{Line: "echo same"}))
		if _, err := s.Store.Record(t.Context(), record.ID); err != nil || !s.hasContent(record.Output) {
			t.Fatalf("the latest run is broken: %v", err)
		}
	}
}

func TestPacksAndSubmodules(t *testing.T) {
	s := newStore(t)
	// git puts a large file straight into a pack.
	s.repo.Sh("head -c 17000000 /dev/zero > big && git init -q inner && echo edit > inner/file")
	first := s.run(evidence.Finished, 1)
	inner := evidence.TreeID(strings.TrimSpace(string(must(plumbing.Of(s.Workspace).Git(t.Context(), "rev-parse", string(first.tree)+":inner")))))
	packs := func() int { return len(must(filepath.Glob(filepath.Join(s.Home, "objects/pack/*")))) }
	s.pass(40 * day)
	must(s.Collect(t.Context(), month))
	if s.want(first, whole); !s.hasTree(inner) || packs() == 0 {
		t.Errorf("the inner repository's snapshot is gone, or there are %d packs", packs())
	}
	s.repo.Sh("rm -rf big inner")
	s.run(evidence.Finished, 1)
	must(s.Collect(t.Context(), month))
	if s.want(first, ""); s.hasTree(inner) || packs() != 0 {
		t.Errorf("the inner repository's snapshot is left, or %d files of packs", packs())
	}
}

func TestToolCachesGoUnlessAGateIsRunning(t *testing.T) {
	s := newStore(t)
	caches := statedir.CachesOf(s.Home)
	defer os.RemoveAll(caches.Confined)
	folders := []string{caches.For(s.Root, false), caches.For(s.Root, true)}
	for _, folder := range folders {
		s.check(disk.Write(filepath.Join(folder, "entry"), []byte("x"), 0o600))
	}
	expect := func(when string, kept bool) {
		must(s.Collect(t.Context(), month))
		for _, folder := range folders {
			if _, err := os.Stat(folder); (err == nil) != kept {
				t.Errorf("%s, %s: %v", when, folder, err)
			}
		}
	}
	expect("when new", true)
	for _, folder := range folders {
		s.repo.Sh("find '" + folder + "' -exec touch -t 202001010000 {} +")
	}
	running := flock.New(caches.Lock)
	s.check(running.RLock())
	expect("while a gate runs", true)
	s.check(running.Close())
	expect("when old", false)
}

func TestScratchAndLitter(t *testing.T) {
	s := newStore(t)
	write := func(paths ...string) {
		for _, path := range paths {
			path = filepath.Join(s.Home, path)
			s.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("x"), 0o600)))
		}
	}
	stale := []string{"scratch/0/repo/f", "blobs/tmp-1", "tmp-index-1/index", "conversations/ended.lock", "stat-cache/1"}
	write(append(stale, "scratch/1/repo/f", "notes.txt")...)
	s.check(os.Symlink(s.Root, filepath.Join(s.Home, "scratch/0/repo/node_modules")))
	s.repo.Sh("touch -h -t 202001010000 " + filepath.Join(s.Home, "scratch/0/repo/node_modules"))
	s.pass(8 * day)
	write("scratch/2/repo/f", "blobs/tmp-2")
	held := flock.New(filepath.Join(s.Home, "scratch/1.lock"))
	s.check(held.Lock())
	defer held.Close()
	must(s.Collect(t.Context(), month))
	for i, path := range append(stale, "scratch/1/repo/f", "scratch/2/repo/f", "blobs/tmp-2", "notes.txt") {
		if _, err := os.Stat(filepath.Join(s.Home, path)); (err == nil) != (i >= len(stale)) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if s.repo.Read("a") != "a" {
		t.Error("a link was followed")
	}
}
