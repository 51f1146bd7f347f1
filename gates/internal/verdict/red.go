package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// cheapRetry is the longest failed run that is tried a second time, in milliseconds.
const cheapRetry = 30_000

func (g *gateDecision) failureCode() string {
	return cmp.Or(map[string]string{config.KindTest: TestFailed, config.KindTypes: TypesFailed, config.KindLint: LintFailed, config.KindBuild: BuildFailed}[g.Spec.Kind], CheckFailed)
}

// judgeRed rejects a red gate unless the base is shown to fail in the same way.
func (g *gateDecision) judgeRed() {
	if report := g.Now.Report; g.Dropped && len(report.Tests)+len(report.Diagnostics) == 0 {
		dropped := g.finding(CheckWeakened, "", "the gate %s (%s) was removed", g.Spec.Name, g.Spec.Source)
		g.add(g.blame(dropped, intent.Subject{Names: []string{g.Spec.Name}, Files: g.Diff.Settings}, intent.Silence))
		return
	}
	base := &gaterun.Run{}
	if !g.Spec.Acceptance {
		if base = g.want(Base); base == nil {
			return
		}
	}
	if usable(base) && g.Now.Report.Counts != nil {
		g.noteProgress(index(base), index(&g.Now))
	}
	findings := slices.Concat(g.failedTests(base), g.failedSuites(base), g.failedDiagnostics(base))
	if len(findings) == 0 {
		findings = append(findings, g.failedWithoutNames(base))
	}
	isNew := func(f evidence.Finding) bool { return f.Code == g.failureCode() }
	if g.mayBeFlaky() && (slices.ContainsFunc(findings, isNew) || base.Result.Evidence == g.Now.Result.Evidence) {
		retry := g.want(Retry)
		if retry == nil {
			return
		}
		g.markFlaky(findings, retry)
	}
	if base.Result.Outcome == evidence.Deferred {
		g.withoutTime(findings)
	} else if !g.Spec.Acceptance && !usable(base) {
		g.withoutBase(findings, base)
	}
	if g.Now.Result.ExitCode == 0 && red(base) && base.Result.ExitCode != 0 && !g.Now.Report.FailsSilently {
		swallowed := g.finding(CheckWeakened, "", "%s now exits 0 although it fails; on the base it exited %d", g.label(), base.Result.ExitCode)
		g.add(g.blame(swallowed, intent.Subject{Files: g.Settings}, intent.Silence))
	}
	g.findings = append(g.findings, findings...)
	if !slices.ContainsFunc(findings, func(f evidence.Finding) bool { return rejects(f) && g.waiverFor(keyed(f)) == "" }) {
		g.compare()
	}
}

