package prove

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/internal/config"
)

const (
	// mostMutants is how many get an answer, and mostTried how many may be tried for that.
	mostMutants, mostTried = 6, 10
	// enough is the share of the budget after which no further mutant is begun, where the level is only `report`.
	enough = 5
)

// A fate is what some tests made of a mutant.
type fate int

const (
	untried fate = iota
	undecided
	discarded
	caught
	survived
)

type mutant struct {
	rewrite.Mutant
	program change.Program
	step    change.Step
	// byWritten is what the written tests made of it, and record their run.
	byWritten fate
	record    evidence.RecordID
	// onlyCrashed means that it raised an error, as it would under any test that calls it.
	onlyCrashed bool
}

func (m *mutant) public() evidence.Mutant {
	return evidence.Mutant{File: m.program.Path, Line: m.Line, Before: m.Before, After: m.After, Evidence: m.record}
}

// A mutation is one round of mutants.
type mutation struct {
	*prover
	*writtenTests
	// tried has those that the written tests have run on, and controls whether some other tests pass in a copy.
	tried    map[string]*mutant
	controls map[string]bool
	// inEffect says of a file whether the tests are known to run it, and not a copy that was installed earlier.
	inEffect map[string]bool
}

func (p *prover) mutate(ctx context.Context, written *writtenTests) {
	m := &mutation{p, written, map[string]*mutant{}, map[string]bool{}, map[string]bool{}}
	for _, program := range written.ran {
		if written.byMarks {
			m.inEffect[program.Path] = true
		}
	}
	began := time.Now()
	for i, next := range m.due() {
		isEnough := !m.insists() && i >= 2 && time.Since(began) > p.Settings.TimeAllowed()/enough
		if p.Caught+len(p.Survivors) == mostMutants || i == mostTried || isEnough {
			break
		}
		m.settle(ctx, next)
	}
	if p.Caught+len(p.Survivors) == 0 && len(m.tried) > 0 {
		p.Untried = cmp.Or(p.Untried, "the gate did not get as far as its tests with any mutant")
	}
	m.findUnnoticed(ctx)
}

func (m *mutation) insists() bool {
	return m.Settings.Mutation == config.ProofAsk || m.Settings.Mutation == config.ProofRequire
}

// due lists the mutants of the changed steps that ran: first those that the written tests reach, and one for each function in turn.
func (m *mutation) due() []*mutant {
	mutants := mutantsOf(only(m.programs, func(program change.Program, s change.Step) bool {
		found, _ := m.stateOf(spot{program.Path, s.Line}, nil)
		return len(s.Changed) > 0 && found == ran && !program.IsAside
	}))
	mutants = slices.DeleteFunc(mutants, func(one *mutant) bool {
		return one.Line != one.step.Line && !slices.Contains(one.step.Changed, one.Line)
	})
	rest := slices.DeleteFunc(slices.Clone(mutants), m.isReached)
	return append(slices.DeleteFunc(mutants, func(one *mutant) bool { return !m.isReached(one) }), rest...)
}

// mutantsOf takes one from each step before a second from any, and goes round the functions.
func mutantsOf(programs []change.Program) (mutants []*mutant) {
	places := map[*mutant][2]int{}
	for _, program := range programs {
		steps := map[string]int{}
		for _, s := range program.Steps {
			if rewrite.GuardsTalk(program.Code, s.Statement) {
				continue
			}
			its := dialectOf(program.Path).Mutants(program.Code, s.Statement, s.Function)
			for i, one := range its {
				mutants = append(mutants, &mutant{Mutant: one, program: program, step: s})
				places[mutants[len(mutants)-1]] = [2]int{i, steps[s.Function.Name]}
			}
			steps[s.Function.Name] += min(len(its), 1)
		}
	}
	slices.SortStableFunc(mutants, func(a, b *mutant) int { return cmp.Or(places[a][0]-places[b][0], places[a][1]-places[b][1]) })
	return mutants
}

func (m *mutation) isReached(one *mutant) bool {
	return slices.ContainsFunc(m.ran, func(program change.Program) bool {
		return program.Path == one.program.Path && slices.ContainsFunc(program.Steps, func(s change.Step) bool { return s.Line == one.step.Line })
	})
}
