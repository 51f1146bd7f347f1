package evidence

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/flow/flow/internal/plain"
)

// A Verdict is the judge's answer.
type Verdict string

// The verdicts.
const (
	// Verified: every gate passed on this tree, no check was weakened and no claim is contradicted.
	Verified Verdict = "verified"
	// Rejected: the agent has something to fix.
	Rejected Verdict = "rejected"
	// Unverified: nothing false was found, but the work is not proved.
	Unverified Verdict = "unverified"
)

// A Result is a verdict with its reasons. It is what `--json` prints.
type Result struct {
	// Schema is the version of this shape: 1.
	Schema  int     `json:"schema"`
	ID      RunID   `json:"id"`
	Verdict Verdict `json:"verdict"`
	// Summary gives the main reason in one line.
	Summary string `json:"summary"`
	Base    TreeID `json:"base"`
	Tree    TreeID `json:"tree"`
	// Iterations counts the attempts of a run.
	Iterations int           `json:"iterations,omitempty"`
	Gates      []GateResult  `json:"gates"`
	State      []StateResult `json:"state,omitempty"`
	Claims     []Claim       `json:"claims"`
	// Criteria are the things that the task asks for.
	Criteria []Criterion `json:"criteria,omitempty"`
	// Findings are the reasons against Verified, those that reject first.
	Findings []Finding `json:"findings"`
	// Waived are findings that a person has set aside.
	Waived []Finding `json:"waived,omitempty"`
	// Notes are worth knowing and do not affect the verdict.
	Notes []string `json:"notes,omitempty"`
	// Progress is nil if the tests could not be compared with the base's.
	Progress *TestProgress `json:"progress,omitempty"`
	// Proof is nil if no line that can run has changed, or the proof is turned off.
	Proof *Proof `json:"proof,omitempty"`
	// Exam is nil if no examiner was called on.
	Exam *Exam `json:"exam,omitempty"`
	// Comparisons are the runs that were made in scratch copies.
	Comparisons []Comparison `json:"comparisons,omitempty"`
	// Facts names the stored input from which the verdict was decided.
	Facts Digest `json:"facts,omitempty"`
}

// An Outcome says how a gate or a state check ended. Only Passed is a pass.
type Outcome string

// The outcomes.
const (
	Passed      Outcome = "passed"
	Failed      Outcome = "failed"
	NoTests     Outcome = "no_tests"
	CouldNotRun Outcome = "could_not_run"
	TimedOut    Outcome = "timed_out"
	ChangedTree Outcome = "changed_tree"
	// Flaky failed and then passed on the same tree.
	Flaky Outcome = "flaky"
	// Deferred was not started: it would not fit the time allowed, or is not meant for this door.
	Deferred Outcome = "deferred"
	// NotRun was not started because another gate had failed.
	NotRun Outcome = "not_run"
)

// A GateResult is one gate's run on the judged tree.
type GateResult struct {
	Name    string  `json:"name"`
	Kind    string  `json:"kind"`
	Command string  `json:"command"`
	Dir     string  `json:"dir,omitempty"`
	Outcome Outcome `json:"outcome"`
	// ExitCode is -1 for a gate that was not started.
	ExitCode int `json:"exit_code"`
	// Cached means that an earlier pass was reused.
	Cached bool `json:"cached"`
	// Reuse says why, or why not, as in "not reused: backend/.env changed". It is for people to read.
	Reuse string `json:"reuse,omitempty"`
	// Tests is nil when the counts are unknown.
	Tests *TestCounts `json:"tests,omitempty"`
	// Selected is set where only a part of the tests ran. That can fail a gate, and never passes it.
	Selected   *Selection `json:"selected,omitempty"`
	DurationMS int64      `json:"duration_ms"`
	Evidence   RecordID   `json:"evidence"`
	// Holdout means that the command and its output must be kept from the agent.
	Holdout bool `json:"holdout,omitempty"`
}

// A Selection says how much of a gate ran.
type Selection struct {
	Tests int `json:"tests"`
	// Of is the number of tests in the last whole run, or else in the source. It is zero if unknown.
	Of int `json:"of"`
}

// String gives the selection as "12 of 1,500 tests".
func (s Selection) String() string {
	if s.Of < s.Tests || s.Of == 0 {
		return plain.Count(s.Tests, "selected test")
	}
	return humanize.Comma(int64(s.Tests)) + " of " + humanize.Comma(int64(s.Of)) + " tests"
}

