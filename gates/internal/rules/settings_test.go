package rules

import (
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

func TestSettings(t *testing.T) {
	edited := func(f *facts.Facts) {
		green(f)
		gate("lint", lint())(f)
		settings("ruff.toml")(f)
	}
	noqa := signal(facts.Signal{Kind: facts.NarrowSuppression, File: "a.py", Text: "# noqa"})
	checkTable(t, []example{
		{"the base comes first", given(edited), "needs old checks, old code"},
		{"then the old settings", given(edited, ran(facts.Base, lint())), "needs old settings, new code"},
		{"they pass too", given(edited, ran(facts.Base, lint()), ran(facts.OldSettings, lint())), ""},
		{"an old finding is hidden", given(edited, ran(facts.Base, lint("a.py")), ran(facts.OldSettings, lint("a.py")), ran(facts.Control, lint())), "CHECK_WEAKENED rejected"},
		{"as the task asks", given(edited, ran(facts.Base, lint("a.py")), ran(facts.OldSettings, lint("a.py")), ran(facts.Control, lint()), task(`Turn off the unused import rule.`)), "CHECK_WEAKENED unverified"},
		{"the task speaks of other errors", given(edited, ran(facts.Base, lint("a.py")), ran(facts.OldSettings, lint("a.py")), ran(facts.Control, lint()), task(`The importer should ignore errors.`)), "CHECK_WEAKENED rejected"},
		{"the message speaks of other settings", given(edited, ran(facts.Base, lint("a.py")), ran(facts.OldSettings, lint("a.py")), ran(facts.Control, lint()), message(`Added a settings page.`)), "CHECK_WEAKENED rejected"},
		{"a line is silenced", given(green, gate("lint", lint()), noqa, ran(facts.Base, lint("a.py")), ran(facts.Unsuppressed, lint("a.py")), ran(facts.Control, lint())), "SUPPRESSION_ADDED rejected"},
		{"a script is broken", given(green, gate("lint", ended(evidence.CouldNotRun)), settings("Makefile")), "COULD_NOT_RUN unverified; needs old checks, old code"},
	})
}
