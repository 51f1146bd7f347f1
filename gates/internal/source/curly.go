package source

import (
	"slices"
	"strings"
)

// A Grammar is how one language with C's statements differs from the others.
type Grammar struct {
	// OpensBody reports whether a brace that is met within an expression or a declaration opens statements.
	OpensBody func(f *File, i int) bool
	// Declares reports whether a statement only names a thing.
	Declares func(f *File, first, last int) bool
	// EndsBefore, if set, reports whether a statement that started at first ends before a token, with no semicolon.
	EndsBefore func(f *File, first, i int) bool
	// Passes, if set, gives the last token of something at i in which no statement runs, or -1.
	Passes func(f *File, i int) int
	// IsScript means that statements stand outside functions too, and that `=>` may have an expression for a body.
	IsScript bool
	// JumpsToLabels means that a label is a place to go to, and not the name of a loop.
	JumpsToLabels bool
}

// Statements serves as [Language.Statements].
func (g Grammar) Statements(f *File) []Statement {
	p := &curly{Grammar: g, File: f}
	if g.IsScript {
		p.list(0, len(f.Tokens))
	} else {
		p.search(0, len(f.Tokens))
	}
	return p.found
}

// A curly reads statements. Each of its ranges ends before the token called end.
type curly struct {
	Grammar
	*File
	found []Statement
	depth int
}

// deepest keeps hostile nesting from using up the stack and the time.
const deepest = 200

func (p *curly) passed(i int) int {
	if p.Passes == nil {
		return -1
	}
	return p.Passes(p.File, i)
}

// search looks for bodies in what is no list of statements.
func (p *curly) search(from, end int) {
	for i := from; i < end; i++ {
		switch last := p.passed(i); {
		case last >= i:
			i = last
		case p.At(i) == "{" && p.Skip(i) > i && p.OpensBody(p.File, i):
			p.list(i+1, p.Skip(i))
			i = p.Skip(i)
		case p.IsScript && p.At(i) == "=>" && p.At(i+1) != "{" && i+1 < end && p.isValue(i):
			last := i + 1
			for p.Skip(last)+1 < end && !p.Is(p.Skip(last)+1, ", ; ) ] }") && !p.EndsBefore(p.File, i+1, p.Skip(last)+1) {
				last = p.Skip(last) + 1
			}
			p.found = append(p.found, Statement{From: i + 1, First: i + 1, Last: p.Skip(last), Place: Operand, IsResult: true})
		}
	}
}

// isValue tells an arrow function from the type of one, by what stands before it. In doubt it is none.
func (p *curly) isValue(arrow int) bool {
	start := arrow - 1
	if p.At(start) != ")" && p.Is(start-1, ": | & . is") || p.Is(start, "] >") {
		// A return type follows the parameters.
		for start > 0 && arrow-start < 40 && (p.At(start) != ")" || p.At(start+1) != ":") {
			start--
		}
	}
	if p.At(start) == ")" {
		start = p.beforeAngles(p.Enclosing(start)-1) + 1
	}
	switch last := len(p.found) - 1; p.At(start - 1) {
	case "=", "async", "return", "default":
		return true
	case "=>":
		return last >= 0 && p.found[last].First == start
	case "(", ",":
		call := p.Enclosing(start)
		return p.At(call) == "(" && isOperandEnd(p.File, call-1) && !p.Is(call-1, "as extends") && p.Find("<", call+1, start) == start
	case ":":
		object := p.Enclosing(start)
		for p.At(object) == "{" && p.At(object-1) == ":" {
			object = p.Enclosing(object)
		}
		return p.At(object) == "{" && p.Is(object-1, "= ( , return [ default")
	}
	return false
}

// beforeAngles steps back over type arguments that end at a token.
func (f *File) beforeAngles(last int) int {
	for i, depth := last, 0; i >= 0 && last-i < 60 && f.At(last) == ">"; i-- {
		if f.At(i) == ">" {
			depth++
		} else if f.At(i) == "<" {
			depth--
		}
		if depth == 0 {
			return i - 1
		}
	}
	return last
}

func (p *curly) list(from, end int) {
	for from < end {
		from = p.statement(from, end, Listed)
	}
}

// statement reads one, and returns the token after it.
func (p *curly) statement(from, end int, place Place) (next int) {
	if p.depth++; p.depth > deepest {
		p.depth--
		return end
	}
	defer func() { p.depth-- }()
	i, first := p.afterLabels(from, end)
	s := Statement{From: from, First: first, Place: place, IsCompound: true}
	switch last := p.passed(i); {
	case i >= end:
		return end
	case last >= i:
		return last + 1
	case p.At(i) == ";":
		return i + 1
	case p.At(i) == "{":
		p.list(i+1, p.Skip(i))
		return p.Skip(i) + 1
	case p.Is(i, "case default") && p.At(i+1) != "(" || p.At(i) == "case":
		return p.arm(i, end)
	case p.Is(i, "if while for switch synchronized try do") && !p.Is(i+1, ". ="):
		next = p.compound(&s, i, end)
	default:
		next, s.IsCompound = p.simple(i, end), false
		if s.Declares = p.Declares(p.File, i, next-1); p.Is(i, "super this") && p.At(i+1) == "(" && place == Listed {
			s.Place = Leading
		}
	}
	s.Last = min(next, end) - 1
	p.found = append(p.found, s)
	return next
}