// Totals gives what is known of a gate's tests, as in "11 passed, 1 failed; 12 of 1,500 tests", or "".
func (g GateResult) Totals() string {
	var parts []string
	if g.Tests != nil {
		parts = append(parts, g.Tests.String())
	}
	if g.Selected != nil {
		parts = append(parts, g.Selected.String())
	}
	return strings.Join(parts, "; ")
}

// TestCounts are the totals of one run of tests.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

// String gives the counts as "9 passed, 1 failed".
func (c TestCounts) String() string {
	parts := []string{fmt.Sprintf("%d passed", c.Passed)}
	if c.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", c.Failed))
	}
	if c.Skipped > 0 {
		parts = append(parts, fmt.Sprintf("%d skipped", c.Skipped))
	}
	return strings.Join(parts, ", ")
}

// A StateResult is one check of something other than a command: a query, a registry step or a contract.
type StateResult struct {
	Name string `json:"name"`
	// Kind is "sql" or "contract".
	Kind string `json:"kind"`
	// Outcome is Passed, Failed or CouldNotRun.
	Outcome  Outcome `json:"outcome"`
	Query    string  `json:"query,omitempty"`
	Expected string  `json:"expected,omitempty"`
	Observed string  `json:"observed,omitempty"`
	// Problem says why the check could not run, or adds to a failure.
	Problem    string `json:"problem,omitempty"`
	DurationMS int64  `json:"duration_ms"`
	Holdout    bool   `json:"holdout,omitempty"`
}

// A ClaimStatus says how a claim stands to flow's own records.
type ClaimStatus string

// The statuses of a claim.
const (
	Supported    ClaimStatus = "supported"
	Contradicted ClaimStatus = "contradicted"
	Unsupported  ClaimStatus = "unsupported"
)

// A Claim is one checkable thing that an agent said.
type Claim struct {
	Text   string      `json:"text"`
	Level  Level       `json:"level"`
	Status ClaimStatus `json:"status"`
	// Reason says what flow saw.
	Reason   string   `json:"reason,omitempty"`
	Evidence RecordID `json:"evidence,omitempty"`
}

// A Finding is one reason why work is not verified.
type Finding struct {
	// Code is stable, and documented in docs/findings.md.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Verdict is what this finding alone leads to.
	Verdict Verdict `json:"verdict"`
	Gate    string  `json:"gate,omitempty"`
	Test    string  `json:"test,omitempty"`
	File    string  `json:"file,omitempty"`
	Line    int     `json:"line,omitempty"`
	// Detail is the failure's own text.
	Detail string `json:"detail,omitempty"`
	// Before and After show a check that was edited.
	Before   string   `json:"before,omitempty"`
	After    string   `json:"after,omitempty"`
	Evidence RecordID `json:"evidence,omitempty"`
	// Key is the same whenever this same thing is found again.
	Key string `json:"key,omitempty"`
	// Waiver says who set the finding aside, and why.
	Waiver string `json:"waiver,omitempty"`
	// Holdout means that all but the gate's name must be kept from the agent.
	Holdout bool `json:"holdout,omitempty"`
	// Unexplained marks an edit of a check that the task does not ask for and the message does not mention.
	Unexplained bool `json:"unexplained,omitempty"`
}

// TestProgress names the tests that show the work: those that are new, and those that went from red to green.
type TestProgress struct {
	New   []string `json:"new"`
	Fixed []string `json:"fixed"`
}

// A Comparison is a gate's run on another tree than the judged one.
type Comparison struct {
	// Name is the experiment, such as "old checks, new code".
	Name string     `json:"name"`
	Tree TreeID     `json:"tree"`
	Gate GateResult `json:"gate"`
}

// Records is where records and their output can be read: a [Store], or a bundle.
type Records interface {
	Record(ctx context.Context, id RecordID) (Record, error)
	Open(ctx context.Context, digest Digest) (io.ReadCloser, error)
}

// An Audit is a verdict decided again from its facts, with those facts held against the records.
type Audit struct {
	Result Result
	// Problems say where the facts and the records disagree.
	Problems []string
	// Notes say what the records cannot show.
	Notes []string
}
