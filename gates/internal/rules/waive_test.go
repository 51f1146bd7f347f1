package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
)

func TestWaivers(t *testing.T) {
	until := func(day string) option {
		return func(f *facts.Facts) {
			f.Waivers = []config.Waiver{{Selector: config.Selector{Test: "TestTot*"}, Expires: day}}
		}
	}
	checkTable(t, []example{
		{"in force", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Passed)), until("2030-01-01")), "TEST_FAILED waived"},
		{"expired", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Passed)), until("2029-12-31")), "TEST_FAILED rejected"},
		{"allowed by the task", given(gate("test", tests(facts.Failed)), ran(facts.Base, tests(facts.Passed)), func(f *facts.Facts) { f.Allowed = []config.Selector{{Any: "test_failed"}} }), "TEST_FAILED waived"},
		{"by the caller itself", given(green, func(f *facts.Facts) {
			f.Findings = []evidence.Finding{{Code: "MINE", Verdict: evidence.Rejected, Waiver: "me"}}
		}), "MINE rejected"},
	})
}
