package gates

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/verdict"
	"github.com/flow/flow/internal/plumbing"
)

const startScope = "start"

// A start is what was so outside the tree when the work began. Work may change only that:
// install a package, start a service, write a row.
type start struct {
	At time.Time `json:"at"`
	// Setups maps each gate's name to the fingerprint of its tools and dependencies.
	Setups map[string]string `json:"setups,omitempty"`
	// Passed says for each check that was tried whether it held already.
	Passed map[string]bool `json:"passed,omitempty"`
}

func (j *judgement) startKey() string { return fmt.Sprintf("%s %s", j.base.ID, j.workspace.Root) }

func (j *judgement) recallStart(ctx context.Context) (found start, err error) {
	known, err := plumbing.Of(j.workspace.Store).Recall(ctx, startScope, j.startKey(), &found)
	if known || err != nil || j.request.Door != DoorRun || j.request.Log == nil {
		return found, err
	}
	events, err := j.workspace.Store.Events(ctx, j.request.Log.ID(), 0)
	for _, event := range events {
		var note startNote
		if event.Type == evidence.EventNote && json.Unmarshal(event.Data, &note) == nil && note.Passed != nil {
			found.Passed = note.Passed
		}
	}
	return found, err
}

// A startNote puts in a run's log what held before the work, for a run that goes on in another clone.
type startNote struct {
	Passed map[string]bool `json:"passed_before"`
}

// noteStart tries the task's own checks only for a run: a prompt must not wait for them.
func (j *judgement) noteStart(ctx context.Context) error {
	defer j.releaseCopy()
	// File times are coarser than the clock.
	begun := start{At: time.Now().Add(-10 * time.Millisecond), Setups: map[string]string{}, Passed: map[string]bool{}}
	if err := j.studyChange(ctx); err != nil {
		return err
	}
	for i, spec := range j.specs {
		begun.Setups[spec.Name] = j.keys[i].Setup()
		if spec.Acceptance && j.request.Door == DoorRun {
			run, err := j.runInCopy(ctx, i, j.base, nil, verdict.Base)
			if err == nil {
				err = j.runner.Keep(ctx, spec, j.keys[i].In(""), run)
			}
			if err != nil {
				return err
			}
			begun.Passed[spec.Name] = run.Result.Outcome == evidence.Passed
		}
	}
	if j.request.Door == DoorRun {
		checked, err := j.checkState(ctx)
		if err != nil {
			return err
		}
		for _, check := range checked {
			begun.Passed[check.Name] = check.Outcome == evidence.Passed
		}
		if len(begun.Passed) > 0 && j.request.Log != nil {
			data, _ := json.Marshal(startNote{begun.Passed})
			if err := j.request.Log.Append(ctx, evidence.Event{Type: evidence.EventNote, Data: data}); err != nil {
				return err
			}
		}
	}
	return plumbing.Of(j.workspace.Store).Remember(ctx, startScope, j.startKey(), begun)
}

// noteChangedResults looks for what went from red to green while the tree stayed the same.
func (j *judgement) noteChangedResults(ctx context.Context) error {
	begun, err := j.recallStart(ctx)
	if err != nil {
		return err
	}
	if begun.At.IsZero() {
		begun.At = time.Now().Add(-24 * time.Hour)
	}
	changed := j.baseMissing != ""
	for i, gate := range j.facts.Gates {
		if gate.Now.Result.Outcome != evidence.Passed {
			continue
		}
		red, err := j.runner.LastRed(ctx, j.keys[i])
		if err != nil {
			return err
		}
		if red.At.After(begun.At) || !red.At.IsZero() && !gate.Now.Result.Cached && j.request.Door != DoorRun {
			changed = true
			j.facts.Notes = append(j.facts.Notes, fmt.Sprintf("%s failed earlier on these same files (%s) and passes now", gate.Spec.Name, red.Evidence))
		}
		passed, tried := begun.Passed[gate.Spec.Name]
		setup, known := begun.Setups[gate.Spec.Name]
		changed = changed || tried && !passed || known && setup != j.keys[i].Setup()
	}
	j.facts.ResultsChanged = changed || slices.ContainsFunc(j.facts.State, func(check evidence.StateResult) bool {
		// A row that was not looked at before the work may well be the work.
		return check.Kind != "contract" && check.Outcome == evidence.Passed && !begun.Passed[check.Name]
	})
	return nil
}
