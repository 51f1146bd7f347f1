package prove

import (
	"context"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lists"
)

const (
	// mostForVacuity is how many mutants the code of some tests may have, for all of them to be tried.
	mostForVacuity = 20
	mostEmptied    = 3
)

// findUnnoticed looks for code that an added test calls and shows nothing of.
func (m *mutation) findUnnoticed(ctx context.Context) {
	if found, ok := m.catchNothing(ctx); ok {
		m.Unnoticed = append(m.Unnoticed, found)
		return
	}
	emptied := 0
	for _, program := range m.ran {
		for _, name := range changedFunctions(program) {
			if test, isCalled := m.callers[name]; isCalled && m.IsNamed(name) && emptied < mostEmptied && !m.isShown(program, name) {
				emptied++
				m.tryEmpty(ctx, program, name, test)
			}
		}
	}
}

// isShown reports whether a mutant of a function has been caught, so that an empty body would be too.
func (m *mutation) isShown(program change.Program, function string) bool {
	for _, one := range m.tried {
		if one.byWritten == caught && one.program.Path == program.Path && one.step.Function.Name == function && (one.IsDrop || one.IsResult) {
			return true
		}
	}
	return false
}

func (m *mutation) tryEmpty(ctx context.Context, program change.Program, name string, test facts.TestEdit) {
	first := slices.IndexFunc(program.Steps, func(s change.Step) bool { return s.Function.Name == name })
	s := program.Steps[first]
	doesMore := func(other change.Step) bool {
		return other.Function.Name == name && other.Place != source.Operand && !rewrite.Talks(program.Code, other.Statement)
	}
	if !slices.ContainsFunc(program.Steps, doesMore) {
		return
	}
	one := &mutant{Mutant: dialectOf(program.Path).Emptied(program.Code, s.Statement, s.Function), program: program, step: s}
	if m.settle(ctx, one) == survived {
		m.Unnoticed = append(m.Unnoticed, facts.Unnoticed{Function: name, Test: test, Mutants: []evidence.Mutant{one.public()}, Emptied: true})
	}
}

// catchNothing gives the written tests every mutant of what they ran, changed or not, until a check of theirs catches one.
func (m *mutation) catchNothing(ctx context.Context) (found facts.Unnoticed, ok bool) {
	for _, one := range m.tried {
		if one.byWritten == caught && !one.onlyCrashed {
			return found, false
		}
	}
	mutants := mutantsOf(m.ran)
	for _, program := range m.ran {
		for _, s := range program.Steps {
			for _, one := range dialectOf(program.Path).Extremes(program.Code, s.Statement, s.Function) {
				mutants = append(mutants, &mutant{Mutant: one, program: program, step: s})
			}
		}
	}
	// Only a dropped statement or a changed result is sure to do something else.
	telling := func(one *mutant) bool {
		_, isCalled := m.callers[one.step.Function.Name]
		return isCalled && (one.IsDrop || one.IsResult)
	}
	if len(mutants) > mostForVacuity || !slices.ContainsFunc(mutants, telling) {
		return found, false
	}
	crashed, resultUnchecked := false, false
	for _, one := range mutants {
		switch end := m.byWritten(ctx, one); {
		case end == survived:
			resultUnchecked = resultUnchecked || telling(one) && one.IsResult
			if found.Mutants = append(found.Mutants, one.public()); telling(one) && !ok {
				found.Function, found.Test, ok = one.step.Function.Name, m.callers[one.step.Function.Name], true
			}
		case end == caught && one.onlyCrashed:
			crashed = true
		case end != discarded:
			return found, false
		}
	}
	// For code that gives no result, not to crash may be all that there is to check.
	return found, ok && (!crashed || resultUnchecked)
}

// isCrash reports whether each failure is an error and no failed check. In doubt it is not.
func isCrash(report facts.Report) bool {
	failures := lists.Filter(report.Tests, func(test facts.Test) bool { return test.Status == facts.Failed && !test.Parent })
	return len(failures) > 0 && lists.All(failures, func(test facts.Test) bool {
		return results.IsCrash(test.Message)
	})
}
