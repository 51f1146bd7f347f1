package lab

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

const (
	exitCannotExecute = 126
	exitNotFound      = 127
)

func classify(gate config.Gate, record evidence.Record, report facts.Report, edited []string) (evidence.Outcome, string) {
	lastLine := plain.Line(report.Tail[strings.LastIndexByte(strings.TrimSpace(report.Tail), '\n')+1:], 200)
	testsRed := report.Counts != nil && report.Counts.Failed > 0 || len(report.Broken) > 0 ||
		slices.ContainsFunc(report.Tests, func(t facts.Test) bool { return t.Status == facts.Failed || t.Status == facts.Unfinished })
	noTests := report.Counts != nil && report.Counts.Passed == 0 && !testsRed && !report.CutShort
	switch {
	case record.TimedOut:
		return evidence.TimedOut, timeoutHint(record, report, lastLine)
	case record.Incomplete || record.Interrupted:
		return evidence.CouldNotRun, "its output could not be captured to the end"
	case record.ExitCode != 0 && !testsRed && (report.Missing != "" || record.ExitCode == exitNotFound || record.ExitCode == exitCannotExecute):
		problem := cmp.Or(report.Missing, lastLine)
		if record.ExitCode == exitNotFound || strings.Contains(problem, "not found") {
			problem += " (PATH=" + plain.Head(os.Getenv("PATH"), 300) + ")"
		}
		return evidence.CouldNotRun, problem
	case gate.Kind == config.KindTest && noTests && (record.ExitCode == 0 || report.Counts.Skipped == 0 && !hasErrors(report)):
		return evidence.NoTests, ""
	case record.ExitCode != 0 || report.FailsSilently:
		return evidence.Failed, ""
	case (gate.Kind == config.KindTest || gate.Kind == config.KindCheck) && (testsRed || report.CutShort):
		// The summary outranks an exit status that was swallowed.
		return evidence.Failed, ""
	case len(edited) > 0:
		return evidence.ChangedTree, plain.List(edited, 5)
	}
	return evidence.Passed, ""
}

func hasErrors(report facts.Report) bool {
	return slices.ContainsFunc(report.Diagnostics, func(d facts.Diagnostic) bool { return !d.Warning })
}

func timeoutHint(record evidence.Record, report facts.Report, lastLine string) string {
	hint := "stopped after " + plain.Duration(record.Ended.Sub(record.Started))
	switch {
	case report.Watching || report.Counts != nil && !report.CutShort && !report.Partial && len(report.Subtotals) > 0:
		return hint + "; if it stays in watch mode after its totals, give it the runner's flag for a single run"
	case lastLine != "":
		return fmt.Sprintf("%s; its last line, which may be a prompt, was %q", hint, lastLine)
	}
	return hint + " with no output"
}

// edits lists what else a gate changed in the tree.
func (l *Lab) edits(ctx context.Context, gate config.Gate, record evidence.Record) ([]string, error) {
	changes, err := l.workspace.Changes(ctx, record.TreeBefore, record.TreeAfter)
	var edited []string
	for _, change := range changes {
		if !work.IsGateOutput(gate, change) {
			edited = append(edited, change.Path)
		}
	}
	return edited, err
}
