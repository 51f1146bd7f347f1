//go:build unix

package queue_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

var taskCount = flag.Int("tasks", 12, "the number of tasks in TestFaults")

// TestFaults works off a backlog while workers are killed or frozen and Postgres is restarted.
// Each fault comes after so many model requests, so that it hits work in progress at any speed.
func TestFaults(t *testing.T) {
	t.Parallel()
	server := testkit.Postgres(t)
	f := setUp(t, server.URL)
	var requests atomic.Int64
	f.env = modeltest.New(t, func(request modeltest.Request) modeltest.Reply {
		requests.Add(1)
		return solve(request)
	}).Env()
	start := func() *worker { return f.startWorker("--model", modeltest.Name, "--concurrency", "2", "--lease", "6s") }
	ids, workers := f.submitNumbered(0, *taskCount), []*worker{start(), start(), start()}

	faults, tally := max(4, *taskCount/10), map[string]int{}
	var frozen *worker
	for n := range faults {
		// A task takes at least three requests.
		eventually(t, "the work goes on", func() bool { return requests.Load() >= int64((n+1)*3**taskCount/(faults+1)) })
		if frozen != nil {
			frozen.signal(syscall.SIGCONT)
			frozen = nil
		}
		switch victim := n % len(workers); n % 4 {
		case 1:
			server.Stop()
			server.Start()
			tally["restarts"]++
		case 2:
			frozen = workers[victim]
			frozen.signal(syscall.SIGSTOP)
			tally["freezes"]++
		default:
			workers[victim].kill()
			workers[victim] = start()
			tally["kills"]++
		}
	}
	for _, id := range ids {
		f.waitVerified(id)
	}
	if frozen != nil {
		frozen.signal(syscall.SIGCONT)
	}
	for _, w := range workers {
		w.drain()
	}

	bundle := filepath.Join(t.TempDir(), "bundle.tgz")
	for n, id := range ids {
		story := f.story(id)
		events := f.events(id)
		if strings.Count(story, "\nverdict ") != 1 || strings.Count(story, "\nend ") != 1 || events[len(events)-1].Type != evidence.EventEnd {
			t.Errorf("run %s has not exactly one verdict, and one end which is last:\n%s", id, story)
		}
		tally["changes of worker"] += strings.Count(story, "taken up by") - 1
		patch, err := f.Diff(t.Context(), id)
		if want := fmt.Sprintf("\n-41\n+42 for task-%d\n", n); err != nil || !strings.HasSuffix(string(patch), want) {
			t.Errorf("run %s has the patch %q (%v)", id, patch, err)
		}
		f.repo.Sh(fmt.Sprintf("export FLOW_HOME='%s'; '%s' bundle create %s --queue '%s' -o '%s'; '%[2]s' bundle verify --verified '%[5]s'",
			f.repo.Home, testkit.Flow(t), id, f.url, bundle))
	}
	if runs, err := f.Store.Runs(t.Context(), 2**taskCount); err != nil || len(runs) != len(ids) || tally["changes of worker"] == 0 {
		t.Errorf("%d runs for %d tasks (%v), and %v", len(runs), len(ids), err, tally)
	}
	server.Exec(server.URL, "DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM river_job), 'a job is left over'; END $$")
	t.Logf("%d tasks verified after %d model requests: %v", len(ids), requests.Load(), tally)
}
