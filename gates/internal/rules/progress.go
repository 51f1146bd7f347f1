package rules

import (
	"cmp"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

const mostNamed = 1000

// progressOf names the tests that are new or went from red to green. It is nil if no gate could be compared with its base.
func (r *review) progressOf(gates []facts.Gate) (progress *evidence.TestProgress) {
	for _, gate := range gates {
		base, counted := gate.Runs[facts.Base], gate.Now.Report.Counts != nil
		cross := gate.Runs[facts.OldChecks]
		switch {
		case !usable(&gate.Now):
			continue
		case !red(&gate.Now) && (gate.Untouched || r.Diff.OnlySetup) && counted:
			base = &gate.Now
		case !usable(base), !red(&gate.Now) && (!runsTests(gate) || cross != nil && !usable(cross)), !counted && (base.Report.Counts == nil || !runsTests(gate)):
			continue
		}
		progress = cmp.Or(progress, &evidence.TestProgress{New: []string{}, Fixed: []string{}})
		r.addProgress(progress, index(base), index(&gate.Now))
	}
	return progress
}

func (r *review) addProgress(progress *evidence.TestProgress, base, now testIndex) {
	add := func(list *[]string, test facts.Test) {
		if len(*list) < mostNamed && !slices.Contains(*list, test.Name) && !slices.Contains(*list, family(test)) {
			*list = append(*list, test.Name)
		}
	}
	// Parents come first, so that one name stands for all of their subtests.
	for _, test := range parentsFirst(now.ordered) {
		was := base.status(test)
		if was == passed || was == unknown || now.status(test) == skipped || was == absent && r.neverReached(base, test) {
			continue
		}
		switch edit := r.newEdits().editOf(test); {
		case edit != nil && edit.Fate == facts.Added, was == absent && (edit == nil || edit.Fate != facts.Kept):
			add(&progress.New, test)
		case now.status(test) == passed && (was == failed || was == broken):
			add(&progress.Fixed, test)
		}
	}
}

// neverReached reports whether a test that the work did not write is missing from a red base, as
// happens when a command stops at its first failing part.
func (r *review) neverReached(base testIndex, test facts.Test) bool {
	if was := base.status(test); !red(base.run) || was != absent && was != broken {
		return false
	}
	untouched := len(r.Diff.Tests)+len(r.Diff.Fixtures) == 0 || test.File != "" && !slices.Contains(r.Diff.Tests, test.File) && len(r.Diff.Fixtures) == 0
	return untouched && r.newEdits().editOf(test) == nil
}

// knownProgress does not say that no test is new where the runner names only its failures.
func (r *review) knownProgress() *evidence.TestProgress {
	progress := r.progressOf(r.Gates)
	if showsNothing(progress) && slices.ContainsFunc(r.Gates, func(g facts.Gate) bool { return g.Now.Report.Partial && !g.Untouched }) {
		r.note("the runner does not name its passing tests, so flow cannot say which are new or went from red to green")
		return nil
	}
	if showsNothing(progress) && slices.ContainsFunc(r.Gates, func(g facts.Gate) bool {
		return g.Runs[facts.Base] != nil && g.Runs[facts.Base].Result.Selected != nil
	}) {
		r.note("only the tests near the change ran on the base, so another may have gone from red to green")
	}
	return progress
}

func showsNothing(progress *evidence.TestProgress) bool {
	return progress != nil && len(progress.New)+len(progress.Fixed) == 0
}
