package report

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

var styleSequence = lazy.Regexp(`\x1b\[([0-9;:]*)m`)

// coloured turns terminal output into HTML. Colours become the page's own eight, so that any output
// is readable in both themes and none can hide itself. All other sequences are dropped.
func coloured(text string) template.HTML {
	var html strings.Builder
	var current pen
	for line := range strings.Lines(text) {
		ended := strings.HasSuffix(line, "\n")
		line = strings.TrimRight(line, "\r\n")
		// Of a line that was redrawn only the last drawing shows, but the earlier ones still set colours.
		shownFrom := strings.LastIndexByte(line, '\r') + 1
		at := 0
		for _, match := range styleSequence().FindAllStringSubmatchIndex(line, -1) {
			current.write(&html, line[min(max(at, shownFrom), match[0]):match[0]])
			current.apply(line[match[2]:match[3]])
			at = match[1]
		}
		current.write(&html, line[max(at, shownFrom):])
		if ended {
			html.WriteByte('\n')
		}
	}
	return template.HTML(html.String())
}

// A pen's colours are 1 to 8 for black to white, or 0 for the default.
type pen struct {
	colour, background int
	bold, faint        bool
}

func (p pen) write(html *strings.Builder, text string) {
	if text = template.HTMLEscapeString(plain.Text(text)); text == "" || p == (pen{}) {
		html.WriteString(text)
		return
	}
	var classes []string
	if p.background != 0 {
		classes = append(classes, "label", "c"+strconv.Itoa(p.background-1))
	} else if p.colour != 0 {
		classes = append(classes, "c"+strconv.Itoa(p.colour-1))
	}
	if p.bold {
		classes = append(classes, "bold")
	} else if p.faint && len(classes) == 0 {
		classes = append(classes, "faint")
	}
	fmt.Fprintf(html, `<span class="%s">%s</span>`, strings.Join(classes, " "), text)
}

func (p *pen) apply(parameters string) {
	var codes []int
	for field := range strings.SplitSeq(parameters, ";") {
		// The colon form, as in 38:2::r:g:b, may have an empty colour space.
		parts := strings.Split(strings.Replace(field, "::", ":", 1), ":")
		if parts[0] != "38" && parts[0] != "48" {
			parts = parts[:1]
		}
		for _, part := range parts {
			code, _ := strconv.Atoi(part)
			codes = append(codes, code)
		}
	}
	for len(codes) > 0 {
		code := codes[0]
		switch codes = codes[1:]; {
		case code == 0:
			*p = pen{}
		case code == 1:
			p.bold = true
		case code == 2:
			p.faint = true
		case code == 22:
			p.bold, p.faint = false, false
		case code == 38:
			p.colour, codes = extendedColour(codes)
		case code == 48:
			p.background, codes = extendedColour(codes)
		case code == 39:
			p.colour = 0
		case code == 49:
			p.background = 0
		case code >= 30 && code <= 37, code >= 90 && code <= 97:
			p.colour = code%10 + 1
		case code >= 40 && code <= 47, code >= 100 && code <= 107:
			p.background = code%10 + 1
		}
	}
}

func extendedColour(codes []int) (colour int, rest []int) {
	switch {
	case len(codes) >= 2 && codes[0] == 5:
		return int(ansi.Convert16(ansi.IndexedColor(codes[1])))%8 + 1, codes[2:]
	case len(codes) >= 4 && codes[0] == 2:
		return int(ansi.Convert16(ansi.RGBColor{R: uint8(codes[1]), G: uint8(codes[2]), B: uint8(codes[3])}))%8 + 1, codes[4:]
	}
	return 0, nil
}

// visible spells out the characters that could hide or reorder text. A reviewer must see that they are there.
func visible(text string) string {
	hidden := func(r rune) bool {
		return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
	}
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\r\n", "\n")
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if hidden(r) {
			fmt.Fprintf(&shown, "‹%U›", r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
