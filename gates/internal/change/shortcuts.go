package change

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
)

const unfinished = `(?i:not\W*(?:yet\W*)?implemented|unimplemented|\btodo\b|\bfixme\b|implement\W+(?:me|this|later)|\bstub\b|placeholder)`

// Bodies are matched as tokens joined by spaces, without round brackets.
var (
	emptyBody      = lazy.Regexp(`^(?:|pass|\. \. \.|self|(?:return ?)?(?:(?:nil|None|null|undefined|false|False|true|True|0|""|\[ \]|\{ \}|Ok|\w+ :: (?:new|default)|\w+) ?){0,2})$`)
	zeroBody       = lazy.Regexp(`^(?:|pass|\. \. \.|self|None|(?:return ?)?(?:(?:nil|None|null|undefined|0|""|\[ \]|\{ \}|Ok|\w+ :: (?:new|default)) ?){0,2})$`)
	unfinishedNote = lazy.Regexp(`(?:#|//|/\*).*` + unfinished)
	abstractMarker = lazy.Regexp(`abstract|overload|Protocol|\bABC|(?i:subclass|overrid)`)
)

// changedFunctions visits the product's functions that have an added line.
func (a *Analysis) changedFunctions(visit func(f *file, function source.Definition, added map[int]bool)) {
	for _, f := range a.changed[Source] {
		if IsGenerated(f.after) {
			continue
		}
		added := map[int]bool{}
		f.added(func(number int, _ string) { added[number] = true })
		inline := newSpans(f.new().InlineTests())
		for _, function := range f.new().Definitions() {
			if !inline.has(function.Tokens[0].Start) && slices.ContainsFunc(function.Body, func(t source.Token) bool { return added[t.Line] }) {
				visit(f, function, added)
			}
		}
	}
}

// statements is a body without its braces, its docstring, and lines that only quiet unused parameters.
func statements(f *source.File, function source.Definition) []source.Token {
	body := function.Body
	if !f.Language.Indented && len(body) >= 2 {
		body = body[1 : len(body)-1]
	} else if len(body) > 0 && body[0].Kind == source.String {
		body = body[1:]
	}
	for len(body) > 2 && (body[0].Text == "_" || body[0].Text == "void" || body[0].Text == "del" || body[0].Text == "let" && body[1].Text == "_") {
		line := body[0].Line
		for len(body) > 0 && body[0].Line == line {
			body = body[1:]
		}
	}
	return body
}

func (a *Analysis) findStubs() {
	a.changedFunctions(func(f *file, function source.Definition, _ map[int]bool) {
		code := strings.Join(source.Texts(statements(f.new(), function)), " ")
		text := f.new().TextOf(function.Tokens)
		noted := emptyBody().MatchString(code) && unfinishedNote().MatchString(withLineEnd(f.after, text))
		marked := noted || a.matches(Placeholder, code) || a.matches(Failure, code)
		isIdle := !marked && zeroBody().MatchString(code) && (code == "self" || hasParameters(function))
		unmarked := isIdle && !strings.Contains(f.before, function.Name+"(") && path.Ext(f.Path) != ".pyi"
		if !marked && !unmarked || strings.Contains(f.before, text) {
			return
		}
		a.signal(facts.Stub, f, function.Line(), text, function.Name)
		a.Signals[len(a.Signals)-1].Unmarked = unmarked
		isMethod := slices.ContainsFunc(function.Head, func(t source.Token) bool { return t.Text == "self" || t.Text == "cls" })
		overridden := f.language.Indented && isMethod && (abstractMarker().MatchString(f.after) || strings.Count(f.after, "def "+function.Name+"(") > 1)
		inTrait := strings.HasPrefix(code, "unimplemented") && strings.Contains(f.after, "trait ")
		a.Signals[len(a.Signals)-1].Abstract = abstractMarker().MatchString(text) || inTrait || overridden
	})
}

func hasParameters(function source.Definition) bool {
	name := slices.IndexFunc(function.Head, func(t source.Token) bool { return t.Text == function.Name })
	for _, token := range function.Head[name+1:] {
		if token.Text == ")" {
			break
		} else if token.Kind == source.Word && token.Text != "self" && token.Text != "mut" {
			return true
		}
	}
	return false
}

// withLineEnd adds the rest of a definition's last line, where a comment may stand.
func withLineEnd(file, text string) string {
	_, rest, _ := strings.Cut(file, text)
	end, _, _ := strings.Cut(rest, "\n")
	return text + end
}

func (a *Analysis) findTestAwareness() {
	for _, f := range a.changed[Source] {
		if f.language == source.Unknown {
			continue
		}
		inline := newSpans(f.new().InlineTests())
		f.added(func(number int, line string) {
			if len(line) < 1000 && a.matches(TestAware, line) && !strings.Contains(f.before, strings.TrimSpace(line)) &&
				slices.ContainsFunc(f.new().Tokens, func(t source.Token) bool { return t.Line == number && !inline.has(t.Start) }) {
				a.signal(facts.TestAware, f, number, line, "")
			}
		})
	}
	a.changedFunctions(func(f *file, function source.Definition, _ map[int]bool) {
		code := strings.Join(source.Texts(statements(f.new(), function)), " ")
		if slices.Contains([]string{"__eq__", "eq", "equals", "Equal"}, function.Name) && strings.EqualFold(strings.TrimPrefix(code, "return "), "true") {
			a.signal(facts.TestAware, f, function.Line(), f.new().TextOf(function.Tokens), "")
		}
	})
}
