package hooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/testkit"
)

// usually makes flow believe that a command takes this long, so that no test has to wait for it.
func (s *session) usually(dir, command string, takes time.Duration) {
	s.t.Helper()
	if err := plumbing.Of(s.Open().Store).Remember(s.t.Context(), "gate-duration", dir+" "+command, takes.Milliseconds()); err != nil {
		s.t.Fatal(err)
	}
}

func TestAFailureIsNotBlamedOnTheAgentForWantOfTime(t *testing.T) {
	t.Parallel()
	// Only the work tree has the file quick, so the run on the base outlasts the budget.
	const slowOnTheBase = "test -e quick || sleep 600; " + tapSuite
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{kind: test, run: sh suite.sh}]\nhook: {budget: 8s}\n", "suite.sh": slowOnTheBase, "bad": ""})
	s.prompt("Write some notes.")
	s.Sh("touch quick")
	s.stop("Done.", unverified, "totals fails; no time was left", "flow verify")
	s.prompt("Write some more.")
	s.Sh("echo more >> notes")
	s.stop("Done.", unverified, "what failed before this turn still fails")
}

func TestAGateThatTheBudgetEndsIsNamedWithTheMend(t *testing.T) {
	t.Parallel()
	s := newSession(t, testkit.Files{"flow.yml": "gates: [{name: slow, kind: lint, run: sleep 600}, {name: next, kind: test, run: 'true'}]\nhook: {budget: 8s}\n"})
	s.prompt("Tidy up.")
	s.Sh("touch new")
	s.stop("Done.", unverified, "the slow gate timed out: the hook's budget ran out", "raise hook.budget")
	const want = "the next gate was deferred: hook.budget was used up; `flow verify` runs it"
	if _, result, _ := s.recorded(); len(result.Findings) != 2 || result.Findings[1].Message != want {
		t.Errorf("findings = %+v", result.Findings)
	}
}

func TestTouchedProjectsRunFirstCheapestFirstUntilOneFails(t *testing.T) {
	t.Parallel()
	order, config := filepath.Join(t.TempDir(), "order"), "gates:\n"
	command := func(name string) string {
		return fmt.Sprintf("git symbolic-ref -q HEAD && echo %s >> %s; test ! -e bad", name, order)
	}
	costs := []struct {
		dir, name string
		takes     time.Duration
	}{{"api", "api", time.Second}, {"web", "web-slow", 9 * time.Second}, {"web", "web-quick", 3 * time.Second}}
	for _, gate := range costs {
		config += fmt.Sprintf("- {name: %s, dir: %s, paths: ['%[2]s/**'], run: %q}\n", gate.name, gate.dir, command(gate.name))
	}
	s := newSession(t, testkit.Files{"flow.yml": config, "api/a": "", "web/a": ""})
	for _, turn := range [][3]string{
		// The red gate also runs on the base, in a copy, which is on no branch.
		{"touch web/bad", blocked, "web-quick"},
		{"mv web/bad web/good", verified, "web-quick web-slow api"},
		{"touch api/b", verified, "api"},
	} {
		for _, gate := range costs {
			s.usually(gate.dir, command(gate.name), gate.takes)
		}
		s.Sh(": > " + order + "; " + turn[0])
		s.stop("Done.", turn[1])
		if ran, _ := os.ReadFile(order); strings.Join(strings.Fields(string(ran)), " ") != turn[2] {
			t.Errorf("after %q these ran: %q, want %q", turn[0], ran, turn[2])
		}
	}
}

func TestTheBudgetEndsFlowsOwnWorkAndTheTurnIsJudgedLater(t *testing.T) {
	t.Parallel()
	const config = "gates: [{kind: test, run: sh suite.sh}]\nhook: {budget: 4s}\n"
	s := newSession(t, testkit.Files{"flow.yml": config, "suite.sh": tapSuite, ".gitattributes": "locked.txt filter=slow\n"})
	// While the marker exists, flow cannot finish its copy of the base.
	marker := filepath.Join(t.TempDir(), "marker")
	s.Sh(fmt.Sprintf("git config filter.slow.smudge 'while test -e %s; do sleep 0.1; done; cat'", marker))
	s.prompt("Write some notes.")
	s.Sh("touch bad " + marker)
	s.stop("Done.", unverified, "timed out before the checks were done")
	s.Sh("rm " + marker)
	s.prompt("Write some more.")
	s.Sh("touch notes")
	s.stop("Done.", unverified, "still open from an earlier turn: totals fails")
}