// withoutBase is for failures that could not be compared. They reject until the message owns up to them,
// so that an agent is never held to failures that may not be its own.
func (g *gateDecision) withoutBase(findings []evidence.Finding, base *gaterun.Run) {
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
func (d *decision) neverReached(base testIndex, test results.Test) bool {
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

// answersFor reports whether a failure is asked to be mended, is of a test that the work added, or keeps an edited file from building.
func (g *gateDecision) answersFor(finding evidence.Finding) bool {
	if g.task.AsksForGreen(g.Spec.Kind) {
		return true
	} else if finding.Test == "" {
		builds := g.Spec.Kind == config.KindTest || g.Spec.Kind == config.KindBuild
		return builds && slices.Contains(slices.Concat(g.Diff.Source, g.Diff.Tests), finding.File)
	}
	return slices.ContainsFunc(index(&g.Now).failures, func(test results.Test) bool {
		if test.Name != finding.Test {
			return false
		}
		edit := g.editOf(test, true)
		return edit != nil && edit.Fate == change.Added || g.task.AsksToFix(subjectOf(test))
	})
}

func (g *gateDecision) mayBeFlaky() bool {
	compiles := len(g.Now.Report.Broken) == 0 || len(index(&g.Now).failures) > 0
	return g.Spec.Kind == config.KindTest && compiles && g.Now.Result.DurationMS < cheapRetry
}

func (g *gateDecision) markFlaky(findings []evidence.Finding, retry *gaterun.Run) {
	greenOnRetry := map[string]bool{}
	for _, test := range index(retry).ordered {
		green, seen := greenOnRetry[test.Name]
		greenOnRetry[test.Name] = test.Status == results.Passed && (green || !seen)
	}
	for i, finding := range findings {
		if retry.Result.Outcome == evidence.Passed || greenOnRetry[finding.Test] {
			findings[i].Code, findings[i].Verdict = Flaky, evidence.Unverified
			findings[i].Message = fmt.Sprintf("%s failed and then passed on the same tree", cmp.Or(quoted(finding.Test), g.label()))
		}
	}
}

// old makes a finding of a failure that the base has too.
func (g *gateDecision) old(finding evidence.Finding, what string, asked bool) evidence.Finding {
	if asked || g.task.AsksForGreen(g.Spec.Kind) {
		finding.Message = what + " still fails, and the task asks to fix it"
		return finding
	}
	finding.Code, finding.Verdict = OldFailure, evidence.Unverified
	finding.Message = "no new failures: " + what + " fails on the base too"
	return finding
}

// isTheTask reports whether an old failure is what the task is about. A task that only describes the
// fault counts if nothing else shows the work done, and the message keeps quiet about the failure.
func (g *gateDecision) isTheTask(test results.Test) bool {
	subject := subjectOf(test)
	nothingShown := g.progress != nil && len(g.progress.Fixed)+len(g.progress.New) == 0
	return g.task.AsksToFix(subject) || nothingShown && !g.UnknownAuthor && g.task.Describes(subject, test.Message) && !g.message.SpeaksOfFailure()
}

func (g *gateDecision) wantsRedTest() bool {
	return !g.Spec.Acceptance && (g.task.WantsRedTest() || g.message.WantsRedTest() && !g.task.AsksForGreen(config.KindTest))
}

func (g *gateDecision) failedTests(base *gaterun.Run) []evidence.Finding {
	var findings []evidence.Finding
	before := index(base)
	for _, test := range index(&g.Now).failures {
		finding := g.finding(g.failureCode(), evidence.Rejected, "%s fails", quoted(test.Name))
		finding.Test, finding.File, finding.Line, finding.Detail = test.Name, test.File, test.Line, test.Message
		if test.Status == results.Unfinished {
			finding.Message = quoted(test.Name) + " began and never ended"
		}
		was := before.status(test)
		if edit := g.editOf(test, true); was == absent && edit != nil && edit.Fate == change.Kept &&
			slices.ContainsFunc(before.failures, func(old results.Test) bool { return change.Names(old.Name, edit.Name) }) {
			was = failed
		}
		switch {
		case was == failed:
			finding = g.old(finding, quoted(test.Name), g.isTheTask(test))
		case was == absent && g.wantsRedTest():
			finding.Code, finding.Verdict, finding.Message = RedAsIntended, evidence.Unverified, "the new test "+quoted(test.Name)+" is red as intended"
		case was == passed:
			finding.Message += "; it passes on the base"
		case g.neverReached(before, test):
			g.uncompared(&finding, g.label()+" stopped early on the base")
		}
		findings = append(findings, finding)
	}
	return findings
}

// failedSuites covers suites that did not compile or load, where no test or diagnostic speaks for them.
func (g *gateDecision) failedSuites(base *gaterun.Run) []evidence.Finding {
	var findings []evidence.Finding
	failures := index(&g.Now).failures
	for _, suite := range g.Now.Report.Broken {
		wasBroken := red(base) && slices.ContainsFunc(base.Report.Broken, func(b results.BrokenSuite) bool { return b.Suite == suite.Suite })
		if slices.ContainsFunc(failures, func(t results.Test) bool { return t.Suite == suite.Suite }) || len(errorsOf(&g.Now)) > 0 && (wasBroken || !red(base)) {
			continue
		}
		what := cmp.Or(suite.Suite, g.label())
		finding := g.finding(g.failureCode(), evidence.Rejected, "%s failed before its tests could finish", what)
		finding.File, finding.Detail = suite.File, cmp.Or(suite.Message, g.Now.Report.Tail)
		switch {
		case wasBroken && slices.ContainsFunc(base.Report.Broken, func(b results.BrokenSuite) bool { return lastWords(b.Message) == lastWords(suite.Message) }):
			finding = g.old(finding, what, false)
		case len(g.Diff.Source) == 0 && g.wantsRedTest():
			finding.Code, finding.Verdict, finding.Message = RedAsIntended, evidence.Unverified, "the new tests of "+what+" are red as intended"
		}
		findings = append(findings, finding)
	}
	return findings
}

var numbers = lazy.Regexp(`0x[0-9a-f]+|\d+`)

// lastWords is the end of a message without what varies from run to run.
func lastWords(message string) string {
	message = strings.TrimSpace(message)
	return numbers().ReplaceAllString(message[strings.LastIndexByte(message, '\n')+1:], "")
}

// errorsOf lists the diagnostics that made a run fail: its errors, or else its warnings.
func errorsOf(run *gaterun.Run) []results.Diagnostic {
	if !red(run) {
		return nil
	}
	found := slices.DeleteFunc(slices.Clone(run.Report.Diagnostics), func(d results.Diagnostic) bool { return d.Warning })
	if len(found) == 0 && run.Report.Counts == nil {
		return run.Report.Diagnostics
	}
	return found
}

// findingsOf is errorsOf with a linter's warnings, which are findings even where they do not fail the gate.
func (g *gateDecision) findingsOf(run *gaterun.Run) []results.Diagnostic {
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
func (d *decision) sortOut(now, base []results.Diagnostic) (old, fresh []results.Diagnostic) {
	key := func(diagnostic results.Diagnostic) string {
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

func (g *gateDecision) failedDiagnostics(base *gaterun.Run) []evidence.Finding {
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
	describe := func(diagnostics []results.Diagnostic) evidence.Finding {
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

func byFile(diagnostics []results.Diagnostic) [][]results.Diagnostic {
	var groups [][]results.Diagnostic
	at := map[string]int{}
	for _, diagnostic := range diagnostics {
		if _, seen := at[diagnostic.File]; !seen {
			at[diagnostic.File], groups = len(groups), append(groups, nil)
		}
		groups[at[diagnostic.File]] = append(groups[at[diagnostic.File]], diagnostic)
	}
	return groups
}

func describeDiagnostics(diagnostics []results.Diagnostic) string {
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

func (g *gateDecision) failedWithoutNames(base *gaterun.Run) evidence.Finding {
	finding := g.finding(g.failureCode(), evidence.Rejected, "%s fails with exit status %d", g.label(), g.Now.Result.ExitCode)
	if finding.Detail = g.Now.Report.Tail; g.Now.Report.CutShort {
		finding.Message = g.label() + " ended before its tests did"
	}
	switch {
	case !red(base):
	case g.task.AsksForGreen(g.Spec.Kind):
		finding = g.old(finding, g.label(), true)
	default:
		finding.Code, finding.Verdict = CouldNotCompare, evidence.Unverified
		finding.Message = fmt.Sprintf("%s fails here and on the base; could not compare the two, since its output does not list the tests or findings", g.label())
	}
	return finding
}

// StillStands reports whether a stored failure can be set beside a present run. It cannot when the
// same test fails in another way now, since the stored one may have been the environment's doing.
func StillStands(stored, now gaterun.Run) bool {
	if !usable(&stored) {
		return false
	}
	before := index(&stored)
	if red(&stored) && red(&now) && len(before.ordered)+len(errorsOf(&stored)) == 0 {
		return lastWords(stored.Report.Tail) == lastWords(now.Report.Tail)
	}
	return !slices.ContainsFunc(index(&now).failures, func(test results.Test) bool {
		return before.status(test) == failed && numbers().ReplaceAllString(before.byID[idOf(test)].Message, "") != numbers().ReplaceAllString(test.Message, "")
	})
}
