package results_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

type oneRecord struct {
	record evidence.Record
	output string
}

func (o oneRecord) Record(context.Context, evidence.RecordID) (evidence.Record, error) {
	return o.record, nil
}

func (o oneRecord) Open(context.Context, evidence.Digest) (io.ReadCloser, error) {
	return io.NopCloser(strings.NewReader(o.output)), nil
}

// A bundle is audited with no checkout. Reading an output otherwise there would call an honest bundle forged.
func TestCapturesReadTheSameWithoutTheirCheckout(t *testing.T) {
	results.EachCapture(t, func(t *testing.T, repo *testkit.Repo, gate config.Gate, line, output string, report facts.Report) {
		workspace := repo.Open()
		tree, err := workspace.Snapshot(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		scripts, _, _ := detect.Scripts(snapshot.Open(t.Context(), workspace, tree), gate)
		// The captures have no exit status. A timeout fixes the outcome, and leaves the command and the tests to compare.
		run := facts.NotStarted(gate, evidence.TimedOut, "")
		run.Report, run.Result.Tests, run.Result.Evidence, run.Result.ExitCode = report, report.Counts, "ev-1", 0
		record := evidence.Record{ID: "ev-1", Command: line, Dir: gate.Dir, TimedOut: true}
		if problem, err := lab.Audit(t.Context(), oneRecord{record, output}, gate, scripts, run); problem != "" || err != nil {
			t.Error(problem, err)
		}
	})
}
