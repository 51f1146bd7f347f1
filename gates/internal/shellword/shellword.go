// Package shellword reads the words of a parsed shell command.
package shellword

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Source is the text that a node was parsed from.
func Source(text string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(text))
	return text[min(int(node.Pos().Offset()), end):end]
}

// Unquoted is a word without its quotes. Expansions stay as they were written.
func Unquoted(text string, parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(part.Value)
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(Unquoted(text, part.Parts))
		default:
			word.WriteString(Source(text, part))
		}
	}
	return word.String()
}
