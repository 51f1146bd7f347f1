package source

import (
	"cmp"
	"sort"
	"strings"
)

// A Kind is the class of a token.
type Kind uint8

// The kinds.
const (
	Word Kind = iota
	Number
	String
	Symbol
)

// A Token is one piece of code. The Text of a String is in double quotes, however it was written.
type Token struct {
	Kind       Kind
	Text       string
	Start, End int
	Line       int
}

// IsLiteral reports whether the token is a number or a string.
func (t Token) IsLiteral() bool { return t.Kind == Number || t.Kind == String }

// A File is source text with its tokens, without comments.
type File struct {
	Language *Language
	Text     string
	Tokens   []Token
	// closers holds, for each opening bracket, the index of its partner, and enclosing the bracket that is open at each token.
	closers     map[int]int
	enclosing   []int
	definitions []Definition
}

var unescapeQuotes = strings.NewReplacer(`\'`, `'`, `\"`, `"`)

// Parse splits a text into tokens.
func (l *Language) Parse(text string) *File {
	f := &File{Language: l, Text: text, closers: map[int]int{}, Tokens: make([]Token, 0, min(len(text)/3, 1<<16))}
	open := []int{-1}
	for at, line := 0, 1; at < len(text); {
		kind, end, keep := f.scan(at)
		if keep {
			token := Token{Kind: kind, Text: text[at:end], Start: at, End: end, Line: line}
			f.enclosing = append(f.enclosing, open[len(open)-1])
			switch {
			case kind == String:
				token.Text = `"` + unescapeQuotes.Replace(strings.Trim(token.Text, token.Text[:1])) + `"`
			case kind == Symbol && strings.Contains("([{", token.Text):
				open = append(open, len(f.Tokens))
			case kind == Symbol && strings.Contains(")]}", token.Text) && len(open) > 1:
				f.closers[open[len(open)-1]], open = len(f.Tokens), open[:len(open)-1]
			}
			f.Tokens = append(f.Tokens, token)
		}
		line += strings.Count(text[at:end], "\n")
		at = end
	}
	return f
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

var operators = []string{"===", "!==", "==", "!=", "<=", ">=", "=>", "->", "::", ":=", "&&", "||"}

// scan finds the end of what starts at an offset, and whether it is a token.
func (f *File) scan(at int) (kind Kind, end int, keep bool) {
	rest := f.Text[at:]
	if rest[0] <= ' ' {
		return Symbol, at + 1, false
	}
	for _, opener := range f.Language.Comments {
		if opener == "/*" && strings.HasPrefix(rest, opener) {
			return Symbol, at + Through(rest, 2, "*/"), false
		} else if strings.HasPrefix(rest, opener) {
			return Symbol, at + Through(rest, 1, "\n"), false
		}
	}
	if f.Language.Scan != nil {
		if kind, length := f.Language.Scan(f, rest); length > 0 {
			return kind, at + length, true
		}
	}
	switch c := rest[0]; {
	case isWordByte(c):
		isNumber := c >= '0' && c <= '9'
		for end = 1; end < len(rest) && (isWordByte(rest[end]) || isNumber && rest[end] == '.' && end+1 < len(rest) && rest[end+1] >= '0' && rest[end+1] <= '9'); {
			end++
		}
		if isNumber {
			return Number, at + end, true
		}
		return Word, at + end, true
	case f.Language.TripleQuotes && (strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''")):
		return String, at + Through(rest, 3, rest[:3]), true
	case c == '"', c == '\'':
		if length := Quoted(rest, false); length > 0 {
			return String, at + length, true
		}
	}
	for _, operator := range operators {
		if strings.HasPrefix(rest, operator) {
			return Symbol, at + len(operator), true
		}
	}
	return Symbol, at + 1, true
}

// Through is the length of text to the end of the first closer after an offset, or all of it.
func Through(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

// Quoted is the length of the literal at the start of text, or 0 if it does not end.
func Quoted(text string, multiline bool) int {
	const longest = 1 << 16
	for i := 1; i < min(len(text), longest); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == text[0]:
			return i + 1
		case text[i] == '\n' && !multiline:
			return 0
		}
	}
	return 0
}

// Index finds the first token that starts at an offset or after it.
func (f *File) Index(offset int) int {
	return sort.Search(len(f.Tokens), func(i int) bool { return f.Tokens[i].Start >= offset })
}

// Enclosing is the index of the bracket that is open at a token, or -1.
func (f *File) Enclosing(i int) int { return f.enclosing[i] }

// At is the text of a token, or "" past either end.
func (f *File) At(i int) string {
	if i < 0 || i >= len(f.Tokens) {
		return ""
	}
	return f.Tokens[i].Text
}

// Skip returns the index of the last token of the bracketed group at i, or i if none starts there.
func (f *File) Skip(i int) int {
	return cmp.Or(f.closers[i], i)
}

// Texts gives tokens in a form that survives reformatting: without commas, semicolons and round brackets.
func Texts(tokens []Token) []string {
	texts := make([]string, 0, len(tokens))
	for _, token := range tokens {
		if token.Kind != Symbol || !strings.Contains(",;()\\", token.Text) {
			texts = append(texts, token.Text)
		}
	}
	return texts
}

// Rename returns the text with identifiers replaced.
func (f *File) Rename(renames map[string]string) string {
	var out strings.Builder
	kept := 0
	for _, token := range f.Tokens {
		if name, ok := renames[token.Text]; ok && token.Kind == Word {
			out.WriteString(f.Text[kept:token.Start] + name)
			kept = token.End
		}
	}
	return out.String() + f.Text[kept:]
}
