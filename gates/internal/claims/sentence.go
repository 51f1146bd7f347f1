package claims

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

// words are written with a space at both ends, so that + joins two lists.
type words = shell.Words

// A token is a word, a mark of punctuation, or a whole code span or quotation.
type token struct {
	// word is in lower case, and is empty for a literal.
	word string
	text string
	// delimiter is the backtick or quotation mark of a literal.
	delimiter  rune
	start, end int
}

func (t token) isLiteral() bool { return t.delimiter != 0 }

// A sentence is the unit in which claims are looked for.
type sentence struct {
	source string
	tokens []token
	known  *vocabulary
}

const (
	// maxTokens cuts an endless sentence, which keeps the work for each token bounded.
	maxTokens  = 120
	maxLiteral = 300

	tick  = "✓"
	cross = "✗"
)

func (v *vocabulary) sentencesOf(source string, yield func(sentence)) {
	var tokens []token
	flush := func() {
		if len(tokens) > 0 {
			yield(sentence{source, tokens, v})
		}
		tokens = nil
	}
	for at := 0; at < len(source); {
		next := tokenAt(source, at)
		at = next.end
		if next.word == "" && !next.isLiteral() {
			continue
		}
		// A full stop that stands alone is a folder, as in "ruff check .".
		if next.word == "." && next.start > 0 && source[next.start-1] == ' ' {
			continue
		}
		if next.word != "." && next.word != "!" {
			tokens = append(tokens, next)
		}
		if next.word == "." || next.word == "!" || next.word == "?" || len(tokens) == maxTokens {
			flush()
		}
	}
	flush()
}

func tokenAt(source string, at int) token {
	r, size := utf8.DecodeRuneInString(source[at:])
	mark := token{start: at, end: at + size}
	rest := source[at:]
	if literal, ok := literalAt(source, at, r); ok {
		return literal
	}
	switch {
	case strings.HasPrefix(rest, "[x]"), strings.HasPrefix(rest, "[X]"), strings.HasPrefix(rest, "[ ]"):
		mark.word, mark.end = strings.ToLower(strings.Replace(rest[:3], " ", "_", 1)), at+3
	case strings.HasPrefix(rest, "->"), strings.HasPrefix(rest, "=>"):
		mark.word, mark.end = ":", at+2
	case strings.HasPrefix(rest, "-- "), strings.HasPrefix(rest, "- "):
		mark.word, mark.end = "-", at+2
	case strings.ContainsRune("✅✓✔☑🟢", r):
		mark.word = tick
	case strings.ContainsRune("❌✗✘✖🔴", r):
		mark.word = cross
	case strings.ContainsRune("—–", r):
		mark.word = "-"
	case strings.ContainsRune("→|", r):
		mark.word = ":"
	case r == '&':
		mark.word = "and"
	case startsWord(rest, r):
		return wordAt(source, at)
	case strings.ContainsRune(".,;:!?()", r):
		mark.word = string(r)
	}
	return mark
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func startsWord(rest string, first rune) bool {
	if isAlphanumeric(first) {
		return true
	}
	if !strings.ContainsRune("./~-#_@$", first) {
		return false
	}
	second, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest[1:min(len(rest), 8)], "./-_"))
	return isAlphanumeric(second) || strings.HasPrefix(rest, "./")
}

func wordAt(source string, at int) token {
	end := len(source)
	for i, r := range source[at:] {
		inNumber := r == ',' && i > 0 && isDigits(source[at+i-1:at+i]) && at+i+4 <= len(source) && isDigits(source[at+i+1:at+i+4])
		if !isAlphanumeric(r) && !unicode.Is(unicode.Mn, r) && !strings.ContainsRune("./\\~-#_@$:'’+=%", r) && !inNumber {
			end = at + i
			break
		}
	}
	text := source[at:end]
	if trimmed := strings.TrimRight(text, ".:'’-"); trimmed != "" && !strings.HasSuffix(text, "/...") {
		text = trimmed
	}
	return token{word: strings.ReplaceAll(strings.ToLower(text), "’", "'"), text: text, start: at, end: at + len(text)}
}

