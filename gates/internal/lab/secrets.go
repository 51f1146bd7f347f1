package lab

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plumbing"
)

// Masker is for what some gates printed, which may hold the secrets of their own `env` too.
func Masker(store *evidence.Store, gates ...config.Gate) *mask.Masker {
	var env []string
	for _, gate := range gates {
		env = append(env, pairs(expanded(gate.Env))...)
	}
	return plumbing.Of(store).Masker().With(env)
}

// hidden is a run as it is kept for reuse: masked so that [Lab.restored] can give back the names of its tests.
func (l *Lab) hidden(gate config.Gate, run facts.Run) (facts.Run, error) {
	masker := Masker(l.workspace.Store, gate)
	if run.Result.Outcome == evidence.Passed {
		// No rule compares what a pass printed, so a token there need not keep it from being reused.
		run.Report.Tail, run.Report.Tests = masker.String(run.Report.Tail), slices.Clone(run.Report.Tests)
		for i, test := range run.Report.Tests {
			run.Report.Tests[i].Message = masker.String(test.Message)
		}
	}
	hidden, err := mask.Value(run, masker.Tagged().JSON)
	if whole := digestOf(run); whole != digestOf(hidden) {
		hidden.Whole = whole
	}
	return hidden, err
}

// restored gives a kept run as it was read. It cannot once a secret in it has changed, or if that was known only by its shape.
func (l *Lab) restored(gate config.Gate, kept facts.Run) (run facts.Run, ok bool) {
	whole := kept.Whole
	if kept.Whole = ""; whole == "" {
		return kept, true
	}
	run, err := mask.Value(kept, Masker(l.workspace.Store, gate).RestoreJSON)
	return run, err == nil && digestOf(run) == whole
}

func digestOf(run facts.Run) string {
	encoded, _ := json.Marshal([]any{run.Result.Command, run.Result.Dir, run.Problem, run.Report})
	return facts.KeyOf(string(encoded))
}

// isObscured reports whether masking has left a record from which [Audit] would not read what the run shows.
func isObscured(ctx context.Context, store *evidence.Store, gate config.Gate, scripts string, run facts.Run, asTyped bool) (bool, error) {
	masker := plumbing.Of(store).Masker()
	run, err := mask.Value(run, masker.JSON)
	if err != nil {
		return false, err
	}
	gate.Run = masker.String(gate.Run)
	problem, err := Audit(ctx, store, gate, masker.String(scripts), run, asTyped)
	return problem != "", err
}

func (l *Lab) scriptsOf(spec config.Gate) string {
	for _, g := range l.c.Gates {
		if g.Spec.Run == spec.Run && g.Spec.Dir == spec.Dir {
			return g.Scripts
		}
	}
	return ""
}
