package results_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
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
	eachCapture(t, func(t *testing.T, repo *testkit.Repo, gate config.Gate, line, output string, report facts.Report) {
		workspace := repo.Open()
		tree, err := workspace.Snapshot(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		scripts, _, _ := all.Ecosystems().Detect().Scripts(snapshot.Open(t.Context(), workspace, tree), gate)
		// The captures have no exit status. A timeout fixes the outcome, and leaves the command and the tests to compare.
		run := facts.NotStarted(gate, evidence.TimedOut, "")
		run.Report, run.Result.Tests, run.Result.Evidence, run.Result.ExitCode = report, report.Counts, "ev-1", 0
		record := evidence.Record{ID: "ev-1", Command: line, Dir: gate.Dir, TimedOut: true}
		if problem, err := lab.Audit(t.Context(), oneRecord{record, output}, gate, scripts, run, false); problem != "" || err != nil {
			t.Error(problem, err)
		}
	})
}

// eachCapture reads every saved output as the judge does, in a checkout of its project.
func eachCapture(t *testing.T, visit func(t *testing.T, repo *testkit.Repo, gate config.Gate, line, output string, report facts.Report)) {
	repos := map[string]*testkit.Repo{}
	for _, c := range captures {
		if repos[c.project] == nil {
			repos[c.project] = testkit.NewRepo(t, projectFiles(t, c.project))
		}
		t.Run(c.name, func(t *testing.T) {
			raw, err := os.ReadFile(filepath.Join("testdata", "captures", c.name+".out"))
			must(t, err)
			repo := repos[c.project]
			inv, output := prepare(t, c.gate(), repo.Dir), strings.ReplaceAll(string(raw), capturedRoot, repo.Dir)
			visit(t, repo, c.gate(), inv.Line, output, read(t, inv, output))
		})
	}
}
