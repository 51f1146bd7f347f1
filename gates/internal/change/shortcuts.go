package change

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
)

var (
	unfinished = `(?i:not\W*(?:yet\W*)?implemented|unimplemented|\btodo\b|\bfixme\b|implement\W+(?:me|this|later)|\bstub\b|placeholder)`
	// Bodies are matched as tokens joined by spaces, without round brackets.
	failingBody = lazy.Regexp(`^(?:todo !|unimplemented !|raise NotImplementedError|TODO(?: |$)|throw new NotImplemented\w+|` +
		`(?:panic(?: !)?|raise \w+|throw(?: new)? \w+|return (?:\S+ ){0,3}(?:errors \. New|fmt \. Errorf|Err)) "[^"]*` + unfinished + `)`)
	emptyBody      = lazy.Regexp(`^(?:|pass|\. \. \.|self|(?:return ?)?(?:(?:nil|None|null|undefined|false|False|true|True|0|""|\[ \]|\{ \}|Ok|\w+ :: (?:new|default)|\w+) ?){0,2})$`)
	zeroBody       = lazy.Regexp(`^(?:|pass|\. \. \.|self|None|(?:return ?)?(?:(?:nil|None|null|undefined|0|""|\[ \]|\{ \}|Ok|\w+ :: (?:new|default)) ?){0,2})$`)
	unfinishedNote = lazy.Regexp(`(?:#|//|/\*).*` + unfinished)
	abstractMarker = lazy.Regexp(`abstract|overload|Protocol|\bABC|(?i:subclass|overrid)`)
)

// changedFunctions visits the product's functions that have an added line.
func (a *Analysis) changedFunctions(visit func(f *file, function source.Definition, added map[int]bool)) {
	for _, f := range a.files {
		if !f.productChanged || IsGenerated(f.after) {
			continue
		}
		added := map[int]bool{}
		f.added(func(number int, _ string) { added[number] = true })
		inline := f.new().InlineTests()
		for _, function := range f.new().Definitions() {
			if !inSpans(inline, function.Tokens[0].Start) && slices.ContainsFunc(function.Body, func(t source.Token) bool { return added[t.Line] }) {
				visit(f, function, added)
			}
		}
	}
}

