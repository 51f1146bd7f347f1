package change

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
)

// changedFunctions visits the product's functions that have an added line.
func (a *Analysis) changedFunctions(visit func(f *file, function source.Definition, added map[int]bool)) {
	a.changedProduct(func(f *file, added map[int]bool, inline spans) {
		for _, function := range f.new().Definitions() {
			if !inline.has(function.Tokens[0].Start) && slices.ContainsFunc(function.Body, func(t source.Token) bool { return added[t.Line] }) {
				visit(f, function, added)
			}
		}
	})
}

// changedProduct visits the source files that people write, with their added lines and their inline tests.
func (a *Analysis) changedProduct(visit func(f *file, added map[int]bool, inline spans)) {
	for _, f := range a.changed[Source] {
		if f.language != source.Unknown && !IsGenerated(f.after) {
			added := map[int]bool{}
			f.added(func(number int, _ string) { added[number] = true })
			visit(f, added, newSpans(f.new().InlineTests()))
		}
	}
}

// wasThere reports whether a changed file had a text before, so that it has only moved.
func (a *Analysis) wasThere(text string) bool {
	return slices.ContainsFunc(a.files, func(f *file) bool { return strings.Contains(f.before, text) })
}

// statements is a body without its braces, its docstring, and lines that only quiet unused parameters.
func statements(f *source.File, function source.Definition) []source.Token {
	body := function.Body
	if !f.Language.Indented && len(body) >= 2 {
		body = body[1 : len(body)-1]
	} else if len(body) > 0 && body[0].Kind == source.String {
		body = body[1:]
	}
	for len(body) > 2 && (oneOf(body[0].Text, "_ void del") || oneOf(body[0].Text, "let (") && oneOf(body[1].Text, "_ void")) {
		for line, ended := body[0].Line, false; len(body) > 0 && body[0].Line == line && !ended; {
			body, ended = body[1:], body[0].Text == ";"
		}
	}
	return body
}

// oneOf looks a token's text up in a list with spaces between.
func oneOf(text, list string) bool {
	for word := range strings.SplitSeq(list, " ") {
		if word == text {
			return true
		}
	}
	return false
}

func hasToken(tokens []source.Token, list string) bool {
	return slices.ContainsFunc(tokens, func(t source.Token) bool { return oneOf(t.Text, list) })
}

// spaced is the form in which patterns see code: tokens joined by spaces, without round brackets.
func spaced(tokens []source.Token) string { return strings.Join(source.Texts(tokens), " ") }

// statementAt gives the tokens from one to the end of its statement, or of a match's arm.
func statementAt(f *source.File, i int) []source.Token {
	last := i
	for next := i + 1; next < len(f.Tokens) && next-i < 200 && !f.StartsLine(next); next = last + 1 {
		if f.Is(next, "; } ) ]") || f.At(next) == "," && f.At(i) != "return" && f.At(i) != "assert" {
			break
		}
		last = f.Skip(next)
	}
	return f.Tokens[i : last+1]
}

// lineStart finds the first token of a line, and takes the lines within round brackets for one.
func lineStart(f *source.File, i int) int {
	for steps := 0; steps < 500; steps++ {
		if f.At(i) == ")" && f.Enclosing(i) >= 0 {
			i = f.Enclosing(i)
		} else if f.StartsLine(i) {
			break
		} else {
			i--
		}
	}
	return i
}

// alwaysReached reports whether a token starts a statement that is under no condition, in the body that starts at first.
func alwaysReached(f *source.File, i, first int) bool {
	switch previous := f.At(i - 1); {
	case i == first:
		return true
	case f.Enclosing(i) != f.Enclosing(first):
		return false
	case f.Language.Indented:
		return f.StartsLine(i) && f.Column(i) == f.Column(first)
	case previous == ")":
		return f.StartsLine(i) && !oneOf(f.At(f.Enclosing(i-1)-1), "if for while")
	default:
		return oneOf(previous, "; }") || f.StartsLine(i) && f.Tokens[i-1].Kind != source.Symbol && previous != "else" || f.StartsLine(i) && previous == "]"
	}
}

// headOf gives what stands over the statement at a token, such as `if a > 1`, `case "b"` or a function's signature.
func headOf(f *source.File, i int) []source.Token {
	if !f.StartsLine(i) {
		return f.Tokens[lineStart(f, i-1):i]
	}
	for j := i - 1; j >= 0 && i-j < 2000; j-- {
		if f.StartsLine(j) && f.Column(j) < f.Column(i) && !f.Is(j, "{ ) #") && (!f.Is(j, "public private protected") || f.At(j+1) != ":") {
			last := j
			for last+1 < i && !f.StartsLine(last+1) {
				if last++; f.At(last) == "(" {
					last = min(f.Skip(last), i-1)
				}
			}
			return f.Tokens[j : last+1]
		}
	}
	return nil
}

// classOf gives the head of the class or the like that a definition is in.
func classOf(f *source.File, first source.Token) []source.Token {
	if head := headOf(f, f.Index(first.Start)); hasToken(head, "class struct impl trait interface object") {
		return head
	}
	return nil
}

// wordAfter gives the token that follows the first of some keywords.
func wordAfter(tokens []source.Token, keywords string) string {
	for i := 1; i < len(tokens); i++ {
		if oneOf(tokens[i-1].Text, keywords) {
			return tokens[i].Text
		}
	}
	return ""
}

// functionAt finds the innermost definition around a token.
func functionAt(f *source.File, i int) (found source.Definition) {
	for _, d := range f.Definitions() {
		if i < len(f.Tokens) && len(d.Body) > 0 && d.Body[0].Start <= f.Tokens[i].Start && f.Tokens[i].Start <= d.Body[len(d.Body)-1].Start {
			found = d
		}
	}
	return found
}

// A comment is one line of a comment, without its marks.
type comment struct {
	text string
	line int
	// next is the index of the token after it.
	next int
}

func commentsOf(f *source.File) (found []comment) {
	for i, from, line := 0, 0, 1; i <= len(f.Tokens); i++ {
		to, end := len(f.Text), len(f.Text)
		if i < len(f.Tokens) {
			to, end = f.Tokens[i].Start, f.Tokens[i].End
		}
		if gap := f.Text[from:to]; strings.TrimSpace(gap) != "" {
			for offset, text := range strings.Split(gap, "\n") {
				if text = strings.Trim(text, "/*#! \t\r"); text != "" {
					found = append(found, comment{text, line + offset, i})
				}
			}
		}
		from, line = end, line+strings.Count(f.Text[from:end], "\n")
	}
	return found
}
