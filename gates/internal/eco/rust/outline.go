package rust

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/source"
)

func language() *source.Language {
	return &source.Language{Extensions: []string{".rs"}, Comments: []string{"//", "/*"}, Scan: scan,
		Outline: source.FindEach(function), Statements: statements, InlineTests: inlineTests}
}

// scan reads lifetimes, raw strings and strings that span lines.
func scan(_ *source.File, rest string) (source.Kind, int) {
	hashes, isRaw := strings.CutPrefix(strings.TrimLeft(rest[:min(len(rest), 20)], "bc"), "r")
	switch quote := strings.IndexByte(hashes, '"'); {
	case isRaw && quote >= 0 && strings.Trim(hashes[:quote], "#") == "":
		return source.String, source.Through(rest, strings.IndexByte(rest, '"')+1, `"`+hashes[:quote])
	case rest[0] == '"':
		return source.String, source.Quoted(rest, true)
	case rest[0] == '\'' && len(rest) > 2 && rest[1] < 0x80 && rest[1] != '\\' && rest[2] != '\'':
		return source.Symbol, 2
	}
	return source.Symbol, 0
}

// attributesBefore steps back over Rust's modifiers and #[…] attributes.
func attributesBefore(f *source.File, i int) int {
	for {
		switch previous := f.At(i - 1); {
		case slices.Contains([]string{"pub", "async", "unsafe", "const"}, previous):
			i--
		case previous == ")" && f.At(i-4) == "pub":
			i -= 4
		case previous == "]":
			open := f.Enclosing(i - 1)
			if f.At(open-1) != "#" {
				return i
			}
			i = open - 1
		default:
			return i
		}
	}
}

func function(f *source.File, i int) source.Definition {
	if f.At(i) != "fn" || i+1 >= len(f.Tokens) || f.Tokens[i+1].Kind != source.Word {
		return source.Definition{}
	}
	body := f.Block(i + 2)
	if body == 0 {
		return source.Definition{}
	}
	first := attributesBefore(f, i)
	isTest := false
	for j := first; j < i; j++ {
		namesAttribute := f.At(j-1) == "[" || f.At(j-1) == "::"
		isTest = isTest || namesAttribute && slices.Contains([]string{"test", "rstest", "test_case", "quickcheck"}, f.At(j))
	}
	return f.Define(f.At(i+1), isTest, first, body, f.Skip(body))
}

// inlineTests returns the byte ranges of a Rust file's top-level items that exist only for tests.
func inlineTests(f *source.File) [][2]int {
	var ranges [][2]int
	for i := 0; i < len(f.Tokens); i++ {
		first := i
		for f.At(i) == "#" && f.At(i+1) == "[" {
			i = f.Skip(i+1) + 1
		}
		attributes := strings.Join(source.Texts(f.Tokens[first:min(i, len(f.Tokens))]), " ")
		keyword := i
		for i < len(f.Tokens)-1 && f.At(i) != ";" && f.At(i) != "{" && (f.At(i) != "!" || f.At(i-1) != "#") {
			i = f.Skip(i) + 1
		}
		if f.At(i) == "!" {
			i++
		}
		if i = min(f.Skip(i), len(f.Tokens)-1); f.At(i) == "}" && f.At(i+1) == ";" {
			i++
		}
		isTestModule := f.At(keyword) == "mod" && (f.At(keyword+1) == "tests" || f.At(keyword+1) == "test")
		has := func(attribute string) bool { return strings.Contains(attributes, attribute) }
		if isTestModule || has("[ cfg test ]") || has("[ cfg all test ") || has("[ test ]") {
			ranges = append(ranges, [2]int{f.Tokens[first].Start, f.Tokens[i].End})
		}
	}
	return ranges
}
