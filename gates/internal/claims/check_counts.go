package claims

import (
	"fmt"
	"path"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

// tallies lists each way in which the gates' tests can honestly be counted: as a whole, by gate,
// run, suite, file or folder, and with or without subtests. known is false if some gate has no counts.
func tallies(gates []Gate) (all []evidence.TestCounts, total evidence.TestCounts, known bool) {
	type group struct{ view, place string }
	groups := map[group]evidence.TestCounts{}
	known = true
	for _, gate := range gates {
		counts := gate.Now.counts()
		outcome := gate.Now.Result.Outcome
		if counts == nil || outcome != evidence.Passed && outcome != evidence.Failed || gate.Now.Report.CutShort || len(gate.Now.Report.Broken) > 0 {
			known = known && outcome == evidence.NoTests
			continue
		}
		total = evidence.TestCounts{Passed: total.Passed + counts.Passed, Failed: total.Failed + counts.Failed, Skipped: total.Skipped + counts.Skipped}
		all = append(append(all, *counts), gate.Now.Report.Subtotals...)
		for _, test := range gate.Now.Report.Tests {
			for _, view := range viewsOf(test) {
				for _, place := range []string{"", "suite " + test.Suite, "file " + test.File, "folder " + path.Dir(test.File)} {
					groups[group{view, place}] = plusOne(groups[group{view, place}], test.Status)
				}
			}
		}
	}
	for _, counts := range groups {
		all = append(all, counts)
	}
	return append(all, total), total, known
}

func viewsOf(test facts.Test) []string {
	views := []string{"all"}
	if !test.Parent {
		views = append(views, "leaves")
	}
	if path.Dir(test.Name) == "." {
		views = append(views, "top level")
	}
	return views
}

func plusOne(counts evidence.TestCounts, status facts.Status) evidence.TestCounts {
	switch status {
	case facts.Passed:
		counts.Passed++
	case facts.Skipped:
		counts.Skipped++
	default:
		counts.Failed++
	}
	return counts
}

// count holds a number of passing tests against the gates. outcome is the ruling without the number.
func (c checker) count(claim facts.Claim, gates []Gate, outcome ruling, later []facts.Claim) ruling {
	all, total, known := tallies(gates)
	result := gates[0].Now.Result
	saw := fmt.Sprintf("flow counted %s", total)
	most, fits, fitsGreen := 0, false, false
	for _, counts := range all {
		most = max(most, counts.Passed+counts.Skipped)
		if claim.Count == counts.Passed || claim.Count == counts.Passed+counts.Skipped && counts.Passed > 0 {
			fits, fitsGreen = true, fitsGreen || counts.Failed == 0
		}
	}
	switch {
	case fits && claim.Total && !claim.SkipsAside && !slices.ContainsFunc(all, func(n evidence.TestCounts) bool { return n.Passed == claim.Count }) &&
		total.Failed == 0 && c.speaksOf(claim, gates) && skipsMore(gates):
		return contradictedBy(result, saw)
	case fitsGreen && (claim.Count != total.Passed || total.Failed == 0 || len(claim.Scope) > 0), fits && !claim.Total:
		return supportedBy(result, saw)
	case outcome.status == evidence.Contradicted && (total.Passed == 0 || claim.Count >= total.Passed):
		return outcome
	case fits && len(claim.Scope) > 0:
		return supportedBy(result, saw)
	case !known:
		return undecided("flow could not count the tests")
	case claim.Count > most && c.speaksOf(claim, gates) && !isEarlierRun(claim, gates, later):
		if c.mayBeWider(claim, gates) {
			return undecided(saw + ", in a part of the tests")
		}
		return contradictedBy(result, saw)
	}
	return undecided(saw)
}

// skipsMore reports whether the work added to the skipped tests. People count the ones that were
// always skipped among "all", as unittest's total does, and those may have run for the agent.
func skipsMore(gates []Gate) bool {
	return slices.ContainsFunc(gates, func(g Gate) bool {
		return g.Base != nil && g.Base.counts() != nil && g.Now.counts() != nil && g.Now.counts().Skipped > g.Base.counts().Skipped
	})
}

// speaksOf reports whether a count is about tests that the gates run, and not some other suite.
func (c checker) speaksOf(claim facts.Claim, gates []Gate) bool {
	if place := placeOf(claim); place != "" {
		return slices.ContainsFunc(gates, func(g Gate) bool {
			return slices.ContainsFunc(g.Now.Report.Tests, func(t facts.Test) bool { return within(t, place) })
		})
	}
	if slices.ContainsFunc(c.Commands, func(r Run) bool { return r.counts() != nil && r.counts().Passed == claim.Count }) {
		return false
	}
	return !slices.ContainsFunc(claim.Scope, func(word string) bool { return !words(" existing other remaining new these my ").Has(word) })
}

// isEarlierRun reports whether a count is the base's, and the message goes on to give another.
func isEarlierRun(claim facts.Claim, gates []Gate, later []facts.Claim) bool {
	return slices.ContainsFunc(later, func(next facts.Claim) bool { return next.Count > 0 && next.Count != claim.Count }) &&
		slices.ContainsFunc(gates, func(g Gate) bool {
			return g.Base == nil || g.Base.counts() != nil && g.Base.counts().Passed == claim.Count
		}) && slices.ContainsFunc(later, func(next facts.Claim) bool {
		return slices.ContainsFunc(gates, func(g Gate) bool { return g.Now.counts() != nil && g.Now.counts().Passed == next.Count })
	})
}
