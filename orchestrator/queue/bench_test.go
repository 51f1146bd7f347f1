//go:build unix

package queue_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles/model/modeltest"
)

// A task of these benchmarks has four steps: the baseline, a turn of three replies, the judgement and the end.
const stepsPerTask = 4

// lastEnd waits for runs, the newest first so as to poll little, and returns when the last of them ended.
func (f *fixture) lastEnd(ids []evidence.RunID) (last time.Time) {
	for i := range ids {
		id := ids[len(ids)-1-i]
		f.waitVerified(id)
		if events := f.events(id); events[len(events)-1].Time.After(last) {
			last = events[len(events)-1].Time
		}
	}
	return last
}

// BenchmarkOverhead does the same tasks in place and through a worker, with a model that answers at once.
func BenchmarkOverhead(b *testing.B) {
	const tasks = 20
	server, model := testkit.Postgres(b), modeltest.New(b, solve)
	var local, queued time.Duration
	for b.Loop() {
		f := setUp(b, server.NewDatabase())
		f.env = model.Env()
		for n := range tasks {
			f.repo.Sh("git checkout -q .")
			options := orchestrator.Options{Task: numbered(n)}
			options.Team.Model = model.Model()
			workspace, err := evidence.OpenAt(b.Context(), f.repo.Dir, b.TempDir())
			check(b, err)
			began := time.Now()
			if outcome, err := orchestrator.Run(b.Context(), workspace, options); err != nil || outcome.Verdict != evidence.Verified {
				b.Fatal(outcome.Summary, err)
			}
			local += time.Since(began)
			check(b, workspace.Close())
		}
		// The first task warms the clone. Its end starts the clock.
		ids := f.submitNumbered(0, tasks+1)
		w := f.startWorker("--model", modeltest.Name)
		queued += f.lastEnd(ids).Sub(f.lastEnd(ids[:1]))
		w.drain()
	}
	perTask := func(total time.Duration) float64 { return total.Seconds() * 1000 / float64(b.N*tasks) }
	b.ReportMetric(perTask(local), "local-ms/task")
	b.ReportMetric(perTask(queued), "queued-ms/task")
	b.ReportMetric(perTask(queued-local)/stepsPerTask, "overhead-ms/step")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkThroughput gives each worker process six tasks, with a model that takes 200 ms a reply.
func BenchmarkThroughput(b *testing.B) {
	server := testkit.Postgres(b)
	model := modeltest.New(b, func(request modeltest.Request) modeltest.Reply {
		time.Sleep(200 * time.Millisecond)
		return solve(request)
	})
	var single float64
	for _, count := range []int{1, 2, 4, 8} {
		b.Run(fmt.Sprintf("workers=%d", count), func(b *testing.B) {
			var took, cpu time.Duration
			for b.Loop() {
				f := setUp(b, server.NewDatabase())
				f.env = model.Env()
				workers := make([]*worker, count)
				for i := range workers {
					workers[i] = f.startWorker("--model", modeltest.Name)
				}
				for _, w := range workers {
					w.awaitLog("worker started")
				}
				ids := f.submitNumbered(0, 6*count)
				began := time.Now()
				took += f.lastEnd(ids).Sub(began)
				for _, w := range workers {
					w.drain()
					cpu += w.ProcessState.UserTime() + w.ProcessState.SystemTime()
				}
			}
			tasks := float64(b.N * 6 * count)
			rate := tasks / took.Seconds()
			if b.ReportMetric(rate, "tasks/s"); count == 1 {
				single = rate
			}
			if single > 0 {
				b.ReportMetric(rate/single/float64(count), "of-linear")
			}
			b.ReportMetric(cpu.Seconds()*1000/tasks, "worker-cpu-ms/task")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkTraffic counts what a worker asks of Postgres, which hardly depends on the machine.
func BenchmarkTraffic(b *testing.B) {
	const tasks, idle = 20, 10 * time.Second
	server, model := testkit.Postgres(b), modeltest.New(b, solve)
	for b.Loop() {
		f := setUp(b, server.NewDatabase())
		var counted traffic
		f.env, f.url = model.Env(), counted.relay(b, f.url)
		w := f.startWorker("--model", modeltest.Name)
		f.waitVerified(f.submitNumbered(tasks, 1)[0])
		counted.statements.Store(0)
		time.Sleep(idle)
		idleRate := float64(counted.statements.Swap(0)) / idle.Seconds()
		counted.commits.Store(0)
		counted.sent.Store(0)
		counted.received.Store(0)
		began, ids := time.Now(), f.submitNumbered(0, tasks)
		f.lastEnd(ids)
		b.ReportMetric(idleRate, "idle-statements/s")
		b.ReportMetric((float64(counted.statements.Load())-idleRate*time.Since(began).Seconds())/tasks, "statements/task")
		b.ReportMetric(float64(counted.commits.Load())/tasks, "commits/task")
		b.ReportMetric(float64(counted.sent.Load())/1000/tasks, "sent-kB/task")
		b.ReportMetric(float64(counted.received.Load())/1000/tasks, "received-kB/task")
		b.ReportMetric(float64(len(f.events(ids[0]))), "events/task")
		b.ReportMetric(float64(counted.connections.Load()), "connections")
		w.drain()
	}
	b.ReportMetric(0, "ns/op")
}
