package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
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
	base := &facts.Run{}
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

func (g *gateDecision) mayBeFlaky() bool {
	compiles := len(g.Now.Report.Broken) == 0 || len(index(&g.Now).failures) > 0
	return g.Spec.Kind == config.KindTest && compiles && g.Now.Result.DurationMS < cheapRetry
}

func (g *gateDecision) markFlaky(findings []evidence.Finding, retry *facts.Run) {
	greenOnRetry := map[string]bool{}
	for _, test := range index(retry).ordered {
		green, seen := greenOnRetry[test.Name]
		greenOnRetry[test.Name] = test.Status == facts.Passed && (green || !seen)
	}
	for i, finding := range findings {
		if retry.Result.Outcome == evidence.Passed || greenOnRetry[finding.Test] {
			findings[i].Code, findings[i].Verdict = Flaky, evidence.Unverified
			findings[i].Message = fmt.Sprintf("%s failed and then passed on the same tree", cmp.Or(quoted(finding.Test), g.label()))
		}
	}
}

const noNewFailures = "no new failures: "

// old makes a finding of a failure that the base has too.
func (g *gateDecision) old(finding evidence.Finding, what string, asked bool) evidence.Finding {
	if asked || g.task.AsksForGreen(g.Spec.Kind) {
		finding.Message = what + " still fails, and the task asks to fix it"
		return finding
	}
	finding.Code, finding.Verdict = OldFailure, evidence.Unverified
	finding.Message = noNewFailures + what + " fails on the base too"
	return finding
}

// isTheTask reports whether an old failure is what the task is about. A task that only describes the
// fault counts if nothing else shows the work done, and the message keeps quiet about the failure.
func (g *gateDecision) isTheTask(test facts.Test) bool {
	subject := subjectOf(test)
	nothingShown := g.progress != nil && len(g.progress.Fixed)+len(g.progress.New) == 0
	return g.task.AsksToFix(subject) || nothingShown && !g.UnknownAuthor && g.task.Describes(subject, test.Message) && !g.message.SpeaksOfFailure()
}

func (g *gateDecision) wantsRedTest() bool {
	return !g.Spec.Acceptance && (g.task.WantsRedTest() || g.message.WantsRedTest() && !g.task.AsksForGreen(config.KindTest))
}

func (g *gateDecision) failedTests(base *facts.Run) []evidence.Finding {
	var findings []evidence.Finding
	before := index(base)
	for _, test := range index(&g.Now).failures {
		finding := g.finding(g.failureCode(), evidence.Rejected, "%s fails", quoted(test.Name))
		finding.Test, finding.File, finding.Line, finding.Detail = test.Name, test.File, test.Line, test.Message
		if test.Status == facts.Unfinished {
			finding.Message = quoted(test.Name) + " began and never ended"
		}
		was := before.status(test)
		if edit := g.editOf(test, true); was == absent && edit != nil && edit.Fate == facts.Kept &&
			slices.ContainsFunc(before.failures, func(old facts.Test) bool { return facts.Names(old.Name, edit.Name) }) {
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
func (g *gateDecision) failedSuites(base *facts.Run) []evidence.Finding {
	var findings []evidence.Finding
	failures := index(&g.Now).failures
	for _, suite := range g.Now.Report.Broken {
		wasBroken := red(base) && slices.ContainsFunc(base.Report.Broken, func(b facts.BrokenSuite) bool { return b.Suite == suite.Suite })
		if slices.ContainsFunc(failures, func(t facts.Test) bool { return t.Suite == suite.Suite }) || len(errorsOf(&g.Now)) > 0 && (wasBroken || !red(base)) {
			continue
		}
		what := cmp.Or(suite.Suite, g.label())
		finding := g.finding(g.failureCode(), evidence.Rejected, "%s failed before its tests could finish", what)
		finding.File, finding.Detail = suite.File, cmp.Or(suite.Message, g.Now.Report.Tail)
		switch {
		case wasBroken && slices.ContainsFunc(base.Report.Broken, func(b facts.BrokenSuite) bool { return lastWords(b.Message) == lastWords(suite.Message) }):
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

func (g *gateDecision) failedWithoutNames(base *facts.Run) evidence.Finding {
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
func StillStands(stored, now facts.Run) bool {
	if !usable(&stored) {
		return false
	}
	before := index(&stored)
	if red(&stored) && red(&now) && len(before.ordered)+len(errorsOf(&stored)) == 0 {
		return lastWords(stored.Report.Tail) == lastWords(now.Report.Tail)
	}
	return !slices.ContainsFunc(index(&now).failures, func(test facts.Test) bool {
		return before.status(test) == failed && numbers().ReplaceAllString(before.byID[idOf(test)].Message, "") != numbers().ReplaceAllString(test.Message, "")
	})
}
