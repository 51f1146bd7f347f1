package source

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// A Definition is a function or a test.
type Definition struct {
	Name   string
	IsTest bool
	// Tokens is all of it, with its attributes. Head is the part before Body.
	Tokens, Head, Body []Token
}

// Line is where the definition starts.
func (d Definition) Line() int { return d.Tokens[0].Line }

// TextOf returns the source of a run of tokens, with the indentation of its first line.
func (f *File) TextOf(tokens []Token) string {
	start := len(strings.TrimRight(f.Text[:tokens[0].Start], " \t"))
	return f.Text[start:tokens[len(tokens)-1].End]
}

// Define makes a definition from the indexes of its first token, the first of its body and its last.
func (f *File) Define(name string, isTest bool, first, body, last int) Definition {
	return Definition{name, isTest, f.Tokens[first : last+1], f.Tokens[first:body], f.Tokens[body : last+1]}
}

// Definitions lists the functions and tests.
func (f *File) Definitions() []Definition {
	if f.definitions == nil && f.Language.Outline != nil {
		f.definitions = append([]Definition{}, f.Language.Outline(f)...)
	}
	return f.definitions
}

// InlineTests returns the byte ranges of a product file that exist only for tests.
func (f *File) InlineTests() [][2]int {
	if f.Language.InlineTests == nil {
		return nil
	}
	return f.Language.InlineTests(f)
}

// FindEach makes an Outline that tries finders at each word. What is nested in a test is part of it and is not listed.
func FindEach(finders ...func(f *File, i int) Definition) func(*File) []Definition {
	return func(f *File) (found []Definition) {
		testEnd := 0
		for i, token := range f.Tokens {
			for j := 0; j < len(finders) && token.Kind == Word && token.Start >= testEnd; j++ {
				if definition := finders[j](f, i); definition.Name != "" {
					if found = append(found, definition); definition.IsTest {
						testEnd = definition.Tokens[len(definition.Tokens)-1].End
					}
					break
				}
			}
		}
		return found
	}
}

// Block finds the opening brace of the body that follows a signature, or returns 0.
func (f *File) Block(from int) int {
	const longestSignature = 200
	for i, steps := from, 0; i < len(f.Tokens) && steps < longestSignature; i, steps = f.Skip(i)+1, steps+1 {
		switch f.At(i) {
		case ";", "}":
			return 0
		case "{":
			if previous := f.At(i - 1); previous != "interface" && previous != "struct" && f.Skip(i) > i {
				return i
			}
		}
	}
	return 0
}

// Column counts bytes from 1.
func (f *File) Column(i int) int {
	start := f.Tokens[i].Start
	return start - strings.LastIndexByte(f.Text[:start], '\n')
}

// StartsLine reports whether a token is the first on its line.
func (f *File) StartsLine(i int) bool {
	return i == 0 || strings.Contains(f.gap(i), "\n")
}

// EndOfIndented follows a block from one of its tokens to its last, before a line that starts at a column or left of it.
func (f *File) EndOfIndented(last, column int) int {
	for last+1 < len(f.Tokens) && (!f.StartsLine(last+1) || f.Column(last+1) > column) {
		last = f.Skip(last + 1)
	}
	return last
}

func isTestCall(word string) bool {
	return slices.Contains([]string{"test", "it", "xit", "fit", "xtest", "specify", "scenario", "testWidgets"}, word)
}

// TitledCall finds a test that is a call with a title: `it("adds", …)`.
func TitledCall(f *File, i int) Definition {
	if !isTestCall(f.At(i)) || f.At(i-1) == "." && f.At(i-2) != "Deno" || f.At(i-1) == "->" {
		return Definition{}
	}
	call := i + 1
	for f.At(call) == "." && f.At(call+1) != "describe" {
		// Modifiers such as .each(table) and .skipIf(condition) take arguments of their own.
		if call += 2; f.At(call) == "(" && f.At(f.Skip(call)+1) == "(" {
			call = f.Skip(call) + 1
		}
	}
	if f.At(call) != "(" || f.Skip(call) < call+2 || f.Tokens[call+1].Kind != String {
		return Definition{}
	}
	return f.Define(strings.Trim(f.At(call+1), `"`), true, i, call+2, f.Skip(call))
}

var (
	notFunctions = strings.Fields("if for foreach while switch catch return function with synchronized try async await new sizeof")
	// testMark is matched with a head's tokens, joined by spaces.
	testMark = lazy.Regexp(`@ \w*Test\b|\[ (?:\w*Fact|\w*Theory|Test|TestCase\w*|\w*TestMethod)\b|\b(?:public void|function|func) test[A-Z_\d]`)
)

