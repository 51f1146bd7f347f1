package node

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
)

// The scripts that run a part print these notes. See part/picks.cjs.
const (
	listsNote = "flow lists for "
	// byNameNote comes before a run in which the tests that were not picked show as skipped.
	byNameNote = "flow runs only the tests that it picked by name"
	// leftOutNote and listedNote are all that a file of node:test prints in place of running.
	leftOutNote = "flow leaves this file out"
	listedNote  = "flow lists this file"
)

// listing reads the names that the scripts print in place of a run.
type listing struct{ results.Run }

func (l *listing) Read(line string) bool {
	var named struct{ Runner, Project, File, Name string }
	text, ok := strings.CutPrefix(line, listsNote)
	if !ok || json.Unmarshal([]byte(text), &named) != nil {
		return false
	}
	file := ""
	if named.File != "" {
		file = l.Relative(named.File)
	}
	l.Add(strings.TrimSpace(named.Project+" "+file), named.Name, facts.Listed).File = file
	l.Runner = named.Runner
	l.Take(evidence.TestCounts{})
	return true
}

// dropSkipped forgets the tests that a name pattern kept out, and with them any that skip themselves.
func dropSkipped(run *results.Run, totals evidence.TestCounts) evidence.TestCounts {
	run.Tests = slices.DeleteFunc(run.Tests, func(t *facts.Test) bool { return t.Status == facts.Skipped })
	run.Named.Skipped, totals.Skipped = 0, 0
	return totals
}

// settleUnrun corrects the pass of a file that node:test started and a part ended at once. It reports whether it was one.
func settleUnrun(run *results.Run, test *facts.Test, output string) bool {
	if test.Status != facts.Passed || !results.ContainsAny(output, leftOutNote, listedNote) {
		return false
	}
	run.Settle(test, facts.Listed)
	if test.Name = ""; !strings.Contains(output, listedNote) && len(run.Tests) > 0 && run.Tests[len(run.Tests)-1] == test {
		run.Tests = run.Tests[:len(run.Tests)-1]
	}
	return true
}
