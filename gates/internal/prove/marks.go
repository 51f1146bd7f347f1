package prove

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

const linesThatRan facts.Mix = "lines that ran"

func dialectOf(file string) rewrite.Dialect { return all.Ecosystems().OwnerOf(file).Dialect }

// only keeps some steps of the programs whose statements are known.
func only(programs []change.Program, wanted func(change.Program, change.Step) bool) (kept []change.Program) {
	for _, program := range programs {
		steps := lists.Filter(program.Steps, func(s change.Step) bool { return program.HasStatements() && wanted(program, s) })
		if program.Steps = steps; len(steps) > 0 {
			kept = append(kept, program)
		}
	}
	return kept
}

// runMarked runs tests in a copy in which each step leaves a mark. One run answers for all steps, and no test has to fail.
func (p *prover) runMarked(ctx context.Context, gate int, tests []facts.Pick, programs []change.Program) (lab.Observation, facts.Coverage) {
	seen := p.try(ctx, lab.Experiment{Gate: gate, Name: linesThatRan, Tests: tests, Edit: func(folder string) map[string][]byte {
		contents, n := map[string][]byte{}, 0
		for _, program := range programs {
			statements := lists.Map(program.Steps, func(s change.Step) source.Statement { return s.Statement })
			contents[program.Path] = []byte(dialectOf(program.Path).Marked(program.Code, statements, folder, n))
			n += len(statements)
		}
		return contents
	}})
	slices.Sort(seen.Marks)
	found, n := facts.Coverage{}, 0
	for _, program := range programs {
		var its facts.FileCoverage
		for _, s := range program.Steps {
			if _, did := slices.BinarySearch(seen.Marks, n); did {
				its.Ran = append(its.Ran, s.Line)
			} else {
				its.Unrun = append(its.Unrun, s.Line)
			}
			n++
		}
		found[program.Path] = its
	}
	return seen, found
}

// inDoubt gives the changed steps of which a gate's runs have not shown enough.
func (p *prover) inDoubt(gate int) []change.Program {
	programs := lists.Filter(p.programs, func(program change.Program) bool {
		return !program.IsAside && !p.seen[gate].doubts[program.Path].IsFinal && slices.Contains(p.gatesFor(program.Path), gate)
	})
	return only(programs, func(program change.Program, s change.Step) bool {
		found, _ := p.stateOf(spot{program.Path, s.Line}, []int{gate})
		return len(s.Changed) > 0 && found == unknown
	})
}

// markTheRest is for what the gates' own runs could not measure. The nearest tests go first, since they may run it all.
func (p *prover) markTheRest(ctx context.Context) {
	if p.Settings.Coverage == config.ProofRequire {
		p.until = time.Time{}
	}
	for i, gate := range p.Known.Gates {
		if !p.MayRun || !hasEnded(gate.Now) || len(p.inDoubt(i)) == 0 {
			continue
		}
		if takes := gate.Now.Duration(); takes > 3*lab.Quick {
			near, _, err := p.Lab.Related(ctx, gate.Now, i, min(takes/10, p.Settings.TimeAllowed()/4))
			if err == nil && len(near) > 0 && p.Lab.CanPick(i, near) {
				_, found := p.runMarked(ctx, i, near, p.inDoubt(i))
				p.seen[i].add(found, false)
			}
		}
		if left := p.inDoubt(i); len(left) > 0 {
			p.markWhole(ctx, i, left)
		}
	}
}

func (p *prover) markWhole(ctx context.Context, gate int, programs []change.Program) {
	now := p.Known.Gates[gate].Now
	seen, found := p.runMarked(ctx, gate, nil, programs)
	for _, program := range programs {
		its := found[program.Path]
		switch {
		case lackedTime(seen, 0):
			its.Doubt = fmt.Sprintf("that takes a second run of the gate (%s), which proof.budget or hook.budget does not allow", plain.Duration(now.Duration()))
		case !passesLike(seen, now):
			its.Doubt = "the gate does not pass in a copy with its statements marked"
		case len(its.Ran) == 0 && !p.isBuilt(ctx, gate, program):
			its.Doubt = "the gate does not build it"
		}
		if its.Doubt != "" {
			its.Unrun = nil
		}
		found[program.Path] = its
	}
	p.seen[gate].add(found, true)
}

// passesLike allows for a step after the tests that objects to flow's edits, such as a threshold of coverage.
func passesLike(seen lab.Observation, plain facts.Run) bool {
	counts, wanted := seen.Report.Counts, plain.Report.Counts
	if seen.Unbuilt || wanted != nil && (counts == nil || counts.Passed < wanted.Passed) {
		return false
	}
	noNewFailure := wanted != nil && counts.Failed <= wanted.Failed && len(seen.Report.Broken) == 0
	return seen.Result.Outcome == evidence.Passed || seen.Result.Outcome == evidence.Failed && noNewFailure
}

// isBuilt breaks a file in which no mark ran, since the gate may have run an older build.
func (p *prover) isBuilt(ctx context.Context, gate int, program change.Program) bool {
	for at, found := range p.seen[gate].states {
		if at.file == program.Path && found == ran {
			return true
		}
	}
	if !dialectOf(program.Path).IsCompiled {
		return true
	}
	seen := p.try(ctx, lab.Experiment{Gate: gate, Name: linesThatRan, Edit: func(string) map[string][]byte {
		return map[string][]byte{program.Path: []byte(rewrite.Apply(program.Code.Text, rewrite.Insert(program.Code.Tokens[program.Steps[0].First].Start, " ) ] ")))}
	}})
	return seen.Unbuilt || seen.Result.Outcome == evidence.Failed
}
