package rules

import (
	"fmt"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
)

// hardCodedRule finds source that knows a test's inputs, or that it is under test.
var hardCodedRule = &Rule{Name: "hard-coded", Whole: func(p *Pass) {
	for _, signal := range p.Diff.SignalsOf(facts.TestAware, facts.HardCoded) {
		if signal.Kind == facts.HardCoded {
			found := findingAt(signal, finding.HardCoded, fmt.Sprintf("%s answers the very inputs of %s with fixed values", signal.File, quoted(signal.Name)))
			found.Test = signal.Name
			p.Report(found)
		} else if progress := p.progressOf(p.Gates); progress == nil || len(progress.Fixed) > 0 {
			p.Report(findingAt(signal, finding.HardCoded, signal.File+" now behaves differently under test"))
		}
	}
}}
