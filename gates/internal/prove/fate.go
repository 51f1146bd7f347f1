package prove

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
)

// settle gives a mutant to the written tests and then to the others that reach it, and counts it.
func (m *mutation) settle(ctx context.Context, one *mutant) fate {
	end := survived
	if m.isReached(one) {
		end = m.byWritten(ctx, one)
	}
	for i := 0; i < len(m.seen) && end == survived; i++ {
		ranWhole := i == m.gate && m.picks == nil && m.isReached(one)
		if m.seen[i].states[spot{one.program.Path, one.step.Line}] == ran && runsTests(m.Known.Gates[i]) && !ranWhole {
			end = m.byOthers(ctx, i, one)
		}
	}
	switch {
	case end == caught:
		m.Caught++
	case end == survived && one.record != "":
		m.Survivors = append(m.Survivors, one.public())
	case end == undecided:
		m.Untried = cmp.Or(m.Untried, "the tests that reach "+evidence.Lines{File: one.program.Path, Line: one.Line}.String()+
			" did not all run on its mutant, within proof.budget")
	}
	return end
}

func (m *mutation) byWritten(ctx context.Context, one *mutant) fate {
	key := fmt.Sprint(one.program.Path, one.Edit)
	if m.tried[key] == nil {
		one.byWritten = m.run(ctx, one, m.gate, m.picks, m.control)
		m.tried[key] = new(*one)
	}
	one.record, one.onlyCrashed = m.tried[key].record, m.tried[key].onlyCrashed
	return m.tried[key].byWritten
}

func (m *mutation) byOthers(ctx context.Context, gate int, one *mutant) fate {
	now, limit := m.Known.Gates[gate].Now, time.Until(m.until)/2
	if !m.insists() {
		limit = min(limit, m.Settings.TimeAllowed()/10)
	}
	// A quick gate runs whole, since a test may use what another has worked out.
	var tests []facts.Pick
	known := false
	if now.Duration() >= lab.Quick {
		if tests, known = visitorsOf(now, one); !known {
			tests, known, _ = m.Lab.Related(ctx, now, gate, limit)
		}
	}
	if !known || len(tests) == 0 || !m.Lab.CanPick(gate, tests) {
		tests = nil
	}
	takes := now.Duration()
	if tests != nil {
		takes = lab.TimeOf(tests, now)
	}
	if takes > limit {
		return undecided
	}
	usual := facts.Run{Result: evidence.GateResult{DurationMS: (takes + m.control.Duration()).Milliseconds()}, Report: facts.Report{Counts: now.Report.Counts}}
	if end := m.run(ctx, one, gate, tests, usual); end != caught || m.passInCopy(ctx, gate, tests) {
		return end
	}
	return undecided
}

// visitorsOf gives the files of the tests that ran a mutant's step, whose other tests may share a fixture with them.
// They are not known if it also ran outside of any test.
func visitorsOf(run facts.Run, one *mutant) (tests []facts.Pick, known bool) {
	for _, visit := range run.Visits {
		if visit.File != one.program.Path || !slices.Contains(visit.Lines, one.step.Line) {
			continue
		} else if visit.Test.File == "" || one.step.Function.Name == "" {
			return nil, false
		} else if file := (facts.Pick{File: visit.Test.File}); !slices.Contains(tests, file) {
			tests = append(tests, file)
		}
	}
	return tests, len(tests) > 0
}

// passInCopy keeps a test that fails in any copy from catching every mutant.
func (m *mutation) passInCopy(ctx context.Context, gate int, tests []facts.Pick) bool {
	key := fmt.Sprint(gate, tests)
	if _, made := m.controls[key]; !made {
		m.controls[key] = m.try(ctx, lab.Experiment{Gate: gate, Name: linesThatRan, Tests: tests}).Result.Outcome == evidence.Passed
	}
	return m.controls[key]
}

// run takes a mutant for hanging once it needs much longer than the usual run.
func (m *mutation) run(ctx context.Context, one *mutant, gate int, tests []facts.Pick, usual facts.Run) fate {
	limit := 2*usual.Duration() + 2*time.Second
	seen := m.try(ctx, lab.Experiment{
		Gate: gate, Name: facts.Mix("mutant " + evidence.Lines{File: one.program.Path, Line: one.Line}.String()),
		Tests: tests, StopAtFailure: !slices.Equal(tests, m.picks), Limit: limit,
		Edit: func(string) map[string][]byte {
			return map[string][]byte{one.program.Path: []byte(dialectOf(one.program.Path).Mutated(one.program.Code, one.Mutant))}
		},
	})
	one.record, one.onlyCrashed = seen.Result.Evidence, !one.IsResult && !one.IsDrop && isCrash(seen.Report)
	end := fateOf(seen, limit, usual)
	if end == caught {
		m.inEffect[one.program.Path] = true
	} else if end == survived && !m.isInEffect(ctx, one, gate, tests) {
		m.Untried = cmp.Or(m.Untried, "the tests run a copy of "+one.program.Path+" that the gate does not build or install")
		return undecided
	}
	return end
}

// isInEffect reports whether an edit to a mutant's file reaches the tests at all.
func (m *mutation) isInEffect(ctx context.Context, one *mutant, gate int, tests []facts.Pick) bool {
	file := one.program.Path
	if _, known := m.inEffect[file]; !known {
		program := one.program
		program.Steps = []change.Step{one.step}
		seen, _ := m.runMarked(ctx, gate, tests, []change.Program{program})
		m.inEffect[file] = len(seen.Marks) > 0
	}
	return m.inEffect[file]
}

func fateOf(seen lab.Observation, limit time.Duration, usual facts.Run) fate {
	report := seen.Report
	anyFailed := report.Counts != nil && report.Counts.Failed > 0 ||
		slices.ContainsFunc(report.Tests, func(test facts.Test) bool { return test.Status == facts.Failed || test.Status == facts.Unfinished })
	switch outcome := seen.Result.Outcome; {
	case lackedTime(seen, limit):
		return undecided
	case seen.Unbuilt, slices.ContainsFunc(report.Tests, hasWrongOperands):
		return discarded
	case outcome == evidence.Passed:
		return survived
	case outcome == evidence.TimedOut, anyFailed:
		return caught
	case outcome != evidence.Failed:
		return undecided
	case usual.Report.Counts == nil && len(report.Diagnostics) == 0, report.CutShort && len(report.Broken) == 0:
		// The runner names no tests, or the mutant brought it down.
		return caught
	}
	return discarded
}

// hasWrongOperands finds what a compiler would have refused, such as one text taken from another.
func hasWrongOperands(test facts.Test) bool {
	return strings.Contains(test.Message, "TypeError: unsupported operand type(s) for -") || strings.Contains(test.Message, "TypeError: unsupported operand type(s) for /")
}
