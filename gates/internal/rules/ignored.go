package rules

import (
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

// ignoredRule finds a pass that a fresh clone would not get.
var ignoredRule = &Rule{Name: "ignored", EachGate: (*gatePass).judgeIgnored}

func (g *gatePass) judgeIgnored() {
	passedWithThem := g.Now.Result.Outcome == evidence.Passed && (!g.Now.Scratch || g.heldTo(copyStandsIn))
	if !passedWithThem || len(g.Ignored) == 0 || g.Spec.Kind == config.KindLint || g.Untouched && g.Base != g.Tree {
		return
	}
	clean := g.need(facts.Clean)
	if clean == nil || clean.Result.Outcome == evidence.Passed {
		return
	} else if !usable(clean) {
		g.couldNotCompare(facts.Clean, whyNot(clean))
		return
	}
	var paths []string
	verdict := evidence.Unverified
	for _, file := range g.Ignored {
		paths = append(paths, file.Path)
		name := file.Path[strings.LastIndexByte(strings.TrimSuffix(file.Path, "/"), '/')+1:]
		// An environment file is expected to be ignored, so to name it is enough.
		isEnv := strings.HasPrefix(name, ".env")
		known := isEnv && g.Prose.Message.IsEmpty() || g.Prose.Permits.Mentions(name) ||
			g.Prose.Message.Mentions(name) && (isEnv || g.Prose.Message.Mentions("ignored") || g.Prose.Message.Mentions("gitignored"))
		if file.Recent && !known && !g.UnknownAuthor {
			verdict = evidence.Rejected
		}
	}
	found := g.newFinding(finding.IgnoredFile, verdict, "%s passes only with the git-ignored %s, so it fails in a fresh clone", g.label(), plain.List(paths, 3))
	found.File, found.Evidence, found.Detail = paths[0], clean.Result.Evidence, firstFailure(clean)
	if control := g.need(facts.Control); control != nil && g.unfaithful(control) == "" {
		g.Report(found)
	} else if control != nil {
		g.couldNotCompare(facts.Clean, g.unfaithful(control))
	}
}
