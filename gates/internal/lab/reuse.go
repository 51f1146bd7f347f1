package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/memo"
)

const (
	// The number changes whenever a stored run would now be read differently.
	keptRuns  = memo.Table[facts.Run]("gate-run/2")
	lastReds  = memo.Table[Red]("gate-red")
	durations = memo.Table[int64]("gate-duration")
)

// A key identifies all that a gate's result may depend on.
type key struct {
	// inputs covers the gate and its files; setup covers the tools, dependencies and environment.
	inputs, setup string
}

func (k key) String() string { return k.inputs + k.setup }

// variant is the key of the same run under other conditions, such as in a scratch copy.
func (k key) variant(conditions string) key {
	return key{fmt.Sprintf("%x", sha256.Sum256([]byte(k.inputs+conditions))), k.setup}
}

// Setup identifies a gate's tools, dependencies and environment.
func (l *Lab) Setup(gate int) string { return l.gates[gate].key.setup }

// SetupOf identifies the tools, dependencies and environment of some gates.
func SetupOf(ctx context.Context, workspace *evidence.Workspace, gates []config.Gate) string {
	sum := sha256.New()
	for _, gate := range gates {
		fmt.Fprintf(sum, "%q %q %q %q %s\n", gate.Run, gate.Dir, gate.Kind, gate.Report, setupOf(ctx, workspace, gate))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Passes returns the first runs that need not be made, since a pass is on record for these files.
func (l *Lab) Passes(ctx context.Context) (passes []facts.TrialRun, err error) {
	for i, g := range l.gates {
		earlier, err := l.recall(ctx, g.Spec, g.key)
		if err != nil {
			return nil, err
		} else if earlier == nil || earlier.Result.Outcome != evidence.Passed {
			continue
		}
		passes = append(passes, facts.TrialRun{Trial: facts.Trial{Gate: i}, Run: earlier})
		if err := l.announce(ctx, evidence.EventGate, earlier.Result, facts.Trial{Gate: i}); err != nil {
			return nil, err
		}
	}
	return passes, nil
}

// recall returns the last run that was kept under a key, whatever its outcome, or nil.
func (l *Lab) recall(ctx context.Context, gate config.Gate, k key) (*facts.Run, error) {
	run, found, err := keptRuns.Get(ctx, l.workspace.Store, k.String())
	if !found || l.Fresh {
		return nil, err
	}
	if _, err := l.workspace.Store.Record(ctx, run.Result.Evidence); errors.Is(err, evidence.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if run, found = l.restored(gate, run); !found {
		return nil, nil
	}
	run.Result.Cached = true
	return new(named(run, gate)), nil
}

// named gives a run to a gate with the same command.
func named(run facts.Run, gate config.Gate) facts.Run {
	run.Result.Name, run.Result.Holdout = gate.Name, gate.Holdout
	return run
}

// keep stores a run for recall. A failure replaces an earlier pass, so that the pass is not reused.
func (l *Lab) keep(ctx context.Context, gate config.Gate, k key, run facts.Run) error {
	if run.Result.Evidence == "" {
		return nil
	}
	store := l.workspace.Store
	hidden, err := l.hidden(gate, run)
	if err == nil {
		err = keptRuns.Put(ctx, store, k.String(), hidden)
	}
	if run.Scratch || err != nil {
		return err
	}
	took := run.Result.DurationMS
	switch run.Result.Outcome {
	case evidence.Failed, evidence.CouldNotRun:
		err = lastReds.Put(ctx, store, k.inputs, Red{run.Result.Evidence, time.Now()})
	case evidence.TimedOut:
		// One hang must not mark a quick gate as slow for good. A gate that has never ended takes longer than it got.
		if l.LastDuration(ctx, gate) > 0 {
			return nil
		}
		took += took / 2
	default:
	}
	return errors.Join(err, durations.Put(ctx, store, durationKey(gate), took))
}

// A Red is a run that did not pass.
type Red struct {
	Evidence evidence.RecordID `json:"evidence"`
	At       time.Time         `json:"at"`
}

// LastRed returns the gate's last failure on these same files, with whatever was installed, or the zero value.
func (l *Lab) LastRed(ctx context.Context, gate int) (Red, error) {
	red, _, err := lastReds.Get(ctx, l.workspace.Store, l.gates[gate].Inputs)
	return red, err
}

// LastDuration returns how long a gate took when it last ran, or zero.
func (l *Lab) LastDuration(ctx context.Context, gate config.Gate) time.Duration {
	milliseconds, _, _ := durations.Get(ctx, l.workspace.Store, durationKey(gate))
	return time.Duration(milliseconds) * time.Millisecond
}

func durationKey(gate config.Gate) string {
	return path.Clean(gate.Dir) + " " + mask.Default().String(gate.Run)
}
