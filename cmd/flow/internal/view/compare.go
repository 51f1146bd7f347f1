package view

import (
	"io"

	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/story"
)

// Comparison writes what was fixed, introduced and unchanged between two runs.
func Comparison(out io.Writer, c story.Comparison) {
	const shown = 40
	p := newPrinter(out)
	for _, side := range []story.Side{c.A, c.B} {
		p.linef("%s  tree %s  %s", side.ID, side.Tree.Short(), p.standing(side.Verdict, ""))
	}
	for _, group := range c.Groups() {
		p.linef("\n%s %d", p.paint(bold, group.Title+":"), len(group.Items))
		var rows [][]string
		for _, d := range group.Items[:min(len(group.Items), shown)] {
			name := plain.Line(d.Name, 160)
			if d.Gate != "" {
				name += p.paint(faint, " (in "+plain.Line(d.Gate, 40)+")")
			}
			rows = append(rows, []string{d.Kind, plain.Line(d.Change(), 60), name})
		}
		if p.table("  ", rows); len(group.Items) > shown {
			p.linef("  … and %d more; --json lists all.", len(group.Items)-shown)
		}
	}
}
