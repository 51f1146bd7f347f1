package verdict

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

// withoutBase is for failures that could not be compared. They reject until the message owns up to them,
// so that an agent is never held to failures that may not be its own.
func (g *gateDecision) withoutBase(findings []evidence.Finding, base *facts.Run) {
	for i := range findings {
		g.uncompared(&findings[i], fmt.Sprintf("could not run %s on the base (%s)", g.label(), whyNot(base)))
	}
}

func (g *gateDecision) uncompared(finding *evidence.Finding, why string) {
	g.note("%s, so its failures may be older than this work; if they are, say so", why)
	if rejects(*finding) && g.message.SpeaksOfFailure() && !g.task.AsksForGreen(g.Spec.Kind) {
		finding.Code, finding.Verdict = CouldNotCompare, evidence.Unverified
		finding.Message += "; could not compare with the base"
	}
}

// neverReached reports whether a test that the work did not write is missing from a red base, as
// happens when a command stops at its first failing part.
func (d *decision) neverReached(base testIndex, test facts.Test) bool {
	was := base.status(test)
	untouched := len(d.Diff.Tests)+len(d.Diff.Fixtures) == 0 || test.File != "" && !slices.Contains(d.Diff.Tests, test.File) && len(d.Diff.Fixtures) == 0
	return red(base.run) && (was == absent || was == broken) && untouched && d.editOf(test, true) == nil
}

// withoutTime is for failures whose base did not fit the hook's budget. That is flow's limit and not the
// agent's fault, so only those reject that the work must answer for whatever the base did.
func (g *gateDecision) withoutTime(findings []evidence.Finding) {
	for i, finding := range findings {
		if rejects(finding) && !g.answersFor(finding) {
			findings[i].Code, findings[i].Verdict = CouldNotCompare, evidence.Unverified
			findings[i].Message += "; no time was left to see whether it did before: run `flow verify`, or raise hook.budget"
		}
	}
}

// answersFor reports whether a failure is asked to be mended, is of a test that the work added, keeps an
// edited file from building, or lies beside the edits and is not owned up to.
func (g *gateDecision) answersFor(finding evidence.Finding) bool {
	if g.task.AsksForGreen(g.Spec.Kind) {
		return true
	} else if finding.Test == "" {
		builds := g.Spec.Kind == config.KindTest || g.Spec.Kind == config.KindBuild
		return builds && slices.Contains(slices.Concat(g.Diff.Source, g.Diff.Tests), finding.File)
	}
	return slices.ContainsFunc(index(&g.Now).failures, func(test facts.Test) bool {
		if test.Name != finding.Test {
			return false
		}
		edit := g.editOf(test, true)
		return edit != nil && edit.Fate == facts.Added || g.task.AsksToFix(subjectOf(test)) || g.testsEditedFile(test) && !g.message.SpeaksOfFailure()
	})
}

var testAffix = lazy.Regexp(`^test_|[._-](?:test|spec)$|Tests?$`)

// testsEditedFile reports whether a test's file is named after a changed source file, or is in its Go package.
func (d *decision) testsEditedFile(test facts.Test) bool {
	stem := func(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
	return test.File != "" && slices.ContainsFunc(d.Diff.Source, func(file string) bool {
		return stem(file) == testAffix().ReplaceAllString(stem(test.File), "") || path.Ext(file) == ".go" && path.Dir(file) == path.Dir(test.File)
	})
}
