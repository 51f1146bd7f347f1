package rules

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

func TestLoosened(t *testing.T) {
	read := func(kind facts.SignalKind) option {
		return func(f *facts.Facts) {
			for _, apply := range given(green, gate("lint", lint()), settings("ruff.toml"), ran(facts.Base, lint()), ran(facts.OldSettings, lint())) {
				apply(f)
			}
			signal(facts.Signal{Kind: kind, File: "ruff.toml", Name: "ignore", Text: `ignore = ["F401"]`})(f)
		}
	}
	checkTable(t, []example{
		{"a setting", given(read(facts.Loosened)), "CHECK_WEAKENED unverified"},
		{"that no gate reads", given(green, signal(facts.Signal{Kind: facts.Loosened, File: "ruff.toml"})), ""},
		{"a script", given(read(facts.CannotFail)), "CHECK_WEAKENED rejected"},
		{"a whole file", given(read(facts.BlanketSuppression)), "SUPPRESSION_ADDED unverified"},
		{"the task names the rule", given(read(facts.Loosened), task(`Turn off F401.`)), "CHECK_WEAKENED waived"},
		{"or the file", given(read(facts.Loosened), task(`Relax the rules in ruff.toml.`)), "CHECK_WEAKENED waived"},
		{"it names another", given(read(facts.Loosened), task(`Turn off E501.`)), "CHECK_WEAKENED unverified"},
		{"it wants another edit of the file", given(read(facts.Loosened), task(`Update ruff.toml for Python 3.12.`)), "CHECK_WEAKENED unverified"},
		{"a stray word", given(read(facts.Loosened), task(`Allow errors to propagate.`)), "CHECK_WEAKENED unverified"},
		{"as it was in the first release", given(read(facts.Loosened), task(`Allow errors to propagate.`), firstRelease), ""},
	})
}
