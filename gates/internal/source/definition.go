package source

import (
	"slices"
	"strings"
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

func (f *File) define(name string, isTest bool, first, body, last int) Definition {
	return Definition{name, isTest, f.Tokens[first : last+1], f.Tokens[first:body], f.Tokens[body : last+1]}
}

// Definitions lists the functions and tests. Those nested in a test are part of it and are not listed.
func (f *File) Definitions() []Definition {
	var found []Definition
	for i, testEnd := 0, 0; i < len(f.Tokens); i++ {
		if f.Tokens[i].Kind != Word || f.Tokens[i].Start < testEnd {
			continue
		}
		var definition Definition
		switch f.Language {
		case Go:
			definition = f.goFunction(i)
		case Python:
			definition = f.pythonFunction(i)
		case Rust:
			definition = f.rustFunction(i)
		case JavaScript:
			if definition = f.javaScriptTest(i); definition.Name == "" {
				definition = f.curlyFunction(i)
			}
		case Curly:
			definition = f.curlyFunction(i)
		default:
		}
		if definition.Name != "" {
			found = append(found, definition)
			if definition.IsTest {
				testEnd = definition.Tokens[len(definition.Tokens)-1].End
			}
		}
	}
	return found
}

// block finds the opening brace of the body that follows a signature, or returns 0.
func (f *File) block(from int) int {
	const longestSignature = 200
	for i, steps := from, 0; i < len(f.Tokens) && steps < longestSignature; i, steps = f.skip(i)+1, steps+1 {
		switch f.at(i) {
		case ";", "}":
			return 0
		case "{":
			if previous := f.at(i - 1); previous != "interface" && previous != "struct" && f.skip(i) > i {
				return i
			}
		}
	}
	return 0
}

func (f *File) goFunction(i int) Definition {
	if f.at(i) != "func" || i > 0 && f.Tokens[i-1].Line == f.Tokens[i].Line {
		return Definition{}
	}
	name := i + 1
	if f.at(name) == "(" {
		name = f.skip(name) + 1
	}
	body := f.block(name + 1)
	if body == 0 || f.Tokens[name].Kind != Word || f.at(name+1) != "(" && f.at(name+1) != "[" {
		return Definition{}
	}
	text := f.at(name)
	isTest := text != "TestMain" && (strings.HasPrefix(text, "Test") || strings.HasPrefix(text, "Example") || strings.HasPrefix(text, "Fuzz"))
	return f.define(text, isTest, i, body, f.skip(body))
}

func (f *File) column(i int) int {
	start := f.Tokens[i].Start
	return start - strings.LastIndexByte(f.Text[:start], '\n')
}

func (f *File) startsLine(i int) bool {
	return i == 0 || strings.Contains(f.Text[f.Tokens[i-1].End:f.Tokens[i].Start], "\n")
}

func (f *File) pythonFunction(i int) Definition {
	if f.at(i) != "def" || f.at(i+2) != "(" && f.at(i+2) != "[" {
		return Definition{}
	}
	first := i
	if f.at(i-1) == "async" {
		first--
	}
	indent := f.column(first)
	for j := first - 1; j >= 0 && first-j < 5000; j-- {
		if !f.startsLine(j) || f.column(j) > indent || strings.Contains(")]}", f.at(j)) {
			continue
		} else if f.at(j) != "@" {
			break
		}
		first = j
	}
	body := i + 2
	for body < len(f.Tokens) && f.at(body) != ":" {
		body = f.skip(body) + 1
	}
	last := body
	for last+1 < len(f.Tokens) && (!f.startsLine(last+1) || f.column(last+1) > indent) {
		last = f.skip(last + 1)
	}
	if last <= body || last >= len(f.Tokens) {
		return Definition{}
	}
	return f.define(f.at(i+1), strings.HasPrefix(f.at(i+1), "test"), first, body+1, last)
}

// attributesBefore steps back over Rust's modifiers and #[…] attributes.
func (f *File) attributesBefore(i int) int {
	for {
		switch previous := f.at(i - 1); {
		case slices.Contains([]string{"pub", "async", "unsafe", "const"}, previous):
			i--
		case previous == ")" && f.at(i-4) == "pub":
			i -= 4
		case previous == "]":
			open := i - 2
			for open > 0 && f.closers[open] != i-1 {
				open--
			}
			if f.at(open-1) != "#" {
				return i
			}
			i = open - 1
		default:
			return i
		}
	}
}

func (f *File) rustFunction(i int) Definition {
	if f.at(i) != "fn" || i+1 >= len(f.Tokens) || f.Tokens[i+1].Kind != Word {
		return Definition{}
	}
	body := f.block(i + 2)
	if body == 0 {
		return Definition{}
	}
	first := f.attributesBefore(i)
	isTest := false
	for j := first; j < i; j++ {
		isTest = isTest || (f.at(j-1) == "[" || f.at(j-1) == "::") && slices.Contains([]string{"test", "rstest", "test_case", "quickcheck"}, f.at(j))
	}
	return f.define(f.at(i+1), isTest, first, body, f.skip(body))
}

// InlineTests returns the byte ranges of a Rust file's top-level items that exist only for tests.
func (f *File) InlineTests() [][2]int {
	var ranges [][2]int
	for i := 0; f.Language == Rust && i < len(f.Tokens); i++ {
		first := i
		for f.at(i) == "#" && f.at(i+1) == "[" {
			i = f.skip(i+1) + 1
		}
		attributes := strings.Join(Texts(f.Tokens[first:min(i, len(f.Tokens))]), " ")
		keyword := i
		for i < len(f.Tokens)-1 && f.at(i) != ";" && f.at(i) != "{" && (f.at(i) != "!" || f.at(i-1) != "#") {
			i = f.skip(i) + 1
		}
		if f.at(i) == "!" {
			i++
		}
		if i = min(f.skip(i), len(f.Tokens)-1); f.at(i) == "}" && f.at(i+1) == ";" {
			i++
		}
		isTestModule := f.at(keyword) == "mod" && (f.at(keyword+1) == "tests" || f.at(keyword+1) == "test")
		if isTestModule || strings.Contains(attributes, "[ cfg test ]") || strings.Contains(attributes, "[ cfg all test ") || strings.Contains(attributes, "[ test ]") {
			ranges = append(ranges, [2]int{f.Tokens[first].Start, f.Tokens[i].End})
		}
	}
	return ranges
}

func (f *File) javaScriptTest(i int) Definition {
	if !slices.Contains([]string{"test", "it", "xit", "fit", "xtest", "specify"}, f.at(i)) || f.at(i-1) == "." {
		return Definition{}
	}
	call := i + 1
	for f.at(call) == "." && f.at(call+1) != "describe" {
		// Modifiers such as .each(table) and .skipIf(condition) take arguments of their own.
		if call += 2; f.at(call) == "(" && f.at(f.skip(call)+1) == "(" {
			call = f.skip(call) + 1
		}
	}
	if f.at(call) != "(" || f.skip(call) < call+2 || f.Tokens[call+1].Kind != String {
		return Definition{}
	}
	return f.define(strings.Trim(f.at(call+1), `"`), true, i, call+2, f.skip(call))
}

var notFunctions = strings.Fields("if for while switch catch return function with synchronized try async await new sizeof")

// curlyFunction finds `name(…) {`, and JavaScript's `name = (…) => {`.
func (f *File) curlyFunction(i int) Definition {
	parameters := i + 1
	if f.Language == JavaScript && f.at(parameters) == "=" {
		if parameters++; f.at(parameters) == "async" || f.at(parameters) == "function" {
			parameters++
		}
	}
	if f.at(parameters) != "(" || slices.Contains(notFunctions, f.at(i)) || f.at(i-1) == "." || f.at(i-1) == "@" {
		return Definition{}
	}
	after := f.skip(parameters) + 1
	body := f.block(after)
	if body == 0 || !slices.Contains([]string{"{", ":", "=>", "throws", "const", "->"}, f.at(after)) || f.Tokens[body].Line > f.Tokens[after].Line+1 {
		return Definition{}
	}
	first := i
	for first > 0 && i-first < 60 && !strings.Contains(";{}", f.at(first-1)) && (f.Language == Curly || !f.startsLine(first)) {
		first--
	}
	name, isTest := f.at(i), false
	if strings.HasPrefix(name, "TEST") && f.at(parameters+2) == "," {
		name, isTest = f.at(parameters+3), true
	}
	for j := first; j < i; j++ {
		isTest = isTest || f.at(j) == "@" && strings.HasSuffix(f.at(j+1), "Test")
	}
	return f.define(name, isTest, first, body, f.skip(body))
}

// Assertions counts the checks in a run of tokens, and the calls to helpers that look like checks.
func Assertions(tokens []Token) int {
	count := 0
	for i, token := range tokens {
		if token.Kind != Word {
			continue
		}
		previous, next := "", ""
		if i > 0 {
			previous = tokens[i-1].Text
		}
		if i+1 < len(tokens) {
			next = tokens[i+1].Text
		}
		word := strings.ToLower(token.Text)
		isCall := next == "(" || next == "!" || next == "."
		switch {
		case word == "assert", word == "should_panic", word == "should" && previous == ".":
		case isCall && strings.HasPrefix(word, "expect") && !strings.HasPrefix(word, "expected") && previous != ".":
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
