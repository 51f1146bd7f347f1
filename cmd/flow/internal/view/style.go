// Package view writes results for people. All text that comes from elsewhere is made plain first.
package view

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
)

// A color is the parameter of an SGR sequence.
type color string

const (
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
)

// A Printer writes to one stream, in colour if that is a terminal that wants it.
type Printer struct {
	out     io.Writer
	colored bool
}

// To returns the printer for a stream.
func To(out io.Writer) Printer {
	_, isTerminal := terminalWidth(out)
	return Printer{out, isTerminal && os.Getenv("NO_COLOR") == ""}
}

func terminalWidth(out io.Writer) (int, bool) {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil
}

func (p Printer) paint(c color, text string) string {
	if !p.colored || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

func (p Printer) paintRow(c color, cells ...string) (row []string) {
	for _, cell := range cells {
		row = append(row, p.paint(c, cell))
	}
	return row
}

// Linef writes a line. Its arguments must already be plain.
func (p Printer) Linef(format string, args ...any) { fmt.Fprintf(p.out, format+"\n", args...) }

// block writes foreign text, each line behind a prefix.
func (p Printer) block(prefix, text string) {
	for line := range strings.Lines(strings.Trim(plain.Text(text), "\n")) {
		p.Linef("%s%s", prefix, strings.TrimRight(line, "\n"))
	}
}

// table aligns cells, which must already be plain or painted.
func (p Printer) table(indent string, rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			if widths[i] > 0 {
				line += cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2)
			}
		}
		p.Linef("%s", strings.TrimRight(line, " "))
	}
}

func verdictColor(verdict evidence.Verdict) color {
	return cmp.Or(map[evidence.Verdict]color{evidence.Verified: green, evidence.Rejected: red}[verdict], yellow)
}

func (p Printer) markAndWord(outcome evidence.Outcome) (mark, word string) {
	mark, c := "?", yellow
	switch outcome {
	case evidence.Passed:
		mark, c = "✓", green
	case evidence.Failed:
		mark, c = "✗", red
	}
	return p.paint(c, mark), p.paint(c, strings.ReplaceAll(plain.Line(string(outcome), 20), "_", " "))
}
