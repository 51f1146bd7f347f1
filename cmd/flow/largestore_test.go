package main

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
)

// BenchmarkLargeStore runs the program by turns on a store of one verification, and on one that also has
// 50,000 older copies of it with 100,000 records.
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
	flow(small, "verify")
	flow(large, "verify")
	db, err := sql.Open("sqlite", filepath.Join(large.Open().Home, "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	var records int
	if _, err = db.Exec(`BEGIN;
		CREATE TEMP TABLE copies AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
			SELECT i, lower(hex(randomblob(6))) AS copy FROM n;
		INSERT INTO runs SELECT copy, kind, title, agent, status, verdict, started - i * 1000000, updated - i * 1000000, last_seq FROM copies, runs;
		INSERT INTO events SELECT copy, seq, type, replace(data, run, copy) FROM copies, events;
		INSERT INTO records SELECT 'ev-' || lower(hex(randomblob(6))), copy, output, started - i * 1000000, data FROM copies, records;
		COMMIT; PRAGMA wal_checkpoint(TRUNCATE)`); err == nil {
		err = db.QueryRow("SELECT count(*) FROM records").Scan(&records)
	}
	if err != nil || records < 100_000 {
		b.Fatalf("%d records: %v", records, err)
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
	for _, args := range []string{"stats", "gc"} {
		b.Run(args, func(b *testing.B) {
			for b.Loop() {
				flow(large, args)
			}
		})
	}
}
