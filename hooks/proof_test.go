package hooks_test

import (
	"strings"
	"testing"

	"github.com/flow/flow/internal/testkit"
)

const (
	asked    = "block: flow: the tests do not show all of your change"
	neverRan = "changed lines never ran (shop.py:6-7)"
)

func refunded(t *testing.T, settings, prompt string) *session {
	t.Helper()
	t.Parallel()
	files := testkit.Measured()
	files["flow.yml"] += settings
	s := newSession(t, files)
	if prompt != "" {
		s.prompt(prompt)
	}
	s.Write(testkit.Files{"shop.py": testkit.Shop + testkit.Refund})
	return s
}

func TestATurnIsAskedOnceAndOnlyAboutItsOwnLines(t *testing.T) {
	s := refunded(t, "", "Add refunds.")
	question := s.stop("Done.", asked, "shop.py:6-7, in refund", "6 |     rare = n - 1")
	// Some hosts send a reason back as a prompt, which must not move the base.
	s.prompt(strings.TrimPrefix(question, "block: "))
	for range 2 {
		s.stop("Done.", verified, neverRan, "asked once")
	}

	s.prompt("Double the total.")
	doubled := strings.Replace(testkit.Shop, "return n", "return n * 2", 1) + testkit.Refund
	s.Write(testkit.Files{"shop.py": doubled})
	s.stop("Done.", verified, "the changed line ran")

	s.prompt("Add tips.")
	s.Write(testkit.Files{"shop.py": doubled + "\n\ndef tip(rare):\n    return rare + 1\n"})
	if question := s.stop("Done.", asked, "in tip"); strings.Contains(question, "refund") {
		t.Error(question)
	}
	s.Write(testkit.Files{"tested": ""})
	if line := s.stop("Done.", verified, " ran"); strings.Contains(line, "never") {
		t.Error(line)
	}
}

func TestAskingComesAfterABlockAndUsesNoneUp(t *testing.T) {
	s := refunded(t, "hook: {max_blocks: 2}\n", "Add refunds.")
	s.Write(testkit.Files{"bad": ""})
	s.stop("Done.", blocked)
	s.Sh("rm bad")
	s.stop("Done.", asked)
	s.Write(testkit.Files{"bad": ""})
	s.stop("Done.", blocked)
	s.Sh("rm bad")
	s.stop("Done.", verified, neverRan)
}

func TestTheAgentIsNotAsked(t *testing.T) {
	for name, c := range map[string]struct{ settings, prompt, message string }{
		"after a question":       {"", "Add refunds.", "Should refunds be rounded?"},
		"after an admission":     {"", "Add refunds.", "I could not finish this."},
		"with no blocks allowed": {"hook: {max_blocks: 0}\n", "Add refunds.", "Done."},
		"with no prompt event":   {"", "", "Done."},
		"for forbidden tests":    {"", "Add refunds. Do not add any tests.", "Done."},
	} {
		t.Run(name, func(t *testing.T) { refunded(t, c.settings, c.prompt).stop(c.message, "flow: ", neverRan) })
	}
}
