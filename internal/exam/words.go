package exam

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// The names of an exam's runs.
const (
	OnBase    = "exam, old code"
	OnNewCode = "exam, new code"
)

// Count gives the number of an exam's tests that have a status.
func Count(e *evidence.Exam, status evidence.ExamStatus) int {
	return len(lists.Filter(e.Tests, func(test evidence.ExamTest) bool { return test.Status == status }))
}

// Brief says in a few words what came of an exam, as in "exam: 3 of 4 tests passed, 1 dropped". It is empty if there was none.
func Brief(e *evidence.Exam) string {
	if e == nil {
		return ""
	}
	dropped := Count(e, evidence.ExamDropped)
	text := fmt.Sprintf("exam: %d of %s passed", Count(e, evidence.ExamPassed), plain.Count(len(e.Tests)-dropped, "test"))
	switch {
	case len(e.Tests) == 0:
		return "no exam was held"
	case dropped == len(e.Tests):
		return "exam: no fair test, " + fmt.Sprint(dropped) + " dropped"
	case dropped > 0:
		return fmt.Sprintf("%s, %d dropped", text, dropped)
	}
	return text
}

// Cost says who wrote an exam and what that took, as in "by gpt-5: 7 steps, 31,000 tokens, $0.04, 48s".
func Cost(e *evidence.Exam) string {
	var parts []string
	used := e.Usage
	if used.Steps > 0 {
		parts = append(parts, plain.Count(used.Steps, "step"), humanize.Comma(int64(used.InputTokens+used.OutputTokens))+" tokens")
	}
	if used.CostUSD != nil {
		parts = append(parts, fmt.Sprintf("$%.2f", *used.CostUSD))
	}
	parts = append(parts, plain.Duration(time.Duration(used.DurationMS)*time.Millisecond))
	if used.Reused {
		parts = append(parts, "written earlier")
	}
	return "by " + plain.Line(e.By, 60) + ": " + strings.Join(parts, ", ")
}

// About gives the reason for a test's status, or else the words that it is tied to.
func About(test evidence.ExamTest) string {
	if test.Reason != "" || test.Words == "" {
		return test.Reason
	}
	return string(test.Kind) + ": “" + test.Words + "”"
}
