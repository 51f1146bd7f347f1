package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/setup"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/memo"
)

const (
	// The number changes whenever a stored run would now be read differently.
	keptRuns = memo.Table[keptRun]("gate-run/3")
	lastReds = memo.Table[Red]("gate-red")
	// lastFingerprints serves only to say what has changed since a gate last ran on the same files.
	lastFingerprints = memo.Table[setup.Fingerprint]("gate-fingerprint/1")
)

// A keptRun is a run with the part of its fingerprint that its key leaves out, since that holds only in the work tree.
type keptRun struct {
	facts.Run
	Own string `json:"own,omitempty"`
}

// A key identifies all that a gate's result may depend on.
type key struct {
	// inputs covers the gate and its files; setup covers all else that it could read.
	inputs, setup string
}

func (k key) String() string { return k.inputs + k.setup }

// variant is the key of the same run under other conditions, such as in a scratch copy.
func (k key) variant(conditions string) key {
	return key{fmt.Sprintf("%x", sha256.Sum256([]byte(k.inputs+conditions))), k.setup}
}

// Passes returns the first runs that need not be made, since a pass is on record for all that they could read.
func (l *Lab) Passes(ctx context.Context) (passes []facts.TrialRun, err error) {
	for i := range l.gates {
		g := &l.gates[i]
		earlier, err := l.recall(ctx, g.Spec, g.key)
		if err != nil {
			return nil, err
		} else if g.notReused = l.whyNotReuse(ctx, *g, earlier); g.notReused != "" {
			if earlier, err = l.passBeforeDocuments(ctx, g); err != nil {
				return nil, err
			} else if earlier == nil {
				continue
			}
		}
		passes = append(passes, facts.TrialRun{Trial: facts.Trial{Gate: i}, Run: &earlier.Run})
	}
	passes = l.withoutBuildsInCopy(passes)
	for _, pass := range passes {
		if err := l.announce(ctx, evidence.EventGate, pass.Run.Result, pass.Trial); err != nil {
			return nil, err
		}
	}
	return passes, nil
}

// whyNotReuse gives "" if the run that was kept under a gate's key stands for its first run.
func (l *Lab) whyNotReuse(ctx context.Context, g gate, earlier *keptRun) string {
	same := earlier != nil && earlier.Own == g.fingerprint.Own.Sum()
	switch {
	case l.Fresh:
		return "--fresh"
	case g.fingerprint.Doubt != "":
		return g.fingerprint.Doubt
	case same && earlier.Result.Outcome != evidence.Passed:
		return "it did not pass last time"
	case same && len(g.Spec.Paths) == 0 && l.survey.WrittenSince(earlier.Ended):
		return "the gates have since written ignored files for another tree"
	case same:
		return ""
	}
	last, found, _ := lastFingerprints.Get(ctx, l.workspace.Store, l.fingerprintKey(g))
	if changed := g.fingerprint.Changed(last); found && changed != "" {
		return changed
	}
	return "no earlier pass on these files"
}

func (l *Lab) fingerprintKey(g gate) string {
	return facts.KeyOf(l.workspace.Root, g.Spec.Name, g.Inputs)
}

// withReason says in the result of a run that was made why no earlier one served.
func (l *Lab) withReason(result evidence.GateResult, trial facts.Trial) evidence.GateResult {
	why := l.gates[trial.Gate].notReused
	switch {
	case result.Reuse != "" || result.Outcome == "":
		return result
	case l.Fresh:
		why = "--fresh"
	case trial.Wave > 0:
		why = "it is a part of the gate"
	case trial.Try > 0:
		why = "it is another try"
	case trial.Tree != facts.Now:
		why = "no earlier pass of this comparison still stands"
	case result.Holdout:
		why = "no earlier pass still stands" // The reason could name what the check reads.
	}
	result.Reuse = "not reused: " + why
	return result
}

// recall returns the last run that was kept under a key, whatever its outcome, or nil.
func (l *Lab) recall(ctx context.Context, gate config.Gate, k key) (*keptRun, error) {
	kept, found, err := keptRuns.Get(ctx, l.workspace.Store, k.String())
	if !found || l.Fresh {
		return nil, err
	}
	if _, err := l.workspace.Store.Record(ctx, kept.Result.Evidence); errors.Is(err, evidence.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if kept.Run, found = l.restored(gate, kept.Run); !found {
		return nil, nil
	}
	kept.Run = named(kept.Run, gate)
	kept.Result.Cached, kept.Result.Reuse = true, "reused: nothing that it could read has changed"
	return &kept, nil
}

// named gives a run to a gate with the same command.
func named(run facts.Run, gate config.Gate) facts.Run {
	run.Result.Name, run.Result.Holdout = gate.Name, gate.Holdout
	return run
}

// keepFirst keeps a first run that was made in the work tree.
func (l *Lab) keepFirst(ctx context.Context, g gate, run facts.Run) error {
	if run.Result.Evidence == "" {
		return nil
	}
	err := lastFingerprints.Put(ctx, l.workspace.Store, l.fingerprintKey(g), g.fingerprint)
	return errors.Join(err, l.noteTree(ctx, g), l.keep(ctx, g.Spec, g.key, keptRun{run, g.fingerprint.Own.Sum()}))
}

// keep stores a run for recall. A failure replaces an earlier pass, so that the pass is not reused.
func (l *Lab) keep(ctx context.Context, gate config.Gate, k key, run keptRun) error {
	if run.Result.Evidence == "" {
		return nil
	}
	store := l.workspace.Store
	hidden, err := l.hidden(gate, run.Run)
	if err == nil {
		err = keptRuns.Put(ctx, store, k.String(), keptRun{hidden, run.Own})
	}
	if outcome := run.Result.Outcome; run.Scratch || err != nil || outcome != evidence.Failed && outcome != evidence.CouldNotRun {
		return err
	}
	return lastReds.Put(ctx, store, k.inputs, Red{run.Result.Evidence, time.Now()})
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
