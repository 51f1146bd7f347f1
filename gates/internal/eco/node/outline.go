package node

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
)

func languages() []*source.Language {
	script := source.Language{Comments: []string{"//", "/*"}, Scan: scan, Outline: source.FindEach(source.TitledCall, function),
		Layout: source.Layout{Quotes: `"'`, Break: statementBreak}}
	plain, component := script, script
	plain.Extensions, plain.Verbatim = strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .cts"), verbatim
	plain.Statements = statements
	component.Extensions, component.Markup = []string{".vue", ".svelte"}, [2]string{"<script", "</script"}
	return []*source.Language{&plain, &component}
}

// expectsOperand tells a regular expression from a division, and a tag from a comparison.
func expectsOperand(f *source.File, i int) bool {
	afterOperator := i > 0 && f.Tokens[i-1].Kind == source.Symbol && !strings.Contains(")]}<", f.At(i-1))
	return afterOperator || slices.Contains([]string{"return", "default", "case", "yield"}, f.At(i-1))
}

func scan(f *source.File, rest string) (source.Kind, int) {
	if rest[0] == '`' || rest[0] == '/' && expectsOperand(f, len(f.Tokens)) {
		return source.String, source.Quoted(rest, rest[0] == '`')
	}
	return source.String, 0
}

// function finds `name(…) {` and `name = (…) => {`.
func function(f *source.File, i int) source.Definition {
	parameters := i + 1
	if f.At(parameters) == "=" {
		if parameters++; f.At(parameters) == "async" || f.At(parameters) == "function" {
			parameters++
		}
	}
	return f.Function(i, parameters, func(previous int) bool { return !f.StartsLine(previous + 1) })
}

// statementBreak gives ";" where a statement ends, by a semicolon or by one that the language inserts.
func statementBreak(f *source.File, i int) string {
	is := func(i int, words string) bool { return slices.Contains(strings.Fields(words), f.At(i)) }
	previous, token := f.Tokens[i-1], f.Tokens[i]
	last := i - 1
	if previous.Text == ";" {
		last = max(0, last-1)
	}
	endsHead := is(last, "else") || is(last, ")") && is(f.Enclosing(last)-1, "if for while")
	endsOperand := previous.Kind != source.Symbol || is(last, ") ] }") || is(last, "+ -") && f.At(last-1) == previous.Text
	isIncrement := is(i, "+ -") && f.At(i+1) == token.Text
	startsStatement := isIncrement || token.Kind != source.Symbol && f.Text[token.Start] != '`' && !is(i, "in instanceof else catch finally")
	switch {
	case token.Text == "}" && !endsHead, strings.HasPrefix(f.Text[token.Start:], "</"), is(last, "}") && token.Kind == source.Word:
	case previous.Text == ";", f.StartsLine(i) && is(last, "return throw break continue yield async"):
		return ";"
	case f.StartsLine(i) && endsOperand && startsStatement && !endsHead:
		return ";"
	}
	return ""
}

var (
	tag       = lazy.Regexp(`<[A-Za-z>]|/>|</[^>]*>`)
	tagBreak  = lazy.Regexp(`([>}])\s*\n\s*|\s*\n\s*([<>{])`)
	attribute = lazy.Regexp(`\s*\n\s*([\w-]+=[{"]|/>)`)
	newLine   = lazy.Regexp(`[ \t\r]*\n\s*`)
)

// verbatim keeps a JSX element, in which only the indentation and the line breaks are layout.
func verbatim(f *source.File, i int) (string, int) {
	token := f.Tokens[i]
	rest := f.Text[token.Start:]
	if cutShort := rest[0] == '/' && strings.Count(token.Text, "[") > strings.Count(token.Text, "]"); cutShort {
		line := rest[:source.Through(rest, 0, "\n")] // a pattern such as /[^/]/
		return line, len(line)
	} else if token.Text != "<" || !expectsOperand(f, i) || f.At(i-1) == ">" {
		return "", 0
	}
	end := 0
	for depth := 0; end == 0 || depth > 0; {
		next := tag().FindStringIndex(rest[end:])
		if next == nil {
			return rest, len(rest)
		} else if depth++; strings.Contains(rest[end+next[0]:end+next[1]], "/") {
			depth -= 2
		}
		end += next[1]
	}
	if element := rest[:end]; !strings.Contains(element, "`") && !strings.Contains(element, "//") && !strings.Contains(element, "return") {
		element = attribute().ReplaceAllString(element, " $1")
		return newLine().ReplaceAllString(tagBreak().ReplaceAllString(element, "$1$2"), " "), end
	}
	return rest[:end], end
}
