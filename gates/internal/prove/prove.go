// Package prove finds out how much of a change the tests showed: which changed lines ran, and which mutants of them are noticed.
package prove

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/version"
)

// A Request is a case whose gates have run.
type Request struct {
	Case  *work.Case
	Lab   *lab.Lab
	Known *facts.Facts
	// MayRun allows runs beside those that the gates have made.
	MayRun bool
	// IsNamed reports whether the task names a function.
	IsNamed func(function string) bool
}

// A prover holds what is known so far.
type prover struct {
	Request
	facts.Proof
	programs []change.Program
	// seen has what each gate's runs show.
	seen []sightings
	// until ends the runs of the present stage, and cutShort says that one lacked the time.
	until    time.Time
	cutShort bool
	// err is the first. After it nothing runs.
	err error
}

// Gather gives nil if there is nothing to prove.
func Gather(ctx context.Context, r Request) (*facts.Proof, error) {
	settings := r.Case.Config.Proof
	if settings.Coverage == config.ProofOff && settings.Mutation == config.ProofOff || len(r.Case.Programs()) == 0 {
		return nil, nil
	}
	p := &prover{Request: r, Proof: facts.Proof{Settings: settings}, programs: r.Case.Programs()}
	if earlier := p.recall(ctx); earlier != nil || p.err != nil {
		return earlier, p.err
	}
	for _, gate := range r.Known.Gates {
		p.seen = append(p.seen, p.sightingsOf(gate.Now))
	}
	p.begin()
	written := p.runWritten(ctx)
	if settings.Coverage != config.ProofOff {
		p.markTheRest(ctx)
		p.listLines()
	}
	if p.begin(); written != nil {
		p.mutate(ctx, written)
	}
	return &p.Proof, cmp.Or(p.err, p.keep(ctx))
}

func (p *prover) begin() { p.until = time.Now().Add(p.Settings.TimeAllowed()) }

// try gives a run that was not started once there has been an error.
func (p *prover) try(ctx context.Context, e lab.Experiment) (seen lab.Observation) {
	if e.Until = p.until; p.err == nil {
		seen, p.err = p.Lab.Try(ctx, p.Known, e)
	}
	if seen.Result.Evidence != "" {
		p.Runs = append(p.Runs, evidence.Comparison{Name: string(e.Name), Tree: seen.Tree, Gate: seen.Result})
	}
	p.cutShort = p.cutShort || lackedTime(seen, e.Limit)
	return seen
}

// lackedTime is false for a run that took all of its own limit.
func lackedTime(seen lab.Observation, limit time.Duration) bool {
	outcome := seen.Result.Outcome
	return outcome == evidence.Deferred || outcome == evidence.TimedOut && (limit == 0 || seen.Duration() < limit)
}

func (p *prover) table() (memo.Table[facts.Proof], string) {
	identity := []string{string(p.Known.Base), string(p.Known.Tree), fmt.Sprint(p.Settings)}
	for _, gate := range p.Known.Gates {
		if runsTests(gate) {
			identity = append(identity, string(gate.Now.Result.Evidence), gate.Spec.Coverage, gate.Spec.Select)
		}
	}
	for _, program := range p.programs {
		identity = append(identity, slices.DeleteFunc(changedFunctions(program), func(name string) bool { return !p.IsNamed(name) })...)
	}
	return memo.Table[facts.Proof]("proof/1/" + version.String()), facts.KeyOf(identity...)
}

// recall serves only for the very same runs of the gates.
func (p *prover) recall(ctx context.Context) *facts.Proof {
	table, key := p.table()
	earlier, found, err := table.Get(ctx, p.Case.Workspace.Store, key)
	if p.err = err; !found || slices.ContainsFunc(earlier.Runs, func(run evidence.Comparison) bool {
		_, err := p.Case.Workspace.Store.Record(ctx, run.Gate.Evidence)
		return err != nil
	}) {
		return nil
	}
	for _, run := range earlier.Runs {
		p.err = cmp.Or(p.err, p.Lab.Cite(ctx, run))
	}
	return &earlier
}

// keep leaves out a proof that a stop's budget may have cut short, and one that holds a secret.
func (p *prover) keep(ctx context.Context) error {
	store := p.Case.Workspace.Store
	encoded, _ := json.Marshal(p.Proof)
	isOutOfTime := p.cutShort && !p.Lab.Deadline.IsZero()
	if p.err != nil || len(p.Runs) == 0 || isOutOfTime || !slices.Equal(plumbing.Of(store).Masker().JSON(encoded), encoded) {
		return nil
	}
	table, key := p.table()
	return table.Put(ctx, store, key, p.Proof)
}

// runsTests leaves out held-out checks, of which the agent must learn nothing.
func runsTests(gate facts.Gate) bool {
	isTest := gate.Spec.Kind == config.KindTest || gate.Spec.Kind == config.KindCheck && (gate.Now.Report.Counts != nil || gate.Spec.Coverage != "")
	return isTest && !gate.Spec.Holdout && !gate.Now.Shared
}

func changedFunctions(p change.Program) (names []string) {
	for _, s := range p.Steps {
		if len(s.Changed) > 0 && s.Function.Name != "" {
			names = append(names, s.Function.Name)
		}
	}
	return slices.Compact(names)
}