// afterLabels also gives where the statement starts: a loop's name is a part of it.
func (p *curly) afterLabels(i, end int) (after, first int) {
	for i < end {
		switch colon := i + 1; {
		case p.At(i) == "case":
			if colon = p.Find(": ->", i, end); p.At(colon) != ":" {
				return i, i
			}
			i = colon + 1
		case p.Tokens[i].Kind != Word || p.At(colon) != ":":
			return i, i
		case p.At(i) == "default" || p.JumpsToLabels:
			i = colon + 1
		default:
			return colon + 1, i
		}
	}
	return i, i
}

// arm reads Java's `case 1 -> …`. An expression there may be the switch's value, so it stays a part of the switch.
func (p *curly) arm(i, end int) int {
	body := p.Find("->", i, end) + 1
	if p.Is(body, "{ throw") {
		return p.statement(body, end, Bare)
	}
	return p.simple(min(body, end-1), end)
}

func (p *curly) compound(s *Statement, i, end int) (next int) {
	keyword, next := p.At(i), i+1
	if p.Is(next, "await constexpr") {
		next++
	}
	if p.At(next) == "(" && keyword != "do" {
		if closer := p.Skip(next); p.Is(i, "if while") && closer > next+1 {
			s.Condition = [2]int{next + 1, closer - 1}
		}
		p.search(next, p.Skip(next))
		next = p.Skip(next) + 1
	}
	next = p.statement(next, end, Bare)
	switch {
	case keyword == "if" && p.At(next) == "else" && next < end:
		next = p.statement(next+1, end, Bare)
	case keyword == "do" && p.At(next) == "while":
		if next = p.Skip(next+1) + 1; p.At(next) == ";" {
			next++
		}
	case keyword == "try":
		for next < end && p.Is(next, "catch finally") {
			body := p.Find("{", next, end)
			next = p.statement(body, end, Bare)
		}
	}
	return next
}

func (p *curly) simple(first, end int) (next int) {
	next = p.Skip(first) + 1
	for next < end && p.At(next-1) != ";" && (p.At(next) == ";" || p.EndsBefore == nil || !p.EndsBefore(p.File, first, next)) {
		next = p.Skip(next) + 1
	}
	next = min(next, end)
	p.search(first, next)
	return next
}

// Typed is the grammar of Java, C and C++.
func Typed() Grammar {
	return Grammar{OpensBody: opensTypedBody, Declares: declaresTyped, EndsBefore: func(f *File, first, i int) bool {
		// A local class, or a macro that stands for a loop.
		return f.At(i-1) == "}" && f.StartsLine(i) && f.Tokens[i].Kind == Word && f.Find("=", first, i) == i
	}}
}

func opensTypedBody(f *File, i int) bool {
	if f.Is(i-1, "-> static") || f.At(i-1) == "]" && !isOperandEnd(f, f.Enclosing(i-1)-1) {
		return true
	}
	closer := i - 1
	for closer > 0 && i-closer < 40 && (f.Tokens[closer].Kind == Word || f.Is(closer, ", . :: < > * & && ->")) {
		closer--
	}
	if f.At(closer) != ")" || closer < i-1 && !f.Is(closer+1, "throws const noexcept override final mutable -> & &&") {
		return false
	}
	name := f.beforeAngles(f.Enclosing(closer) - 1)
	start := name
	for f.Is(start-1, ". ::") {
		start -= 2
	}
	isOperator := f.At(name-1) == "operator" || f.At(name-2) == "operator"
	isLiteral := !isOperator && (!isOperandEnd(f, name) || f.At(name) == "return")
	isConstant := f.Is(name-1, "{ ,") && strings.ToUpper(f.At(name)) == f.At(name) && len(f.At(name)) > 1
	isType := f.Find("class interface enum struct", closer+1, i) < i
	return !isLiteral && !isConstant && !isType && !f.Is(start-1, "new record") && f.At(name) != "__attribute__"
}

func isOperandEnd(f *File, i int) bool {
	return i >= 0 && (f.Tokens[i].Kind != Symbol || f.Is(i, ") ]"))
}

// declaresTyped finds a type, and a variable that is given no value.
func declaresTyped(f *File, first, last int) bool {
	if f.Is(first, "typedef using static static_assert class interface enum extern") {
		return true
	} else if f.Is(first, "return break continue goto throw delete yield assert co_return co_yield co_await") || last-first < 2 {
		return false
	}
	return !slices.ContainsFunc(f.Tokens[first:last+1], func(t Token) bool {
		return t.Kind == Symbol && !slices.Contains([]string{"*", ",", "[", "]", "<", ">", "::", ".", "&", ";", "?"}, t.Text)
	}) && !strings.Contains(f.Between(first, last), "<<") && !strings.Contains(f.Between(first, last), " >> ")
}
