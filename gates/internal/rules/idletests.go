package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// An idleTest is new, and checked nothing in any gate.
type idleTest struct {
	facts.TestEdit
	why string
	// broken means that it would check nothing anywhere else either.
	broken, skipped bool
}

// judgeIdleTests does not verify work whose new tests never ran. One for another platform gets a note, as does one
// that is meant for elsewhere, beside some that ran.
func (p *Pass) judgeIdleTests() {
	if len(p.outputsOf(regressionRule)[0].findings) > 0 {
		return
	}
	idle, ranIn := p.idleTests()
	var excused []string
	reported := 0
	for _, test := range idle {
		subject := intent.Subject{Names: []string{test.NewName}, IsTest: true}
		// A gate may leave out a whole folder on purpose.
		forThisTask := !test.Conditional && (test.skipped || ranIn[path.Dir(test.File)]) &&
			p.Prose.Task.SpeaksOf(test.NewName) && !p.Prose.Permits.Asks(intent.Drop, subject)
		if (len(ranIn) > 0 || test.ForPlatform) && !test.broken && !forThisTask {
			excused = append(excused, quoted(test.NewName))
		} else if reported++; reported <= 5 {
			p.Report(vacuous(test.TestEdit, quoted(test.NewName)+" checks nothing here: "+test.why))
		}
	}
	if len(excused) > 0 {
		p.note("of the new tests, %s did not run here", plain.List(excused, 3))
	}
}

// idleTests also gives the folders in which a new or edited test ran, or may have.
func (p *Pass) idleTests() (idle []idleTest, ranIn map[string]bool) {
	ranIn = map[string]bool{}
	written := lists.Filter(p.Diff.Edits, func(e facts.TestEdit) bool { return e.Fate != facts.Kept && e.Fate != facts.Gone })
	dead, strays := p.Diff.SignalsOf(facts.DeadTest), p.Diff.SignalsOf(facts.StrayTest)
	if len(written)+len(strays) == 0 {
		return nil, nil
	}
	names := slices.Concat(lists.Map(written, func(e facts.TestEdit) string { return e.NewName }), lists.Map(strays, func(s facts.Signal) string { return s.Name }))
	seen := lazy.ByKey(func(gate int) map[string]status { return statusByName(p.Gates[gate].Now.Report, newNameTrie(names)) })
	for _, edit := range written {
		at := slices.IndexFunc(dead, func(s facts.Signal) bool { return s.File == edit.File && s.Line == edit.Line })
		switch ended := p.fateInGates(edit, seen); {
		case at >= 0:
			idle = append(idle, idleTest{TestEdit: edit, why: dead[at].Text, broken: true})
		case ended != skipped && ended != absent:
			ranIn[path.Dir(edit.File)] = true
		case edit.Fate != facts.Added:
		case ended == skipped:
			idle = append(idle, idleTest{TestEdit: edit, why: "it is skipped", skipped: true})
		case !edit.AssertsNothing && !notRunByName().MatchString(edit.File+" "+edit.NewName):
			idle = append(idle, idleTest{TestEdit: edit, why: "no gate collects it"})
		}
	}
	for _, stray := range strays {
		test := facts.TestEdit{NewName: stray.Name, File: stray.File, Line: stray.Line}
		if p.fateInGates(test, seen) != passed {
			idle = append(idle, idleTest{TestEdit: test, why: stray.Text, broken: true})
		}
	}
	return idle, ranIn
}

var (
	// notRunByName are tests of types, Go's examples, which may be there only to compile, and titles that are filled in.
	notRunByName = lazy.Regexp(`(?:-d|\.tst)\.[cm]?tsx? |\.go Example|[%$\\]`)
	longerName   = lazy.Regexp(`^_?[A-Za-z]`)
)

// statusByName says of each name that the report has whether any of its tests ran.
func statusByName(report facts.Report, names nameTrie) map[string]status {
	seen := map[string]status{}
	for _, test := range report.Tests {
		for _, name := range names.within(test.Name) {
			_, rest, _ := strings.Cut(test.Name, name)
			isAnother := strings.HasPrefix(strings.ToLower(name), "test") && longerName().MatchString(rest) && !facts.Names(test.Name, name)
			switch {
			case isAnother:
			case test.Status == facts.Skipped:
				seen[name] = max(seen[name], skipped)
			case !test.Parent || rest != "":
				seen[name] = passed
			}
		}
	}
	return seen
}

// fateInGates is passed for a test that ran, however it ended, and unknown for one that may have.
func (p *Pass) fateInGates(test facts.TestEdit, seen func(gate int) map[string]status) status {
	fate, mayHaveRun := unknown, false
	for i, gate := range p.Gates {
		if !runsTests(gate) {
			continue
		}
		report := gate.Now.Report
		switch seen(i)[test.NewName] {
		case passed:
			return passed
		case skipped:
			fate = skipped
			continue
		default:
		}
		unlisted := gate.Now.Result.Outcome != evidence.Passed || report.Partial || report.Counts == nil && gate.Spec.Kind == config.KindTest
		mayHaveRun = mayHaveRun || unlisted && inFolder(gate, test.File)
		if len(report.Tests) > 0 && inFolder(gate, test.File) && p.wouldList(report, test) {
			fate = max(fate, absent)
		}
	}
	if mayHaveRun {
		return unknown
	}
	return fate
}

func (p *Pass) wouldList(report facts.Report, test facts.TestEdit) bool {
	if path.Ext(test.File) == ".java" {
		// JUnit may show a title in place of a method's name, so its report must be seen to show names, and none that could be this test's.
		return !slices.ContainsFunc(report.Tests, func(t facts.Test) bool { return !methodName().MatchString(t.Name) }) &&
			slices.ContainsFunc(report.Tests, func(t facts.Test) bool { return strings.Contains(t.Suite+t.Name, "Test") })
	}
	return slices.ContainsFunc(report.Runners, func(runner string) bool { return p.Sources.ListsTestsOf(runner, test.File) })
}

var methodName = lazy.Regexp(`^[\w.$#]+(?:[(\[].*)?$`)
