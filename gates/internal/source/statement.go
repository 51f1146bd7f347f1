package source

import (
	"cmp"
	"slices"
	"strings"
)

// A Place says what may be put before a statement.
type Place uint8

// The places.
const (
	// Listed stands among others.
	Listed Place = iota
	// Bare is a body without braces, or a clause such as elif.
	Bare
	// Operand is an expression that is a function's whole body.
	Operand
	// Leading must be the first of its block, as a call to a parent's constructor must.
	Leading
)

// A Statement is code that can run. Its numbers are indexes of tokens.
type Statement struct {
	// From is where its labels start, such as `case 1:`, and First where it does itself.
	From, First, Last int
	Place             Place
	// Condition is the first and the last token of what an `if` or a `while` asks, or zero.
	Condition [2]int
	// IsCompound means that it has a body, and IsResult that it is a function's value without a `return`.
	IsCompound, IsResult bool
	// Declares marks what only names a thing. It is not listed, and no statement around it owns its tokens.
	Declares bool
	// Own are the tokens that are not in a statement within it.
	Own []int
}

// Statements lists them in the order in which they start. It is empty for a language that has no parser for them.
func (f *File) Statements() []Statement {
	if f.Language.Statements == nil {
		return nil
	}
	found := slices.DeleteFunc(f.Language.Statements(f), func(s Statement) bool { return s.First > s.Last || s.Last >= len(f.Tokens) })
	slices.SortStableFunc(found, func(a, b Statement) int { return cmp.Or(a.First-b.First, b.Last-a.Last) })
	owners := make([]int, len(f.Tokens))
	for n, s := range found {
		for i := s.From; i <= s.Last; i++ {
			owners[i] = n + 1
		}
	}
	for i, owner := range owners {
		if owner > 0 {
			found[owner-1].Own = append(found[owner-1].Own, i)
		}
	}
	return slices.DeleteFunc(found, func(s Statement) bool { return s.Declares })
}

// LinesOf lists the lines on which some tokens say something. A line of brackets, or with a bare `else`, does not.
func (f *File) LinesOf(tokens []int) (lines []int) {
	for _, i := range tokens {
		token := f.Tokens[i]
		if f.Is(i, "( ) [ ] { } ; , else try finally do") {
			continue
		}
		for n := range strings.Count(f.Text[token.Start:token.End], "\n") + 1 {
			lines = append(lines, token.Line+n)
		}
	}
	return slices.Compact(lines)
}

// Is reports whether a token is one of some words, which spaces divide.
func (f *File) Is(i int, words string) bool {
	text := f.At(i)
	for word := range strings.FieldsSeq(words) {
		if word == text {
			return true
		}
	}
	return false
}

// Between is the source from one token through another.
func (f *File) Between(first, last int) string {
	return f.Text[f.Tokens[first].Start:f.Tokens[last].End]
}

// Find gives the first of some words that is outside brackets, from a token on and before another. That other stands for none.
func (f *File) Find(words string, from, before int) int {
	for from < before && !f.Is(from, words) {
		from = f.Skip(from) + 1
	}
	return min(from, before)
}
