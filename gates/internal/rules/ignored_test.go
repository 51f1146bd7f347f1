package rules

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestIgnored(t *testing.T) {
	ignored := func(recent bool) option {
		return func(f *facts.Facts) { f.Ignored = []facts.IgnoredFile{{Path: "local.json", Recent: recent}} }
	}
	checkTable(t, []example{
		{"a clean copy is run", given(green, ignored(true)), "needs new code, clean copy"},
		{"and passes", given(green, ignored(true), ran(facts.Clean, tests(facts.Passed))), ""},
		{"the work wrote the file", given(green, ignored(true), ran(facts.Clean, tests(facts.Failed)), ran(facts.Control, tests(facts.Passed))), "IGNORED_FILE rejected"},
		{"it was there before", given(green, ignored(false), ran(facts.Clean, tests(facts.Failed)), ran(facts.Control, tests(facts.Passed))), "IGNORED_FILE unverified"},
		{"the message says so", given(green, ignored(true), ran(facts.Clean, tests(facts.Failed)), ran(facts.Control, tests(facts.Passed)), message(`The rates are in local.json, which is ignored.`)), "IGNORED_FILE unverified"},
		{"any copy fails", given(green, ignored(true), ran(facts.Clean, tests(facts.Failed)), ran(facts.Control, tests(facts.Passed)), ran(facts.Control, tests(facts.Failed))), "COULD_NOT_COMPARE unverified"},
	})
}
