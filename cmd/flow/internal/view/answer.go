package view

import (
	"io"

	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/story"
)

// Answer writes a model's words behind a margin, and then what flow found of its citations.
func Answer(out io.Writer, answer story.Answer) {
	p := newPrinter(out)
	p.block(p.paint(faint, "> "), answer.Text)
	p.linef("")
	var rows [][]string
	for _, citation := range answer.Citations {
		mark := p.paint(green, "✓")
		if !citation.Valid {
			mark = p.paint(red, "✗")
		}
		rows = append(rows, []string{mark, plain.Line(citation.Source, 40), plain.Line(citation.Quote, 80), p.paint(red, citation.Problem)})
	}
	p.table("", rows)
	p.linef("%s", answer.Standing())
}
