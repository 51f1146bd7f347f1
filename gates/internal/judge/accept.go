package judge

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/memo"
)

// An acceptance is for what the person saw: this failure, in this work. It ends when that is gone or has become another.
const (
	// acceptedBy says who accepted a finding and when, by its key. It is empty once the acceptance has ended.
	acceptedBy = memo.Table[string]("accepted")
	// acceptedFor has one row, so that a judgement finds the acceptances whose findings it no longer has.
	acceptedFor = memo.Table[map[string]sighting]("accepted/for")
)

// A sighting is a finding as it was when a person accepted it.
type sighting struct {
	Code    string          `json:"code"`
	Gate    string          `json:"gate,omitempty"`
	Test    string          `json:"test,omitempty"`
	Failure string          `json:"failure,omitempty"`
	Base    evidence.TreeID `json:"base,omitempty"`
	Tree    evidence.TreeID `json:"tree,omitempty"`
	Root    string          `json:"root,omitempty"`
}

// varying is what differs between two runs of one failure: line numbers, addresses, times, ports and temporary folders.
var varying = lazy.Regexp(`(?::|line )\d+|0x[0-9a-fA-F]+|\d[\d.]* ?(?:[mµn]?s|seconds?)\b|\d{5,}|\d{4}-\d\d-\d\d[T ]\d\d\S*|goroutine \d+|` +
	`\S*(?:/tmp/|/var/folders/|\\Temp\\)\S*|\b[0-9a-f]{8}(?:-?[0-9a-f]{4,12})+\b`)

func sight(f evidence.Finding, base, tree evidence.TreeID, root string) sighting {
	s := sighting{Code: f.Code, Gate: f.Gate, Test: f.Test, Base: base, Tree: tree, Root: root}
	// Any other finding's key covers what was found, and a flaky test fails in many ways.
	if finding.Red.Has(f) || finding.Amber.Has(f) && f.Code != finding.Flaky {
		s.Failure = facts.KeyOf(varying().ReplaceAllString(mask.Default().String(f.Detail), ""))
	}
	return s
}

// covers reports whether a finding with the same key is still what was accepted.
func (s sighting) covers(now sighting) bool {
	sameWork := s.Base == "" || s.Base == now.Base || !finding.OfOneChange(s.Code)
	return s.Tree == now.Tree || s.Failure == now.Failure && sameWork
}

// isOver reports whether a judgement shows that the finding is gone.
func (s sighting) isOver(f *facts.Facts, result evidence.Result) bool {
	lookedAtAll := result.Verdict != evidence.Rejected && !slices.ContainsFunc(result.Findings, func(found evidence.Finding) bool {
		return finding.Unchecked.Has(found) || finding.Inconclusive.Has(found)
	})
	// On the same tree a finding can be absent only because the message is, and a flaky test can pass on any.
	if lookedAtAll && s.Base == f.Base && s.Tree != f.Tree && s.Code != finding.Flaky {
		return true
	}
	return finding.GoneOnPass(s.Code) && (slices.ContainsFunc(f.Gates, s.passesIn) ||
		slices.ContainsFunc(f.State, func(check evidence.StateResult) bool { return check.Name == s.Gate && check.Outcome == evidence.Passed }))
}

func (s sighting) passesIn(gate facts.Gate) bool {
	if s.Test == "" {
		return gate.Spec.Name == s.Gate && gate.Now.Result.Outcome == evidence.Passed && finding.RepeatsOutcome(evidence.Finding{Code: s.Code, Gate: s.Gate})
	}
	return gate.Spec.Name == s.Gate &&
		slices.ContainsFunc(gate.Now.Report.Tests, func(t facts.Test) bool { return mask.Fits(t.Name, s.Test) && t.Status == facts.Passed })
}

// Accept records a person's decision.
func Accept(ctx context.Context, store *evidence.Store, findings []evidence.Finding, note string) error {
	sightings, err := loadSightings(ctx, store)
	if err != nil {
		return err
	}
	for _, f := range findings {
		if sightings[f.Key], err = lastSighting(ctx, store, f); err != nil {
			return err
		}
		if err := acceptedBy.Put(ctx, store, f.Key, note); err != nil {
			return err
		}
	}
	return acceptedFor.Put(ctx, store, "", sightings)
}

