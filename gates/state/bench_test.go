package state_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/gates/state"
	"github.com/flow/flow/internal/testkit"
)

const parcelRegistry = `[{"toolId": "depot.save_parcel", "effectDescriptionTemplate": "Save parcel {/ref}", "verification": {
  "kind": "sql_row", "table": {"const": "parcels"}, "requiredFields": {"pointer": "/set"},
  "identityEq": [{"column": {"const": "ref"}, "value": {"pointer": "/ref"}}]}}]`

// workload gives the script for n parcels, and a call that saves each, in a shuffled order.
func workload(n int) (script string, events []byte) {
	var sql strings.Builder
	var calls bytes.Buffer
	sql.WriteString("BEGIN; CREATE TABLE parcels (ref TEXT PRIMARY KEY, recipient TEXT, state TEXT, grams INTEGER)")
	parcel := func(i int) []any {
		return []any{i, i * 7919 % 100003, []string{"booked", "packed", "shipped", "delivered"}[i%4], 50 + i*31%9000}
	}
	for seq, i := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		if seq%500 == 0 {
			sql.WriteString("; INSERT INTO parcels VALUES ")
		} else {
			sql.WriteString(",")
		}
		fmt.Fprintf(&sql, "('P%08d','Recipient %d','%s',%d)", parcel(seq)...)
		fmt.Fprintf(&calls, `{"schemaVersion":1,"workflowId":"load","seq":%d,"type":"tool_observed","toolId":"depot.save_parcel",`, seq)
		fmt.Fprintf(&calls, `"params":{"ref":"P%08d","set":{"recipient":"Recipient %d","state":"%s","grams":%d}}}`+"\n", parcel(i)...)
	}
	return sql.String() + "; COMMIT", calls.Bytes()
}

const pythonLoop = `
import json, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.row_factory = sqlite3.Row
for line in open(sys.argv[2]):
    params = json.loads(line)["params"]
    rows = db.execute("SELECT * FROM parcels WHERE ref = ? LIMIT 2", (params["ref"],)).fetchall()
    assert len(rows) == 1 and all(rows[0][name] == value for name, value in params["set"].items())
`

// measured runs a command and prints its CPU seconds and peak memory. A child of the benchmark
// itself would inherit the benchmark's peak.
const measured = `
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10))
`

// BenchmarkCommand times `flow state verify --json` beside a plain Python loop of the same lookups.
func BenchmarkCommand(b *testing.B) {
	testkit.Need(b, "python3")
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("checks=", n), func(b *testing.B) {
			script, calls := workload(n)
			db, events, registry := engine{}.seed(b, script), filepath.Join(b.TempDir(), "events.ndjson"), filepath.Join(b.TempDir(), "tools.json")
			write(b, events, calls)
			write(b, registry, []byte(parcelRegistry))
			flow := []string{testkit.Flow(b), "state", "verify", "--workflow-id", "load", "--events", events, "--registry", registry, "--db", db, "--json"}
			b.Run("flow", func(b *testing.B) { timeCommand(b, flow...) })
			b.Run("python", func(b *testing.B) { timeCommand(b, "python3", "-c", pythonLoop, db, events) })
		})
	}
}

func write(t testing.TB, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func timeCommand(b *testing.B, argv ...string) {
	var total, cpu, peak float64
	for b.Loop() {
		out, err := exec.Command("python3", append([]string{"-c", measured}, argv...)...).CombinedOutput()
		if _, scanErr := fmt.Sscan(string(out), &cpu, &peak); err != nil || scanErr != nil {
			b.Fatalf("%v: %s", err, out)
		}
		total += cpu
	}
	b.ReportMetric(total/float64(b.N), "cpu-s/op")
	b.ReportMetric(peak, "peak-MB")
}

// BenchmarkLibrary verifies 100,000 calls in this process. On Postgres, it also times a round trip for each.
func BenchmarkLibrary(b *testing.B) {
	const n = 100_000
	script, calls := workload(n)
	verify := func(b *testing.B, db *state.DB) {
		for b.Loop() {
			result, err := db.Verify(b.Context(), parse(b, parcelRegistry), bytes.NewReader(calls), state.Options{})
			if err != nil || result.Status != state.Complete || result.WriteJSON(io.Discard) != nil {
				b.Fatal("not verified: ", err)
			}
		}
	}
	b.Run("sqlite", func(b *testing.B) { verify(b, open(b, engine{}.seed(b, script))) })
	b.Run("postgres", func(b *testing.B) {
		db := open(b, engine{server: testkit.Postgres(b)}.seed(b, script+"; ANALYZE"))
		b.Run("batched", func(b *testing.B) { verify(b, db) })
		b.Run("one-by-one", func(b *testing.B) {
			checks := make([]state.Check, n)
			for i := range checks {
				checks[i] = state.Check{Table: "parcels", Where: fmt.Appendf(nil, `{"ref": "P%08d"}`, i), Exists: new(true)}
			}
			for b.Loop() {
				db.Check(b.Context(), checks...)
			}
		})
	})
}
