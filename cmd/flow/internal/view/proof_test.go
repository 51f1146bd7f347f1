package view

import (
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
)

func TestGapsAreAnnotatedOnceWithinALimitAndAsText(t *testing.T) {
	const file = "a,b.py"
	result := evidence.Result{Findings: []evidence.Finding{{Code: finding.ChangeUntested, File: file, Line: 1}},
		Proof: &evidence.Proof{Survivors: []evidence.Mutant{{File: file, Line: 5, Before: "n % 2\n::error::x"}}}}
	for line := 1; line < 300; line += 10 {
		result.Proof.Unrun = append(result.Proof.Unrun, evidence.Lines{File: file, Line: line, EndLine: line + 1, Function: "pay"})
	}
	var out strings.Builder
	Annotations(&out, result)
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != gapsAnnotated+1 ||
		lines[1] != "::warning file=a%2Cb.py,line=11,endLine=12,title=flow%3A never ran::No test ran a,b.py:11-12, in pay." ||
		lines[gapsAnnotated] != "::notice file=a%2Cb.py,line=5,endLine=5,title=flow%3A a mutant survived::No test failed when `n %25 2 ::error::x` was removed." {
		t.Error(out.String())
	}
}