// lastSighting looks for the latest verdict that has this very finding.
func lastSighting(ctx context.Context, store *evidence.Store, f evidence.Finding) (sighting, error) {
	runs, err := store.Runs(ctx, runsSearched)
	for i := 0; i < len(runs) && err == nil; i++ {
		var events []evidence.Event
		events, err = store.Events(ctx, runs[i].ID, 0)
		for _, event := range slices.Backward(events) {
			if result := event.Result; result != nil && slices.Contains(result.Findings, f) {
				return sight(f, result.Base, result.Tree, events[0].Start.Dir), nil
			}
		}
	}
	return sight(f, "", "", ""), err
}

func loadSightings(ctx context.Context, store *evidence.Store) (map[string]sighting, error) {
	sightings, _, err := acceptedFor.Get(ctx, store, "")
	if sightings == nil {
		sightings = map[string]sighting{}
	}
	return sightings, err
}

// Acceptance returns who accepted a finding and when, or "".
func Acceptance(ctx context.Context, store *evidence.Store, f evidence.Finding) string {
	note, _, _ := acceptedBy.Get(ctx, store, f.Key)
	if note == "" {
		return ""
	}
	sightings, _ := loadSightings(ctx, store)
	if seen, known := sightings[f.Key]; f.Key == "" || known && seen.Failure != sight(f, "", "", "").Failure {
		return ""
	}
	return note
}

// acceptances are the store's, as one judgement uses them.
type acceptances struct {
	workspace *evidence.Workspace
	// met holds the findings for which an acceptance was looked up and found, whether or not it covers them.
	met map[string]sighting
}

// addTo puts in the facts the acceptances that cover some findings, and reports whether there were any.
func (a *acceptances) addTo(ctx context.Context, f *facts.Facts, findings []evidence.Finding) (added bool, err error) {
	if len(findings) == 0 {
		return false, nil
	}
	keys, err := acceptedBy.Keys(ctx, a.workspace.Store)
	if err != nil {
		return false, err
	}
	slices.Sort(keys)
	load := sync.OnceValues(func() (map[string]sighting, error) { return loadSightings(ctx, a.workspace.Store) })
	for _, found := range findings {
		if _, ever := slices.BinarySearch(keys, found.Key); !ever {
			continue
		}
		note, _, err := acceptedBy.Get(ctx, a.workspace.Store, found.Key)
		if _, met := a.met[found.Key]; err != nil {
			return false, err
		} else if note == "" || met {
			continue
		}
		if a.met == nil {
			a.met, f.Accepted = map[string]sighting{}, map[string]string{}
		}
		// What the person accepted was masked.
		if found, err = mask.Value(found, maskersFor(a.workspace.Store, f).printed.JSON); err != nil {
			return false, err
		}
		a.met[found.Key] = sight(found, f.Base, f.Tree, a.workspace.Root)
		sightings, err := load()
		if err != nil {
			return false, err
		} else if seen, known := sightings[found.Key]; !known || seen.covers(a.met[found.Key]) {
			f.Accepted[found.Key], added = note, true
		}
	}
	return added, nil
}

// review ends the acceptances that the result has outdated. One from the first release is tied to its finding when it is next used.
func (a *acceptances) review(ctx context.Context, f *facts.Facts, result evidence.Result) error {
	store := a.workspace.Store
	before, err := loadSightings(ctx, store)
	after := maps.Clone(before)
	for key := range f.Accepted {
		after[key] = cmp.Or(before[key], a.met[key])
	}
	for key, seen := range before {
		_, met := a.met[key]
		// Another work tree may be on a branch that never had the finding.
		here := seen.Root == "" || seen.Root == a.workspace.Root
		if here && f.Accepted[key] == "" && (met || seen.isOver(f, result)) {
			delete(after, key)
			err = errors.Join(err, acceptedBy.Put(ctx, store, key, ""))
		}
	}
	if err != nil || maps.Equal(before, after) {
		return err
	}
	return acceptedFor.Put(ctx, store, "", after)
}
