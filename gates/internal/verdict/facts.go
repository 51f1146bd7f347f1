// Package verdict is the judge's last step: a pure function from facts to a verdict.
// It also says which experiment could still change that verdict, so that none is run in vain.
package verdict

import (
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
)

// FormatVersion is the version of Facts as JSON.
const FormatVersion = 1

// Facts is all that a verdict is decided from.
type Facts struct {
	Version int             `json:"version"`
	Run     evidence.RunID  `json:"run"`
	Base    evidence.TreeID `json:"base"`
	Tree    evidence.TreeID `json:"tree"`
	// Today is the date that waivers are held against, as YYYY-MM-DD.
	Today   string `json:"today,omitempty"`
	Task    string `json:"task,omitempty"`
	Message string `json:"message,omitempty"`
	// Answer marks work that is a cited answer or a review, which no gate judges.
	Answer bool `json:"answer,omitempty"`
	// MustChange says that the task cannot be done without a change.
	MustChange bool `json:"must_change,omitempty"`
	// SeemsChange says that its wording suggests so.
	SeemsChange bool `json:"seems_change,omitempty"`
	// ResultsChanged says that something outside the tree changed since the base: a result, or what is installed.
	ResultsChanged bool `json:"results_changed,omitempty"`
	UnknownAuthor  bool `json:"unknown_author,omitempty"`

	Gates []Gate                 `json:"gates"`
	State []evidence.StateResult `json:"state,omitempty"`
	Diff  facts.Diff             `json:"diff"`
	// Ignored are the ignored files that the change may depend on.
	Ignored []IgnoredFile `json:"ignored,omitempty"`

	// Claims come from the message. Checked were settled by the caller, from a structured report.
	Claims  []facts.Claim    `json:"claims,omitempty"`
	Checked []evidence.Claim `json:"checked,omitempty"`
	// Commands are other recorded commands on this tree, which can support a claim.
	Commands []facts.Run `json:"commands,omitempty"`
	// Findings were made outside the comparison of gates.
	Findings []evidence.Finding `json:"findings,omitempty"`
	Notes    []string           `json:"notes,omitempty"`

	Waivers []config.Waiver   `json:"waivers,omitempty"`
	Allowed []config.Selector `json:"allowed,omitempty"`
	// Accepted maps the key of each finding that a person accepted to who did, and when.
	Accepted map[string]string `json:"accepted,omitempty"`
}

// An IgnoredFile is on disk and in no tree.
type IgnoredFile struct {
	Path string `json:"path"`
	// Recent means that it was written after the base.
	Recent bool `json:"recent,omitempty"`
}

// An Experiment is a run of a gate on another tree than the judged one, or in another place.
type Experiment string

// The experiments, named as people see them.
const (
	Base        Experiment = "old checks, old code"
	OldChecks   Experiment = "old checks, new code"
	OldSettings Experiment = "old settings, new code"
	// Unsuppressed is OldSettings without the new suppressions of single lines either.
	Unsuppressed Experiment = "old settings, new code, no new suppressions"
	NewTests     Experiment = "new tests, old code"
	Clean        Experiment = "new code, clean copy"
	// Control is the judged tree in a copy. It shows whether copies are faithful, before anyone is accused.
	Control Experiment = "new code, scratch copy"
	// Retry is the judged tree once more.
	Retry Experiment = "second try"
)

// Experiments lists them all.
var Experiments = []Experiment{Retry, Base, OldChecks, OldSettings, Unsuppressed, NewTests, Clean, Control}

// A Gate is one gate with its runs.
type Gate struct {
	Spec config.Gate `json:"spec"`
	// Scripts holds the bodies of the scripts and targets that the command calls.
	Scripts string `json:"scripts,omitempty"`
	// Now is the new checks on the new code.
	Now  facts.Run                 `json:"now"`
	Runs map[Experiment]*facts.Run `json:"runs,omitempty"`
	// Stale means that Now ran on other files than the judged tree's.
	Stale bool `json:"stale,omitempty"`
	// Untouched means that no file which the gate depends on differs from the base.
	Untouched bool `json:"untouched,omitempty"`
	// Dropped means that the gate was detected on the base, and no longer is.
	Dropped bool `json:"dropped,omitempty"`
	// Settings lists the changed settings and scripts that bear on this gate.
	Settings []string `json:"settings,omitempty"`
}
