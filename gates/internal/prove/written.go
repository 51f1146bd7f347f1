package prove

import (
	"context"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
)

// writtenTests are those that the work added or edited, with their run on the unchanged tree in a copy.
type writtenTests struct {
	gate int
	// picks is nil where the gate can only run whole.
	picks   []facts.Pick
	control facts.Run
	byMarks bool
	// ran has the steps that they ran, of the functions that changed or that they call.
	ran []change.Program
	// callers has, for each name that an added test uses, that test.
	callers map[string]facts.TestEdit
}

// runWritten gives nil where no mutant is due, or none can be tried.
func (p *prover) runWritten(ctx context.Context) *writtenTests {
	picks := p.writtenPicks()
	product := lists.Filter(p.programs, func(program change.Program) bool { return !program.IsAside })
	if p.Settings.Mutation == config.ProofOff || len(picks) == 0 {
		return nil
	} else if p.Settings.Mutation == config.ProofRequire {
		if at := slices.IndexFunc(product, func(program change.Program) bool { return !program.HasStatements() }); at >= 0 {
			p.Untried = "flow makes no mutants of " + product[at].Path
		} else if len(product) > 0 && !p.MayRun {
			p.Untried = "only the gates were run"
		}
	}
	if !p.MayRun || !slices.ContainsFunc(product, change.Program.HasStatements) {
		return nil
	}
	w := &writtenTests{gate: p.gateOf(picks), picks: picks, callers: p.findCallers()}
	switch {
	case w.gate < 0:
		p.Untried = "the new and edited tests passed in no gate"
		return nil
	case p.Settings.Mutation == "" && !p.Lab.IsConfined():
		// A mutant may lack the very check that kept a test from deleting something.
		p.Untried = "this machine cannot confine what a mutant writes; set proof.mutation to try them all the same"
		return nil
	case !p.Lab.CanPick(w.gate, picks):
		w.picks = nil
	}
	changed := map[string][]string{}
	for _, program := range p.programs {
		changed[program.Path] = changedFunctions(program)
	}
	asked := only(p.programs, func(program change.Program, s change.Step) bool {
		_, isCalled := w.callers[s.Function.Name]
		return len(s.Changed) > 0 || isCalled || s.Function.Name != "" && slices.Contains(changed[program.Path], s.Function.Name)
	})
	seen, found := p.measure(ctx, w.gate, w.picks, asked)
	p.seen[w.gate].add(found, false)
	if lackedTime(seen, 0) {
		p.Untried = "the tests take longer than proof.budget or hook.budget allows"
		return nil
	} else if seen.Result.Outcome == evidence.NoTests {
		p.Untried = "the gate does not run the new and edited tests"
		return nil
	} else if seen.Unbuilt || seen.Result.Outcome != evidence.Passed {
		p.Untried = "the new and edited tests do not pass by themselves in a copy"
		return nil
	}
	w.control, w.byMarks = seen.Run, len(seen.Marks) > 0
	w.ran = only(asked, func(program change.Program, s change.Step) bool {
		return slices.Contains(found[program.Path].Ran, s.Line)
	})
	return w
}

// measure uses marks for the files that the gate's own run could not measure.
func (p *prover) measure(ctx context.Context, gate int, tests []facts.Pick, programs []change.Program) (lab.Observation, facts.Coverage) {
	programs = lists.Filter(programs, func(program change.Program) bool { return slices.Contains(p.gatesFor(program.Path), gate) })
	if lists.All(programs, func(program change.Program) bool {
		its := p.seen[gate].first[program.Path]
		return all.Ecosystems().OwnerOf(program.Path).Results.Measure != nil && (its.Doubt == "" || its.IsFinal)
	}) {
		spots := work.SpotsOf(programs, func(change.Step) bool { return true })
		seen := p.try(ctx, lab.Experiment{Gate: gate, Name: linesThatRan, Tests: tests, Spots: spots})
		if len(seen.Coverage) > 0 && seen.Result.Outcome == evidence.Passed || len(spots) == 0 || lackedTime(seen, 0) {
			return seen, seen.Coverage
		}
	}
	return p.runMarked(ctx, gate, tests, programs)
}

func (p *prover) writtenPicks() (picks []facts.Pick) {
	diff := p.Case.Diff
	for _, edit := range diff.Edits {
		pick := facts.Pick{File: edit.File, Definition: edit.NewName}
		// A title that is filled in as the tests run names none of them.
		if strings.ContainsAny(pick.Definition, "$%") {
			pick.Definition = ""
		}
		if edit.Fate != facts.Kept && edit.Fate != facts.Gone {
			picks = append(picks, pick)
		}
	}
	picks = slices.Compact(picks)
	// A file may have gained only rows of a table, or tests in a form that has no outline.
	for _, file := range diff.Reach().Files {
		if !slices.ContainsFunc(picks, func(pick facts.Pick) bool { return pick.File == file }) && p.Case.Tree.Text(file) != "" {
			picks = append(picks, facts.Pick{File: file})
		}
	}
	return picks
}

// gateOf prefers a gate that names one of the tests to one that names no test.
func (p *prover) gateOf(picks []facts.Pick) int {
	isGreen := func(g facts.Gate) bool { return runsTests(g) && !g.Untouched && g.Now.Result.Evidence != "" }
	if at := slices.IndexFunc(p.Known.Gates, func(g facts.Gate) bool { return isGreen(g) && lab.Holds(g.Now, picks) }); at >= 0 {
		return at
	}
	return slices.IndexFunc(p.Known.Gates, func(g facts.Gate) bool { return isGreen(g) && g.Now.Result.Outcome == evidence.Passed })
}

func (p *prover) findCallers() map[string]facts.TestEdit {
	callers, files := map[string]facts.TestEdit{}, map[string]map[string]source.Definition{}
	for _, edit := range p.Case.Diff.Edits {
		if edit.Fate != facts.Added {
			continue
		} else if files[edit.File] == nil {
			files[edit.File] = map[string]source.Definition{}
			for _, d := range p.Case.Diff.LanguageOf(edit.File).Parse(p.Case.Tree.Text(edit.File)).Definitions() {
				files[edit.File][d.Name] = d
			}
		}
		for _, token := range files[edit.File][edit.NewName].Body {
			if _, known := callers[token.Text]; !known && token.Kind == source.Word {
				callers[token.Text] = edit
			}
		}
	}
	return callers
}
