package source

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// Layout says what a formatter may change. With the zero value, that is comments, the space between tokens and trailing commas.
type Layout struct {
	// Print parses code and writes it in one fixed form. A language that has it needs nothing else here.
	Print func(text string) (printed string, ok bool)
	// Quotes mean the same as each other, around a text that has none of the characters in Expands.
	Quotes, Expands string
	// LineEnds end statements. Indented code has blocks by indentation too, and joins the lines within brackets.
	LineEnds, Indented bool
	// Spaces tell `f -1` from `f - 1`.
	Spaces bool
	// Break gives the meaning of what stands before a token, semicolons included, where line ends count only at times.
	Break func(f *File, i int) string
	// Verbatim gives the text that starts at a token and must stay as it is, and the number of bytes that it covers.
	Verbatim func(f *File, i int) (text string, length int)
	// Markup is what opens and closes the code in a file that is otherwise text.
	Markup [2]string
}

// Matching makes a Verbatim of a pattern.
func Matching(pattern string) func(*File, int) (string, int) {
	compiled := lazy.Regexp(`^(?:` + pattern + `)`)
	return func(f *File, i int) (string, int) {
		text := compiled().FindString(f.Text[f.Tokens[i].Start:])
		return text, len(text)
	}
}

// SameCode reports whether two files surely differ in nothing but comments and layout.
func SameCode(a, b *File) bool {
	if a.Language.Print == nil {
		return slices.Equal(Texts(a.Tokens), Texts(b.Tokens)) && slices.Equal(a.form(), b.form())
	}
	before, parsed := a.Language.Print(a.Text)
	after, parses := a.Language.Print(b.Text)
	return a.Text == b.Text || parsed && parses && before == after
}

// WithoutDocs gives the file as it would be with no documenting strings.
func (f *File) WithoutDocs() *File {
	if f.Language.IsDoc == nil {
		return f
	}
	var text strings.Builder
	kept := 0
	for i, token := range f.Tokens {
		if token.Kind == String && f.Language.IsDoc(f, i) {
			text.WriteString(f.Text[kept:token.Start])
			kept = token.End
		}
	}
	return f.Language.Parse(text.String() + f.Text[kept:])
}

// SamePart is SameCode for two definitions.
func (l *Language) SamePart(a, b string) bool {
	return a == b || SameCode(l.Parse(l.Markup[0]+"\n"+a), l.Parse(l.Markup[0]+"\n"+b))
}

// form lists all that has meaning: the tokens, and the spaces and quotes that count.
func (f *File) form() []string {
	var form []string
	var indents []int
	idle, copied, hasTabs := f.idleTokens(), 0, strings.Contains(f.Text, "\n\t")
	for i, token := range f.Tokens {
		if token.Start < copied || idle[i] {
			continue
		}
		if f.Language.Indented && f.Enclosing(i) < 0 && f.StartsLine(i) && f.At(i-1) != `\` {
			indents = slices.DeleteFunc(indents, func(column int) bool { return column > f.Column(i) })
			isNew := !slices.Contains(indents, f.Column(i))
			if isNew {
				indents = append(indents, f.Column(i))
			}
			// A line that matches no outer block is an error, and so is a tab among spaces.
			mixed := strings.Contains(f.gap(i), "\t") != hasTabs
			form = append(form, "\n"+strconv.Itoa(len(indents))+strconv.FormatBool(isNew)+strconv.FormatBool(isNew && mixed))
		} else if meaning := f.gapMeaning(i); meaning != "" {
			form = append(form, meaning)
		}
		text, length := f.verbatim(i)
		form, copied = append(form, cmp.Or(text, f.spelling(i))), token.Start+length
	}
	return form
}

func (f *File) gap(i int) string {
	if i == 0 {
		return f.Text[:f.Tokens[0].Start]
	}
	return f.Text[f.Tokens[i-1].End:f.Tokens[i].Start]
}

// operatorPairs are the characters that make one operator when nothing stands between them.
const operatorPairs = "++ -- ** // << >> .. ?. ?? ?: !! <- <> |> =~ += -= *= /= %= &= |= ^= @= ?= .= == => <= >= != && || :: ->"

func (f *File) gapMeaning(i int) string {
	if i == 0 {
		return ""
	}
	previous, token, gap := f.Tokens[i-1], f.Tokens[i], f.gap(i)
	pair := previous.Text[len(previous.Text)-1:] + token.Text[:1]
	inList := strings.Contains("([{,", previous.Text) || strings.Contains(")]}", token.Text)
	switch {
	case gap == "" && previous.Kind == Symbol && token.Kind == Symbol && strings.Contains(operatorPairs, pair), f.isPrefixed(i):
		return "joined"
	case f.Language.Break != nil:
		return f.Language.Break(f, i)
	case inList:
	case f.Language.LineEnds && f.StartsLine(i):
		return "\n"
	case f.Language.Spaces && gap != "":
		return " "
	}
	return ""
}

// isPrefixed finds a string with a prefix, such as f"…".
func (f *File) isPrefixed(i int) bool {
	return i > 0 && f.Tokens[i].Kind == String && f.Tokens[i-1].Kind == Word && f.gap(i) == ""
}

func (f *File) verbatim(i int) (string, int) {
	token := f.Tokens[i]
	rest, raw := f.Text[token.Start:], f.Text[token.Start:token.End]
	opener, closer := f.Language.Markup[0], f.Language.Markup[1]
	unclosed := func(open, shut string) bool { return strings.Count(raw, open) > strings.Count(raw, shut) }
	interpolates := f.isPrefixed(i) || strings.Contains(raw, "${") || strings.Contains(raw, "#{")
	switch {
	case opener != "" && (i == 0 || strings.HasPrefix(rest, closer)):
		text, _, _ := strings.Cut(rest, opener)
		return f.gap(i) + text, len(text)
	case token.Kind == Symbol && (raw == `"` || raw == "'"),
		token.Kind == String && (interpolates && unclosed("{", "}") || strings.Contains(raw, `\(`) && unclosed("(", ")") && f.Language.Spaces):
		// The string goes on beyond the line or holds another string, so what follows may be text.
		return rest, len(rest)
	case f.Language.Verbatim != nil:
		return f.Language.Verbatim(f, i)
	}
	return "", 0
}

