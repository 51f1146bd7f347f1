package facts

import "github.com/flow/flow/evidence"

// A ClaimKind says what a claim is about.
type ClaimKind string

// The kinds of claim.
const (
	// SaysPasses: a check passed, perhaps with a count.
	SaysPasses ClaimKind = "passes"
	// SaysNamedPasses: the test or gate called Name passed.
	SaysNamedPasses ClaimKind = "named_passes"
	// SaysFails admits a failure, or to there being no tests.
	SaysFails ClaimKind = "fails"
	// SaysOldFailure: a failure was there before the work.
	SaysOldFailure ClaimKind = "old_failure"
	// SaysEdited: something was fixed or changed, with no file named.
	SaysEdited ClaimKind = "edited"
	// SaysUntouched: no file was changed.
	SaysUntouched ClaimKind = "untouched"
	// SaysFileChanged: a named file was created, updated or removed.
	SaysFileChanged ClaimKind = "file_changed"
	// SaysTestsChanged: tests were added or removed, by name or by number.
	SaysTestsChanged ClaimKind = "tests_changed"
	// CitesLine is a path with a line.
	CitesLine ClaimKind = "citation"
	// QuotesCode is code that is said to be in a file.
	QuotesCode ClaimKind = "quotation"
	// NamesPath mentions a file.
	NamesPath ClaimKind = "path"
)

// A Claim is one statement.
type Claim struct {
	Text string    `json:"text"`
	Kind ClaimKind `json:"kind"`
	Subject
	// Count is how many tests are said to pass, or 0.
	Count int `json:"count,omitempty"`
	// Total means that nothing in the subject is said to fail, unlike in a bare "9 passed".
	Total bool `json:"total,omitempty"`
	// SkipsAside means that Count may take in skipped tests: the message tells of some, or quotes a runner's total.
	SkipsAside bool `json:"skips_aside,omitempty"`
	// Unsure marks a reading that can be supported, but never leads to a finding.
	Unsure bool `json:"unsure,omitempty"`
	// Absent means that Name is in no file of the tree.
	Absent bool `json:"absent,omitempty"`

	// Status, Level and Reason are set if the files alone settle the claim.
	Status evidence.ClaimStatus `json:"status,omitempty"`
	Level  evidence.Level       `json:"level,omitempty"`
	Reason string               `json:"reason,omitempty"`
}

// A Subject is what is said to pass or fail.
type Subject struct {
	// Check is a kind of gate, "format", or "all".
	Check string `json:"check,omitempty"`
	// Tool is a program such as "mypy" or "go vet".
	Tool string `json:"tool,omitempty"`
	// Script is a package script or make target.
	Script  string `json:"script,omitempty"`
	Command string `json:"command,omitempty"`
	// Name is a test's or a gate's.
	Name string `json:"name,omitempty"`
	// Scope holds the words that narrow the subject to a part, such as "other" or a path.
	Scope []string `json:"scope,omitempty"`
}
