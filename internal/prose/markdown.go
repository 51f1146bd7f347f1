package prose

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/flow/flow/internal/lazy"
)

// WithoutCode blanks the fenced code and the hidden comments of a Markdown text. Indented lines stay: people indent prose too.
func WithoutCode(markdown string) string {
	if !strings.Contains(markdown, "```") && !strings.Contains(markdown, "~~~") && !strings.Contains(markdown, "<!--") {
		return markdown
	}
	source := []byte(markdown)
	document := goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		html, isHTML := node.(*ast.HTMLBlock)
		if entering && (node.Kind() == ast.KindFencedCodeBlock || isHTML && html.HTMLBlockType == ast.HTMLBlockType2) {
			for _, line := range node.Lines().Sliced(0, node.Lines().Len()) {
				copy(source[line.Start:line.Stop], bytes.Repeat([]byte("\n"), line.Len()))
			}
		}
		return ast.WalkContinue, nil
	})
	return fenceLine().ReplaceAllString(string(source), "\n")
}

var fenceLine = lazy.Regexp("(?m)^[ \\t>]*(?:```|~~~)[^`\\n]*$")
