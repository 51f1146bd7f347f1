// Package results reads what test runners, linters, type checkers and compilers print.
package results

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/plain"
)

// maxLine is how much of one line is parsed: half from its start and half from its end.
const maxLine = 16 << 10

// openingLines is how far, besides its last lines, output is searched for signs that the command could not run.
const openingLines = 20_000

// A Format reads one runner's output.
type Format interface {
	// Read reports whether the line was this runner's.
	Read(line string) bool
	// Active means that a run is under way. Other formats then see nothing,
	// so that what a test prints is not taken for another runner.
	Active() bool
	// End is called when the output stops.
	End()
}

// Lines is a Format with no memory, for a runner that prints only totals.
type Lines func(line string) bool

// Read, Active and End implement Format.
func (read Lines) Read(line string) bool { return read(line) }
func (Lines) Active() bool               { return false }
func (Lines) End()                       {}

// Read parses the run's raw output as a stream, and the report files that this run wrote.
func (inv *Invocation) Read(output io.Reader) (facts.Report, error) {
	c := &Collector{Hints: inv.Hints}
	scope := Scope{c, inv.place}
	streams := streams{Scope: scope, main: scope.newStream(), labelled: map[string]*stream{}}
	trouble := Obstacles{Scope: scope, Repo: inv.Repo, checked: map[string]bool{}}
	var tail lastLines
	err := eachLine(output, func(line string) {
		if inv.Rewrite != nil {
			line = inv.Rewrite(line)
		}
		if inv.listing && scope.readListed(line) {
			return
		}
		if line != "" && !isLibraryFrame(line) {
			if tail.add(line); tail.count <= openingLines {
				trouble.read(line)
			}
		}
		streams.read(line)
	})
	if err != nil {
		return facts.Report{}, err
	}
	streams.end()
	inv.readReportFiles(c)
	if tail.count > openingLines {
		for _, line := range tail.ring {
			trouble.read(line)
		}
	}
	trouble.end()
	report := c.finish()
	report.Tail = inv.place.Scrub(tail.String())
	return report, nil
}

// eachLine calls visit with each line, cleaned of escape sequences and trailing spaces.
func eachLine(r io.Reader, visit func(string)) error {
	lines := bufio.NewReaderSize(r, 4*maxLine)
	var long []byte
	for {
		chunk, err := lines.ReadSlice('\n')
		if len(long) > 0 || len(chunk) > maxLine {
			if long = append(long, chunk...); len(long) > maxLine {
				long = append(long[:maxLine/2], long[len(long)-maxLine/2:]...)
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			chunk, long = long, long[:0]
		}
		if len(chunk) > 0 {
			visit(Clean(string(chunk)))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Clean takes the escape sequences and the trailing spaces out of a line.
func Clean(raw string) string {
	// npm's spinner and others redraw by moving to the first column.
	raw = strings.ReplaceAll(raw, "\x1b[1G", "\r")
	return strings.TrimRight(plain.Text(strings.TrimRight(raw, "\r\n")), " \t")
}

// isLibraryFrame finds the lines of a JavaScript stack that would push its error out of the last lines.
func isLibraryFrame(line string) bool {
	indent, text := IndentOf(line)
	return indent > 0 && strings.HasPrefix(text, "at ") && ContainsAny(text, "node_modules/", `node_modules\`, "(node:", " node:", "(index ", "(<anonymous>)")
}

type lastLines struct {
	ring  [64]string
	count int
}

func (l *lastLines) add(line string) {
	l.ring[l.count%len(l.ring)] = line
	l.count++
}

func (l *lastLines) String() string {
	text := ""
	for i := max(0, l.count-len(l.ring)); i < l.count; i++ {
		text += l.ring[i%len(l.ring)] + "\n"
	}
	if len(text) > maxMessage {
		text = text[len(text)-maxMessage:]
		if _, whole, _ := strings.Cut(text, "\n"); len(whole) > maxMessage/2 {
			text = whole
		} else {
			text = afterCut(text)
		}
	}
	return strings.ToValidUTF8(text, "")
}

// BreaksOn is a Format for the lines that say that a test command failed before any test. It quotes the errors so far.
func (s Scope) BreaksOn(prefixes ...string) Lines {
	return func(line string) bool {
		if !s.Hints.IsTest || !HasAnyPrefix(line, prefixes...) {
			return false
		}
		var text Excerpt
		text.Add(line)
		for _, d := range s.Report.Diagnostics {
			if !d.Warning && len(text.Tail) == 0 {
				text.Add(d.File + ": " + d.Message)
			}
		}
		s.Broke("", "", text.String())
		return true
	}
}
