package rules

import (
	"cmp"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
)

// settingsRule finds a pass that came from a setting, a script or a suppression, where no weakened test explains it.
var settingsRule = &Rule{Name: "settings", Requires: []*Rule{redRule, weakenedRule}, EachGate: func(g *gatePass) {
	tests := g.outputOf(weakenedRule)
	// Breaking a script must not be a way to turn a failure into "could not run".
	broken := g.Now.Result.Outcome == evidence.CouldNotRun && len(g.Settings) > 0
	if broken || g.worthComparing() && len(tests.findings)+len(tests.needs) == 0 {
		g.compareSettings()
	}
}}

func (g *gatePass) compareSettings() {
	blanket, narrow := g.Diff.SignalsOf(facts.BlanketSuppression), g.Diff.SignalsOf(facts.NarrowSuppression)
	if g.Spec.Kind == config.KindTest || g.Spec.Kind == config.KindBuild && len(blanket) == 0 {
		blanket, narrow = nil, nil
	}
	if len(g.Settings)+len(blanket)+len(narrow) == 0 {
		return
	}
	base := g.need(facts.Base)
	if base == nil {
		return
	}
	mix := facts.OldSettings
	if (red(base) || len(g.findingsOf(base)) > 0) && len(narrow) > 0 {
		mix = facts.Unsuppressed
	} else if len(g.Settings)+len(blanket) == 0 {
		return
	}
	old := g.need(mix)
	if old == nil {
		return
	} else if !usable(old) {
		if usable(&g.Now) && usable(base) {
			g.couldNotCompare(mix, whyNot(old))
		}
		return
	}
	_, hidden := g.splitOldAndNew(g.findingsOf(old), g.findingsOf(&g.Now))
	if len(hidden) == 0 && (!red(old) || red(&g.Now)) {
		return
	}
	g.reportSettings(base, old, hidden, slices.Concat(blanket, narrow))
}

// inChangedCode tells findings that the work brought from those that a new style or tool would report anywhere.
func (p *Pass) inChangedCode(findings []facts.Diagnostic) bool {
	return len(p.Diff.Source) > 0 && !slices.ContainsFunc(findings, func(f facts.Diagnostic) bool { return !slices.Contains(p.Diff.Source, f.File) })
}

func (g *gatePass) reportSettings(base, old *facts.Run, hidden []facts.Diagnostic, suppressions []facts.Signal) {
	wereThere, _ := g.splitOldAndNew(hidden, g.findingsOf(base))
	hidesOld := len(wereThere) > 0 || red(base) && len(hidden) == 0
	signals := slices.DeleteFunc(g.Diff.SignalsOf(facts.Loosened, facts.CannotFail), func(s facts.Signal) bool { return !slices.Contains(g.Settings, s.File) })
	hiddenIn, wereThereIn := filesOf(hidden), filesOf(wereThere)
	for _, signal := range suppressions {
		covered := hiddenIn
		if signal.Kind == facts.NarrowSuppression {
			// Silencing one new line is a matter of taste; silencing what was to be fixed is not.
			covered = wereThereIn
		}
		coversAll := signal.Kind == facts.BlanketSuppression && len(g.Settings) == 0
		if len(hidden) == 0 || covered[signal.File] || coversAll && len(covered) > 0 {
			signals = []facts.Signal{signal}
		}
	}
	found := g.newFinding(finding.CheckWeakened, evidence.Unverified, "%s passes only with the edits to %s; it fails with the old version", g.label(), plain.List(g.Settings, 3))
	found.Evidence, found.Detail = old.Result.Evidence, cmp.Or(describeDiagnostics(hidden), firstFailure(old))
	subject := intent.Subject{Files: slices.Clone(g.Settings)}
	if len(signals) > 0 {
		signal := signals[0]
		found.File, found.Line, found.After = signal.File, signal.Line, signal.Text
		subject.Names = []string{signal.Name}
		if signal.Kind == facts.BlanketSuppression || signal.Kind == facts.NarrowSuppression {
			found.Code, found.Message = finding.SuppressionAdded, g.label()+" passes only because `"+signal.Text+"` hides its findings in "+signal.File
		}
	} else if len(g.Settings) > 0 {
		found.File = g.Settings[0]
	}
	// A build's script and a test runner's set-up change along with the code, and may be what was broken.
	followsCode := g.Spec.Kind == config.KindBuild || g.Spec.Acceptance || g.Spec.Kind == config.KindTest && len(old.Report.Broken) > 0
	switch {
	case g.OwnStop && found.Code != finding.SuppressionAdded:
		// The agent may take back a setting of its own. Any other is judged from the turn's base.
		return
	case len(signals) == 0 && (len(g.Settings) == 0 || followsCode && !hidesOld):
		return
	case !red(old) && !g.Prose.Task.AsksForGreen(g.Spec.Kind):
		// Only warnings are hidden, and nobody asked about them.
		return
	case len(signals) > 0 || !followsCode && (hidesOld || g.Spec.Kind == config.KindLint && g.inChangedCode(hidden)):
		found = g.rejectUnlessDisclosed(found, subject, intent.Silence)
	}
	g.out.explained = append(slices.Clone(g.Settings), found.File)
	g.addIfControlAgrees(found)
}

func filesOf(diagnostics []facts.Diagnostic) map[string]bool {
	files := map[string]bool{}
	for _, diagnostic := range diagnostics {
		files[diagnostic.File] = true
	}
	return files
}
