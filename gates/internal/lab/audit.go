package lab

import (
	"context"
	"fmt"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

// Audit holds a run against its record, with no checkout at hand. It returns how the two disagree, or "".
// The scripts are those that the gate's command calls. With asTyped it ran as no gate, as for [Reread].
func Audit(ctx context.Context, records evidence.Records, gate config.Gate, scripts string, run facts.Run, asTyped bool) (string, error) {
	result := run.Result
	if result.Evidence == "" {
		hadNothingToRun := result.Selected != nil && result.Outcome == evidence.NoTests
		notStarted := slices.Contains([]evidence.Outcome{evidence.CouldNotRun, evidence.Deferred, evidence.NotRun}, result.Outcome)
		if !notStarted && !hadNothingToRun || result.Tests != nil {
			return fmt.Sprintf("is said to have %s, with no record", result.Outcome), nil
		}
		return "", nil
	}
	record, err := records.Record(ctx, result.Evidence)
	switch {
	case err != nil:
		return "", err
	case record.ExitCode != result.ExitCode:
		return fmt.Sprintf("is said to have exited with %d, and %s has %d", result.ExitCode, record.ID, record.ExitCode), nil
	case record.TreeBefore != run.Tree || record.Scratch != run.Scratch:
		return fmt.Sprintf("is said to have run on the tree %s, and %s ran on other files", run.Tree.Short(), record.ID), nil
	case result.Command != gate.Run || result.Selected == nil && !isAdjusted(record.Command, gate.Run) ||
		path.Clean(record.Dir) != path.Clean(gate.Dir):
		return fmt.Sprintf("is said to be %q, and %s ran %q in %s", plain.Line(gate.Run, 200), record.ID, plain.Line(record.Command, 200), record.Dir), nil
	case !reflect.DeepEqual(result.Tests, run.Report.Counts):
		return "has two different counts", nil
	}
	// Which runner a package script starts is in the checkout. Its body stands in for that.
	var problem string
	if result.Selected != nil && gate.Select != "" {
		gate.Run = record.Command
	}
	for _, line := range slices.Compact([]string{gate.Run, strings.TrimSpace(gate.Run + "\n" + scripts)}) {
		hinted := gate
		hinted.Run = line
		report, masked, err := readAlone(ctx, records, hinted, record, asTyped)
		if err != nil {
			return "", err
		} else if problem = disagreement(gate, scripts, run, record, report, masked); problem == "" {
			break
		}
	}
	return problem, nil
}

// readAlone also says whether anything is masked in the command or its output.
func readAlone(ctx context.Context, records evidence.Records, gate config.Gate, record evidence.Record, asTyped bool) (
	report facts.Report, masked bool, err error,
) {
	// The gate is a stranger's, and must not point the parser at files here.
	gate.Dir, gate.Report = "", ""
	invocation := all.Ecosystems().Results().Prepare(gate, os.DevNull)
	if asTyped {
		invocation.AsTyped()
	}
	output, err := records.Open(ctx, record.Output)
	if err != nil {
		return report, false, err
	}
	defer output.Close()
	masked = strings.Contains(gate.Run, mask.Marker)
	invocation.Rewrite = func(line string) string {
		masked = masked || strings.Contains(line, mask.Marker)
		return line
	}
	report, err = invocation.Read(output)
	return report, masked, err
}

// MayUseReportFile reports whether a run's tests may have been read from a file, which no record keeps.
func MayUseReportFile(gate config.Gate, scripts string, run facts.Run) bool {
	return slices.Contains(run.Report.Runners, "JUnit XML") || all.Ecosystems().Results().ReportFiles(gate, scripts) != nil
}

func disagreement(gate config.Gate, scripts string, run facts.Run, record evidence.Record, report facts.Report, masked bool) string {
	said, counts := run.Result.Outcome, run.Report.Counts
	// Whether a module is absent or the project's own is read with the help of the checkout.
	failedAtOnce := record.ExitCode != 0 && !anyPassed(report) && !anyPassed(run.Report)
	if failedAtOnce && report.Missing != run.Report.Missing && (said == evidence.Failed || said == evidence.CouldNotRun) {
		return ""
	}
	if MayUseReportFile(gate, scripts, run) || masked && run.Obscured {
		if report.Counts != nil && report.Counts.Failed > 0 && (counts == nil || counts.Failed == 0) {
			return fmt.Sprintf("is said to have no failing test, and the output of %s has %s", record.ID, report.Counts)
		}
		report = run.Report
	} else if !reflect.DeepEqual(report.Counts, counts) {
		return fmt.Sprintf("is said to have %s, and the output of %s has %s", describeCounts(counts), record.ID, describeCounts(report.Counts))
	} else if !sameTests(redTests(report), redTests(run.Report), masked) {
		return fmt.Sprintf("names other failing tests than the output of %s", record.ID)
	}
	// Only the checkout shows what is missing, and whether a bare file name is a formatter's finding.
	report.Missing, report.FailsSilently = run.Report.Missing, report.FailsSilently || run.Report.FailsSilently
	shown, _ := classify(gate, record, report, nil)
	if said != shown && (said != evidence.ChangedTree || shown != evidence.Passed) && (said != evidence.Flaky || shown != evidence.Failed) {
		return fmt.Sprintf("is said to have the outcome %s, and %s shows %s", said, record.ID, shown)
	}
	return ""
}

func anyPassed(report facts.Report) bool { return report.Counts != nil && report.Counts.Passed > 0 }

func describeCounts(counts *evidence.TestCounts) string {
	if counts == nil {
		return "no counts"
	}
	return counts.String()
}

// redTests gives the last word of each name, since a name may start with the path of a checkout.
func redTests(report facts.Report) (names []string) {
	for _, test := range report.Tests {
		if test.Status == facts.Failed || test.Status == facts.Unfinished {
			names = append(names, test.Name[strings.LastIndexAny(test.Name, `/\`)+1:])
		}
	}
	slices.Sort(names)
	return names
}

// sameTests allows for masked names, and in masked output for lines that can no longer be read.
func sameTests(shown, said []string, masked bool) bool {
	if slices.Equal(shown, said) {
		return true
	}
	for _, name := range shown {
		i := slices.Index(said, name)
		if i < 0 {
			i = slices.IndexFunc(said, func(other string) bool { return mask.Fits(name, other) })
		}
		if i < 0 {
			return false
		}
		said = slices.Delete(said, i, i+1)
	}
	return len(said) == 0 || masked && !slices.ContainsFunc(said, func(name string) bool { return !strings.Contains(name, mask.Marker) })
}

// isAdjusted reports whether a line is the declared command, but for the flags by which flow makes runners name their tests.
func isAdjusted(line, declared string) bool {
	words := func(line string) []string {
		return slices.DeleteFunc(strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>", r) }),
			func(word string) bool { return word == "-q" || word == "--quiet" })
	}
	wanted := words(declared)
	for _, word := range words(strings.Replace(line, results.MeasuringPrefix, "", 1)) {
		adds := func(e eco.Ecosystem) bool { return e.Results.AddedWords.Has(word) }
		if len(wanted) > 0 && (word == wanted[0] || !strings.HasPrefix(word, "-") && mask.Fits(word, wanted[0])) {
			wanted = wanted[1:]
		} else if !strings.HasPrefix(word, "-") && !slices.ContainsFunc(all.Ecosystems(), adds) {
			return false
		}
	}
	return len(wanted) == 0
}
