package python

import (
	"strings"

	"github.com/flow/flow/gates/internal/source"
)

func language() *source.Language {
	return &source.Language{Extensions: []string{".py", ".pyi"}, Comments: []string{"#"}, TripleQuotes: true,
		Outline: source.FindEach(function), Statements: statements, IsDoc: isDoc, Layout: source.Layout{Quotes: `"'`, Indented: true}}
}

// isDoc finds a string that is a statement of its own.
func isDoc(f *source.File, i int) bool {
	return f.StartsLine(i) && f.Enclosing(i) < 0 && f.At(i-1) != `\` && (i+1 == len(f.Tokens) || f.StartsLine(i+1))
}

func function(f *source.File, i int) source.Definition {
	if f.At(i) != "def" || f.At(i+2) != "(" && f.At(i+2) != "[" {
		return source.Definition{}
	}
	first := i
	if f.At(i-1) == "async" {
		first--
	}
	indent := f.Column(first)
	for j := first - 1; j >= 0 && first-j < 5000; j-- {
		if !f.StartsLine(j) || f.Column(j) > indent || strings.Contains(")]}", f.At(j)) {
			continue
		} else if f.At(j) != "@" {
			break
		}
		first = j
	}
	body := i + 2
	for body < len(f.Tokens) && f.At(body) != ":" {
		body = f.Skip(body) + 1
	}
	last := f.EndOfIndented(body, indent)
	if last <= body || last >= len(f.Tokens) {
		return source.Definition{}
	}
	return f.Define(f.At(i+1), strings.HasPrefix(f.At(i+1), "test"), first, body+1, last)
}
