// Package results reads what test runners, linters, type checkers and compilers print.
package results

import (
	"bufio"
	"bytes"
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

// A format reads one runner's output.
type format interface {
	// read reports whether the line was this runner's.
	read(line string) bool
	// active means that a run is under way. Other formats then see nothing,
	// so that what a test prints is not taken for another runner.
	active() bool
	// end is called when the output stops.
	end()
}

// A stream hands each line of one process's output to the format that it belongs to.
type stream struct {
	formats  []format
	owner    format
	findings *findings
}

func newStream(c *collector, at place) *stream {
	s := scope{c, at}
	return &stream{findings: &findings{scope: s}, formats: []format{
		&goTest{scope: s}, &pytest{scope: s}, &unittest{scope: s}, &cargoTest{scope: s}, &nextest{scope: s}, &vitest{scope: s},
		&jest{scope: s}, &nodeSpec{scope: s}, &tap{scope: s}, &ctest{scope: s}, &mocha{scope: s}, &totalsOnly{scope: s},
	}}
}

func (s *stream) read(line string) {
	if owner := s.owner; owner != nil {
		claimed := owner.read(line)
		if !owner.active() {
			s.owner = nil
		}
		if claimed || s.owner != nil {
			return
		}
	}
	for _, f := range s.formats {
		if f.read(line) {
			if f.active() {
				s.owner = f
			}
			return
		}
	}
	s.findings.read(line)
}

func (s *stream) end() {
	for _, f := range s.formats {
		f.end()
	}
}

// Read parses the run's raw output as a stream, and the report files that this run wrote.
func (inv *Invocation) Read(output io.Reader) (facts.Report, error) {
	c := &collector{hints: inv.hints}
	streams := newStreams(c, inv.place)
	trouble := obstacles{scope: scope{c, inv.place}}
	var tail lastLines
	err := eachLine(output, func(line string) {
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
	report.Tail = inv.place.scrub(tail.String())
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
			visit(clean(chunk))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func clean(raw []byte) string {
	// npm's spinner and others redraw by moving to the first column.
	const firstColumn = "\x1b[1G"
	if i := bytes.Index(raw, []byte(firstColumn)); i >= 0 {
		raw = bytes.ReplaceAll(raw, []byte(firstColumn), []byte("\r"))
	}
	return strings.TrimRight(plain.Text(string(bytes.TrimRight(raw, "\r\n"))), " \t")
}

// isLibraryFrame finds the lines of a JavaScript stack that would push its error out of the last lines.
func isLibraryFrame(line string) bool {
	indent, text := indentOf(line)
	return indent > 0 && strings.HasPrefix(text, "at ") && containsAny(text, "node_modules/", `node_modules\`, "(node:", " node:", "(index ", "(<anonymous>)")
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
	var all strings.Builder
	for i := range l.ring {
		if line := l.ring[(l.count+i)%len(l.ring)]; line != "" {
			all.WriteString(line + "\n")
		}
	}
	text := all.String()
	if len(text) > maxMessage {
		text = text[len(text)-maxMessage:]
		if _, whole, _ := strings.Cut(text, "\n"); len(whole) > maxMessage/2 {
			text = whole
		}
	}
	return strings.ToValidUTF8(text, "")
}
