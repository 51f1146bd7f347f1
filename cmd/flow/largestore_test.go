package main

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
)

// BenchmarkLargeStore runs the program by turns on a store of one verification, and on one that also has
// 50,000 older copies of it with 100,000 records. stats is also run on 5,000, each time after one more verification.
func BenchmarkLargeStore(b *testing.B) {
	program := testkit.Flow(b)
	flow := func(repo *testkit.Repo, args string) time.Duration {
		command := exec.Command(program, strings.Fields(args)...)
		command.Dir, command.Env = repo.Dir, append(os.Environ(), "FLOW_HOME="+repo.Home)
		began := time.Now()
		if out, err := command.CombinedOutput(); err != nil {
			b.Fatalf("flow %s: %v\n%s", args, err, out)
		}
		return time.Since(began)
	}
	files := testkit.Files{"flow.yml": "gates: [{name: one, run: echo one}, {name: two, run: echo two}]\n"}
	small, large := testkit.NewRepo(b, files), testkit.NewRepo(b, files)
	medium := testkit.NewRepo(b, files)
	for repo, copies := range map[*testkit.Repo]int{small: 0, medium: 5000, large: 50_000} {
		if flow(repo, "verify"); copies > 0 {
			copyTheRun(b, repo, copies)
		}
	}
	for _, args := range []string{"runs", "show"} {
		b.Run(args, func(b *testing.B) {
			var inSmall, inLarge time.Duration
			for b.Loop() {
				inSmall += flow(small, args)
				inLarge += flow(large, args)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(inSmall.Seconds()*1000/float64(b.N), "small-ms")
			b.ReportMetric(inLarge.Seconds()*1000/float64(b.N), "large-ms")
			b.ReportMetric(float64(inLarge)/float64(inSmall), "large/small")
		})
	}
	for name, repo := range map[string]*testkit.Repo{"1": small, "5000": medium, "50000": large} {
		b.Run("stats/"+name, func(b *testing.B) {
			first := flow(repo, "stats")
			for b.Loop() {
				b.StopTimer()
				flow(repo, "verify")
				b.StartTimer()
				flow(repo, "stats")
			}
			b.ReportMetric(first.Seconds(), "first-s")
		})
	}
	b.Run("gc", func(b *testing.B) {
		for b.Loop() {
			flow(large, "gc")
		}
	})
}

func copyTheRun(b *testing.B, repo *testkit.Repo, copies int) {
	db, err := sql.Open("sqlite", filepath.Join(repo.Open().Home, "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	var records int
	if _, err = db.Exec(`BEGIN;
		CREATE TEMP TABLE copies AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ` + strconv.Itoa(copies) + `)
			SELECT i, lower(hex(randomblob(6))) AS copy FROM n;
		INSERT INTO runs SELECT copy, kind, title, agent, status, verdict, started - i * 1000000, updated - i * 1000000, last_seq FROM copies, runs;
		INSERT INTO events SELECT copy, seq, type, replace(data, run, copy) FROM copies, events;
		INSERT INTO records SELECT 'ev-' || lower(hex(randomblob(6))), copy, output, started - i * 1000000, data FROM copies, records;
		COMMIT; PRAGMA wal_checkpoint(TRUNCATE)`); err == nil {
		err = db.QueryRow("SELECT count(*) FROM records").Scan(&records)
	}
	if err != nil || records < 2*copies {
		b.Fatalf("%d records: %v", records, err)
	}
}
