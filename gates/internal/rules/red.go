package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/intent"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/finding"
)

// redRule rejects a red gate unless the base is shown to fail in the same way.
var redRule = &Rule{Name: "red", EachGate: (*gatePass).judgeRed}

// cheapRetry is the longest failed run that is tried a second time whole, in milliseconds.
const cheapRetry = 30_000

func (g *gatePass) failureCode() string {
	return cmp.Or(map[string]string{
		config.KindTest: finding.TestFailed, config.KindTypes: finding.TypesFailed, config.KindLint: finding.LintFailed, config.KindBuild: finding.BuildFailed,
	}[g.Spec.Kind], finding.CheckFailed)
}

func (g *gatePass) judgeRed() {
	if !red(&g.Now) && g.Now.Result.Outcome != evidence.Flaky {
		return
	}
	if report := g.Now.Report; g.Dropped && len(report.Tests)+len(report.Diagnostics) == 0 {
		dropped := g.newFinding(finding.CheckWeakened, "", "the gate %s (%s) was removed", g.Spec.Name, g.Spec.Source)
		g.Report(g.rejectUnlessDisclosed(dropped, intent.Subject{Names: []string{g.Spec.Name}, Files: g.Diff.Settings}, intent.Silence))
		return
	}
	base := &facts.Run{}
	if !g.Spec.Acceptance {
		if base = g.need(facts.Base); base == nil {
			return
		}
	}
	findings := slices.Concat(g.failedTests(base), g.failedSuites(base), g.failedDiagnostics(base))
	if len(findings) == 0 {
		findings = append(findings, g.failedWithoutNames(base))
	}
	g.excusePassesInPlace(findings)
	if !g.doubtOldFailures(findings) {
		return
	}
	isNew := func(f evidence.Finding) bool { return f.Code == g.failureCode() }
	if g.mayBeFlaky() && (slices.ContainsFunc(findings, isNew) || base.Result.Evidence == g.Now.Result.Evidence) {
		retry := g.Need(facts.Trial{Gate: g.index, Try: 1})
		if retry == nil {
			return
		}
		g.markFlaky(findings, retry)
	}
	if base.Result.Outcome == evidence.Deferred {
		g.downgradeIfBaseDeferred(findings)
	} else if !g.Spec.Acceptance && !usable(base) {
		g.downgradeIfBaseUnrunnable(findings, base)
	}
	if g.Now.Result.ExitCode == 0 && red(base) && base.Result.ExitCode != 0 && !g.Now.Report.FailsSilently {
		swallowed := g.newFinding(finding.CheckWeakened, "", "%s now exits 0 although it fails; on the base it exited %d", g.label(), base.Result.ExitCode)
		g.Report(g.rejectUnlessDisclosed(swallowed, intent.Subject{Files: g.Settings}, intent.Silence))
	}
	g.Report(findings...)
	g.out.excused = !slices.ContainsFunc(findings, func(f evidence.Finding) bool {
		return finding.Rejects(g.excuseIfLeftRed(f)) && g.waiverFor(keyed(f)) == ""
	})
}

func (g *gatePass) mayBeFlaky() bool {
	compiles := len(g.Now.Report.Broken) == 0 || len(index(&g.Now).failures) > 0
	_, hasPart := g.partOf(facts.Trial{Gate: g.index, Try: 1})
	return g.Spec.Kind == config.KindTest && compiles && (g.Now.Result.DurationMS < cheapRetry || hasPart)
}

func (g *gatePass) markFlaky(findings []evidence.Finding, retry *facts.Run) {
	greenOnRetry := map[string]bool{}
	for _, test := range index(retry).ordered {
		green, seen := greenOnRetry[test.Name]
		greenOnRetry[test.Name] = test.Status == facts.Passed && (green || !seen)
	}
	for i, found := range findings {
		if retry.Result.Outcome == evidence.Passed || greenOnRetry[found.Test] {
			findings[i].Code, findings[i].Verdict = finding.Flaky, evidence.Unverified
			findings[i].Message = fmt.Sprintf("%s failed and then passed on the same tree", cmp.Or(quoted(found.Test), g.label()))
		}
	}
}

// asOldFailure makes a finding of a failure that the base has too.
func (g *gatePass) asOldFailure(found evidence.Finding, what string, asked bool) evidence.Finding {
	if asked || g.Prose.Task.AsksForGreen(g.Spec.Kind) {
		found.Message = what + " still fails, and the task asks to fix it"
		return found
	}
	found.Code, found.Verdict = finding.OldFailure, evidence.Unverified
	found.Message = what + " fails on the base too"
	return found
}

// isTheTask reports whether an old failure is what the task is about. A task that only describes the
// fault counts if nothing else shows the work done, and the message keeps quiet about the failure.
func (g *gatePass) isTheTask(test facts.Test, noProgress func() bool) bool {
	subject := g.subjectOf(test.Name)
	described := !g.UnknownAuthor && g.Prose.Task.Describes(subject, test.Message) && !g.Prose.Message.AdmitsFailure()
	return g.Prose.Task.AsksToFix(subject) || described && noProgress()
}

func (g *gatePass) wantsRedTest() bool {
	return !g.Spec.Acceptance && (g.Prose.Task.WantsRedTest() || g.Prose.Message.AdmitsRedTest() && !g.Prose.Task.AsksForGreen(config.KindTest))
}
