//go:build unix

package compat_test

import (
	"context"
	"database/sql"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator/queue"
	"github.com/flow/flow/roles/model/modeltest"
)

func TestAnOldQueueIsReadAndFinished(t *testing.T) {
	t.Parallel()
	const finished, waiting = "9fba633e6a9f", "4e42d31470cc"
	s, server := newShop(t), testkit.Postgres(t)
	server.Exec(server.URL, string(must(os.ReadFile(fixtures+"queue.sql"))))
	// This machine's clock may be behind that of the one that queued the task.
	server.Exec(server.URL, "UPDATE river_job SET scheduled_at = least(scheduled_at, now())")
	db := must(sql.Open("pgx", server.URL))
	defer db.Close()
	written := writtenRows(db)
	old := must(queue.Open(t.Context(), server.URL))
	defer old.Close()
	expectWhole(t, old.Store, written, "run running", "run finished verified")

	s.env = append(s.env, "FLOW_QUEUE="+server.URL)
	s.expect(s.flow("runs", "--queue", "-"), finished, waiting)
	s.expect(s.flow("show", finished, "--queue", "-"), "Total multiplies.", "verified")
	s.expect(s.flow("diff", finished, "--queue", "-"), "+func Total(price, count int) int { return price * count }")

	s.withModel(1)
	s.expect(s.command("git", "config", "--global", "url."+s.dir+".insteadOf", "file:///srv/git/shop.git"))
	var said strings.Builder
	worker := s.flow("worker", "--model", modeltest.Name)
	worker.Stderr = &said
	must(0, worker.Start())
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	_, err := old.Wait(ctx, waiting, nil)
	_ = worker.Process.Signal(os.Interrupt)
	if _ = worker.Wait(); err != nil {
		t.Fatalf("%v; the worker said:\n%s", err, &said)
	}
	for _, id := range []string{finished, waiting} {
		s.expect(s.flow("bundle", "create", id, "--queue", "-", "-o", "../"+id+".tgz"))
		s.expect(s.flow("bundle", "verify", "../"+id+".tgz", "--verified"))
	}
}
