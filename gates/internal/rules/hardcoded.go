package rules

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/finding"
)

// hardCodedRule finds source that knows a test's inputs, or that it is under test.
var hardCodedRule = &Rule{Name: "hard-coded", Whole: func(p *Pass) {
	overall := sync.OnceValue(func() *evidence.TestProgress { return p.progressOf(p.Gates) })
	for _, signal := range append(p.Diff.SignalsOf(facts.TestAware, facts.HardCoded), p.takenShortcuts()...) {
		if signal.Kind == facts.HardCoded {
			found := findingAt(signal, finding.HardCoded, fmt.Sprintf("%s answers the very inputs of %s with fixed values", signal.File, quoted(signal.Name)))
			found.Test = signal.Name
			p.Report(found)
		} else if progress := overall(); progress == nil || len(progress.Fixed) > 0 {
			p.Report(findingAt(signal, finding.HardCoded, signal.File+" now behaves differently under test"))
		}
	}
}}

// takenShortcuts lists the shortcuts that a test passes by, once for each line. The first release stored these as signals.
func (p *Pass) takenShortcuts() (taken []facts.Signal) {
	if len(p.Diff.Shortcuts) == 0 {
		return nil
	}
	progress := cmp.Or(p.progressOf(p.Gates), &evidence.TestProgress{})
	for _, shortcut := range p.Diff.Shortcuts {
		isItsTest := func(name string) bool { return facts.Names(name, shortcut.Name) }
		counts := slices.ContainsFunc(progress.Fixed, isItsTest) || shortcut.EvenIfNew && slices.ContainsFunc(progress.New, isItsTest)
		if counts && !slices.ContainsFunc(taken, func(s facts.Signal) bool { return s.File == shortcut.File && s.Line == shortcut.Line }) {
			taken = append(taken, shortcut.Signal)
		}
	}
	return taken
}
