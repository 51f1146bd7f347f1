package gaterun

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
)

const (
	// The number changes whenever a stored run would now be read differently.
	runScope      = "gate-run/1"
	durationScope = "gate-duration"
)

// A Key identifies all that a gate's result may depend on.
type Key struct {
	// inputs covers the gate and its files; setup covers the tools, dependencies and environment.
	inputs, setup string
}

// Key computes the key of a gate on a tree.
func (r *Runner) Key(ctx context.Context, gate config.Gate, tree *snapshot.Tree) (Key, error) {
	inputs := sha256.New()
	fmt.Fprintf(inputs, "%q %q %q %q\n", gate.Run, gate.Dir, gate.Kind, gate.Report)
	if len(gate.Paths) == 0 {
		fmt.Fprint(inputs, tree.ID)
	} else {
		files, err := tree.Files()
		if err != nil {
			return Key{}, err
		}
		matched := false
		for _, file := range files {
			if config.Match(gate.Paths, file.Path) {
				matched = true
				fmt.Fprintln(inputs, file.Mode, file.ID, file.Path)
			}
		}
		// A mistyped glob must not make one pass last for ever.
		if !matched {
			fmt.Fprint(inputs, tree.ID)
		}
	}
	return Key{fmt.Sprintf("%x", inputs.Sum(nil)), r.setup(ctx, gate)}, nil
}

// In returns the key for the same run in a scratch copy, described by variant.
func (k Key) In(variant string) Key {
	return Key{fmt.Sprintf("%x", sha256.Sum256([]byte(k.inputs+variant))), k.setup}
}

// Setup identifies the tools, dependencies and environment.
func (k Key) Setup() string { return k.setup }

// SameInputs reports whether two runs would see the same files.
func (k Key) SameInputs(other Key) bool { return k.inputs == other.inputs }

// Recall returns the last run that was kept under a key, whatever its outcome.
func (r *Runner) Recall(ctx context.Context, gate config.Gate, key Key) (*facts.Run, error) {
	var run facts.Run
	if found, err := plumbing.Of(r.Workspace.Store).Recall(ctx, runScope, key.inputs+key.setup, &run); !found {
		return nil, err
	}
	if _, err := r.Workspace.Store.Record(ctx, run.Result.Evidence); errors.Is(err, evidence.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	run.Result.Name, run.Result.Holdout, run.Result.Cached = gate.Name, gate.Holdout, true
	return &run, nil
}

// Keep stores a run for Recall. A failure replaces an earlier pass, so that the pass is not reused.
func (r *Runner) Keep(ctx context.Context, gate config.Gate, key Key, run facts.Run) error {
	if run.Result.Evidence == "" {
		return nil
	}
	store := r.Workspace.Store
	// What was read from a report file has not been through the masker yet.
	encoded, err := json.Marshal(run)
	if err == nil {
		err = plumbing.Of(store).Remember(ctx, runScope, key.inputs+key.setup, json.RawMessage(mask.Default().JSON(encoded)))
	}
	if run.Scratch || err != nil {
		return err
	}
	took := run.Result.DurationMS
	switch run.Result.Outcome {
	case evidence.Failed, evidence.CouldNotRun:
		err = plumbing.Of(store).Remember(ctx, redScope, key.inputs, Red{run.Result.Evidence, time.Now()})
	case evidence.TimedOut:
		// One hang must not mark a quick gate as slow for good. A gate that has never ended takes longer than it got.
		if r.Usual(ctx, gate) > 0 {
			return nil
		}
		took += took / 2
	default:
	}
	return errors.Join(err, plumbing.Of(store).Remember(ctx, durationScope, durationKey(gate), took))
}

// Forget keeps the run under a key from being recalled.
func (r *Runner) Forget(ctx context.Context, key Key) error {
	return plumbing.Of(r.Workspace.Store).Remember(ctx, runScope, key.inputs+key.setup, facts.Run{})
}

const redScope = "gate-red"

// A Red is a run that did not pass.
type Red struct {
	Evidence evidence.RecordID `json:"evidence"`
	At       time.Time         `json:"at"`
}

// LastRed returns the gate's last failure on these same files, with whatever was installed, or the zero value.
func (r *Runner) LastRed(ctx context.Context, key Key) (red Red, err error) {
	_, err = plumbing.Of(r.Workspace.Store).Recall(ctx, redScope, key.inputs, &red)
	return red, err
}

// Usual returns how long a gate took when it last ran, or zero.
func (r *Runner) Usual(ctx context.Context, gate config.Gate) time.Duration {
	var milliseconds int64
	_, _ = plumbing.Of(r.Workspace.Store).Recall(ctx, durationScope, durationKey(gate), &milliseconds)
	return time.Duration(milliseconds) * time.Millisecond
}

func durationKey(gate config.Gate) string {
	return path.Clean(gate.Dir) + " " + mask.Default().String(gate.Run)
}
