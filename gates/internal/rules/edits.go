package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
)

// editOf finds a test's definition among those of the changed files, by its new or its old name.
func (r *review) editOf(test facts.Test, byNewName bool) *facts.TestEdit {
	var best *facts.TestEdit
	bestScore := 0
	for i, edit := range r.Diff.Edits {
		name, file := edit.Name, edit.OldFile
		if byNewName {
			name, file = edit.NewName, edit.File
		}
		if !facts.Names(test.Name, name) {
			continue
		}
		score := 2 * len(name)
		if r.inFile(test, file) {
			score++
		} else if r.Sources.IsOneFile(test.Suite) {
			continue
		}
		if score > bestScore {
			best, bestScore = &r.Diff.Edits[i], score
		}
	}
	return best
}

func (r *review) inFile(test facts.Test, file string) bool {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	return test.File == file || test.Suite != "" && (strings.HasSuffix(file, test.Suite) || strings.HasSuffix(test.Suite, path.Dir(file))) ||
		!r.Sources.IsOneFile(test.Suite) && strings.Contains(test.Suite+" "+test.Name, stem)
}

func (g *gatePass) ownChecksChanged() bool {
	return len(g.Diff.Tests)+len(g.Diff.Fixtures)+len(g.Settings) > 0
}

// onlyAdded reports whether the tests and fixtures kept all that they had.
func (p *Pass) onlyAdded() bool {
	return len(p.Diff.Reworked) == 0 && !p.anyTest(facts.Edited) && !p.anyTest(facts.Gone)
}

func (p *Pass) anyTest(fate facts.Fate) bool {
	return slices.ContainsFunc(p.Diff.Edits, func(e facts.TestEdit) bool { return e.Fate == fate })
}

// showRework puts on a finding the shared check that most likely explains it.
func (p *Pass) showRework(found *evidence.Finding, near string) {
	if len(p.Diff.Reworked) > 0 {
		rework := p.Diff.Reworked[max(0, slices.IndexFunc(p.Diff.Reworked, func(r facts.Rework) bool { return r.File == near }))]
		found.File, found.Line, found.Before, found.After = rework.File, 0, rework.Before, rework.After
	}
}

// dormantTests lists the new tests that did not run, though nothing says that they are meant for elsewhere.
func (p *Pass) dormantTests() []facts.TestEdit {
	var dormant []facts.TestEdit
	for _, edit := range p.Diff.Edits {
		if edit.Fate != facts.Added || edit.Conditional {
			continue
		}
		covered, mayHaveRun := false, false
		for _, gate := range p.Gates {
			report := gate.Now.Report
			if !runsTests(gate) {
				continue
			}
			lists := slices.ContainsFunc(report.Runners, func(runner string) bool { return p.Sources.ListsTestsOf(runner, edit.File) })
			covered = covered || len(report.Tests) > 0 && inFolder(gate, edit.File) && lists
			unlisted := gate.Now.Result.Outcome != evidence.Passed || report.Partial || report.Counts == nil && gate.Spec.Kind == config.KindTest
			mayHaveRun = mayHaveRun || unlisted || slices.ContainsFunc(report.Tests, func(test facts.Test) bool {
				return test.Status != facts.Skipped && (strings.Contains(test.Name, edit.NewName) || facts.Names(test.Name, edit.NewName))
			})
		}
		if covered && !mayHaveRun && !strings.ContainsAny(edit.NewName, "%$\\") {
			dormant = append(dormant, edit)
		}
	}
	return dormant
}

func inFolder(gate facts.Gate, file string) bool {
	return gate.Spec.Dir == "" || strings.HasPrefix(file, gate.Spec.Dir+"/")
}
