package report

import (
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

func TestEachLineOfTheDiffSaysWhatTheProofKnows(t *testing.T) {
	s := newStory(t, "task")
	s.repo.Write(testkit.Files{"cart.py": "def total(n):\n    if n > 9:\n        return 0\n    return 1\n", "report.sql": "select 1;\n"})
	gate := s.gate("unit", "true")
	record := must(s.Exec(t.Context(), evidence.Command{Line: "false", Run: s.log.ID()}))
	s.add(evidence.Event{Type: evidence.EventGate, Attempt: 1, Text: "mutant cart.py:2", Evidence: []evidence.RecordID{record.ID},
		Gate: &evidence.GateResult{Name: "unit", Outcome: evidence.Failed, Tests: &evidence.TestCounts{Failed: 1}, Evidence: record.ID}})
	s.end(evidence.Result{Verdict: evidence.Verified, Summary: "1 gate passed", Gates: []evidence.GateResult{gate}, Proof: &evidence.Proof{
		Changed: 2, Run: 1, Mutants: 2,
		Ran:        []evidence.Lines{{File: "cart.py", Line: 2, EndLine: 2}},
		Unrun:      []evidence.Lines{{File: "cart.py", Line: 3, EndLine: 3, Function: markup}},
		Unmeasured: []evidence.Unmeasured{{File: "report.sql", Reason: markup}},
		Survivors:  []evidence.Mutant{{File: "cart.py", Line: 2, Before: "n > 9", After: markup}},
	}})
	page := s.page()
	wantInOrder(t, page, "1 gate passed; 1 of 2 measured lines never ran (cart.py:3)", `id="proof"`, ">caught<", `id="diff"`, `data-n="1">+def total(n):`,
		">ran</span>+    if n > 9:", ">survived</span>No test failed when `n > 9` became", ">never ran</span>+        return 0", ">not measured</span>+select 1;")
	if strings.Contains(page, "<img") || strings.Contains(page, `class="state bad"`) {
		t.Errorf("the page has foreign markup, or shows a caught mutant as a failure:\n%s", plainPart(page))
	}
}
