package claims

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/flow/flow/internal/lazy"
)

// A block is a run of prose, a table's row or a piece of code.
type block struct {
	text     string
	code     bool
	row      bool
	language string
	// leadIn is the sentence that introduces the block with a colon.
	leadIn  string
	heading string
}

// maxNesting bounds the list and quote markers of one line, because the parser's time grows with their square.
const maxNesting = 40

var (
	tableRule     = lazy.Regexp(`^[\s|:]*-[-\s|:]*$`)
	labelledLine  = lazy.Regexp("^[*`]*[\\w ./-]{1,30}[*`]*:")
	earlierColumn = lazy.Regexp(`(?i)\b(?:before|base|baseline|old|was|previous|main|master|expected|without)\b`)
)

// blocksOf flattens a message. Block quotes and HTML are somebody else's words, and are left out.
func blocksOf(message string) []block {
	var source []byte
	for line := range strings.Lines(message) {
		if rest := strings.TrimLeft(line, " \t>-*+.)0123456789"); len(line)-len(rest) > maxNesting {
			line = line[:maxNesting] + rest
		}
		source = append(source, line...)
	}
	root := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(text.NewReader(source))
	w := &walker{source: source}
	w.walk(root, "")
	return w.blocks
}

type walker struct {
	source  []byte
	heading string
	blocks  []block
}

func (w *walker) walk(parent ast.Node, inherited string) {
	leadIn := inherited
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		next := inherited
		switch node := node.(type) {
		case *ast.Heading:
			w.heading = strings.TrimSpace(w.content(node))
			w.blocks = append(w.blocks, block{text: w.heading})
			w.heading = lastSentence(w.heading)
		case *ast.FencedCodeBlock:
			w.add(block{text: w.content(node), code: true, language: strings.ToLower(string(node.Language(w.source))), leadIn: leadIn})
		case *ast.CodeBlock:
			w.add(block{text: w.content(node), code: true, leadIn: leadIn})
		case *ast.Paragraph, *ast.TextBlock:
			if last := w.paragraph(w.content(node), leadIn); last != "" {
				next = last
			}
		case *ast.List, *ast.ListItem:
			w.walk(node, leadIn)
		}
		leadIn = next
	}
}

func (w *walker) content(node ast.Node) string {
	var content strings.Builder
	for i := range node.Lines().Len() {
		segment := node.Lines().At(i)
		content.WriteString(strings.TrimRight(string(segment.Value(w.source)), "\n") + "\n")
	}
	return content.String()
}

func (w *walker) add(b block) {
	b.heading = w.heading
	w.blocks = append(w.blocks, b)
}

// paragraph joins wrapped lines and parts the others. It returns the lead-in for what follows, if there is one.
func (w *walker) paragraph(content, leadIn string) string {
	lines := strings.Split(strings.TrimSpace(content), "\n")
	var header, pending []string
	for i, line := range lines {
		line = strings.TrimSpace(line)
		following := ""
		if i+1 < len(lines) {
			following = strings.TrimSpace(lines[i+1])
		}
		switch {
		case strings.Contains(line, "|") && strings.Contains(following, "|") && tableRule().MatchString(following):
			header = cellsOf(line)
		case header != nil && strings.Contains(line, "|"):
			if !tableRule().MatchString(line) {
				w.add(block{text: rowText(header, cellsOf(line)), leadIn: leadIn, row: true})
			}
		default:
			pending = append(pending, line)
			if isWrapped(line, following) {
				continue
			}
			joined := strings.Join(pending, " ")
			pending = nil
			w.add(block{text: joined, leadIn: leadIn})
			if strings.HasSuffix(strings.TrimRight(joined, "*_"), ":") || strings.HasPrefix(joined, "**") && strings.HasSuffix(joined, "**") {
				leadIn = lastSentence(joined)
				if following == "" {
					return leadIn
				}
			}
		}
	}
	return ""
}

func isWrapped(line, following string) bool {
	if following == "" || strings.HasSuffix(line, ":") || labelledLine().MatchString(following) && labelledLine().MatchString(line) {
		return false
	}
	first := following[0]
	return first >= 'a' && first <= 'z' || len(line) >= 55 && first < 0x80 && first != '|' && !labelledLine().MatchString(following)
}

func lastSentence(s string) string {
	s = s[max(0, len(s)-2*maxText):]
	if at := strings.LastIndex(s, ". "); at >= 0 {
		return s[at+2:]
	}
	return s
}

func cellsOf(row string) []string { return strings.Split(strings.Trim(row, "| "), "|") }

// rowText spells a row as "label: value", without the columns that describe the old code.
func rowText(header, cells []string) string {
	var kept []string
	for i, cell := range cells[:min(len(cells), len(header), 12)] {
		cell = strings.TrimSpace(cell)
		title := strings.ToLower(strings.Trim(header[i][:min(len(header[i]), 40)], "* "))
		if _, isNumber := numberOf(strings.Trim(cell, "*`")); isNumber && (passWords.Has(title) || failWords.Has(title)) {
			cell = strings.Trim(cell, "*`") + " " + title
		}
		if cell != "" && (i == 0 || !earlierColumn().MatchString(title)) {
			kept = append(kept, cell)
		}
	}
	return strings.Join(kept, ": ")
}
