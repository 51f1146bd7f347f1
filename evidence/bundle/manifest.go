// Package bundle packs a run into one signed archive, and checks such an archive with no store and no network.
//
// [Write] makes a bundle. [Open] reads one, and [Bundle.Verify] says whether it is intact.
package bundle

import (
	"time"

	"github.com/flow/flow/evidence"
)

// Format is the version of the archive's layout.
const Format = 1

// The limits of a bundle, when it is written and when it is read.
const (
	// MaxSize bounds all members together, unpacked.
	MaxSize = 2 << 30
	// MaxMembers bounds their number.
	MaxMembers = 100_000
	// maxDocument bounds a member that is read into memory: any but a patch or a command's output.
	maxDocument = 512 << 20
)

const (
	envelopeName = "envelope.json"
	signerName   = "signer.pub"
	verdictName  = "verdict.json"
	eventsName   = "events.jsonl"
	taskName     = "task.md"
	policyName   = "flow.yml"
	diffName     = "diff.patch"
)

func recordName(id evidence.RecordID) string    { return "records/" + string(id) + ".json" }
func outputName(id evidence.RecordID) string    { return "records/" + string(id) + ".log" }
func contentName(digest evidence.Digest) string { return "content/" + string(digest) }
func patchName(tree evidence.TreeID) string     { return "trees/" + string(tree) + ".patch" }

// A Manifest is what a bundle's signature vouches for. It is the predicate of the in-toto statement.
type Manifest struct {
	Format int            `json:"format"`
	Run    evidence.RunID `json:"run"`
	// Kind is "run", "verify" or "hook".
	Kind   string             `json:"kind"`
	Status evidence.RunStatus `json:"status"`
	// Verdict is empty for a run that has not finished.
	Verdict evidence.Verdict `json:"verdict,omitempty"`
	Base    evidence.TreeID  `json:"base"`
	Tree    evidence.TreeID  `json:"tree"`
	// Commit was HEAD when the run began.
	Commit  string    `json:"commit,omitempty"`
	Created time.Time `json:"created"`
	// Flow is the version that made the bundle.
	Flow string `json:"flow"`
	// Masked lists the files whose part of the diff had a secret taken out. Such a diff does not apply.
	Masked []string `json:"masked,omitempty"`
	// Trees leads from Commit to each tree of an unfinished run. It is empty if the run cannot be resumed from the bundle.
	Trees []Step `json:"trees,omitempty"`
	// Members maps the name of each member but the envelope to its digest.
	Members map[string]evidence.Digest `json:"members"`
}

// A Step is one patch between two trees.
type Step struct {
	From evidence.TreeID `json:"from"`
	To   evidence.TreeID `json:"to"`
}

// describe fills in what follows from a log, and returns the final result if there is one.
func describe(events []evidence.Event) (Manifest, *evidence.Result) {
	start := events[0].Start
	m := Manifest{Format: Format, Run: events[0].Run, Kind: start.Kind, Status: evidence.Running, Base: start.Base, Tree: start.Base, Commit: start.Commit}
	var result *evidence.Result
	for _, event := range events {
		if marksTree(event) {
			m.Tree = event.Tree
		}
		switch event.Type {
		case evidence.EventPause:
			m.Status = evidence.Paused
		case evidence.EventResume:
			m.Status, result = evidence.Running, nil
		case evidence.EventEnd:
			m.Status, result = event.Status, event.Result
		}
	}
	if result != nil {
		m.Verdict, m.Base, m.Tree = result.Verdict, result.Base, result.Tree
	}
	return m, result
}

// marksTree reports whether an event says what the work tree held.
func marksTree(event evidence.Event) bool {
	return event.Tree != "" && event.Gate == nil && event.State == nil
}