var plainQuotes = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `"`)

// spelling is a token as it is written, but for quotes that make no difference.
func (f *File) spelling(i int) string {
	raw := f.Text[f.Tokens[i].Start:f.Tokens[i].End]
	if f.Tokens[i].Kind != String || !strings.Contains(f.Language.Quotes, raw[:1]) || strings.ContainsAny(raw, f.Language.Expands) {
		return raw
	}
	quotes := 1
	if len(raw) >= 6 && strings.HasPrefix(raw, strings.Repeat(raw[:1], 3)) {
		quotes = 3
	}
	text := raw[quotes:max(quotes, len(raw)-quotes)]
	if isRaw := f.isPrefixed(i) && strings.ContainsAny(f.At(i-1), "rR"); !isRaw {
		text = plainQuotes.Replace(text)
	}
	return `"` + text
}

// idleTokens marks the commas, brackets and semicolons that formatters add and remove.
func (f *File) idleTokens() map[int]bool {
	idle, commas := map[int]bool{}, map[int]int{}
	for i, token := range f.Tokens {
		open := f.Enclosing(i)
		switch token.Text {
		case ",":
			// The comma in (a,) makes a tuple, and so does the one in x[a,].
			commas[open]++
			isTuple := commas[open] == 1 && f.At(open) != "{" && (f.At(open) == "(") != f.followsOperand(open)
			idle[i] = f.Skip(open) == i+1 && !isTuple && f.At(i-1) != "," && i-1 != open
		case ")":
			if open >= 0 && (commas[open] == 0 || f.At(open-1) == "import") && f.wrapsWhole(open, i) {
				idle[open], idle[i] = true, true
			}
		case ";":
			idle[i] = f.Language.Break != nil && f.At(open) != "("
		case `\`:
			idle[i] = f.Language.Indented
		}
	}
	return idle
}

var beforeExpression = []string{"=", "return", "assert", "import", "if", "elif", "while"}

func (f *File) followsOperand(i int) bool {
	isKeyword := slices.Contains(append(strings.Fields("in is or and not else yield let"), beforeExpression...), f.At(i-1))
	return i > 0 && (f.Tokens[i-1].Kind == Word && !isKeyword || strings.Contains(")]!", f.At(i-1)))
}

// wrapsWhole finds brackets around all of an expression, as in `return (a + b);`, and those of `(a) => …`.
func (f *File) wrapsWhole(open, shut int) bool {
	if shut == open+2 && f.At(shut+1) == "=>" {
		return !f.followsOperand(open)
	}
	ends := shut+1 == len(f.Tokens) || slices.Contains([]string{";", ",", ":"}, f.At(shut+1)) ||
		f.Language.Indented && f.Enclosing(open) < 0 && f.StartsLine(shut+1)
	needed := slices.ContainsFunc(f.Tokens[open:shut], func(t Token) bool { return t.Text == "for" || t.Text == "yield" || t.Text == ":=" })
	isCondition := !f.Language.Indented && f.At(open-1) != "=" && f.At(open-1) != "return"
	return ends && !needed && !isCondition && shut > open+1 && slices.Contains(beforeExpression, f.At(open-1))
}
