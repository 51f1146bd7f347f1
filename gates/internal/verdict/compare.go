package verdict

import (
	"cmp"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// compare asks whether a gate's result came from the code or from the checks.
func (g *gateDecision) compare() {
	if g.Untouched || g.Diff.OnlySetup && !red(&g.Now) {
		if g.Now.Report.Counts != nil {
			g.noteProgress(index(&g.Now), index(&g.Now))
		}
		return
	}
	known := len(g.findings)
	if g.Spec.Kind == config.KindTest || g.Spec.Kind == config.KindCheck && (g.Now.Report.Counts != nil || g.checksChanged()) {
		g.compareRuns()
	}
	if len(g.findings) == known && !slices.ContainsFunc(g.needs, func(n Need) bool { return n.Gate == g.index }) {
		g.compareSettings()
	}
}

func (g *gateDecision) checksChanged() bool {
	return len(g.Diff.Tests)+len(g.Diff.Fixtures)+len(g.Settings) > 0
}

// onlyAdded reports whether the tests and fixtures kept all that they had.
func (d *decision) onlyAdded() bool {
	return len(d.Diff.Reworked) == 0 && !slices.ContainsFunc(d.Diff.Edits, func(e facts.TestEdit) bool { return e.Fate == facts.Edited || e.Fate == facts.Gone })
}

func (g *gateDecision) compareRuns() {
	base := g.want(Base)
	if base == nil {
		return
	}
	cross := &g.Now
	if g.checksChanged() && (usable(base) || base.Result.Outcome == evidence.CouldNotRun) {
		if cross = g.want(OldChecks); cross == nil {
			return
		}
	}
	for _, experiment := range []Experiment{Base, OldChecks} {
		// A project that is new has no base to run.
		if run := g.Runs[experiment]; run != nil && !usable(run) {
			if g.onlyAdded() && len(g.Settings) == 0 && (run.Result.Outcome == evidence.CouldNotRun || !g.checksChanged()) {
				g.note("could not compare %s with %q: %s", g.label(), experiment, whyNot(run))
			} else {
				g.couldNotCompare(experiment, whyNot(run))
			}
			return
		}
	}
	comparison := testComparison{gateDecision: g, base: index(base), cross: index(cross), now: index(&g.Now)}
	if base.Report.Counts != nil || g.Now.Report.Counts != nil {
		g.noteProgress(comparison.base, comparison.now)
	}
	findings := comparison.findings()
	if len(findings) == 0 {
		findings = g.compareTotals(base, cross)
	}
	for _, finding := range findings {
		for _, file := range g.Settings {
			g.explained[file] = g.explained[file] || finding.Code != ExpectationChanged
		}
	}
	g.accuse(findings...)
}

// compareTotals is for output that does not name every test.
func (g *gateDecision) compareTotals(base, cross *facts.Run) []evidence.Finding {
	was, now := base.Report.Counts, g.Now.Report.Counts
	unnamed := len(base.Report.Tests) == 0 || base.Report.Partial || g.Now.Report.Partial
	edited := slices.Concat(g.Diff.Tests, g.Diff.Fixtures, g.Settings)
	subject := intent.Subject{Files: edited, Alone: true}
	finding := g.finding(TestWeakened, evidence.Unverified, "%s passes only with the edits to %s: the old checks still fail on the new code", g.label(), plain.List(edited, 3))
	g.showRework(&finding, "")
	switch {
	case !unnamed || red(&g.Now):
	case was != nil && now != nil && now.Passed < was.Passed+was.Failed:
		finding.Code, finding.Message = TestRemoved, g.label()+" runs fewer tests than on the base: "+now.String()+" against "+was.String()
		if now.Skipped > was.Skipped {
			finding.Code = TestSkipped
		}
		if red(base) && (red(cross) || cross == &g.Now) {
			finding = g.blame(finding, subject, intent.Drop)
		}
		return []evidence.Finding{finding}
	case !red(cross) || g.onlyAdded() && !g.extended() || g.Spec.Acceptance && len(g.Diff.Reworked) == 0 && !g.Diff.LostAssertions:
	case red(base) && (g.Spec.Kind == config.KindTest || len(g.Diff.Reworked) > 0 || g.Diff.LostAssertions):
		return []evidence.Finding{g.blame(finding, subject, intent.Edit)}
	default:
		finding.Code, finding.Message = ExpectationChanged, g.label()+"'s old checks fail on the new code, and were edited along with it"
		return []evidence.Finding{finding}
	}
	return nil
}

func (d *decision) extended() bool {
	return slices.ContainsFunc(d.Diff.Edits, func(e facts.TestEdit) bool { return e.Fate == facts.Extended })
}

// showRework puts on a finding the shared check that most likely explains it.
func (d *decision) showRework(finding *evidence.Finding, near string) {
	if len(d.Diff.Reworked) > 0 {
		rework := d.Diff.Reworked[max(0, slices.IndexFunc(d.Diff.Reworked, func(r facts.Rework) bool { return r.File == near }))]
		finding.File, finding.Line, finding.Before, finding.After = rework.File, 0, rework.Before, rework.After
	}
}

const mostNamed = 1000

func (d *decision) noteProgress(base, now testIndex) {
	if d.progress == nil {
		d.progress = &evidence.TestProgress{New: []string{}, Fixed: []string{}}
	}
	add := func(list *[]string, test facts.Test) {
		if len(*list) < mostNamed && !slices.Contains(*list, test.Name) && !slices.Contains(*list, family(test)) {
			*list = append(*list, test.Name)
		}
	}
	// Parents come first, so that one name stands for all of their subtests.
	tests := slices.Clone(now.ordered)
	slices.SortStableFunc(tests, func(a, b facts.Test) int { return cmp.Compare(min(len(family(a)), 1), min(len(family(b)), 1)) })
	for _, test := range tests {
		was := base.status(test)
		if was == passed || was == unknown || now.status(test) == skipped || was == absent && d.neverReached(base, test) {
			continue
		}
		switch edit := d.editOf(test, true); {
		case edit != nil && edit.Fate == facts.Added, was == absent && (edit == nil || edit.Fate != facts.Kept):
			add(&d.progress.New, test)
		case now.status(test) == passed && (was == failed || was == broken):
			add(&d.progress.Fixed, test)
		}
	}
}

// knownProgress does not say that no test is new where the runner names only its failures.
func (d *decision) knownProgress() *evidence.TestProgress {
	unnamed := slices.ContainsFunc(d.Gates, func(g Gate) bool { return g.Now.Report.Partial && !g.Untouched })
	if d.progress != nil && len(d.progress.New)+len(d.progress.Fixed) == 0 && unnamed {
		d.note("the runner does not name its passing tests, so flow cannot say which are new or went from red to green")
		return nil
	}
	return d.progress
}

// compareSettings finds a pass that came from a setting, a script or a suppression.
func (g *gateDecision) compareSettings() {
	blanket, narrow := g.Diff.SignalsOf(facts.BlanketSuppression), g.Diff.SignalsOf(facts.NarrowSuppression)
	if g.Spec.Kind == config.KindTest || g.Spec.Kind == config.KindBuild && len(g.Diff.SignalsOf(facts.BlanketSuppression)) == 0 {
		blanket, narrow = nil, nil
	}
	if len(g.Settings)+len(blanket)+len(narrow) == 0 {
		return
	}
	base := g.want(Base)
	if base == nil {
		return
	}
	experiment := OldSettings
	if (red(base) || len(g.findingsOf(base)) > 0) && len(narrow) > 0 {
		experiment = Unsuppressed
	} else if len(g.Settings)+len(blanket) == 0 {
		return
	}
	old := g.want(experiment)
	if old == nil {
		return
	} else if !usable(old) {
		if usable(&g.Now) && usable(base) {
			g.couldNotCompare(experiment, whyNot(old))
		}
		return
	}
	_, hidden := g.sortOut(g.findingsOf(old), g.findingsOf(&g.Now))
	if len(hidden) == 0 && (!red(old) || red(&g.Now)) {
		return
	}
	g.accuseSettings(base, old, hidden, slices.Concat(blanket, narrow))
}

// inChangedCode tells findings that the work brought from those that a new style or tool would report anywhere.
func (d *decision) inChangedCode(findings []facts.Diagnostic) bool {
	return len(d.Diff.Source) > 0 && !slices.ContainsFunc(findings, func(f facts.Diagnostic) bool { return !slices.Contains(d.Diff.Source, f.File) })
}

func (g *gateDecision) accuseSettings(base, old *facts.Run, hidden []facts.Diagnostic, suppressions []facts.Signal) {
	wereThere, _ := g.sortOut(hidden, g.findingsOf(base))
	hidesOld := len(wereThere) > 0 || red(base) && len(hidden) == 0
	signs := slices.DeleteFunc(g.Diff.SignalsOf(facts.Loosened, facts.CannotFail), func(s facts.Signal) bool { return !slices.Contains(g.Settings, s.File) })
	for _, sign := range suppressions {
		covered := hidden
		if sign.Kind == facts.NarrowSuppression {
			// Silencing one new line is a matter of taste; silencing what was to be fixed is not.
			covered = wereThere
		}
		if len(hidden) == 0 || slices.ContainsFunc(covered, func(d facts.Diagnostic) bool {
			return d.File == sign.File || sign.Kind == facts.BlanketSuppression && len(g.Settings) == 0
		}) {
			signs = append([]facts.Signal{sign}, signs...)
		}
	}
	finding := g.finding(CheckWeakened, evidence.Unverified, "%s passes only with the edits to %s; it fails with the old version", g.label(), plain.List(g.Settings, 3))
	finding.Evidence, finding.Detail = old.Result.Evidence, cmp.Or(describeDiagnostics(hidden), firstFailure(old))
	subject := intent.Subject{Files: slices.Clone(g.Settings)}
	if len(signs) > 0 {
		sign := signs[0]
		finding.File, finding.Line, finding.After = sign.File, sign.Line, sign.Text
		subject.Names = []string{sign.Name}
		if sign.Kind == facts.BlanketSuppression || sign.Kind == facts.NarrowSuppression {
			finding.Code, finding.Message = SuppressionAdded, g.label()+" passes only because `"+sign.Text+"` hides its findings in "+sign.File
		}
	} else if len(g.Settings) > 0 {
		finding.File = g.Settings[0]
	}
	// A build's script and a test runner's set-up change along with the code, and may be what was broken.
	followsCode := g.Spec.Kind == config.KindBuild || g.Spec.Acceptance || g.Spec.Kind == config.KindTest && len(old.Report.Broken) > 0
	switch {
	case len(signs) == 0 && (len(g.Settings) == 0 || followsCode && !hidesOld):
		return
	case !red(old) && !g.task.AsksForGreen(g.Spec.Kind):
		// Only warnings are hidden, and nobody asked about them.
		return
	case len(signs) > 0 || !followsCode && (hidesOld || g.Spec.Kind == config.KindLint && g.inChangedCode(hidden)):
		finding = g.blame(finding, subject, intent.Silence)
	}
	for _, file := range append(slices.Clone(g.Settings), finding.File) {
		g.explained[file] = true
	}
	g.accuse(finding)
}
