// Package rewrite edits source for experiments in a copy: marks that show which statements run, and mutants.
package rewrite

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lists"
)

// A Dialect is how to write in one language. Each format takes the code that it goes around.
type Dialect struct {
	// Mark is code that makes the file named n in folder, the first time that it runs. id is the same for all marks of a file.
	Mark func(folder string, id, n int) string
	// Support, if set, gives what the marks of a file need, which are numbered below end.
	Support func(f *source.File, folder string, id, end int) []Edit
	// Quiet, if set, keeps a linter that the gate runs from objecting to an edited file.
	Quiet func(f *source.File) Edit
	// Put, if set, places a mark, in a language that has no braces.
	Put func(f *source.File, s source.Statement, mark string) (before, after Edit)
	// Not negates a condition, and Never keeps a statement from running.
	Not, Never string
	// Otherwise gives formats of a different result for a function, if its type allows any. Those after the first are far off.
	Otherwise func(f *source.File, function source.Definition) []string
	// Leave is a statement that ends a function at once, with no result of use.
	Leave func(f *source.File, function source.Definition) string
	// IsCompiled means that a run which passes with a broken file has not built it.
	IsCompiled bool
}

// An Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

// Insert is an edit that replaces nothing.
func Insert(at int, text string) Edit { return Edit{at, at, text} }

// Apply makes edits that do not overlap. Those at one place keep their order.
func Apply(text string, edits ...Edit) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.Start - b.Start })
	var out strings.Builder
	kept := 0
	for _, edit := range edits {
		out.WriteString(text[kept:edit.Start])
		out.WriteString(edit.Text)
		kept = edit.End
	}
	return out.String() + text[kept:]
}

// Marked gives a file with a mark before each of some statements, numbered from first.
func (d Dialect) Marked(f *source.File, statements []source.Statement, folder string, first int) string {
	put := d.Put
	if put == nil {
		put = putAmongBraces
	}
	var before, after, support []Edit
	for i, s := range statements {
		opener, closer := put(f, s, d.Mark(folder, first, first+i))
		before, after = append(before, opener), append(after, closer)
	}
	// What was opened last is closed first, and before the next statement's mark.
	if slices.Reverse(after); d.Support != nil {
		support = d.Support(f, folder, first, first+len(statements))
	}
	if d.Quiet != nil {
		support = append(support, d.Quiet(f))
	}
	atEnd := func(e Edit) bool { return e.Start == len(f.Text) }
	head := slices.DeleteFunc(slices.Clone(support), atEnd)
	return Apply(f.Text, slices.Concat(head, after, before, lists.Filter(support, atEnd))...)
}

func putAmongBraces(f *source.File, s source.Statement, mark string) (before, after Edit) {
	start, end := f.Tokens[s.First].Start, f.Tokens[s.Last].End
	switch s.Place {
	case source.Bare:
		return Insert(start, "{ "+mark+"; "), Insert(end, " }")
	case source.Operand:
		return Insert(start, "("+mark+", "), Insert(end, ")")
	case source.Leading:
		return Edit{}, Insert(end, strings.TrimPrefix("; ", f.At(s.Last))+mark+";")
	default:
		return Insert(start, mark+"; "), Edit{}
	}
}

// Words are the names of a language's plain types, and OtherText the format of a text that has nothing of another.
type Words struct{ Truths, Numbers, Texts, OtherText string }

// Otherwise gives the formats of different values for the type that a token names, as the result of a function.
func (w Words) Otherwise(f *source.File, i int, function source.Definition) []string {
	switch {
	case f.Is(i, w.Truths):
		return []string{"!(%s)"}
	case f.Is(i, w.Numbers):
		return []string{"(%s) + 1", "-1 - (%s) * 100", "(%s) * 100 + 100"}
	case f.Is(i, w.Texts):
		return append([]string{w.OtherText}, lists.Map(Inputs(f, function), func(name string) string { return "(%s) + " + name })...)
	}
	return nil
}

// Inputs are the first few words that may be a function's parameters, and that its body uses.
func Inputs(f *source.File, function source.Definition) (names []string) {
	const most = 2
	if function.Name == "" {
		return nil
	}
	body := f.Index(function.Body[0].Start)
	for i := NameOf(f, function) + 1; i < body && len(names) < most; i++ {
		isUsed := slices.ContainsFunc(function.Body, func(t source.Token) bool { return t.Text == f.At(i) }) || len(function.Body) == 1
		isFirst, isLast := f.Is(i-1, "( , ="), f.Is(i+1, ", ) =>")
		if f.Tokens[i].Kind == source.Word && (isFirst || isLast && f.At(i-1) != ":") && isUsed && !f.Is(i, "self cls function async") {
			names = append(names, f.At(i))
		}
	}
	return names
}

// NameOf is the token of a function's name.
func NameOf(f *source.File, function source.Definition) int {
	first := f.Index(function.Tokens[0].Start)
	for i := first; i < first+len(function.Head); i = f.Skip(i) + 1 {
		if f.At(i) == function.Name && f.Is(i+1, "( < [") {
			return i
		}
	}
	return first
}
