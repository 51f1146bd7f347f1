package mask

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/internal/plain"
)

// escapeInJSON is how a runner that prints JSON spells the start of a colour code.
const escapeInJSON = `\u001b`

// hasControls is a quick test for anything that cleaning may take out.
func hasControls(text []byte) bool {
	for i, c := range text {
		if !mayBeControl[c] {
			continue
		} else if r, _ := utf8.DecodeRune(text[i:]); unicode.IsControl(r) || r < '\u2100' && unicode.Is(unicode.Bidi_Control, r) {
			return true
		}
	}
	return bytes.Contains(text, []byte(escapeInJSON))
}

// mayBeControl has the first bytes of the C1 and the bidirectional controls too.
var mayBeControl = func() (is [256]bool) {
	for c := range is {
		is[c] = c < ' ' && c != '\n' && c != '\t' || c == 0x7f || c == 0xc2 || c == 0xd8 || c == 0xe2
	}
	return is
}()

// cleanWhereSplit cleans and masks the lines in which cleaning uncovers a secret, or more of one.
func (m *Masker) cleanWhereSplit(text []byte) []byte {
	if len(m.acrossReturns(eachLine(text, withoutEscapes))) == 0 {
		return text
	}
	hide := func(drawings []byte) []byte { return m.replace(drawings, m.acrossReturns(drawings)) }
	markers := func(line []byte) int { return bytes.Count(line, []byte("[masked")) }
	return eachLine(text, func(line []byte) []byte {
		hiddenFirst := withoutEscapes(m.hide(line))
		early, late := hide(withoutEscapes(line)), hide(hiddenFirst)
		switch {
		case len(early) < len(late) && markers(early) >= markers(late):
			// The start of a key may look like a whole one, and masking it first would leave the rest.
			return early
		case !bytes.Equal(late, hiddenFirst):
			return late
		}
		return line
	})
}

// acrossReturns also finds the secrets that are whole without the text's carriage returns.
func (m *Masker) acrossReturns(text []byte) []span {
	spans := m.index().find(text)
	if !bytes.Contains(text, []byte("\r")) {
		return spans
	}
	at, passed := 0, 0
	placeOf := func(n int) int {
		for ; passed < n || text[at] == '\r'; at++ {
			if text[at] != '\r' {
				passed++
			}
		}
		return at
	}
	for _, s := range m.index().find(bytes.ReplaceAll(text, []byte("\r"), nil)) {
		spans = append(spans, span{placeOf(s.start), placeOf(s.end-1) + 1, s.secret})
	}
	return joined(spans)
}

// eachLine changes the lines that have controls, and keeps their ends.
func eachLine(text []byte, change func(line []byte) []byte) []byte {
	out := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		if body := bytes.TrimRight(line, "\r\n"); hasControls(body) {
			out, line = append(out, change(body)...), line[len(body):]
		}
		out = append(out, line...)
	}
	return out
}

// withoutEscapes keeps every drawing of a line that was redrawn.
func withoutEscapes(line []byte) []byte {
	if line = withoutColours(line); !hasControls(line) {
		return line
	}
	text := strings.ReplaceAll(string(line), escapeInJSON, "\x1b")
	drawings := strings.Split(strings.ReplaceAll(text, "\x1b[1G", "\r"), "\r")
	for i, drawing := range drawings {
		drawings[i] = plain.Text(drawing)
	}
	return []byte(strings.Join(drawings, "\r"))
}

var colourCode = oneOf(digits + ";")

// withoutColours is all the cleaning that most lines need, and is much quicker than the rest.
func withoutColours(line []byte) []byte {
	out := make([]byte, 0, len(line))
	for {
		text, code, found := bytes.Cut(line, []byte("\x1b["))
		end := colourCode.end(code, 0)
		if !found || !bytes.HasPrefix(code[end:], []byte("m")) || bytes.Contains(text, []byte("\x1b")) {
			return append(out, line...)
		}
		out, line = append(out, text...), code[end+1:]
	}
}