// Function finds `name(…) {`, given where its parameters open. The definition reaches back while inHead holds for the token before.
func (f *File) Function(i, parameters int, inHead func(previous int) bool) Definition {
	if f.At(parameters) != "(" || slices.Contains(notFunctions, f.At(i)) || f.At(i-1) == "." || f.At(i-1) == "@" {
		return Definition{}
	}
	after := f.Skip(parameters) + 1
	body := f.Block(after)
	opensBody := slices.Contains([]string{"{", ":", "=>", "throws", "const", "->", "="}, f.At(after))
	if body == 0 || !opensBody || f.Tokens[body].Line > f.Tokens[after].Line+1 {
		return Definition{}
	}
	first := i
	for first > 0 && i-first < 60 && !strings.Contains(";{}", f.At(first-1)) && inHead(first-1) {
		first--
	}
	return f.Define(strings.Trim(f.At(i), "`"), false, first, body, f.Skip(body))
}

// AssignedFunction finds the function around a token that has a name only by `a.name =` or `name:`. An outline lists none of those.
func (f *File) AssignedFunction(i int) Definition {
	for body := i; body > 0; body = f.Enclosing(body) {
		start := body - 1
		if f.At(start) == "=>" {
			start--
		} else if f.At(body) != "{" || f.At(start) != ")" || f.At(f.Enclosing(start)-1) != "function" {
			continue
		}
		if f.At(start) == ")" {
			start = f.Enclosing(start)
		}
		for f.Is(start-1, "function async") {
			start--
		}
		if start > 1 && f.Is(start-1, "= :") && f.Tokens[start-2].Kind == Word {
			return f.Define(f.At(start-2), false, start-2, body, f.Skip(body))
		}
	}
	return Definition{}
}

// CurlyFunction finds a function or a method. It is a test by an annotation, an attribute, a macro or its name.
func CurlyFunction(f *File, i int) Definition {
	d := f.Function(i, i+1, func(int) bool { return true })
	if f.At(i) == "def" && strings.HasPrefix(f.At(i+1), `"`) {
		d = f.Function(i+1, i+2, func(previous int) bool { return previous == i })
	}
	switch isMacro := strings.HasPrefix(d.Name, "TEST"); {
	case d.Name == "":
	case (isMacro || isTestCall(d.Name)) && f.Tokens[i+2].Kind == String:
		d.Name, d.IsTest = strings.Trim(f.At(i+2), `"`), true
	case isMacro && f.At(i+3) == ",":
		d.Name, d.IsTest = f.At(i+4), true
	case d.Name[0] == '"':
		d.Name, d.IsTest = strings.Trim(d.Name, `"`), true
	default:
		documented := strings.Contains(f.gap(f.Index(d.Tokens[0].Start)), "* @test")
		d.IsTest = documented || testMark().MatchString(strings.Join(Texts(d.Head), " "))
	}
	return d
}

// Assertions counts the checks in a run of tokens, and the calls to helpers that look like checks.
func Assertions(tokens []Token) int {
	count, run := 0, File{Tokens: tokens}
	for i, token := range tokens {
		if token.Kind != Word {
			continue
		}
		previous, word, next := run.At(i-1), strings.ToLower(token.Text), run.At(i+1)
		isCall := next == "(" || next == "!" || next == "."
		switch {
		case word == "assert", word == "should_panic", word == "should" && previous == ".":
		case isCall && strings.HasPrefix(word, "expect") && !strings.HasPrefix(word, "expected") && previous != ".":
		case word == "expect" && next == "(" && i+2 < len(tokens) && (tokens[i+2].Kind == Number || run.At(i+3) == ","):
			// supertest's, and not Rust's, which takes only a message.
		case strings.HasPrefix(word, "assert_"), strings.HasPrefix(word, "refute") && previous != ".":
		case isCall && (strings.Contains(word, "assert") || strings.HasPrefix(word, "check") || strings.HasPrefix(word, "verify")):
		case word == "require" && next == ".", word == "raises", word == "warns", word == "panic" && isCall:
		case previous == "." && next == "(" && i > 1 && len(tokens[i-2].Text) <= 2 && slices.Contains(testerMethods, word):
		case token.Text == "t" && previous == "(" && (next == "," || next == ")") && i > 1 && tokens[i-2].Kind == Word && !slices.Contains([]string{"func", "function", "async"}, tokens[i-2].Text):
		default:
			continue
		}
		count++
	}
	return count
}

var testerMethods = strings.Fields("error errorf fatal fatalf fail failnow is not true false truthy falsy ok notok equal equals same deepequal throws throwsasync regex like snapshot")
