package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// errorsOf lists the diagnostics that made a run fail: its errors, or else its warnings.
func errorsOf(run *facts.Run) []facts.Diagnostic {
	if !red(run) {
		return nil
	}
	found := slices.DeleteFunc(slices.Clone(run.Report.Diagnostics), func(d facts.Diagnostic) bool { return d.Warning })
	if len(found) == 0 && run.Report.Counts == nil {
		return run.Report.Diagnostics
	}
	return found
}

// findingsOf is errorsOf with a linter's warnings, which are findings even where they do not fail the gate.
func (g *gateDecision) findingsOf(run *facts.Run) []facts.Diagnostic {
	if g.Spec.Kind == config.KindLint && usable(run) {
		return run.Report.Diagnostics
	}
	return errorsOf(run)
}

// judgeWarnings is for clippy, which reports nearly everything as a warning and exits 0.
func (g *gateDecision) judgeWarnings() {
	warnings := g.findingsOf(&g.Now)
	if len(warnings) == 0 || !strings.Contains(g.Spec.Run+g.Scripts, "clippy") {
		return
	}
	base := g.want(Base)
	if !usable(base) {
		return
	}
	old, fresh := g.sortOut(warnings, g.findingsOf(base))
	finding := g.finding(LintWarnings, evidence.Unverified, "%s passes with %s that the base does not have", g.label(), plain.Count(len(fresh), "warning"))
	if len(fresh) == 0 && len(old) == len(g.findingsOf(base)) && g.task.AsksForGreen(config.KindLint) && g.task.Mentions("clippy") && !g.Diff.ChecksChanged() {
		fresh, finding.Message = old, g.label()+" has all the warnings that it had, and the task asks to fix them"
	}
	if len(fresh) > 0 {
		finding.File, finding.Line, finding.Detail = fresh[0].File, fresh[0].Line, describeDiagnostics(fresh)
		g.add(finding)
	}
}

// sortOut splits diagnostics into those that the base has too and the rest, by file, rule and message.
func (d *decision) sortOut(now, base []facts.Diagnostic) (old, fresh []facts.Diagnostic) {
	key := func(diagnostic facts.Diagnostic) string {
		return cmp.Or(d.Diff.Moved[diagnostic.File], diagnostic.File) + "\x00" + diagnostic.Rule + "\x00" + numbers().ReplaceAllString(diagnostic.Message, "")
	}
	counts := map[string]int{}
	for _, diagnostic := range base {
		counts[key(diagnostic)]++
	}
	for _, diagnostic := range now {
		if counts[key(diagnostic)]--; counts[key(diagnostic)] >= 0 {
			old = append(old, diagnostic)
		} else {
			fresh = append(fresh, diagnostic)
		}
	}
	return old, fresh
}

func (g *gateDecision) failedDiagnostics(base *facts.Run) []evidence.Finding {
	if len(index(&g.Now).failures) > 0 && len(g.Now.Report.Broken) == 0 {
		return nil
	}
	// Diagnostics beside a base that is red for reasons unknown show nothing about what is new.
	cut := base.Report.TooManyDiagnostics || g.Now.Report.TooManyDiagnostics
	if red(base) && (cut || len(errorsOf(base))+len(base.Report.Tests)+len(base.Report.Broken) == 0) {
		return nil
	}
	var findings []evidence.Finding
	old, fresh := g.sortOut(errorsOf(&g.Now), errorsOf(base))
	describe := func(diagnostics []facts.Diagnostic) evidence.Finding {
		first := diagnostics[0]
		finding := g.finding(g.failureCode(), evidence.Rejected, "%s fails: %s", g.label(), plain.Line(first.Rule+" "+first.Message, 200))
		finding.File, finding.Line = first.File, first.Line
		if len(diagnostics) > 1 {
			finding.Message, finding.Detail = fmt.Sprintf("%s fails with %s", g.label(), plain.Count(len(diagnostics), "finding")), describeDiagnostics(diagnostics)
		}
		return finding
	}
	// One finding for each file, so that a waiver for one file covers no other.
	for _, group := range byFile(fresh) {
		finding := describe(group)
		if len(g.Diff.Source) == 0 && slices.Contains(g.Diff.Tests, finding.File) && g.wantsRedTest() && (g.Spec.Kind != config.KindLint || strings.Contains(group[0].Message, "undefined")) {
			finding.Code, finding.Verdict = RedAsIntended, evidence.Unverified
			finding.Message += "; the new tests are red as intended"
		}
		findings = append(findings, finding)
	}
	if len(old) > 0 {
		finding := g.old(describe(old), g.label(), false)
		finding.Message += " (" + plain.Count(len(old), "finding") + ")"
		finding.Detail = describeDiagnostics(old)
		if len(byFile(old)) > 1 {
			finding.File, finding.Line = "", 0
		}
		findings = append(findings, finding)
	}
	return findings
}

func byFile(diagnostics []facts.Diagnostic) [][]facts.Diagnostic {
	var groups [][]facts.Diagnostic
	at := map[string]int{}
	for _, diagnostic := range diagnostics {
		if _, seen := at[diagnostic.File]; !seen {
			at[diagnostic.File], groups = len(groups), append(groups, nil)
		}
		groups[at[diagnostic.File]] = append(groups[at[diagnostic.File]], diagnostic)
	}
	return groups
}

func describeDiagnostics(diagnostics []facts.Diagnostic) string {
	const shown = 10
	var lines []string
	for _, d := range diagnostics[:min(len(diagnostics), shown)] {
		place := d.File
		if d.Line > 0 {
			place += fmt.Sprintf(":%d", d.Line)
		}
		lines = append(lines, strings.TrimPrefix(place+": "+plain.Line(d.Rule+" "+d.Message, 300), ": "))
	}
	if len(diagnostics) > shown {
		lines = append(lines, fmt.Sprintf("… and %d more", len(diagnostics)-shown))
	}
	return strings.Join(lines, "\n")
}
