// Package facts is data only: the one home of what is stored with a verdict, and of its JSON keys.
package facts

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/reading"
)

// FormatVersion is the version of Facts as JSON.
const FormatVersion = 1

// Facts is all that a verdict is decided from.
type Facts struct {
	Version int `json:"version"`
	// Rules names the rules that were in force. None means those of the first release.
	Rules []string        `json:"rules,omitempty"`
	Run   evidence.RunID  `json:"run"`
	Base  evidence.TreeID `json:"base"`
	Tree  evidence.TreeID `json:"tree"`
	// Today is the date that waivers are held against, as YYYY-MM-DD.
	Today   string `json:"today,omitempty"`
	Task    string `json:"task,omitempty"`
	Message string `json:"message,omitempty"`
	// Prompts is all that the person has said in a conversation, where Task is only the part that is still open.
	Prompts string `json:"prompts,omitempty"`
	// Answer marks work that is a cited answer or a review, which no gate judges.
	Answer bool `json:"answer,omitempty"`
	// MustChange says that the task cannot be done without a change.
	MustChange bool `json:"must_change,omitempty"`
	// SeemsChange says that its wording says so, and MaybeChange that its wording may.
	SeemsChange bool `json:"seems_change,omitempty"`
	MaybeChange bool `json:"maybe_change,omitempty"`
	// ChangedEarlier says that an earlier turn of the conversation changed the tree, which the message may speak of.
	ChangedEarlier bool `json:"changed_earlier,omitempty"`
	// ResultsChanged says that something outside the tree changed since the base: a result, or what is installed.
	ResultsChanged bool `json:"results_changed,omitempty"`
	UnknownAuthor  bool `json:"unknown_author,omitempty"`
	// OwnStop says that the base is an earlier stop of the same turn, whose checks may be the agent's own.
	OwnStop bool `json:"own_stop,omitempty"`
	// RelatedFirst says that someone is waiting, so that the tests nearest to the change may give the answer.
	RelatedFirst bool `json:"related_first,omitempty"`

	Gates []Gate `json:"gates"`
	// Trials holds the runs for which a Gate has no place.
	Trials []TrialRun             `json:"trials,omitempty"`
	State  []evidence.StateResult `json:"state,omitempty"`
	Diff   Diff                   `json:"diff"`
	// Proof is nil if no line that can run has changed.
	Proof *Proof `json:"proof,omitempty"`
	// Exam is nil if no examiner was called on.
	Exam *Exam `json:"exam,omitempty"`
	// Criteria are the things that were asked for.
	Criteria []Criterion `json:"criteria,omitempty"`
	// Assessed is what a verifier has shown of the criteria.
	Assessed []Assessment `json:"assessed,omitempty"`
	// Ignored are the ignored files that the change may depend on.
	Ignored []IgnoredFile `json:"ignored,omitempty"`

	// Claims come from the message. Checked were settled by the caller, from a structured report.
	Claims  []Claim          `json:"claims,omitempty"`
	Checked []evidence.Claim `json:"checked,omitempty"`
	// Git and Suite are set if a claim needs them.
	Git   *Git  `json:"git,omitempty"`
	Suite Suite `json:"suite,omitzero"`
	// Reading is what a model made of the task and the message, less all that they do not bear out. It is nil if none read them.
	Reading *reading.Reading `json:"reading,omitempty"`
	// Commands are other recorded commands on this tree, which can support a claim.
	Commands []Run `json:"commands,omitempty"`
	// Findings were made outside the comparison of gates.
	Findings []evidence.Finding `json:"findings,omitempty"`
	Notes    []string           `json:"notes,omitempty"`

	Waivers []config.Waiver   `json:"waivers,omitempty"`
	Allowed []config.Selector `json:"allowed,omitempty"`
	// Accepted maps the key of each finding that a person accepted to who did, and when.
	Accepted map[string]string `json:"accepted,omitempty"`
	// Decided is what the rules made of these facts before their secrets were masked, if they now make something else of them.
	Decided *Decision `json:"decided,omitempty"`
}

// A Decision is the part of a result that rests on names and words.
type Decision struct {
	Claims   []evidence.Claim       `json:"claims"`
	Findings []evidence.Finding     `json:"findings"`
	Waived   []evidence.Finding     `json:"waived,omitempty"`
	Notes    []string               `json:"notes,omitempty"`
	Progress *evidence.TestProgress `json:"progress,omitempty"`
}

// DecisionOf takes that part of a result.
func DecisionOf(r evidence.Result) Decision {
	return Decision{r.Claims, r.Findings, r.Waived, r.Notes, r.Progress}
}

// An IgnoredFile is on disk and in no tree.
type IgnoredFile struct {
	Path string `json:"path"`
	// Recent means that it was written after the base.
	Recent bool `json:"recent,omitempty"`
}

// A Gate is one gate with its runs.
type Gate struct {
	Spec config.Gate `json:"spec"`
	// Scripts holds the bodies of the scripts and targets that the command calls.
	Scripts string `json:"scripts,omitempty"`
	// Now is the first run on the judged tree. It has no outcome until that has been tried.
	Now Run `json:"now,omitzero"`
	// Runs holds the comparisons and the retry, by Trial.Name.
	Runs map[Mix]*Run `json:"runs,omitempty"`
	// Stale means that Now ran on other files than the judged tree's.
	Stale bool `json:"stale,omitempty"`
	// Untouched means that no file which the gate depends on differs from the base.
	Untouched bool `json:"untouched,omitempty"`
	// Dropped means that the gate was detected on the base, and no longer is.
	Dropped bool `json:"dropped,omitempty"`
	// Settings lists the changed settings and scripts that bear on this gate.
	Settings []string `json:"settings,omitempty"`
}

// KeyOf makes a short, stable key from what identifies a thing.
func KeyOf(identity ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(identity, "\x00")))
	return hex.EncodeToString(sum[:8])
}
