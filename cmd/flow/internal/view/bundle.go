package view

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/bundle"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/orchestrator"
)

// BundleWritten says what a new bundle holds.
func (p Printer) BundleWritten(path string, manifest bundle.Manifest, signer string) {
	state := p.verdictOrStatus(manifest.Verdict, manifest.Status)
	p.Linef("Wrote %s: %s %s, %s, tree %s", plain.Line(path, 400), manifest.Kind, manifest.Run, state, manifest.Tree.Short())
	p.Linef("%s", p.paint(faint, "signed by "+signer))
	if len(manifest.Masked) > 0 {
		p.Linef("Secrets were masked in the diff of %s.", plain.Line(plain.List(manifest.Masked, 5), 600))
	}
	if len(manifest.Trees) > 0 {
		p.Linef("To go on in another clone: flow bundle import %s", plain.Line(plain.Quote(path), 400))
	}
}

// verdictOrStatus is the verdict, or the status where there is none.
func (p Printer) verdictOrStatus(verdict evidence.Verdict, status evidence.RunStatus) string {
	if verdict == "" {
		return plain.Line(string(status), 20)
	}
	return p.paint(verdictColor(verdict), plain.Line(string(verdict), 20))
}

// A BundleCheck is what `flow bundle verify` prints. What the bundle says of its run is set only if it is intact.
type BundleCheck struct {
	Schema int    `json:"schema"`
	File   string `json:"file"`
	bundle.Check
	ID      evidence.RunID     `json:"id,omitempty"`
	Kind    string             `json:"kind,omitempty"`
	Status  evidence.RunStatus `json:"status,omitempty"`
	Verdict evidence.Verdict   `json:"verdict,omitempty"`
	Base    evidence.TreeID    `json:"base,omitempty"`
	Tree    evidence.TreeID    `json:"tree,omitempty"`
	Against string             `json:"against,omitempty"`
	Rerun   *evidence.Result   `json:"rerun,omitempty"`

	members int
}

// About adds what the manifest says.
func (c BundleCheck) About(m bundle.Manifest) BundleCheck {
	if !c.Intact {
		c.Result = nil
		return c
	}
	c.ID, c.Kind, c.Status, c.Verdict, c.Base, c.Tree, c.members = m.Run, m.Kind, m.Status, m.Verdict, m.Base, m.Tree, len(m.Members)
	if c.Result != nil {
		c.Verdict = c.Result.Verdict
	}
	return c
}

// BundleChecked keeps apart whether the bundle holds and whether the work passed.
func (p Printer) BundleChecked(c BundleCheck) {
	if !c.Intact {
		for _, problem := range c.Problems {
			p.Linef("%s %s", p.paint(red, "✗"), strings.TrimPrefix(plain.Line(problem.Member, 300)+": "+plain.Line(problem.Message, 600), ": "))
		}
		p.notes(c.Notes)
		failed, problems := p.paint(bold, p.paint(red, "failed")), plain.Count(len(c.Problems), "problem")
		p.Linef("\n%s: %s has %s, so its verdict does not count", failed, plain.Line(c.File, 400), problems)
		return
	}
	if c.Result != nil {
		p.checkTable(*c.Result)
		for _, finding := range c.Result.Findings[:min(len(c.Result.Findings), findingsShown)] {
			p.finding(finding, false)
		}
		for _, finding := range c.Result.Waived {
			p.Linef("Waived (%s): %s", plain.Line(finding.Waiver, 200), plain.Line(finding.Message, 400))
		}
		p.Linef("")
	}
	p.notes(c.Notes)
	rows := [][]string{{"bundle:", fmt.Sprintf("intact, %s", plain.Count(c.members, "member"))}, {"signer:", c.Signer},
		{"about:", fmt.Sprintf("%s %s, tree %s", plain.Line(c.Kind, 20), c.ID, c.Tree.Short())}}
	if c.Against != "" {
		rows[2][1] += ", which is that of " + plain.Line(c.Against, 200)
	}
	if c.Rerun != nil {
		rows = append(rows, []string{"rerun:", fmt.Sprintf("the gates end the same here (flow show %s)", c.Rerun.ID)})
	}
	verdict := fmt.Sprintf("none; the run has not finished (%s)", plain.Line(string(c.Status), 20))
	if c.Result != nil {
		verdict = p.paint(bold, p.verdictOrStatus(c.Verdict, c.Status)) + ": " + Summary(*c.Result)
	}
	p.table("", append(rows, []string{"verdict:", verdict}))
}

func (p Printer) notes(notes []string) {
	for _, note := range notes {
		p.Linef("%s", p.paint(faint, "Note: "+plain.Line(note, 500)))
	}
}

// RerunPlan shows commands in full, with control characters spelled out, so that none can hide a part of itself.
func (p Printer) RerunPlan(rerun *gates.Rerun) {
	p.Linef("The bundle's gates will run its code here, with your rights:")
	for _, gate := range rerun.Gates {
		var env string
		for _, name := range slices.Sorted(maps.Keys(gate.Env)) {
			env += name + "=" + plain.Quote(gate.Env[name]) + " "
		}
		p.Linef("  %s: %s", plain.Line(gate.Name, 60), visible(plain.InDir(gate.Dir, env+gate.Run)))
	}
	for _, query := range rerun.Queries {
		p.Linef("  query on %s", visible(query))
	}
}

func visible(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

// Imported says how to go on with a run that came in a bundle.
func (p Printer) Imported(outcome orchestrator.Outcome, signer, agentCommand string) {
	p.Linef("Imported run %s, signed by %s.", outcome.ID, signer)
	p.Linef("Resuming it runs the gates of its task and its flow.yml here.")
	if agentCommand != "" {
		p.Linef("Its agent is this command, unless you name another: %s", visible(agentCommand))
	}
	if outcome.Status == evidence.Paused {
		p.Outcome(outcome)
		return
	}
	p.Linef("\nTo go on: flow resume %s", outcome.ID)
}
