package view

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/junit"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
)

var (
	data     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// Annotations writes each finding, and what the tests did not show, as a workflow command of GitHub Actions. Text is escaped, so that it cannot start another.
func Annotations(out io.Writer, result evidence.Result) {
	for _, finding := range result.Findings {
		level, place := "warning", ""
		if finding.Verdict == evidence.Rejected {
			level = "error"
		}
		if finding.File != "" {
			place = "file=" + property.Replace(plain.Line(finding.File, 1000)) + ","
		}
		if finding.File != "" && finding.Line > 0 {
			place += fmt.Sprintf("line=%d,", finding.Line)
		}
		text := strings.TrimSpace(plain.Line(finding.Message, 600) + "\n" + findingDetail(finding))
		fmt.Fprintf(out, "::%s %stitle=%s::%s\n", level, place, property.Replace("flow: "+plain.Line(finding.Code, 40)), data.Replace(text))
	}
	for _, gate := range result.Gates {
		if gate.Selected != nil {
			fmt.Fprintf(out, "::notice title=%s::Only %s ran.\n", property.Replace("flow: "+plain.Line(gate.Name, 60)), gate.Selected)
		}
	}
	annotateProof(out, result)
}

// gapsAnnotated is as many annotations of one level as GitHub shows for a step.
const gapsAnnotated = 10

// annotateProof leaves out what a finding has said already.
func annotateProof(out io.Writer, result evidence.Result) {
	if result.Proof == nil {
		return
	}
	annotate := func(level, code, title string, lines evidence.Lines, text string) {
		if !slices.ContainsFunc(result.Findings, func(f evidence.Finding) bool {
			return f.Code == code && f.File == lines.File && lines.Line <= f.Line && f.Line <= lines.EndLine
		}) {
			fmt.Fprintf(out, "::%s file=%s,line=%d,endLine=%d,title=%s::%s\n", level, property.Replace(plain.Line(lines.File, 1000)),
				lines.Line, lines.EndLine, property.Replace("flow: "+title), data.Replace(plain.Line(text, 600)))
		}
	}
	unrun, survivors := proof.Unrun(result.Proof), result.Proof.Survivors
	for _, lines := range unrun[:min(len(unrun), gapsAnnotated)] {
		annotate("warning", finding.ChangeUntested, proof.NeverRan, lines, "No test ran "+proof.Named(lines)+".")
	}
	for _, mutant := range survivors[:min(len(survivors), gapsAnnotated)] {
		annotate("notice", finding.MutantSurvived, "a mutant survived", evidence.Lines{File: mutant.File, Line: mutant.Line, EndLine: mutant.Line},
			"No test failed when "+proof.Fault(mutant)+".")
	}
}

func findingDetail(finding evidence.Finding) string {
	detail := plain.Ends(finding.Detail, 2000)
	if finding.Before != "" {
		detail += "\nBefore:\n" + plain.Head(finding.Before, 800)
	}
	if finding.After != "" {
		detail += "\nAfter:\n" + plain.Head(finding.After, 800)
	}
	return strings.TrimSpace(plain.Text(detail))
}

// JUnit writes a case for each gate, state check, finding and criterion. What rejects is a failure, and what is unverified an error.
func JUnit(out io.Writer, result evidence.Result) error {
	checks, findings := junit.Suite{Name: "flow checks"}, junit.Suite{Name: "flow findings"}
	addCheck := func(class, name string, outcome evidence.Outcome, milliseconds int64, detail string) {
		test := junit.Case{Class: class, Name: plain.Line(name, 200), Seconds: float64(milliseconds) / 1000}
		fault := &junit.Fault{Message: strings.ReplaceAll(string(outcome), "_", " "), Detail: plain.Text(detail)}
		switch outcome {
		case evidence.Passed:
		case evidence.Failed:
			test.Failure = fault
		case evidence.Deferred, evidence.NotRun:
			test.Skipped = fault
		default:
			test.Error = fault
		}
		checks.Cases = append(checks.Cases, test)
	}
	for _, gate := range result.Gates {
		detail := plain.InDir(gate.Dir, gate.Command)
		if gate.Selected != nil {
			detail += fmt.Sprintf("\nOnly %s ran.", gate.Selected)
		}
		addCheck("gate", gate.Name, gate.Outcome, gate.DurationMS, detail)
	}
	for _, check := range result.State {
		addCheck(check.Kind, check.Name, check.Outcome, check.DurationMS, cmp.Or(check.Problem, check.Query))
	}
	for _, finding := range slices.Concat(result.Findings, result.Waived) {
		test := junit.Case{Class: finding.Code, Name: plain.Line(cmp.Or(finding.Test, finding.Message), 200), File: finding.File, Line: finding.Line}
		fault := &junit.Fault{Type: finding.Code, Message: plain.Line(finding.Message, 600), Detail: findingDetail(finding)}
		switch {
		case finding.Waiver != "":
			test.Skipped = &junit.Fault{Message: "waived: " + plain.Line(finding.Waiver, 600)}
		case finding.Verdict == evidence.Rejected:
			test.Failure = fault
		default:
			test.Error = fault
		}
		findings.Cases = append(findings.Cases, test)
	}
	if len(result.Criteria) == 0 {
		return junit.Write(out, checks, findings)
	}
	return junit.Write(out, checks, findings, junit.Suite{Name: "flow criteria", Cases: lists.Map(result.Criteria, criterionCase)})
}

// criterionCase is skipped unless it is met. An unmet criterion has its failure among the findings, where it may be waived.
func criterionCase(c evidence.Criterion) junit.Case {
	test := junit.Case{Class: "criterion", Name: plain.Line(c.Text, 200)}
	if c.Status != evidence.Met {
		test.Skipped = &junit.Fault{Message: plain.Line(string(c.Status)+": "+c.Reason, 600)}
	}
	return test
}
