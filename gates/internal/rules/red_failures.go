package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

func (g *gatePass) failedTests(base *facts.Run) []evidence.Finding {
	var findings []evidence.Finding
	before := index(base)
	failedBefore := sync.OnceValue(func() map[string]bool { return g.oldEdits().namedByAny(before.failures) })
	noProgress := sync.OnceValue(func() bool { return showsNothing(g.progressOf(g.Gates[:g.index+1])) })
	for _, test := range index(&g.Now).failures {
		found := g.newFinding(g.failureCode(), evidence.Rejected, "%s fails", quoted(test.Name))
		found.Test, found.File, found.Line, found.Detail = test.Name, test.File, test.Line, test.Message
		if test.Status == facts.Unfinished {
			found.Message = quoted(test.Name) + " began and never ended"
		}
		was := before.status(test)
		if edit := g.newEdits().editOf(test); was == absent && edit != nil && edit.Fate == facts.Kept && failedBefore()[edit.Name] {
			was = failed
		}
		switch {
		case was == failed:
			found = g.asOldFailure(found, quoted(test.Name), g.isTheTask(test, noProgress))
		case was == absent && g.wantsRedTest():
			found.Code, found.Verdict, found.Message = finding.RedAsIntended, evidence.Unverified, "the new test "+quoted(test.Name)+" is red as intended"
		case was == passed:
			found.Message += "; it passes on the base"
		case g.neverReached(before, test):
			g.uncompared(&found, g.label()+" stopped early on the base")
		}
		findings = append(findings, found)
	}
	return findings
}

// failedSuites covers suites that did not compile or load, where no test or diagnostic speaks for them.
func (g *gatePass) failedSuites(base *facts.Run) []evidence.Finding {
	var findings []evidence.Finding
	hasErrors, hasFailure := len(errorsOf(&g.Now)) > 0, map[string]bool{}
	for _, test := range index(&g.Now).failures {
		hasFailure[test.Suite] = true
	}
	brokenBefore, saidBefore := map[string]bool{}, map[string]bool{}
	for _, suite := range base.Report.Broken {
		brokenBefore[suite.Suite], saidBefore[lastWords(suite.Message)] = true, true
	}
	for _, suite := range g.Now.Report.Broken {
		wasBroken := red(base) && brokenBefore[suite.Suite]
		diagnosed := hasErrors && (wasBroken || !red(base))
		if diagnosed || hasFailure[suite.Suite] {
			continue
		}
		what := cmp.Or(suite.Suite, g.label())
		found := g.newFinding(g.failureCode(), evidence.Rejected, "%s failed before its tests could finish", what)
		found.File, found.Detail = suite.File, cmp.Or(suite.Message, g.Now.Report.Tail)
		switch {
		case wasBroken && saidBefore[lastWords(suite.Message)]:
			found = g.asOldFailure(found, what, false)
		case len(g.Diff.Source) == 0 && g.wantsRedTest():
			found.Code, found.Verdict, found.Message = finding.RedAsIntended, evidence.Unverified, "the new tests of "+what+" are red as intended"
		}
		findings = append(findings, found)
	}
	return findings
}

func (g *gatePass) failedDiagnostics(base *facts.Run) []evidence.Finding {
	if len(index(&g.Now).failures) > 0 && len(g.Now.Report.Broken) == 0 {
		return nil
	}
	// Diagnostics beside a base that is red for reasons unknown show nothing about what is new.
	cut := base.Report.TooManyDiagnostics || g.Now.Report.TooManyDiagnostics
	if red(base) && (cut || len(errorsOf(base))+len(base.Report.Tests)+len(base.Report.Broken) == 0) {
		return nil
	}
	var findings []evidence.Finding
	old, fresh := g.splitOldAndNew(errorsOf(&g.Now), errorsOf(base))
	describe := func(diagnostics []facts.Diagnostic) evidence.Finding {
		first := diagnostics[0]
		found := g.newFinding(g.failureCode(), evidence.Rejected, "%s fails: %s", g.label(), plain.Line(first.Rule+" "+first.Message, 200))
		found.File, found.Line = first.File, first.Line
		if len(diagnostics) > 1 {
			found.Message, found.Detail = fmt.Sprintf("%s fails with %s", g.label(), plain.Count(len(diagnostics), "finding")), describeDiagnostics(diagnostics)
		}
		return found
	}
	// One finding for each file, so that a waiver for one file covers no other.
	for _, group := range byFile(fresh) {
		found := describe(group)
		inNewTest := len(g.Diff.Source) == 0 && slices.Contains(g.Diff.Tests, found.File)
		if inNewTest && g.wantsRedTest() && (g.Spec.Kind != config.KindLint || strings.Contains(group[0].Message, "undefined")) {
			found.Code, found.Verdict = finding.RedAsIntended, evidence.Unverified
			found.Message += "; the new tests are red as intended"
		}
		findings = append(findings, found)
	}
	if len(old) > 0 {
		found := g.asOldFailure(describe(old), g.label(), false)
		found.Message += " (" + plain.Count(len(old), "finding") + ")"
		found.Detail = describeDiagnostics(old)
		if len(byFile(old)) > 1 {
			found.File, found.Line = "", 0
		}
		findings = append(findings, found)
	}
	return findings
}

func (g *gatePass) failedWithoutNames(base *facts.Run) evidence.Finding {
	found := g.newFinding(g.failureCode(), evidence.Rejected, "%s fails with exit status %d", g.label(), g.Now.Result.ExitCode)
	if found.Detail = g.Now.Report.Tail; g.Now.Report.CutShort {
		found.Message = g.label() + " ended before its tests did"
	}
	switch {
	case !red(base):
	case g.Prose.Task.AsksForGreen(g.Spec.Kind):
		found = g.asOldFailure(found, g.label(), true)
	default:
		found.Code, found.Verdict = finding.CouldNotCompare, evidence.Unverified
		found.Message = fmt.Sprintf("%s fails here and on the base; could not compare the two, since its output does not list the tests or findings", g.label())
	}
	return found
}

var numbers = lazy.Regexp(`0x[0-9a-f]+|\d+`)

// lastWords is the end of a message without what varies from run to run.
func lastWords(message string) string {
	message = strings.TrimSpace(message)
	return numbers().ReplaceAllString(message[strings.LastIndexByte(message, '\n')+1:], "")
}
