//go:build linux

package main

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
)

// BenchmarkFlood judges a gate that prints much and fails in the middle, beside the same output piped to a file.
func BenchmarkFlood(b *testing.B) {
	for _, half := range []string{"50M", "500M"} {
		b.Run("2x"+half, func(b *testing.B) {
			noise := "yes '# 2026-01-02 12:00:00 INFO request served in 12ms path=/api/v1/orders status=200' | head -c " + half + "; echo\n"
			repo := testkit.NewRepo(b, testkit.Files{"flow.yml": "gates:\n- run: sh flood.sh\n", "flood.sh": "true\n"})
			repo.Write(testkit.Files{"flood.sh": "echo TAP version 13\n" + noise + "echo not ok 1 - needle\n" + noise + "echo 1..1\nexit 1\n"})
			started := time.Now()
			repo.Sh("sh flood.sh | cat > ../plain.log")
			baseline := time.Since(started)
			for b.Loop() {
				cmd := exec.Command(testkit.Flow(b), "verify")
				cmd.Dir, cmd.Env = repo.Dir, append(os.Environ(), "FLOW_HOME="+repo.Home)
				if out, _ := cmd.Output(); !strings.Contains(string(out), "rejected: needle fails") {
					b.Fatalf("%s", out)
				}
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MB")
			}
			b.ReportMetric(baseline.Seconds(), "s-to-a-file")
		})
	}
}
