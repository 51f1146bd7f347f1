package rewrite

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// A Mutant is one small fault.
type Mutant struct {
	Edit
	Line          int
	Before, After string
	// IsDrop and IsResult mark those that surely do something else. A moved boundary may not.
	IsDrop, IsResult bool
}

const longestShown = 120

// A mutator holds one statement.
type mutator struct {
	Dialect
	*source.File
	source.Statement
	function source.Definition
}

// Mutants lists those of a statement, the most telling first. function is the one that it is in, or has no name.
// What only logs gives none, and what reports an error can only be dropped.
func (d Dialect) Mutants(f *source.File, s source.Statement, function source.Definition) []Mutant {
	m := mutator{d, f, s, function}
	if Talks(f, s) {
		return nil
	}
	return slices.Concat(m.swaps(boundaries), m.negated(), m.swaps(logic), m.swaps(arithmetic), m.otherResults(0, 1), m.dropped())
}

// Extremes lists the mutants that only serve to show that a test checks something: a result far off, or a line not printed.
func (d Dialect) Extremes(f *source.File, s source.Statement, function source.Definition) []Mutant {
	m := mutator{d, f, s, function}
	if Talks(f, s) {
		return m.dropped()
	}
	return m.otherResults(1, math.MaxInt)
}

// Emptied gives the mutant in which a function does nothing. s is its first statement.
func (d Dialect) Emptied(f *source.File, s source.Statement, function source.Definition) Mutant {
	at := function.Body[0].End
	leave := " " + d.Leave(f, function) + " "
	if f.Language.Indented {
		at, leave = f.Tokens[s.First].Start, d.Leave(f, function)+"; "
		if f.StartsLine(s.First) {
			at = function.Body[0].Start
			leave = d.Leave(f, function) + "\n" + f.Text[at-f.Column(f.Index(at))+1:at]
		}
	}
	return Mutant{Edit: Insert(at, leave), Line: f.Tokens[NameOf(f, function)].Line, Before: function.Name, After: "an empty body"}
}

// Mutated gives a file with a mutant in it.
func (d Dialect) Mutated(f *source.File, m Mutant) string {
	if d.Quiet == nil {
		return Apply(f.Text, m.Edit)
	}
	return Apply(f.Text, d.Quiet(f), m.Edit)
}

var (
	talker  = lazy.Regexp(`^_*(?:[sz]?log(?:ger|ging|rus|[fdeiw]|ln)?|[ef]?print(?:f|ln|_exc)?|console|warn(?:ings?|f)?|debugf?|tracing|trace|info|perror|cerr|clog|cout)$`)
	failure = lazy.Regexp(`^(?:raise|throw|panic|assert\w*|debug_assert\w*|bail|anyhow|unreachable|errorf|errors|wrapf?|expect|\w*exception|\w*error)$`)
)

// Talks reports whether a statement is a call that logs or prints.
func Talks(f *source.File, s source.Statement) bool {
	for i := s.First; i <= s.Last && (f.Tokens[i].Kind == source.Word || f.Is(i, ". :: ->")); i++ {
		if talker().MatchString(strings.ToLower(f.At(i))) {
			return !s.IsCompound && !f.Is(s.First, "return let const var") && f.Find("= :=", s.First, s.Last) == s.Last
		}
	}
	return false
}

// GuardsTalk reports whether a statement is an `if` whose body is one call that logs or prints.
func GuardsTalk(f *source.File, s source.Statement) bool {
	first := s.Condition[1] + 1
	for f.Is(first, ") : {") {
		first++
	}
	last := f.Skip(f.Find("(", first, len(f.Tokens)-1))
	if f.At(last+1) == ";" {
		last++
	}
	endsBody := last+1 >= s.Last
	if f.Language.Indented {
		endsBody = f.EndOfIndented(s.Last, f.Column(s.First)) == last && !f.Is(last+1, "else elif")
	}
	return s.Condition[1] > 0 && endsBody && Talks(f, source.Statement{First: first, Last: last})
}

// isMessage reports whether a token is in the text of an error, or in a call that logs.
func (m mutator) isMessage(i int) bool {
	for open := m.Enclosing(i); open > m.First; open = m.Enclosing(open) {
		name := open - 1
		if m.At(name) == "!" {
			name--
		}
		if word := strings.ToLower(m.At(name)); failure().MatchString(word) || m.At(name-2) == "errors" {
			return true
		}
	}
	return m.Is(m.First, "raise throw assert")
}

func (m mutator) replace(first, last int, text, shown string) []Mutant {
	edit := Edit{m.Tokens[first].Start, m.Tokens[last].End, text}
	return []Mutant{{Edit: edit, Line: m.Tokens[first].Line,
		Before: plain.Line(m.Between(first, last), longestShown), After: plain.Line(shown, longestShown)}}
}

