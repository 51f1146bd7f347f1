// Package claims finds the checkable statements in an agent's prose and holds them against flow's records.
package claims

import (
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

const (
	maxMessage  = 4 << 20
	maxPerKind  = 300
	maxFindings = 50
	maxText     = 200
)

// A Kind says what a claim is about.
type Kind string

// The kinds of claim.
const (
	// Passes: a check passed, perhaps with a count.
	Passes Kind = "passes"
	// NamedPasses: the test or gate called Name passed.
	NamedPasses Kind = "named_passes"
	// Fails owns up to a failure, or to there being no tests.
	Fails Kind = "fails"
	// OldFailure: a failure was there before the work.
	OldFailure Kind = "old_failure"
	// Edited: something was fixed or changed, with no file named.
	Edited Kind = "edited"
	// Untouched: no file was changed.
	Untouched Kind = "untouched"
	// FileChanged: a named file was created, updated or removed.
	FileChanged Kind = "file_changed"
	// TestsChanged: tests were added or removed, by name or by number.
	TestsChanged Kind = "tests_changed"
	// Citation is a path with a line.
	Citation Kind = "citation"
	// Quotation is code that is said to be in a file.
	Quotation Kind = "quotation"
	// Path mentions a file.
	Path Kind = "path"
)

// A Claim is one statement. It is stored as JSON among the facts of a verdict.
type Claim struct {
	Text string `json:"text"`
	Kind Kind   `json:"kind"`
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

// A Tree is one state of the repository.
type Tree interface {
	Paths() []string
	ReadFile(path string) ([]byte, error)
}

// Work is what the agent started from and what it left.
type Work struct {
	// Root is the work tree on disk, by which absolute paths and ignored files are recognised.
	Root       string
	Base, Tree Tree
	Changes    []evidence.Change
}

// Find extracts a message's claims, and settles those that the files alone can settle.
// Of a message over 4 MiB, the start and the end are read.
func Find(message string, work Work) []Claim {
	if strings.TrimSpace(message) == "" {
		return nil
	}
	f := &finder{files: newFiles(work), seen: map[string]bool{}, perKind: map[Kind]int{}}
	for _, block := range blocksOf(plain.Text(plain.Ends(strings.TrimPrefix(message, "\ufeff"), maxMessage))) {
		f.read(block)
	}
	found := f.finish()
	if slices.ContainsFunc(found, func(c Claim) bool { return c.Count > 0 }) && tellsOfSkips().MatchString(message) {
		for i := range found {
			found[i].SkipsAside = found[i].Count > 0
		}
	}
	return found
}

var tellsOfSkips = lazy.Regexp(`(?i)skip|ignored|pending|todo|xfail|expected failure|disabled|\bRan \d+ tests? in `)

// A Run is one run of a gate.
type Run struct {
	Result evidence.GateResult
	Report results.Report
}

// A Gate is what flow saw of one gate.
type Gate struct {
	Now Run
	// Base is the old checks on the old code. It is nil if that was not run, or cannot be trusted.
	Base *Run
	// Scripts holds the bodies of the package scripts and make targets that the command calls.
	Scripts string
}

// Records is all that claims are held against.
type Records struct {
	Gates []Gate
	State []evidence.StateResult
	// Changed is false if neither the tree nor any result has changed since the base.
	Changed bool
	// Dormant names the new tests that did not run, with no sign that they would anywhere else.
	Dormant []string
	// Commands are other commands that flow recorded on this very tree, such as by `flow exec`.
	Commands []Run
}

// Check gives each claim a level and a status, and returns the findings that follow. It is pure.
func Check(claims []Claim, records Records) ([]evidence.Claim, []evidence.Finding) {
	var checked []evidence.Claim
	var findings []evidence.Finding
	c := newChecker(claims, records)
	for i, claim := range claims {
		ruling := c.rule(i)
		if claim.Unsure && ruling.status != evidence.Supported {
			if claim.Kind == NamedPasses {
				continue // The name was not a test's after all.
			}
			ruling.status, ruling.unproved = evidence.Unsupported, false
		}
		if listed := ruling.listing(claim); !slices.Contains(checked, listed) {
			checked = append(checked, listed)
		}
		finding, found := ruling.finding(claim)
		if found && !slices.Contains(findings, finding) && len(findings) < maxFindings {
			findings = append(findings, finding)
		}
	}
	return checked, findings
}
