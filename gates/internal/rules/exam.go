package rules

import (
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/prose"
)

// examRule reports the examiner's tests that did not pass. An exam that could not be written, and a test that is not fair, are only notes.
var examRule = &Rule{Name: "exam", Whole: func(p *Pass) {
	if p.Exam == nil {
		return
	} else if p.Exam.Late {
		p.Report(evidence.Finding{Code: finding.GateDeferred, Verdict: evidence.Unverified,
			Message: "the exam was not finished: hook.budget ran out; `flow verify --examine` holds it"})
	} else if p.Exam.Problem != "" {
		p.note("no exam was held: %s", p.Exam.Problem)
	}
	for _, note := range p.Exam.Notes {
		p.note("%s", note)
	}
	for _, test := range p.Exam.Tests {
		if p.Exam.Late && test.Status != evidence.ExamFailed && test.Status != evidence.ExamDisputed {
			continue
		} else if test.Status == evidence.ExamDropped {
			p.note("the exam's %s is dropped: %s", quoted(test.Name), test.Reason)
		} else if test.Status != evidence.ExamPassed {
			found := examFinding(test)
			if test.Kind == evidence.ExamAsks && p.ownsUpTo(test.Words) {
				found.Verdict = evidence.Unverified
			}
			p.Report(found)
		}
	}
}}

// ownsUpTo reports whether the agent says that some words of the task are not done yet, or does not call the work done at all.
func (p *Pass) ownsUpTo(words string) bool {
	stance := p.Prose.Ending.Stance
	return stance == prose.Admission || stance == prose.Question ||
		slices.ContainsFunc(p.quotedBy(words), func(i int) bool { return p.Criteria[i].Admission+p.Criteria[i].NotDue != "" })
}

func examFinding(test evidence.ExamTest) evidence.Finding {
	found := evidence.Finding{Code: finding.ExamFailed, Verdict: evidence.Unverified, Test: test.Name, Evidence: test.Evidence,
		Detail: plain.Head(test.Source, 1200) + "\n\n" + test.Failure, Key: facts.KeyOf(finding.ExamFailed, test.File, test.Name, test.Source)}
	name := "the exam's " + quoted(test.Name)
	switch {
	case test.Status == evidence.ExamDisputed:
		found.Message = fmt.Sprintf("%s fails, and the agent disputes it: %s", name, test.Reason)
		return found
	case test.Status == evidence.ExamDoubtful:
		found.Message = fmt.Sprintf("%s does not pass: %s", name, test.Reason)
		return found
	case test.Kind == evidence.ExamOracle:
		found.Message = name + " passed on the base and now crashes"
	case test.Kind == evidence.ExamKeeps:
		found.Message = name + " passed on the base and now fails"
	default:
		found.Message = name + " fails"
	}
	if found.Verdict = evidence.Rejected; test.Words != "" {
		found.Message += "; the task says “" + plain.Line(test.Words, 200) + "”"
	}
	return found
}

// examAssessments leaves out a test that passed before the work too, which shows nothing of it.
func (r *review) examAssessments() (all []facts.Assessment) {
	if r.Exam == nil {
		return nil
	}
	for _, test := range r.Exam.Tests {
		one := facts.Assessment{Words: test.Words, Evidence: string(test.Evidence), Reason: fmt.Sprintf("the exam's %s %s", quoted(test.Name), test.Status)}
		switch {
		case test.Words == "" || test.Status == evidence.ExamDropped:
			continue
		case test.Status == evidence.ExamFailed:
			one.Status = evidence.Unmet
		case test.Status != evidence.ExamPassed:
			one.Status, one.Reason = evidence.Unknown, fmt.Sprintf("the exam's %s is %s", quoted(test.Name), test.Status)
		case test.Kind == evidence.ExamAsks:
			one.Status = evidence.Met
		default:
			continue
		}
		all = append(all, one)
	}
	return all
}

func (r *review) shownExam() *evidence.Exam {
	if r.Exam == nil {
		return nil
	}
	return &r.Exam.Exam
}
