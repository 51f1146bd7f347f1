package main

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
)

func slowProject(b *testing.B, config string) *testkit.Repo {
	return testkit.NewRepo(b, testkit.Files{
		"flow.yml":  config,
		"go.mod":    "module example.com/slow\n\ngo 1.21\n",
		"a.go":      "package slow\n\nconst edit = 0\n",
		"a_test.go": "package slow\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\nfunc TestSlow(t *testing.T) { time.Sleep(5 * time.Second) }\n",
	})
}

// timeAfterEdit changes the source, so that neither flow nor the Go tool can reuse anything.
func timeAfterEdit(b *testing.B, repo *testkit.Repo, command string) float64 {
	repo.Write(testkit.Files{"a.go": fmt.Sprintf("package slow\n\nconst edit = %d\n", time.Now().UnixNano())})
	cmd := exec.Command("sh", "-ec", command)
	cmd.Dir, cmd.Env = repo.Dir, append(os.Environ(), "FLOW_HOME="+repo.Home)
	started := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, out)
	}
	return time.Since(started).Seconds()
}

// BenchmarkVerify sets `flow verify` beside the same commands run by hand, one after another.
func BenchmarkVerify(b *testing.B) {
	for _, c := range []struct{ name, config, byHand string }{
		{"in turn", "gates:\n- {kind: lint, run: go vet ./...}\n- {kind: test, run: go test ./...}\n", "go vet ./...; go test -count=1 ./..."},
		{"side by side", "gates:\n- {kind: lint, run: go vet ./... && sleep 5, parallel: true}\n- {kind: test, run: go test ./...}\n", "go vet ./... && sleep 5; go test -count=1 ./..."},
	} {
		b.Run(c.name, func(b *testing.B) {
			repo, verify := slowProject(b, c.config), testkit.Flow(b)+" verify"
			timeAfterEdit(b, repo, c.byHand)
			first := timeAfterEdit(b, repo, verify)
			var byHand, byFlow float64
			for b.Loop() {
				byHand += timeAfterEdit(b, repo, c.byHand)
				byFlow += timeAfterEdit(b, repo, verify)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(byHand/float64(b.N), "s-by-hand")
			b.ReportMetric(byFlow/byHand, "x-by-hand")
			b.ReportMetric(first/(byHand/float64(b.N)), "x-first-run")
		})
	}
}
