package change

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
)

const (
	equalityNames   = "__eq__ __contains__ eq equals Equal Equals isEqual asymmetricMatch operator=="
	inequalityNames = "__ne__ ne operator!="
)

var (
	alwaysTrue  = lazy.Regexp(`(?i)^(?:true|1|! false|not false|! 0|1 ===? 1|true (?:\|\||or) .*|.* (?:\|\||or) true)$`)
	alwaysFalse = lazy.Regexp(`(?i)^(?:false|0|! true|not true|false (?:&&|and) .*)$`)
	// wildcard is a test library's value that equals any other.
	wildcard = lazy.Regexp(`\bmock \. ANY\b|\bexpect \. anything\b`)
)

// findBlindEquality finds product code that makes any comparison true.
func (a *Analysis) findBlindEquality() {
	a.changedProduct(func(f *file, added map[int]bool, inline spans) {
		code := f.new()
		importsAny := importsWildcard().MatchString(f.after)
		for i, token := range code.Tokens {
			name, found := strings.Trim(token.Text, `"`), []source.Token(nil)
			if name == "operator" {
				name += code.At(i + 1)
			}
			switch {
			case oneOf(name, equalityNames):
				found = a.constantComparison(f, i, alwaysTrue().MatchString)
			case oneOf(name, inequalityNames):
				found = a.constantComparison(f, i, alwaysFalse().MatchString)
			case oneOf(token.Text, "return =") && added[token.Line]:
				if statement := statementAt(code, i); wildcard().MatchString(spaced(statement)) || importsAny && hasToken(statement, "ANY") {
					found, name = statement, functionAt(code, i).Name
				}
			}
			// A comparison also turns blind by losing lines.
			if len(found) > 0 && !inline.has(token.Start) && (!a.wasThere(lineAt(f.after, found)) || added[token.Line] && strings.Contains(f.before, lineAt(f.after, found))) {
				a.signal(facts.BlindEquality, f, found[0].Line, code.TextOf(found), name)
			}
		}
	})
}

var importsWildcard = lazy.Regexp(`mock import [^\n]*\bANY\b`)

// constantComparison gives the definition that is named at a token, if each of its paths ends in the constant.
func (a *Analysis) constantComparison(f *file, i int, isConstant func(string) bool) []source.Token {
	code := f.new()
	if code.Is(i+1, "= :") && code.At(i+2) == "lambda" || code.Is(i+1, "= :") && code.At(code.Skip(i+2)+1) == "=>" {
		for j := i + 2; j < min(i+20, len(code.Tokens)-1); j = code.Skip(j) + 1 {
			if code.Is(j, ": =>") {
				result := statementAt(code, j+1)
				if code.At(j+1) == "{" {
					result = code.Tokens[j+1 : code.Skip(j+1)+1]
				}
				if isConstant(strings.TrimSuffix(strings.TrimPrefix(spaced(result), "{ return "), " }")) {
					return code.Tokens[i : j+1+len(result)]
				}
				return nil
			}
		}
	}
	var function source.Definition
	if block := code.Block(i + 2); code.At(i) == "operator" && block > 0 {
		function = code.Define("operator", false, lineStart(code, i), block, code.Skip(block))
	}
	for _, d := range code.Definitions() {
		if d.Name == code.At(i) && d.Tokens[0].Start <= code.Tokens[i].Start && code.Tokens[i].Start < d.Body[0].Start {
			function = d
		}
	}
	if function.Name == "" || !onlyGives(code, statements(code, function), isConstant) || a.comparesStateless(f, function, i) {
		return nil
	}
	return function.Tokens
}

func onlyGives(f *source.File, body []source.Token, isConstant func(string) bool) bool {
	if len(body) == 0 || hasToken(body, "raise throw assert") {
		return false
	}
	first, ends := f.Index(body[0].Start), false
	for i := first; i < first+len(body); i++ {
		if f.At(i) == "return" {
			if !isConstant(spaced(statementAt(f, i)[1:])) {
				return false
			}
			ends = alwaysReached(f, i, first) || hasToken(headOf(f, i), "else except catch default") && !hasToken(headOf(f, i), "if")
		}
	}
	// In Rust the last expression is the result.
	last := first + len(body) - 1
	return ends || alwaysReached(f, last, first) && isConstant(f.At(last)) || !hasToken(body, "; { return") && isConstant(spaced(body))
}

// comparesStateless reports whether a comparison takes only its own type, and that has no fields.
func (a *Analysis) comparesStateless(f *file, function source.Definition, name int) bool {
	code := f.new()
	class := classOf(code, function.Tokens[0])
	parameters := code.Tokens[name+1 : code.Index(function.Body[0].Start)]
	if hasToken(parameters, "Self") {
		return a.isStateless(f, wordAfter(class, "for"))
	}
	for i, token := range parameters {
		// A free operator names the type twice, and a method is in it.
		isOwn := hasToken(class, token.Text) || hasToken(function.Head[:len(function.Head)-len(parameters)], token.Text) || hasToken(parameters[:i], token.Text)
		if token.Kind == source.Word && isOwn && !f.language.Indented && !oneOf(token.Text, "const bool") && a.isStateless(f, token.Text) {
			return true
		}
	}
	return false
}

// isStateless looks for a type's declaration, first in the file itself.
func (a *Analysis) isStateless(f *file, name string) bool {
	paths := a.input.Tree.Paths()
	for _, path := range append([]string{f.Path}, paths[:min(len(paths), maxSearched)]...) {
		if a.languageOf(path) != f.language {
			continue
		}
		text := a.input.Tree.Text(path)
		if len(text) > maxStudied || !hasWord(text, name) {
			continue
		}
		code := f.language.Parse(text)
		for i, token := range code.Tokens {
			if token.Text == name && code.Is(i-1, "struct class type object") && !code.Is(i+1, "> , *") {
				return hasNoFields(code, i)
			}
		}
	}
	return false
}

func hasNoFields(f *source.File, name int) bool {
	open := name
	for open < len(f.Tokens) && !f.Is(open, "{ ( ;") && (f.At(name-1) != "type" || !f.StartsLine(open)) {
		open++
	}
	if !f.Is(open, "{ (") {
		return f.At(open) == ";"
	}
	// Members with a parameter list are methods, and aliases and markers hold nothing.
	var member []source.Token
	for i := open + 1; i <= f.Skip(open); i = f.Skip(i) + 1 {
		if !f.Is(i, "; { } )") && (f.At(i) != "," || hasToken(member, "<")) {
			member = append(member, f.Tokens[i])
			continue
		}
		isField := slices.ContainsFunc(member, func(t source.Token) bool { return t.Kind == source.Word && !oneOf(t.Text, "public private protected") })
		isMethod := hasToken(member, "(") && (!hasToken(member, "=") || hasToken(member, "default delete operator"))
		if isField && !isMethod && !hasToken(member, "using typedef static PhantomData") {
			return false
		}
		member = nil
	}
	return true
}