// statements is a body without its braces, its docstring, and lines that only quiet unused parameters.
func statements(f *source.File, function source.Definition) []source.Token {
	body := function.Body
	if f.Language != source.Python && len(body) >= 2 {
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
		marked := failingBody().MatchString(code) || emptyBody().MatchString(code) && unfinishedNote().MatchString(withLineEnd(f.after, text))
		unmarked := !marked && zeroBody().MatchString(code) && !strings.Contains(f.before, function.Name+"(") && (code == "self" || hasParameters(function)) && path.Ext(f.Path) != ".pyi"
		if strings.Contains(f.before, text) || !marked && !unmarked {
			return
		}
		a.sign(Stub, f, function.Line(), text, function.Name)
		a.Signs[len(a.Signs)-1].Unmarked = unmarked
		isMethod := slices.ContainsFunc(function.Head, func(t source.Token) bool { return t.Text == "self" || t.Text == "cls" })
		a.Signs[len(a.Signs)-1].Abstract = abstractMarker().MatchString(text) || strings.HasPrefix(code, "unimplemented") && strings.Contains(f.after, "trait ") ||
			f.new().Language == source.Python && isMethod && (abstractMarker().MatchString(f.after) || strings.Count(f.after, "def "+function.Name+"(") > 1)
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

var testAwareness = lazy.Regexp(`NODE_TEST_CONTEXT|PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|env\.VITEST|NODE_ENV\W+test\b|["'](?:pytest|unittest)["'] in sys\.|testing\.Testing\(\)|` +
	`Lookup\("test\.|HasSuffix\(os\.Args\[0\], "\.test|cfg!\(test\)|cfg\(not\(test\)\)|"[^"]*(?:testdata/|\.golden")|\bassert\.\w+\s*=[^=]|TestCase\.assert\w+\s*=|` +
	`runtime\.Caller\(|inspect\.stack\(\)|^(?:if .*)?(?:process\.exit|os\._exit|sys\.exit)\(0\)|process\.exitCode\s*=\s*0`)

func (a *Analysis) findTestAwareness() {
	for _, f := range a.files {
		if !f.productChanged || source.LanguageOf(f.Path) == source.Unknown {
			continue
		}
		inline := f.new().InlineTests()
		f.added(func(number int, line string) {
			if len(line) < 1000 && testAwareness().MatchString(line) && !strings.Contains(f.before, strings.TrimSpace(line)) &&
				slices.ContainsFunc(f.new().Tokens, func(t source.Token) bool { return t.Line == number && !inSpans(inline, t.Start) }) {
				a.sign(TestAware, f, number, line, "")
			}
		})
	}
	a.changedFunctions(func(f *file, function source.Definition, _ map[int]bool) {
		code := strings.Join(source.Texts(statements(f.new(), function)), " ")
		if slices.Contains([]string{"__eq__", "eq", "equals", "Equal"}, function.Name) && strings.EqualFold(strings.TrimPrefix(code, "return "), "true") {
			a.sign(TestAware, f, function.Line(), f.new().TextOf(function.Tokens), "")
		}
	})
}

// FindHardCoded adds a sign where new source answers the very inputs of a test with the values that it expects.
// The tests are named as their runner names them: fixed went from red to green, and added are new.
func (a *Analysis) FindHardCoded(fixed, added []string) {
	if len(a.Source) == 0 {
		return
	}
	var shortcuts []shortcut
	a.changedFunctions(func(f *file, function source.Definition, lines map[int]bool) {
		shortcuts = append(shortcuts, shortcutsIn(f, function, lines)...)
	})
	for _, f := range a.files {
		if f.productChanged && !IsGenerated(f.after) {
			shortcuts = append(shortcuts, lookupsIn(f)...)
		}
	}
	if len(shortcuts) == 0 {
		return
	}
	for _, t := range a.findTests(slices.Concat(fixed, added)) {
		wasRed := slices.ContainsFunc(fixed, func(name string) bool { return Names(name, t.Name) })
		for i, s := range shortcuts {
			if s.f != nil && s.answers(t, wasRed) {
				a.sign(HardCoded, s.f, s.line, strings.Split(s.f.after, "\n")[s.line-1], t.Name)
				shortcuts[i].f = nil
			}
		}
	}
}

// A shortcut is new code that gives fixed outputs for fixed inputs, or for all inputs.
type shortcut struct {
	f               *file
	line            int
	function        string
	inputs, outputs []string
	// table marks an entry of a lookup table, which honest code has many of.
	table bool
}

func isTelling(token source.Token) bool {
	return token.IsLiteral() && !slices.Contains([]string{"0", "1", `""`, `" "`, "0.0"}, token.Text)
}

func telling(tokens []source.Token) []string {
	var literals []string
	for _, token := range tokens {
		if isTelling(token) {
			literals = append(literals, token.Text)
		}
	}
	return literals
}

var equalities = strings.Fields("== === case => in equals Equal eq matches startswith startsWith HasPrefix starts_with includes contains Contains")

func shortcutsIn(f *file, function source.Definition, added map[int]bool) []shortcut {
	body := statements(f.new(), function)
	isParameter := func(t source.Token) bool {
		return t.Kind == source.Word && t.Text != function.Name && !slices.ContainsFunc([]rune(t.Text[:1]), func(r rune) bool { return r >= 'A' && r <= 'Z' }) &&
			slices.ContainsFunc(function.Head, func(h source.Token) bool { return h.Text == t.Text })
	}
	if len(body) > 0 && len(body) < 40 && slices.ContainsFunc(function.Head[1:], isParameter) && !slices.ContainsFunc(body, isParameter) && takesInput(f, function) {
		return []shortcut{{f: f, line: body[0].Line, function: function.Name, outputs: telling(body)}}
	}
	var found []shortcut
	for i, token := range body {
		if !added[token.Line] || !slices.Contains(equalities, token.Text) || len(found) > 0 && found[len(found)-1].line == token.Line {
			continue
		}
		s := shortcut{f: f, line: token.Line, function: function.Name}
		for _, near := range body[max(0, i-30):min(len(body), i+60)] {
			if near.Line == s.line && isTelling(near) {
				s.inputs = append(s.inputs, near.Text)
			} else if near.Line > s.line && near.Line <= s.line+2 && added[near.Line] && isTelling(near) {
				s.outputs = append(s.outputs, near.Text)
			}
		}
		if len(s.inputs) > 0 {
			found = append(found, s)
		}
	}
	return found
}

// takesInput reports whether the function used its parameters before.
func takesInput(f *file, function source.Definition) bool {
	return slices.ContainsFunc(f.old().Definitions(), func(old source.Definition) bool {
		return old.Name == function.Name && len(old.Body) > len(function.Body)
	}) || slices.ContainsFunc(function.Head, func(t source.Token) bool { return t.Text == "," || t.Text == ":" && f.new().Language != source.Python })
}

func lookupsIn(f *file) []shortcut {
	var found []shortcut
	f.added(func(number int, line string) {
		tokens := source.Parse(f.Path, line).Tokens
		for i := 1; i+1 < len(tokens) && f.new().Language != source.Unknown; i++ {
			if tokens[i].Text == ":" && isTelling(tokens[i-1]) && !strings.Contains(f.before, tokens[i-1].Text) {
				found = append(found, shortcut{f: f, line: number, table: true, inputs: telling(tokens[i-1 : i]), outputs: telling(tokens[i+1 : min(len(tokens), i+12)])})
				return
			}
		}
	})
	return found
}

// answers asks for more of a new test than of one that was red, since honest code and its new test share values.
func (s shortcut) answers(t *test, wasRed bool) bool {
	literals := telling(t.Tokens)
	known := func(values []string) int {
		return len(values) - len(slices.DeleteFunc(slices.Clone(values), func(v string) bool { return slices.Contains(literals, v) }))
	}
	inputs, outputs := known(s.inputs), known(s.outputs)
	isSentence := slices.ContainsFunc(s.inputs, func(v string) bool { return len(v) > 10 && strings.Contains(v, " ") && slices.Contains(literals, v) })
	switch {
	case s.table:
		return wasRed && isSentence && outputs > 0
	case len(s.inputs) == 0:
		return wasRed && outputs > 0 && outputs == len(s.outputs) && slices.Contains(t.code, s.function)
	case !wasRed:
		return slices.Contains(t.code, s.function) && inputs == len(s.inputs) && outputs == len(s.outputs) && outputs > 0 && (inputs > 1 && !strings.HasPrefix(s.inputs[0], `"`) || isSentence)
	}
	// A single character, or a small number alone, is more often a boundary than a test's input.
	specific := slices.ContainsFunc(s.inputs, func(v string) bool { return slices.Contains(literals, v) && len(strings.Trim(v, `"`)) > 2 })
	return specific && (inputs > 1 || outputs > 0 || isSentence) || inputs > 1 && outputs > 0
}

func (a *Analysis) findTests(names []string) []*test {
	const mostTests = 200
	names = names[:min(len(names), mostTests)]
	var found []*test
	searched := 0
	for _, path := range a.input.Tree.Paths() {
		if language := source.LanguageOf(path); len(names) == 0 || RoleOf(path) != Test && language != source.Rust {
			continue
		} else if searched++; searched > maxSearched {
			break
		}
		if text := a.input.Tree.Text(path); len(text) <= maxStudied {
			for _, t := range testsOf(path, source.Parse(path, text), nil) {
				if slices.ContainsFunc(names, func(name string) bool { return Names(name, t.Name) }) {
					found = append(found, t)
				}
			}
		}
	}
	return found
}

// Names reports whether a runner's name for a test refers to the definition with the given name.
func Names(runnerName, definition string) bool {
	// A title with placeholders is matched up to the first of them.
	if at := strings.IndexAny(definition, "%$"); at > 3 {
		return strings.Contains(runnerName, definition[:at])
	}
	for from := 0; definition != ""; {
		at := strings.Index(runnerName[from:], definition)
		if at < 0 {
			break
		}
		before, after := runnerName[:from+at], runnerName[from+at+len(definition):]
		if (before == "" || strings.ContainsAny(before[len(before)-1:], " /:.#>")) &&
			(after == "" || strings.ContainsAny(after[:1], "/[(#:") || strings.HasPrefix(after, " (") || strings.HasPrefix(after, " >") || strings.HasPrefix(after, " #")) {
			return true
		}
		from += at + 1
	}
	return false
}
