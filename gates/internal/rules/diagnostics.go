package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
func (g *gatePass) findingsOf(run *facts.Run) []facts.Diagnostic {
	if g.Spec.Kind == config.KindLint && usable(run) {
		return run.Report.Diagnostics
	}
	return errorsOf(run)
}

// splitOldAndNew splits diagnostics into those that the base has too and the rest, by file, rule and message.
func (p *Pass) splitOldAndNew(now, base []facts.Diagnostic) (old, fresh []facts.Diagnostic) {
	key := func(diagnostic facts.Diagnostic) string {
		return cmp.Or(p.Diff.Moved[diagnostic.File], diagnostic.File) + "\x00" + diagnostic.Rule + "\x00" + numbers().ReplaceAllString(diagnostic.Message, "")
	}
	counts := map[string]int{}
	for _, diagnostic := range base {
		counts[key(diagnostic)]++
	}
	for _, diagnostic := range now {
		k := key(diagnostic)
		if counts[k]--; counts[k] >= 0 {
			old = append(old, diagnostic)
		} else {
			fresh = append(fresh, diagnostic)
		}
	}
	return old, fresh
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
