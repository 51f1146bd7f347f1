package rules

import (
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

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
	// ran holds the new names that are part of the name of a test that a gate ran.
	ran := lazy.ByKey(func(gate int) map[string]bool {
		names := map[string]bool{}
		for _, test := range p.Gates[gate].Now.Report.Tests {
			for _, name := range p.newNamesIn(test.Name) {
				names[name] = names[name] || test.Status != facts.Skipped
			}
		}
		return names
	})
	for _, edit := range p.Diff.Edits {
		if edit.Fate != facts.Added || edit.Conditional {
			continue
		}
		covered, mayHaveRun := false, false
		for i, gate := range p.Gates {
			report := gate.Now.Report
			if !runsTests(gate) {
				continue
			}
			lists := slices.ContainsFunc(report.Runners, func(runner string) bool { return p.Sources.ListsTestsOf(runner, edit.File) })
			covered = covered || len(report.Tests) > 0 && inFolder(gate, edit.File) && lists
			unlisted := gate.Now.Result.Outcome != evidence.Passed || report.Partial || report.Counts == nil && gate.Spec.Kind == config.KindTest
			mayHaveRun = mayHaveRun || unlisted || ran(i)[edit.NewName]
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
