package facts

import (
	"time"

	"github.com/flow/flow/evidence"
)

// A Status is how one test ended.
type Status string

// The statuses. Expected failures, todo and pending tests count as Skipped.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
	// Unfinished began and never ended.
	Unfinished Status = "unfinished"
	// Listed was named by a listing and not run. With no Name it stands for a whole suite or file.
	Listed Status = "listed"
)

// A Test is one test's result. Suite and Name together identify it, and are the same in any
// checkout of the repository.
type Test struct {
	// Suite is the package, file, class or binary, if the runner names one.
	Suite string `json:"suite,omitempty"`
	// Name is the runner's own spelling, with the names of enclosing tests or groups.
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Parent marks a test that has subtests in the report.
	Parent bool `json:"parent,omitempty"`
	// Message is the failure's text, or the reason for a skip, within 2 kB.
	Message string `json:"message,omitempty"`
	// File is relative to the repository's root.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Took is zero if unknown. It serves only to plan later runs.
	Took time.Duration `json:"-"`
}

// A Diagnostic is one finding of a linter, type checker or compiler.
type Diagnostic struct {
	// File is relative to the repository's root.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Message string `json:"message"`
	// Warning marks a finding that does not by itself fail the command.
	Warning bool `json:"warning,omitempty"`
}

// A BrokenSuite failed without running all of its tests: it did not compile or load, or it crashed.
type BrokenSuite struct {
	// Suite is spelled as in Test, or is empty if the whole run is affected.
	Suite   string `json:"suite,omitempty"`
	File    string `json:"file,omitempty"`
	Message string `json:"message,omitempty"`
}

// A Report is all that could be read from one command's output.
type Report struct {
	// Runners names the test runners that were recognised.
	Runners []string `json:"runners,omitempty"`
	// Counts is nil if no runner was recognised. It agrees with the runners' own totals.
	Counts *evidence.TestCounts `json:"counts,omitempty"`
	// Subtotals has the totals of each suite or run that printed its own.
	Subtotals []evidence.TestCounts `json:"subtotals,omitempty"`
	Tests     []Test                `json:"tests,omitempty"`
	// Partial means that Tests does not name every test that ran, so absence from it shows nothing.
	Partial bool          `json:"partial,omitempty"`
	Broken  []BrokenSuite `json:"broken,omitempty"`
	// CutShort means that a runner began and never reached its summary.
	CutShort bool `json:"cut_short,omitempty"`
	// Replayed means that the runner printed results from its own cache in place of running.
	Replayed    bool         `json:"replayed,omitempty"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	// TooManyDiagnostics means that Diagnostics holds only the first of them.
	TooManyDiagnostics bool `json:"too_many_diagnostics,omitempty"`
	// FailsSilently means that the output reports findings of a tool that exits 0 regardless, like gofmt -l.
	FailsSilently bool `json:"fails_silently,omitempty"`
	// Missing says what kept the command from running at all, such as `ruff: not found`.
	Missing string `json:"missing,omitempty"`
	// Watching means that the output shows a watch mode.
	Watching bool `json:"watching,omitempty"`
	// Tail is the cleaned end of the output, within 2 kB.
	Tail string `json:"tail,omitempty"`
}
