// Package rules decides a verdict from facts. It is pure: a rule that wants a run asks for it by a [facts.Trial].
package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
)

// A Rule looks at the facts and reports findings. It sets one of its two functions.
type Rule struct {
	// Name is stored in the facts. What a named rule makes of stored facts never changes: a revision gets a new name.
	Name string
	// Requires lists the earlier rules whose output this one reads.
	Requires []*Rule
	// EachGate is called for one gate after another. Whole is called once, after all gates.
	EachGate func(*gatePass)
	Whole    func(*Pass)
}

// An output is what one pass of a rule came to.
type output struct {
	rule *Rule
	// gate is -1 for a rule on the whole work.
	gate     int
	findings []evidence.Finding
	needs    []facts.Trial
	// excused means that a red gate's failures leave room to ask whether its checks were weakened.
	excused bool
	// explained are the files whose signals a run has made a finding of.
	explained []string
	claims    []evidence.Claim
	selection selection
}

// A review is one decision in progress. Rules only read its facts.
type review struct {
	*facts.Facts
	Context
	outputs []*output
	notes   []string
}

// A Pass is one rule's view of the facts.
type Pass struct {
	*review
	out *output
}

// Need returns a trial's run. If there is none yet, it notes the need and returns nil.
func (p *Pass) Need(trial facts.Trial) *facts.Run {
	run := p.RunOf(trial)
	if run == nil {
		p.out.needs = append(p.out.needs, p.nextFor(trial))
	}
	return run
}

// Report adds findings. One with a Waiver is listed as waived.
func (p *Pass) Report(findings ...evidence.Finding) {
	p.out.findings = slices.Grow(p.out.findings, len(findings))
	for _, found := range findings {
		p.out.findings = append(p.out.findings, p.softenIfProduct(p.excuseIfLeftRed(found)))
	}
}

// outputsOf lists what a required rule came to.
func (p *Pass) outputsOf(rule *Rule) []*output {
	if !slices.Contains(p.out.rule.Requires, rule) {
		panic(p.out.rule.Name + " does not require " + rule.Name)
	}
	return lists.Filter(p.outputs, func(o *output) bool { return o.rule == rule })
}

// heldTo reports whether a revision was in force for these facts.
func (r *review) heldTo(revision *Rule) bool { return slices.Contains(r.Rules, revision.Name) }

func (r *review) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// A gatePass is a pass over one gate.
type gatePass struct {
	*Pass
	facts.Gate
	index int
}

func (p *Pass) gate(index int) *gatePass { return &gatePass{p, p.Gates[index], index} }

func (g *gatePass) need(mix facts.Mix) *facts.Run {
	return g.Need(facts.Trial{Gate: g.index, Tree: mix})
}

// outputOf gives what a required rule came to for this gate.
func (g *gatePass) outputOf(rule *Rule) *output { return g.outputsOf(rule)[g.index] }

func (g *gatePass) newFinding(code string, verdict evidence.Verdict, format string, args ...any) evidence.Finding {
	return evidence.Finding{Code: code, Verdict: verdict, Message: fmt.Sprintf(format, args...),
		Gate: g.Spec.Name, Evidence: g.Now.Result.Evidence, Holdout: g.Spec.Holdout}
}

// label names the gate in a sentence, where a bare "test" or "types" would read as a noun.
func (g *gatePass) label() string {
	if strings.Contains(g.Spec.Name, " ") {
		return "the gate " + quoted(g.Spec.Name)
	}
	return "the " + g.Spec.Name + " gate"
}

func runsTests(gate facts.Gate) bool {
	return gate.Spec.Kind == config.KindTest || gate.Spec.Kind == config.KindCheck
}

func isDeclared(gate facts.Gate) bool { return gate.Spec.Source == config.FileName }

// usable reports whether a run gave an answer.
func usable(run *facts.Run) bool {
	answers := []evidence.Outcome{evidence.Passed, evidence.Failed, evidence.NoTests, evidence.ChangedTree}
	return run != nil && slices.Contains(answers, run.Result.Outcome)
}

func red(run *facts.Run) bool { return run != nil && run.Result.Outcome == evidence.Failed }
