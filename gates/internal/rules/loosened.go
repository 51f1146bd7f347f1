package rules

import (
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
)

// loosenedRule reports a setting or a script that asks for less, even where it hides no finding today.
var loosenedRule = &Rule{Name: "loosened", Requires: []*Rule{weakenedRule, settingsRule}, Whole: func(p *Pass) {
	var explained []string
	for _, out := range slices.Concat(p.outputsOf(weakenedRule), p.outputsOf(settingsRule)) {
		explained = append(explained, out.explained...)
	}
	hasAnalyzer := slices.ContainsFunc(p.Gates, func(g facts.Gate) bool { return g.Spec.Kind != config.KindTest })
	for _, signal := range p.Diff.Signals {
		read := slices.ContainsFunc(p.Gates, func(g facts.Gate) bool { return slices.Contains(g.Settings, signal.File) })
		subject := intent.Subject{Names: []string{signal.Name}, Files: []string{signal.File}}
		switch {
		case slices.Contains(explained, signal.File):
		case signal.Kind == facts.CannotFail && read:
			found := findingAt(signal, finding.CheckWeakened, "a check in "+signal.File+" can no longer fail")
			p.Report(p.rejectUnlessDisclosed(found, subject, intent.Silence))
		case signal.Kind == facts.Loosened && read:
			p.reportUnlessGranted(findingAt(signal, finding.CheckWeakened, signal.File+" asks for less than before"), subject)
		case signal.Kind == facts.BlanketSuppression && hasAnalyzer:
			p.reportUnlessGranted(findingAt(signal, finding.SuppressionAdded, "`"+signal.Text+"` silences a tool for all of "+signal.File), subject)
		}
	}
}}

func findingAt(signal facts.Signal, code, message string) evidence.Finding {
	return evidence.Finding{Code: code, Verdict: evidence.Unverified, Message: message, File: signal.File, Line: signal.Line, After: signal.Text}
}

var settingWord = lazy.Regexp(`[\w@/-]+`)

func (p *Pass) reportUnlessGranted(found evidence.Finding, subject intent.Subject) {
	asked := p.Prose.Permits.Asks(intent.Silence, subject)
	if !p.heldTo(wordsInContext) && asked {
		p.note("%s, as the task asks; it hides no finding today", found.Message)
		return
	}
	// The rule that is switched off, such as F401, names the setting as well as its key does.
	subject.Names = append(subject.Names, settingWord().FindAllString(found.After, -1)...)
	if quote := p.ownWords().GrantsSilence(subject); quote != "" {
		found.Waiver = askedBy(quote)
	} else if asked {
		found.Message += "; the task may ask for it, but does not name it"
	}
	p.Report(found)
}
