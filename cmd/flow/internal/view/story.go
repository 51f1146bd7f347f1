package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
	"github.com/flow/flow/internal/story"
)

const actionsShown = 12

// Story writes a run step by step, and then its verdict. With full, nothing of a step is cut.
func (p Printer) Story(s story.Story, full bool) {
	p.Linef("%s", p.paint(bold, strings.TrimSuffix(plain.Line(fmt.Sprintf("%s %s: %s", s.Kind, s.ID, s.Title), 200), ":")))
	about := fmt.Sprintf("%s, %s", s.Started.Local().Format("2006-01-02 15:04"), plain.Duration(s.Updated.Sub(s.Started)))
	if s.Agent != "" {
		about += ", by " + plain.Line(s.Agent, 80)
	}
	p.Linef("%s", p.paint(faint, about))
	for _, step := range s.Steps {
		p.step(s, step, full)
	}
	p.Linef("")
	p.usage(s.Usage)
	switch {
	case s.Decided:
		p.Result(s.Result)
	case s.Status == evidence.Paused:
		p.Linef("%s: to go on, flow resume %s --answer '…'", p.paint(yellow, "paused"), s.ID)
	case s.Status == evidence.Running:
		p.Linef("%s: no verdict yet, or its process was killed", p.paint(yellow, "running"))
	case s.Kind == "run":
		p.Linef("%s: to go on, flow resume %s", p.paint(yellow, plain.Line(string(s.Status), 20)), s.ID)
	default:
		p.Linef("%s, with no verdict", plain.Line(string(s.Status), 20))
	}
	if s.Branch != "" {
		p.Linef("The work is on the branch %s.", plain.Line(s.Branch, 60))
	}
}

func (p Printer) step(s story.Story, step story.Step, full bool) {
	title := p.paint(bold, fmt.Sprintf("%d. %s", step.Number, plain.Line(step.Role, 40)))
	if step.Attempt > 0 {
		title += fmt.Sprintf(", attempt %d", step.Attempt)
	}
	if len(step.After) > 0 {
		title += p.paint(faint, ", after "+strings.ReplaceAll(strings.Trim(fmt.Sprint(step.After), "[]"), " ", " and "))
	}
	p.Linef("\n%s", title)
	say := func(label, text string, limit int) {
		if strings.TrimSpace(text) == "" {
			return
		} else if full && strings.Contains(strings.TrimSpace(text), "\n") {
			p.Linef("   %s", p.paint(faint, label))
			p.block("          ", text)
			return
		} else if full {
			limit = len(text)
		}
		p.Linef("   %s %s", p.paint(faint, fmt.Sprintf("%-6s", label)), plain.Line(text, limit))
	}
	say("input", gist(step, full), 160)
	shown := p.actions(s, step, full, say)
	for _, observation := range step.Observations {
		say("found", observation.String(), 200)
	}
	for _, claim := range step.Claims {
		say("claim", strings.TrimSuffix(fmt.Sprintf("%q is %s: %s", plain.Line(claim.Text, 120), claim.Status, cmp.Or(claim.Reason, string(claim.Evidence))), ": "), 300)
	}
	for _, id := range step.Evidence {
		if record, ok := s.Record(id); ok && !slices.Contains(shown, id) {
			say("cites", fmt.Sprintf("%s (%s): %s", id, story.Ending(record), record.Command), 160)
		}
	}
	if step.Verdict != "" {
		p.Linef("   %s %s: %s", p.paint(faint, "result"), p.verdictOrStatus(step.Verdict, ""), plain.Line(step.Result, 300))
	} else {
		say("result", cmp.Or(step.Result, "none yet"), 400)
	}
}

// gist is the part of a role's input that tells this turn from the last: flow's feedback, if there is any.
func gist(step story.Step, full bool) string {
	if at := max(strings.LastIndex(step.Input, "flow: rejected."), strings.LastIndex(step.Input, proof.Opening)); at >= 0 && !full {
		return step.Input[at:]
	}
	return step.Input
}

// actions writes what a step did, and returns the records that it named on the way.
func (p Printer) actions(s story.Story, step story.Step, full bool, say func(label, text string, limit int)) (shown []evidence.RecordID) {
	for i, action := range step.Actions {
		if i == actionsShown && !full {
			say("did", fmt.Sprintf("%d more; --full lists all", len(step.Actions)-i), 100)
			break
		}
		text := action.Tool + " " + plain.Head(action.Subject, 120)
		for _, id := range action.Evidence {
			if record, ok := s.Record(id); ok {
				text, shown = fmt.Sprintf("%s (%s, %s)", text, story.Ending(record), id), append(shown, id)
			}
		}
		if action.Failed && len(action.Evidence) == 0 {
			text += " (failed)"
		}
		say("did", text, 200)
	}
	var rows [][]string
	for _, check := range step.Checks {
		mark, word := p.markAndWord(check.Gate.Outcome)
		totals := check.Gate.Totals()
		if shown := proof.Trial(check.Name, check.Gate); shown != "" {
			mark, word, totals = "·", shown, ""
		}
		rows = append(rows, []string{mark, plain.Line(check.Gate.Name, 40), word, totals, story.Took(check.Gate),
			p.paint(faint, plain.Line(string(check.Gate.Evidence), 20)), plain.Line(check.Name, 60)})
		shown = append(shown, check.Gate.Evidence)
	}
	p.table("          ", rows)
	for _, check := range step.State {
		mark, word := p.markAndWord(check.Outcome)
		if check.Outcome == evidence.Failed && check.Expected != "" {
			word += plain.Line(fmt.Sprintf(": expected %s, observed %s", plain.Head(check.Expected, 80), check.Observed), 200)
		}
		p.Linef("          %s  %s  %s", mark, plain.Line(check.Name, 60), word)
	}
	return shown
}

