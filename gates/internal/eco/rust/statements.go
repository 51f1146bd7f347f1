package rust

import "github.com/flow/flow/gates/internal/source"

// A reader finds statements. Each of its ranges ends before the token called end.
type reader struct {
	*source.File
	found []source.Statement
}

func statements(f *source.File) []source.Statement {
	r := &reader{File: f}
	for _, d := range f.Definitions() {
		// The compiler may run a const fn, which no test's run shows.
		if head := f.Index(d.Head[0].Start); !r.isConst(head) {
			open := f.Index(d.Body[0].Start)
			if last := r.block(open, 0); last >= 0 && f.At(r.found[last].Last) != ";" && f.Find("->", head, open) < open {
				r.found[last].IsResult = !r.found[last].IsCompound
			}
		}
	}
	return r.found
}

func (r *reader) isConst(head int) bool {
	keyword := r.Find("fn", head, len(r.Tokens))
	return r.Find("const", head, keyword) < keyword
}

// block gives the index in found of its last statement, or -1.
func (r *reader) block(open, depth int) (last int) {
	const deepest = 200
	last = -1
	for i, end := open+1, r.Skip(open); i < end && depth < deepest; {
		s, first := source.Statement{From: i, First: i}, i
		for r.At(first) == "#" {
			first = r.Skip(r.Find("[", first, end)) + 1
		}
		if i = r.end(first, end); r.At(first) == ";" {
			continue
		}
		s.Last, s.IsCompound = i-1, r.startsBlock(first)
		isItem := r.Is(first, "use fn struct enum impl trait mod type const static extern pub macro_rules") || r.Is(first+1, "fn impl")
		s.Declares = isItem || r.At(first) == "let" && r.Find("=", first, i) == i || r.At(s.First+2) == "cfg" || r.At(s.First+1) == "!" && r.At(s.First) == "#"
		if body := r.bodyOf(first, i); r.Is(first, "if while") && r.Find("let", first, body) == body && body > first+1 {
			s.Condition = [2]int{first + 1, body - 1}
		}
		if !isItem {
			r.search(first, i, depth+1)
		}
		last, r.found = len(r.found), append(r.found, s)
	}
	return last
}

func (r *reader) startsBlock(i int) bool {
	return r.Is(i, "if while for loop match unsafe {") || r.At(i) != "" && r.At(i)[0] == '\'' && r.Tokens[i].Kind == source.Symbol
}

// end finds where a statement ends.
func (r *reader) end(first, end int) int {
	next := first
	switch semicolon := r.Find(";", first, end); {
	case r.startsBlock(first):
		for next = r.Skip(r.bodyOf(first, end)) + 1; next < end && r.At(next) == "else"; {
			next = r.Skip(r.bodyOf(next+1, end)) + 1
		}
		if !r.Is(next, ". ? ;") {
			return min(next, end)
		}
	case r.Is(first, "fn struct enum impl trait mod macro_rules pub extern") || r.At(first+1) == "!" && r.At(first+2) == "{":
		if open := r.Find("{", first, semicolon); open < semicolon {
			return r.Skip(open) + 1
		}
	}
	return min(r.Find(";", next, end)+1, end)
}

// bodyOf finds the brace that follows the head of an `if`, a loop or a `match`. A pattern may have braces of its own.
func (r *reader) bodyOf(i, end int) int {
	for first := i; i < end && (r.At(i) != "{" || i > first && r.Is(i-1, "|| && if while match")); {
		if r.Is(i, "let for") {
			i = r.Find("= in", i, end)
		}
		i = r.Skip(i) + 1
	}
	return min(i, end)
}

// search looks for blocks in an expression. What a macro is given may be anything.
func (r *reader) search(from, end, depth int) {
	bodies := map[int]string{}
	for i := from; i < end; i++ {
		switch {
		case r.At(i) == "!" && r.Tokens[i-1].Kind == source.Word && r.Tokens[i-1].End == r.Tokens[i].Start:
			i = r.Skip(i + 1)
		case r.Is(i, "if while for match"):
			bodies[r.bodyOf(i, end)] = r.At(i)
		case r.At(i) != "{":
		case bodies[i] == "match":
			r.arms(i, depth)
			i = r.Skip(i)
		case bodies[i] != "" || i == from || r.Is(i-1, "else loop unsafe async move | || = => ( , :"):
			r.block(i, depth)
			i = r.Skip(i)
		}
	}
}

func (r *reader) arms(open, depth int) {
	for i, end := open+1, r.Skip(open); i < end; {
		value := r.Find("=>", i, end) + 1
		next := r.armEnd(value, end)
		if r.At(value) == "{" {
			r.block(value, depth)
		} else if value < next {
			r.search(value, next, depth+1)
			r.found = append(r.found, source.Statement{From: i, First: value, Last: next - 1, Place: source.Bare, IsCompound: r.startsBlock(value)})
		}
		if i = max(next, value); r.At(i) == "," {
			i++
		}
	}
}

// armEnd allows for the commas of `f::<A, B>()`, and for a block that no comma follows.
func (r *reader) armEnd(value, end int) int {
	if r.startsBlock(value) {
		if next := r.end(value, end); next < end {
			return next
		}
	}
	next := r.Find(", ::", value, end)
	for next < end && r.At(next) == "::" {
		if next++; r.At(next) == "<" {
			next = r.Find("(", next, end)
		}
		next = r.Find(", ::", next, end)
	}
	return next
}
