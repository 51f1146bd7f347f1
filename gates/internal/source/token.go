// Package source reads just enough of several languages to find tests and functions and to compare
// them regardless of layout. It never fails: text that it cannot follow gives fewer definitions.
package source

import (
	"path"
	"strings"
)

// A Language is a family of syntax.
type Language int

// The languages. Curly covers Java, Kotlin, C, C++, C# and the like.
const (
	Unknown Language = iota
	Go
	Python
	JavaScript
	Rust
	Curly
	Script
)

// LanguageOf goes by a file's extension.
func LanguageOf(file string) Language {
	switch strings.ToLower(path.Ext(file)) {
	case ".go":
		return Go
	case ".py", ".pyi":
		return Python
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte":
		return JavaScript
	case ".rs":
		return Rust
	case ".java", ".kt", ".scala", ".groovy", ".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".cs", ".swift", ".php", ".dart":
		return Curly
	case ".sh", ".bash", ".bats", ".rb", ".pl", ".t", ".ex", ".exs":
		return Script
	}
	return Unknown
}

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
	Language Language
	Text     string
	Tokens   []Token
	// closers holds, for each opening bracket, the index of its partner.
	closers map[int]int
}

// Parse splits a file into tokens.
func Parse(file, text string) *File {
	f := &File{Language: LanguageOf(file), Text: text, closers: map[int]int{}}
	var open []int
	for at, line := 0, 1; at < len(text); {
		kind, end, keep := f.scan(at)
		if keep {
			token := Token{Kind: kind, Text: text[at:end], Start: at, End: end, Line: line}
			switch {
			case kind == String:
				token.Text = `"` + strings.NewReplacer(`\'`, `'`, `\"`, `"`).Replace(strings.Trim(token.Text, token.Text[:1])) + `"`
			case kind == Symbol && strings.Contains("([{", token.Text):
				open = append(open, len(f.Tokens))
			case kind == Symbol && strings.Contains(")]}", token.Text) && len(open) > 0:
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
	through := func(skip int, closer string) int {
		if i := strings.Index(rest[skip:], closer); i >= 0 {
			return at + skip + i + len(closer)
		}
		return len(f.Text)
	}
	hashComments := f.Language == Python || f.Language == Script || f.Language == Unknown
	switch c := rest[0]; {
	case c <= ' ':
		return Symbol, at + 1, false
	case hashComments && c == '#', !hashComments && strings.HasPrefix(rest, "//"):
		return Symbol, through(1, "\n"), false
	case !hashComments && strings.HasPrefix(rest, "/*"):
		return Symbol, through(2, "*/"), false
	case f.Language == Rust && c == 'r' && strings.HasPrefix(strings.TrimLeft(rest[1:], "#"), `"`):
		quote := strings.IndexByte(rest, '"')
		return String, through(quote+1, `"`+rest[1:quote]), true
	case isWordByte(c):
		isNumber := c >= '0' && c <= '9'
		for end = 1; end < len(rest) && (isWordByte(rest[end]) || isNumber && rest[end] == '.' && end+1 < len(rest) && rest[end+1] >= '0' && rest[end+1] <= '9'); {
			end++
		}
		if isNumber {
			return Number, at + end, true
		}
		return Word, at + end, true
	case (f.Language == Python || f.Language == Curly) && (strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''")):
		return String, through(3, rest[:3]), true
	case c == '`' && f.Language == Go:
		return String, through(1, "`"), true
	case c == '"', c == '`' && f.Language == JavaScript, c == '\'' && !f.isLifetime(rest), c == '/' && f.startsPattern():
		if length := quoted(rest, c == '`' || f.Language == Rust); length > 0 {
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

// quoted is the length of the literal at the start of text, or 0 if it does not end.
func quoted(text string, multiline bool) int {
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

func (f *File) isLifetime(rest string) bool {
	return f.Language == Rust && len(rest) > 2 && rest[1] < 0x80 && isWordByte(rest[1]) && rest[2] != '\''
}

// startsPattern tells a JavaScript regular expression from a division.
func (f *File) startsPattern() bool {
	if f.Language != JavaScript || len(f.Tokens) == 0 {
		return false
	}
	last := f.Tokens[len(f.Tokens)-1]
	return last.Text == "return" || last.Kind == Symbol && !strings.Contains(")]}<", last.Text)
}

// at is the text of a token, or "" past either end.
func (f *File) at(i int) string {
	if i < 0 || i >= len(f.Tokens) {
		return ""
	}
	return f.Tokens[i].Text
}

// skip returns the index of the last token of the bracketed group at i, or i if none starts there.
func (f *File) skip(i int) int {
	if closer, ok := f.closers[i]; ok {
		return closer
	}
	return i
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
