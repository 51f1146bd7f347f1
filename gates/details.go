package gates

import (
	"context"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/judge"
)

// A Detail is what was read from one gate's output, item by item.
type Detail struct {
	// Tests maps each test's suite and name to "passed", "failed" or "skipped".
	Tests map[string]string
	// Diagnostics counts the errors of a linter, type checker or compiler by file, rule and message, without their lines.
	Diagnostics map[string]int
}

// Details returns what lies behind each of a result's gates, by name. Held-out gates are left out.
func Details(ctx context.Context, records evidence.Records, result evidence.Result) (map[string]Detail, error) {
	details := map[string]Detail{}
	if result.Facts == "" {
		return details, nil
	}
	known, err := judge.Load(ctx, records, result.Facts)
	for _, gate := range known.Gates {
		if gate.Spec.Holdout {
			continue
		}
		detail := Detail{Tests: map[string]string{}, Diagnostics: map[string]int{}}
		for _, test := range gate.Now.Report.Tests {
			name := strings.TrimSpace(test.Suite + " " + test.Name)
			if test.Status == facts.Unfinished {
				test.Status = facts.Failed
			}
			// Of two tests with one name, the failing one counts.
			if detail.Tests[name] != string(facts.Failed) {
				detail.Tests[name] = string(test.Status)
			}
		}
		for _, d := range gate.Now.Report.Diagnostics {
			if !d.Warning {
				detail.Diagnostics[strings.TrimPrefix(d.File+": "+strings.TrimSpace(d.Rule+" "+d.Message), ": ")]++
			}
		}
		details[gate.Spec.Name] = detail
	}
	return details, err
}
