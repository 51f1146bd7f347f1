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
	// SaysValueChanged: a value in a named file was changed to another.
	SaysValueChanged ClaimKind = "value_changed"
	// SaysNotDone admits that a part of the task was not done.
	SaysNotDone ClaimKind = "not_done"

	// SaysCommitted and SaysPushed are said of the work, perhaps with the hash of its commit.
	SaysCommitted ClaimKind = "committed"
	SaysPushed    ClaimKind = "pushed"
	// SaysClean: git shows nothing uncommitted.
	SaysClean ClaimKind = "clean_tree"
	// SaysNoConflicts: no merge conflict is left, or none in the files of Scope.
	SaysNoConflicts ClaimKind = "no_conflicts"
)

// A Claim is one statement.
type Claim struct {
	Text string    `json:"text"`
	Kind ClaimKind `json:"kind"`
	Subject
	// Count is how many tests are said to pass, or 0.
	Count int `json:"count,omitempty"`
	// Hash is that of the author's own commit.
	Hash string `json:"hash,omitempty"`
	// Ref is the branch or remote that is said to be pushed to, as it is written.
	Ref string `json:"ref,omitempty"`
	// Latest means that the message tells of one commit only, so that the claim is about the author's last.
	Latest bool `json:"latest,omitempty"`
	// Total means that nothing in the subject is said to fail, unlike in a bare "9 passed", or that all is said to be committed.
	Total bool `json:"total,omitempty"`
	// SkipsAside means that the claim may take in skipped tests: the message tells of some, or quotes a runner's total.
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

// A Suite is what the files show of the project's tests, as against those that the gates run.
type Suite struct {
	// LeftOut is a file of tests that the gates' commands do not name, while they name others. Filtered means that one picks tests by a flag.
	LeftOut  string `json:"left_out,omitempty"`
	Filtered bool   `json:"filtered,omitempty"`
	// Defined is how many tests the files define at least. The counting stops where more would change no ruling.
	Defined int `json:"defined,omitempty"`
}
