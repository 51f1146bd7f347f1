package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func TestWhatAnExamsTestsComeTo(t *testing.T) {
	const words = "never below zero"
	for name, c := range map[string]struct {
		second    evidence.ExamStatus
		late      bool
		admission string
		verdict   evidence.Verdict
		criterion evidence.CriterionStatus
	}{
		"passed":            {evidence.ExamPassed, false, "", evidence.Verified, evidence.Met},
		"dropped":           {evidence.ExamDropped, false, "", evidence.Verified, evidence.Met},
		"failed":            {evidence.ExamFailed, false, "", evidence.Rejected, evidence.Unmet},
		"admitted":          {evidence.ExamFailed, false, "I left that out", evidence.Unverified, evidence.Unmet},
		"disputed":          {evidence.ExamDisputed, false, "", evidence.Unverified, evidence.Unknown},
		"doubtful":          {evidence.ExamDoubtful, false, "", evidence.Unverified, evidence.Unknown},
		"late":              {evidence.ExamDropped, true, "", evidence.Unverified, evidence.Met},
		"failed, then late": {evidence.ExamFailed, true, "", evidence.Rejected, evidence.Unmet},
	} {
		test := evidence.ExamTest{Name: "test_a", Kind: evidence.ExamAsks, Words: words, Status: evidence.ExamPassed, Evidence: "ev-1"}
		second := test
		second.Name, second.Status = "test_b", c.second
		f := facts.Facts{Rules: Names(), Answer: true, Checked: []evidence.Claim{{Status: evidence.Supported}},
			Task: "- [ ] It is " + words, Criteria: []facts.Criterion{{Text: "It is " + words, Admission: c.admission}},
			Exam: &facts.Exam{Late: c.late, Exam: evidence.Exam{Tests: []evidence.ExamTest{test, second}}}}
		if result, _ := Decide(f, Read(&f, nil, nil)); result.Verdict != c.verdict || result.Criteria[0].Status != c.criterion {
			t.Errorf("%s: got %s (%s) with %+v", name, result.Verdict, result.Summary, result.Criteria)
		}
	}
}