func literalAt(source string, at int, opening rune) (token, bool) {
	var closing string
	switch opening {
	case '`', '"', '\'':
		closing = string(opening)
	case '“':
		closing = "”"
	case '‘':
		closing = "’"
	default:
		return token{}, false
	}
	from := at + utf8.RuneLen(opening)
	if strings.HasPrefix(source[at:], "``") {
		closing, from = "``", from+1
	}
	length := strings.Index(source[from:min(len(source), from+maxLiteral)], closing)
	if length <= 0 || opening != '`' && source[from] == ' ' {
		return token{}, false
	}
	return token{text: strings.TrimSpace(source[from : from+length]), delimiter: opening, start: at, end: from + length + len(closing)}, true
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

const (
	units words = " zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen "
	tens  words = " twenty thirty forty fifty sixty seventy eighty ninety "
)

// spelledNumber reads a number below a hundred that is written in words.
func spelledNumber(word string) (int, bool) {
	place := func(set words, member string) int { return slices.Index(set.List(), member) }
	switch first, second, _ := strings.Cut(word, "-"); {
	case units.Has(word):
		return place(units, word), true
	case tens.Has(word):
		return 20 + 10*place(tens, word), true
	case tens.Has(first) && units.Has(second):
		return 20 + 10*place(tens, first) + place(units, second), true
	}
	return 0, false
}

func numberOf(word string) (int, bool) {
	if n, ok := spelledNumber(word); ok {
		return n, true
	}
	if word = strings.ReplaceAll(word, ",", ""); !isDigits(word) || len(word) > 7 {
		return 0, false
	}
	n, err := strconv.Atoi(word)
	return n, err == nil
}

// word is the word at i, or "" for a literal and beyond either end.
func (s sentence) word(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].word
}

func (s sentence) endsAt(i int) bool { return i >= len(s.tokens) }

// any reports whether one of the words is in tokens[from:to].
func (s sentence) any(from, to int, set words) bool {
	for i := max(0, from); i < min(to, len(s.tokens)); i++ {
		if set.Has(s.tokens[i].word) {
			return true
		}
	}
	return false
}

func (s sentence) mentions(set words) bool { return s.any(0, len(s.tokens), set) }

// phrase joins the words of tokens[from:to] for a pattern to match, with "_" for each literal.
func (s sentence) phrase(from, to int) string {
	var joined strings.Builder
	for i := max(0, from); i < min(to, len(s.tokens)); i++ {
		if joined.Len() > 0 {
			joined.WriteByte(' ')
		}
		if s.tokens[i].isLiteral() {
			joined.WriteByte('_')
		}
		joined.WriteString(s.tokens[i].word)
	}
	return joined.String()
}

// quote gives the author's own spelling of tokens[from:to].
func (s sentence) quote(from, to int) string {
	to = min(to, len(s.tokens))
	return plain.Line(strings.ReplaceAll(s.source[s.tokens[from].start:s.tokens[to-1].end], "**", ""), maxText)
}

// text is the sentence as it is written.
func (s sentence) text() string {
	if len(s.tokens) == 0 {
		return ""
	}
	return s.source[s.tokens[0].start:s.tokens[len(s.tokens)-1].end]
}

func (s sentence) whole() string { return s.quote(0, len(s.tokens)) }

// back finds where the stretch that ends before i begins: after the nearest of the boundaries.
func (s sentence) back(i int, boundaries words) int {
	for i > 0 && !boundaries.Has(s.word(i-1)) {
		i--
	}
	return i
}

// skip finds the first word from i on that is not in the set, or the end.
func (s sentence) skip(i int, set words) int {
	for set.Has(s.word(i)) {
		i++
	}
	return i
}

// forward finds the first of the boundaries from i on, or the end.
func (s sentence) forward(i int, boundaries words) int {
	for !s.endsAt(i) && !boundaries.Has(s.word(i)) {
		i++
	}
	return i
}
