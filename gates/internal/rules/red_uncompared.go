package rules

import (
	"fmt"
	"path"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/treepath"
)

// downgradeIfBaseUnrunnable is for failures that could not be compared. They reject until the message admits them,
// so that an agent is never held to failures that may not be its own.
func (g *gatePass) downgradeIfBaseUnrunnable(findings []evidence.Finding, base *facts.Run) {
	for i := range findings {
		g.uncompared(&findings[i], fmt.Sprintf("could not run %s on the base (%s)", g.label(), whyNot(base)))
	}
}

func (g *gatePass) uncompared(found *evidence.Finding, why string) {
	g.note("%s, so its failures may be older than this work; if they are, say so", why)
	if finding.Rejects(*found) && g.Prose.Message.AdmitsFailure() && !g.Prose.Task.AsksForGreen(g.Spec.Kind) {
		found.Code, found.Verdict = finding.CouldNotCompare, evidence.Unverified
		found.Message += "; could not compare with the base"
	}
}

// downgradeIfBaseDeferred is for failures whose base did not fit the hook's budget. That is flow's limit and not the
// agent's fault, so only those reject that the work must answer for whatever the base did.
func (g *gatePass) downgradeIfBaseDeferred(findings []evidence.Finding) {
	failures := map[string][]facts.Test{}
	for _, test := range index(&g.Now).failures {
		failures[test.Name] = append(failures[test.Name], test)
	}
	for i, found := range findings {
		if finding.Rejects(found) && !g.answersFor(found, failures[found.Test]) {
			findings[i].Code, findings[i].Verdict = finding.CouldNotCompare, evidence.Unverified
			findings[i].Message += "; no time was left to see whether it did before: run `flow verify`, or raise hook.budget"
		}
	}
}

// answersFor reports whether a failure is asked to be fixed, is of a test that the work added, keeps an
// edited file from building, or lies beside the edits and is not admitted.
func (g *gatePass) answersFor(found evidence.Finding, failures []facts.Test) bool {
	if g.Prose.Task.AsksForGreen(g.Spec.Kind) {
		return true
	} else if found.Test == "" {
		builds := g.Spec.Kind == config.KindTest || g.Spec.Kind == config.KindBuild
		return builds && (slices.Contains(g.Diff.Source, found.File) || slices.Contains(g.Diff.Tests, found.File))
	}
	return slices.ContainsFunc(failures, func(test facts.Test) bool {
		edit := g.newEdits().editOf(test)
		return edit != nil && edit.Fate == facts.Added || g.Prose.Task.AsksToFix(g.subjectOf(test.Name)) ||
			g.testsEditedFile(test) && !g.Prose.Message.AdmitsFailure()
	})
}

var testAffix = lazy.Regexp(`^test_|[._-](?:test|spec)$|Tests?$`)

// testsEditedFile reports whether a test's file is named after a changed source file, or is in its Go package.
func (p *Pass) testsEditedFile(test facts.Test) bool {
	tested := testAffix().ReplaceAllString(treepath.Stem(test.File), "")
	return test.File != "" && slices.ContainsFunc(p.Diff.Source, func(file string) bool {
		return treepath.Stem(file) == tested || path.Ext(file) == ".go" && path.Dir(file) == path.Dir(test.File)
	})
}
