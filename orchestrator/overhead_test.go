package orchestrator_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

// BenchmarkStepOverhead times a whole run of 50 model steps against a server that answers at once.
// The baseline sends the same requests with the bare client, and the difference is flow's own.
func BenchmarkStepOverhead(b *testing.B) {
	const steps = 50
	for name, call := range map[string]func(step int) modeltest.Reply{
		"read": func(step int) modeltest.Reply {
			return modeltest.Call("read_file", object{"path": "a.txt", "start_line": step + 1, "end_line": step + 100})
		},
		"write": func(step int) modeltest.Reply {
			return modeltest.Call("write_file", object{"path": "b.txt", "content": fmt.Sprint(step)})
		},
	} {
		b.Run(name, func(b *testing.B) {
			workspace := testkit.NewRepo(b, testkit.Files{"flow.yml": policy, "a.txt": strings.Repeat("a line of a source file\n", 200)}).Open()
			server := modeltest.New(b, func(request modeltest.Request) modeltest.Reply {
				if request.Step() == steps-1 {
					return giveUp
				}
				return call(request.Step())
			})
			client := server.Model()
			var whole, bare time.Duration
			for b.Loop() {
				began := time.Now()
				outcome, err := orchestrator.Run(b.Context(), workspace, orchestrator.Options{Task: trivial, Team: roles.Settings{Model: client}})
				if whole += time.Since(began); err != nil || outcome.Usage[0].Steps != steps {
					b.Fatalf("%+v, %v", outcome, err)
				}
				requests := server.Requests()
				began = time.Now()
				for _, sent := range requests[len(requests)-steps:] {
					if _, err := client.Complete(b.Context(), model.Request{System: sent.System, Messages: sent.Messages, Tools: sent.Tools}); err != nil {
						b.Fatal(err)
					}
				}
				bare += time.Since(began)
			}
			perStep := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N*steps) }
			b.ReportMetric(perStep(whole-bare), "overhead-ms/step")
			b.ReportMetric(perStep(bare), "baseline-ms/step")
		})
	}
}