var (
	boundaries = map[string]string{"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
	logic      = map[string]string{"==": "!=", "!=": "==", "===": "!==", "!==": "===", "&&": "||", "||": "&&", "and": "or", "or": "and"}
	arithmetic = map[string]string{"+": "-", "-": "+", "*": "/", "/": "*"}
)

func (m mutator) swaps(operators map[string]string) (mutants []Mutant) {
	for _, i := range m.Own {
		other := operators[m.At(i)]
		if other == "" || i <= m.First || i >= m.Last || !m.isBinary(i) || m.isMessage(i) {
			continue
		}
		first, last := m.operands(i)
		start := m.Tokens[first].Start
		text := Apply(m.Between(first, last), Edit{m.Tokens[i].Start - start, m.Tokens[i].End - start, other})
		mutants = append(mutants, m.replace(first, last, text, text)...)
		mutants[len(mutants)-1].Line = m.Tokens[i].Line
	}
	return mutants
}

// isBinary tells an operator from a sign, a pointer, a type's brackets and the joining of texts.
func (m mutator) isBinary(i int) bool {
	left, token, right := m.Tokens[i-1], m.Tokens[i], m.Tokens[i+1]
	if left.Kind == source.Symbol && !m.Is(i-1, ") ]") || m.Is(i-1, "return in if else case not and or yield") {
		return false
	}
	spacedLeft, spacedRight := left.End < token.Start, token.End < right.Start
	switch {
	case m.Is(i, "< >"):
		return spacedLeft && spacedRight
	case arithmetic[token.Text] == "":
		return true
	case left.Kind == source.String || right.Kind == source.String || right.Text == token.Text:
		return false
	}
	return spacedLeft == spacedRight || right.Text == "=" && !spacedRight
}

// operands finds the expression around an operator, on its line and within its brackets.
func (m mutator) operands(i int) (first, last int) {
	const ends = ", ; = := => { } : ? return if elif else while for in && || and or"
	sameLine := func(j int) bool { return m.Tokens[j].Line == m.Tokens[i].Line }
	for first = i - 1; ; first-- {
		if m.Is(first, ") ]") {
			first = max(m.Enclosing(first), m.First)
		}
		if first <= m.First || m.Is(first-1, ends+" ( [") || !sameLine(first-1) {
			break
		}
	}
	last = m.Skip(i + 1)
	for last < m.Last && (m.At(last) == "=" || !m.Is(last+1, ends+" ) ]") && sameLine(last+1)) {
		last = m.Skip(last + 1)
	}
	return first, min(last, m.Last)
}

// negated leaves a lone comparison for equality to the swap, which does the same.
func (m mutator) negated() []Mutant {
	first, last := m.Condition[0], m.Condition[1]
	isEquality := m.Find("== != === !==", first, last) < last && m.Find("&& || and or", first, last) == last
	if last == 0 || isEquality || first == last && m.Is(first, "true True 1") {
		return nil
	}
	text := fmt.Sprintf(m.Not, m.Between(first, last))
	return m.replace(first, last, text, text)
}

// otherResults takes some of the dialect's formats.
func (m mutator) otherResults(from, to int) (mutants []Mutant) {
	first, last := m.First+1, m.Last
	if m.At(last) == ";" {
		last--
	}
	if m.IsResult {
		first--
	} else if m.At(m.First) != "return" {
		return nil
	}
	formats := m.Otherwise(m.File, m.function)
	isError := first <= last && slices.ContainsFunc(m.Tokens[first:last+1], func(t source.Token) bool {
		return t.Kind == source.Word && failure().MatchString(strings.ToLower(t.Text))
	})
	if first > last || isError {
		return nil
	}
	for _, format := range formats[min(from, len(formats)):min(to, len(formats))] {
		text := strings.Replace(format, "%s", m.Between(first, last), 1)
		shown := text
		if strings.Count(format, "(") > 1 || strings.ContainsAny(format, "[{") {
			shown = "a different value"
		}
		mutants = append(mutants, m.replace(first, last, text, shown)...)
		mutants[len(mutants)-1].IsResult = true
	}
	return mutants
}

// dropped spares what gives a variable its first value, and what sets a module up, without which any test would crash.
func (m mutator) dropped() []Mutant {
	assigns := m.Find("=", m.First, m.Last)
	isUpdate := assigns < m.Last && assigns > m.First && (m.Find(". [ ->", m.First, assigns) < assigns || m.Tokens[assigns-1].Kind == source.Symbol)
	isCall := assigns == m.Last && m.Find(":=", m.First, m.Last) == m.Last
	isTop := m.Enclosing(m.First) < 0 && m.Column(m.First) == 1
	if m.IsCompound || m.IsResult || m.Place == source.Leading || isTop || !isUpdate && !isCall ||
		m.Is(m.First, "return let const var export pass fallthrough yield assert") {
		return nil
	}
	mutants := m.replace(m.First, m.Last, strings.Replace(m.Never, "%s", m.Between(m.First, m.Last), 1), "nothing")
	mutants[0].IsDrop = true
	return mutants
}