// Record writes one command with the start and the end of its output.
func (p Printer) Record(record evidence.Record, output string) {
	p.Linef("%s", p.paint(bold, plain.Line(fmt.Sprintf("%s: %s", record.ID, record.Command), 2000)))
	tree := "tree " + record.TreeBefore.Short()
	if record.Scratch {
		tree = "a copy of " + tree
	} else if record.TreeAfter != record.TreeBefore {
		tree += ", which it changed to " + record.TreeAfter.Short()
	}
	p.Linef("%s", p.paint(faint, plain.Line(fmt.Sprintf("%s after %s, %s, in %s, on %s, by run %s", story.Ending(record), plain.Duration(record.Ended.Sub(record.Started)),
		record.Started.Local().Format("2006-01-02 15:04"), record.Dir, tree, record.Run), 600)))
	if output != "" {
		p.Linef("")
		p.block("", output)
	}
}

// Explanation writes the claims beside their sources, and then the decisions beside theirs.
func (p Printer) Explanation(e story.Explanation) {
	rows := [][]string{p.paintRow(bold, "DECISION", "CLAIM", "SOURCE")}
	colors := map[evidence.ClaimStatus]color{evidence.Supported: green, evidence.Contradicted: red}
	for _, claim := range e.Claims {
		rows = append(rows, []string{p.paint(cmp.Or(colors[claim.Status], yellow), plain.Line(string(claim.Status), 20)), plain.Line(claim.Text, 56), cmp.Or(plain.Line(claim.Source, 90), "none")},
			[]string{"", p.paint(faint, plain.Line(fmt.Sprintf("%s (step %d)", claim.Who(), claim.Step), 56)), p.paint(faint, plain.Line(claim.Reason, 200))})
	}
	if len(e.Claims) == 0 {
		p.Linef("No claim was made that flow can check.")
	} else {
		p.table("", rows)
	}
	for _, decision := range e.Decisions {
		p.Linef("\n%s (%s), because:", p.paint(bold, p.verdictOrStatus(decision.Verdict, "")), decision.When())
		for _, reason := range decision.Reasons {
			if p.Linef("  %s", plain.Line(reason.Code+" "+reason.Text, 300)); reason.Source != "" {
				p.Linef("    %s", p.paint(faint, plain.Line(reason.Source, 200)))
			}
		}
		if len(decision.Reasons) == 0 {
			p.Linef("  %s", plain.Line(decision.Summary, 300))
		}
	}
	if brief := proof.Brief(e.Proof); brief != "" {
		p.Linef("\nProof: %s", brief)
	}
	if len(e.Decisions) == 0 {
		p.Linef("\nNothing has been decided in run %s.", e.ID)
	}
}

// Answer writes a model's words behind a margin, and then what flow found of its citations.
func (p Printer) Answer(answer story.Answer) {
	p.block(p.paint(faint, "> "), answer.Text)
	p.Linef("")
	p.table("", lists.Map(answer.Citations, func(c story.Citation) []string {
		return []string{p.passMark(c.Valid), plain.Line(c.Source, 40), plain.Line(c.Quote, 80), p.paint(red, c.Problem)}
	}))
	p.Linef("%s", answer.Standing())
}

// Comparison writes what was fixed, introduced and unchanged between two runs.
func (p Printer) Comparison(c story.Comparison) {
	const shown = 40
	for _, side := range []story.Side{c.A, c.B} {
		p.Linef("%s  tree %s  %s", side.ID, side.Tree.Short(), p.verdictOrStatus(side.Verdict, ""))
	}
	for _, group := range c.Groups() {
		p.Linef("\n%s %d", p.paint(bold, group.Title+":"), len(group.Items))
		p.table("  ", lists.Map(group.Items[:min(len(group.Items), shown)], func(d story.Difference) []string {
			name := plain.Line(d.Name, 160)
			if d.Gate != "" {
				name += p.paint(faint, " (in "+plain.Line(d.Gate, 40)+")")
			}
			return []string{d.Kind, plain.Line(d.Change(), 60), name}
		}))
		if len(group.Items) > shown {
			p.Linef("  … and %d more; --json lists all.", len(group.Items)-shown)
		}
	}
}
