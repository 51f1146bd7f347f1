package prove

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
)

// A state is what is known of a statement. The greater of two is the one that holds.
type state int

const (
	unknown state = iota
	inert
	unrun
	ran
)

type spot struct {
	file string
	line int
}

// sightings are what one gate's runs show.
type sightings struct {
	// first is what its first run shows of the files as they are now.
	first  facts.Coverage
	states map[spot]state
	// doubts say, by file, why a statement is unknown. One that is final will stay so.
	doubts map[string]facts.FileCoverage
}

func (p *prover) sightingsOf(run facts.Run) sightings {
	s := sightings{maps.Clone(run.Coverage), map[spot]state{}, map[string]facts.FileCoverage{}}
	maps.DeleteFunc(s.first, func(file string, its facts.FileCoverage) bool {
		return run.Stale || its.Of != facts.KeyOf(p.Case.Tree.Text(file))
	})
	s.add(s.first, hasEnded(run) || run.Result.Outcome == evidence.NoTests)
	return s
}

// hasEnded is false for a run that was cut off, which shows only what did run.
func hasEnded(run facts.Run) bool {
	outcome, report := run.Result.Outcome, run.Report
	return outcome == evidence.Passed || outcome == evidence.Failed && report.Counts != nil && !report.CutShort && len(report.Broken) == 0
}

func (s sightings) add(found facts.Coverage, isWhole bool) {
	for file, its := range found {
		if s.note(file, its.Ran, ran); isWhole {
			s.note(file, its.Unrun, unrun)
			s.note(file, its.Inert, inert)
			s.doubts[file] = facts.FileCoverage{Doubt: its.Doubt, IsFinal: its.IsFinal}
		}
	}
}

func (s sightings) note(file string, lines []int, now state) {
	for _, line := range lines {
		s.states[spot{file, line}] = max(s.states[spot{file, line}], now)
	}
}

// gatesFor lists the gates whose tests may run a file.
func (p *prover) gatesFor(file string) (gates []int) {
	owner := all.Ecosystems().OwnerOf(file).Name
	for i, gate := range p.Known.Gates {
		its, wasAsked := p.seen[i].first[file]
		isInside := gate.Spec.Dir == "" || strings.HasPrefix(file, gate.Spec.Dir+"/")
		runners := gate.Now.Report.Runners
		mayRun := len(runners) == 0 || slices.ContainsFunc(runners, func(runner string) bool {
			return cmp.Or(all.Ecosystems().OwnerOfRunner(runner).Name, owner) == owner
		})
		if runsTests(gate) && (wasAsked && its.Doubt == "" || isInside && !gate.Untouched && (mayRun || wasAsked && !its.IsFinal)) {
			gates = append(gates, i)
		}
	}
	return gates
}

// stateOf is unrun only if each gate that may run the statement is known not to. Otherwise it names a gate that is in doubt, or -1.
func (p *prover) stateOf(at spot, gates []int) (found state, doubtful int) {
	if slices.ContainsFunc(p.seen, func(s sightings) bool { return s.states[at] == ran }) {
		return ran, -1
	}
	for _, i := range gates {
		if p.seen[i].states[at] == unknown {
			return unknown, i
		}
		found = max(found, p.seen[i].states[at])
	}
	return found, -1
}

func (p *prover) listLines() {
	for _, program := range p.programs {
		var did, didNot []evidence.Lines
		reason, gates := "", p.gatesFor(program.Path)
		for _, s := range program.Steps {
			if len(s.Changed) == 0 {
				continue
			}
			switch found, doubtful := p.stateOf(spot{program.Path, s.Line}, gates); found {
			case ran:
				did = appendLines(did, program.Path, s)
			case unrun:
				didNot = appendLines(didNot, program.Path, s)
			case unknown:
				reason = cmp.Or(reason, p.whyUnknown(program, doubtful))
			case inert:
			}
		}
		if program.IsAside && len(did) == 0 {
			continue
		} else if reason != "" {
			p.Unmeasured = append(p.Unmeasured, evidence.Unmeasured{File: program.Path, Reason: reason})
		}
		p.Ran, p.Unrun = append(p.Ran, joined(did)...), append(p.Unrun, joined(didNot)...)
	}
}

func appendLines(list []evidence.Lines, file string, s change.Step) []evidence.Lines {
	for _, line := range s.Changed {
		list = append(list, evidence.Lines{File: file, Line: line, EndLine: line, Function: s.Function.Name})
	}
	return list
}

func joined(lines []evidence.Lines) (ranges []evidence.Lines) {
	slices.SortFunc(lines, func(a, b evidence.Lines) int { return a.Line - b.Line })
	for _, next := range lines {
		if last := len(ranges) - 1; last >= 0 && ranges[last].EndLine+1 == next.Line && ranges[last].Function == next.Function {
			ranges[last].EndLine = next.Line
		} else {
			ranges = append(ranges, next)
		}
	}
	return ranges
}

func (p *prover) whyUnknown(program change.Program, gate int) string {
	const noMeter = "flow cannot measure this language by itself; give the gate a `coverage:` file"
	switch {
	case gate >= 0 && p.seen[gate].doubts[program.Path].Doubt != "":
		return p.seen[gate].doubts[program.Path].Doubt
	case !program.HasStatements():
		return noMeter
	case gate >= 0 && p.Known.Gates[gate].Now.Result.Outcome != evidence.Passed:
		return "the gate " + p.Known.Gates[gate].Spec.Name + " did not pass"
	case gate >= 0:
		return "the run of the gate " + p.Known.Gates[gate].Spec.Name + " was not measured"
	case slices.ContainsFunc(p.Known.Gates, func(g facts.Gate) bool { return g.Spec.Kind == config.KindTest }):
		return "no test gate is known to run it"
	}
	return "there is no test gate"
}
