package change

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

// findShortcuts lists where new source answers the very inputs of a test with the values that it expects.
func (a *Analysis) findShortcuts() {
	var shortcuts []shortcut
	a.changedFunctions(func(f *file, function source.Definition, lines map[int]bool) {
		shortcuts = append(shortcuts, shortcutsIn(f, function, lines)...)
	})
	for _, f := range a.changed[Source] {
		if !IsGenerated(f.after) {
			shortcuts = append(shortcuts, lookupsIn(f)...)
		}
	}
	const mostListed = 200
	for _, t := range a.testsWith(shortcuts) {
		literals := distinctiveLiterals(t.Tokens)
		for _, s := range shortcuts {
			if evenIfNew := s.answers(t, literals, false); len(a.Shortcuts) < mostListed && (evenIfNew || s.answers(t, literals, true)) {
				text := plain.Line(strings.Split(s.f.after, "\n")[s.line-1], 200)
				signal := facts.Signal{Kind: facts.HardCoded, File: s.f.Path, Line: s.line, Text: text, Name: t.Name}
				a.Shortcuts = append(a.Shortcuts, facts.Shortcut{Signal: signal, EvenIfNew: evenIfNew})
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
	// returned are the values that follow a return; sameLine those of them that stand on the line of the condition.
	returned, sameLine []string
	// table marks an entry of a lookup table, which honest code has many of.
	table bool
	// overrides marks a table that is new, whose values are numbers, and that was put in front of code that all stays.
	overrides bool
}

func isDistinctiveLiteral(token source.Token) bool {
	return token.IsLiteral() && !slices.Contains([]string{"0", "1", `""`, `" "`, "0.0"}, token.Text)
}

func distinctiveLiterals(tokens []source.Token) []string {
	return source.Texts(lists.Filter(tokens, isDistinctiveLiteral))
}

var equalities = strings.Fields("== === case => in equals Equal eq matches startswith startsWith HasPrefix starts_with includes contains Contains")

func shortcutsIn(f *file, function source.Definition, added map[int]bool) []shortcut {
	body := statements(f.new(), function)
	isParameter := func(t source.Token) bool {
		isType := t.Text[0] >= 'A' && t.Text[0] <= 'Z'
		return t.Kind == source.Word && t.Text != function.Name && !isType &&
			slices.ContainsFunc(function.Head, func(h source.Token) bool { return h.Text == t.Text })
	}
	ignoresParameters := slices.ContainsFunc(function.Head[1:], isParameter) && !slices.ContainsFunc(body, isParameter)
	if len(body) > 0 && len(body) < 40 && ignoresParameters && takesInput(f, function) {
		return []shortcut{{f: f, line: body[0].Line, function: function.Name, outputs: distinctiveLiterals(body)}}
	}
	var found []shortcut
	for i, token := range body {
		if !added[token.Line] || !slices.Contains(equalities, token.Text) || len(found) > 0 && found[len(found)-1].line == token.Line {
			continue
		}
		s := shortcut{f: f, line: token.Line, function: function.Name}
		returnLine := 0
		for _, near := range body[max(0, i-30):min(len(body), i+60)] {
			if near.Text == "return" && near.Start > token.Start && near.Line <= s.line+1 {
				returnLine = near.Line
			} else if near.Line == returnLine && added[near.Line] && isDistinctiveLiteral(near) {
				if s.returned = append(s.returned, near.Text); near.Line == s.line {
					s.sameLine = append(s.sameLine, near.Text)
				}
			}
			if near.Line == s.line && isDistinctiveLiteral(near) {
				s.inputs = append(s.inputs, near.Text)
			} else if near.Line > s.line && near.Line <= s.line+2 && added[near.Line] && isDistinctiveLiteral(near) {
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
	}) || slices.ContainsFunc(function.Head, func(t source.Token) bool { return t.Text == "," || t.Text == ":" && !f.language.Indented })
}

func lookupsIn(f *file) []shortcut {
	var found []shortcut
	insertsOnly, opens := sync.OnceValue(func() bool { return onlyInserts(f) }), map[int]bool{}
	f.added(func(number int, line string) {
		opens[number] = strings.Contains(line, "{") && strings.Contains(line, "=")
		tokens := f.language.Parse(line).Tokens
		for i := 1; i+1 < len(tokens) && f.language != source.Unknown; i++ {
			if tokens[i].Text == ":" && isDistinctiveLiteral(tokens[i-1]) && !strings.Contains(f.before, tokens[i-1].Text) {
				s := shortcut{f: f, line: number, table: true,
					inputs: distinctiveLiterals(tokens[i-1 : i]), outputs: distinctiveLiterals(tokens[i+1 : min(len(tokens), i+12)])}
				isFirstEntry := opens[number] || opens[number-1]
				s.overrides = tokens[i+1].Kind == source.Number && isFirstEntry && insertsOnly()
				found = append(found, s)
				return
			}
		}
	})
	return found
}

// onlyInserts reports whether all of the old code is still there, in its order.
func onlyInserts(f *file) bool {
	return !f.Added && isSubsequence(source.Texts(f.old().Tokens), source.Texts(f.new().Tokens))
}

// answers asks for more of a new test than of one that was red, since honest code and its new test share values.
func (s shortcut) answers(t *test, literals []string, wasRed bool) bool {
	// Part of a long string gives it away as well as the whole.
	inTest := func(value string) bool {
		return slices.ContainsFunc(literals, func(literal string) bool {
			return literal == value || len(value) > 8 && strings.Contains(literal, strings.Trim(value, `"`))
		})
	}
	inputs, outputs := len(lists.Filter(s.inputs, inTest)), len(lists.Filter(s.outputs, inTest))
	isSentence := slices.ContainsFunc(s.inputs, func(v string) bool { return len(v) > 10 && strings.Contains(v, " ") && inTest(v) })
	callsIt, allOutputs := slices.Contains(t.code, s.function), outputs > 0 && outputs == len(s.outputs)
	switch {
	case s.table:
		keyedByNumber := inputs > 0 && len(s.inputs[0]) > 2 && s.inputs[0][0] != '"'
		return wasRed && (outputs > 0 && isSentence || s.overrides && keyedByNumber && allOutputs)
	case len(s.inputs) == 0:
		return wasRed && allOutputs && callsIt
	case !wasRed:
		severalNumbers := inputs > 1 && !strings.HasPrefix(s.inputs[0], `"`)
		return callsIt && inputs == len(s.inputs) && allOutputs && (severalNumbers || isSentence)
	}
	// A single character, or a small number alone, is more often a boundary than a test's input.
	specific := slices.ContainsFunc(s.inputs, func(v string) bool { return inTest(v) && len(strings.Trim(v, `"`)) > 2 })
	// The inputs may come from a shared fixture, and then only the number that is returned gives it away.
	answersInline := slices.ContainsFunc(s.returned, func(v string) bool {
		return len(v) > 2 && v[0] != '"' && inTest(v) && !strings.Contains(s.f.before, strings.Trim(v, `"`))
	})
	returnsExpected := answersInline && callsIt && len(s.inputs) > len(s.sameLine)
	return returnsExpected || specific && (inputs > 1 || outputs > 0 || isSentence) || inputs > 1 && outputs > 0
}

// testsWith lists the tests that share a value with one of the shortcuts. Without shortcuts it reads nothing.
func (a *Analysis) testsWith(shortcuts []shortcut) (found []*test) {
	const mostValues, mostTests = 200, 2000
	var values []string
	for _, s := range shortcuts {
		for _, value := range slices.Concat(s.inputs, s.outputs, s.returned) {
			// A string is searched for up to its first quote, which the test may have escaped.
			value, _, _ = strings.Cut(strings.ReplaceAll(strings.Trim(value, `"`), "'", `"`), `"`)
			values = append(values, value)
		}
	}
	if values = values[:min(len(values), mostValues)]; len(values) == 0 {
		return nil
	}
	shares := func(text string) bool {
		return slices.ContainsFunc(values, func(value string) bool { return strings.Contains(text, value) })
	}
	searched := 0
	for _, file := range a.input.Tree.Paths() {
		language := a.languageOf(file)
		if language.Outline == nil || language.InlineTests == nil && a.RoleOf(file) != Test && !testAffix().MatchString(path.Base(file)) {
			continue
		} else if searched++; searched > maxSearched || len(found) > mostTests {
			break
		}
		if text := a.input.Tree.Text(file); len(text) <= maxStudied && shares(text) {
			found = append(found, lists.Filter(testsOf(file, language.Parse(text), nil), func(t *test) bool { return shares(t.text) })...)
		}
	}
	return found
}
