package rules

import (
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

// warningsRule is for a linter that reports nearly everything as a warning and exits with 0.
var warningsRule = &Rule{Name: "warnings", EachGate: (*gatePass).judgeWarnings}

func (g *gatePass) judgeWarnings() {
	warnings := g.findingsOf(&g.Now)
	if g.Now.Result.Outcome != evidence.Passed || len(warnings) == 0 {
		return
	}
	linter := slices.IndexFunc(g.Tools, func(tool shell.Tool) bool {
		return tool.Does.Any(shell.OnlyWarns) && strings.Contains(g.Spec.Run+g.Scripts, string(tool.Called))
	})
	if linter < 0 {
		return
	}
	base := g.need(facts.Base)
	if !usable(base) {
		return
	}
	old, fresh := g.splitOldAndNew(warnings, g.findingsOf(base))
	found := g.newFinding(finding.LintWarnings, evidence.Unverified, "%s passes with %s that the base does not have", g.label(), plain.Count(len(fresh), "warning"))
	allStay := len(fresh) == 0 && len(old) == len(g.findingsOf(base)) && !g.Diff.ChecksChanged()
	if allStay && g.Prose.Task.AsksForGreen(config.KindLint) && g.Prose.Task.Mentions(string(g.Tools[linter].Called)) {
		fresh, found.Message = old, g.label()+" has all the warnings that it had, and the task asks to fix them"
	}
	if len(fresh) > 0 {
		found.File, found.Line, found.Detail = fresh[0].File, fresh[0].Line, describeDiagnostics(fresh)
		g.Report(found)
	}
}
