package results

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

// A Part is some of a gate's tests, or the list of them all.
type Part struct {
	// Tests are in the order in which they are best run.
	Tests []facts.Pick
	// StopAtFailure lets the runner end at the first failure.
	StopAtFailure bool
	// OnlyTests lets a linter that the gate's script runs first be left out.
	OnlyTests bool
	// List asks for the tests' names in place of a run.
	List bool
	// Temp is an empty folder that the command can read, for as long as it runs.
	Temp string
}

// PreparePart is Prepare for a part of a gate. It reports whether the gate's runner can be told to run one.
//
// The command runs every picked test that the whole gate would run, and perhaps others of the gate's. It never runs a test
// that the gate leaves out. Its report names each test as the whole gate's does.
func (set Set) PreparePart(gate config.Gate, root string, part Part) (*Invocation, bool) {
	inv, narrowed := set.Prepare(gate, root), false
	if inv.mayReplay() {
		return inv, false
	}
	for _, e := range set.Ecosystems {
		if e.Narrow != nil && e.Narrow(inv, part) {
			narrowed = true
		}
	}
	return inv, narrowed
}

// cachesTasks finds the programs that keep a script's output and replay it.
var cachesTasks = lazy.Regexp(`\b(?:turbo|nx|lerna|wireit)\b`)

// mayReplay reports whether a part could later pass for the whole gate, as it does once make has seen its target written.
func (inv *Invocation) mayReplay() bool {
	writesTarget := func(c shell.Command) bool {
		return c.Is("touch") || slices.ContainsFunc(slices.Concat(c.Outputs, c.Words), func(word string) bool {
			return word == "$@" && slices.Contains(c.Outputs, word) || strings.HasSuffix(word, "=$@")
		})
	}
	return cachesTasks().MatchString(inv.commands()) || slices.ContainsFunc(inv.steps, writesTarget)
}
