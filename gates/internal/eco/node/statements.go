package node

import "github.com/flow/flow/gates/internal/source"

func statements(f *source.File) []source.Statement {
	return source.Grammar{IsScript: true, OpensBody: opensBody, Declares: declares, EndsBefore: endsBefore, Passes: passesType}.Statements(f)
}

// keywordOf steps over what may stand before a declaration.
func keywordOf(f *source.File, i int) int {
	for f.Is(i, "export default abstract async") || f.At(i) == "@" {
		if f.At(i) == "@" {
			for i++; f.Is(i+1, ". (") || f.At(i) == "."; {
				i = f.Skip(i + 1)
			}
		}
		i++
	}
	return i
}

func opensBody(f *source.File, i int) bool {
	if f.Is(i-1, "=> static") || f.Is(i-2, "namespace module") {
		return true
	} else if f.Is(i-1, ": | & < , = ( [ ? { return extends is as satisfies") {
		return false
	}
	// A return type may stand between the parameters and the body.
	closer := i - 1
	for steps := 0; closer > 0 && steps < 60 && (f.At(closer) != ")" || closer < i-1 && f.At(closer+1) != ":"); steps++ {
		if f.Is(closer, "; = { ( class return export import const let var enum interface") {
			return false
		} else if f.Is(closer, ") ] }") {
			closer = f.Enclosing(closer)
		}
		closer--
	}
	return f.At(closer) == ")" && f.At(f.Enclosing(closer)-2) != "extends"
}

func declares(f *source.File, first, last int) bool {
	i := keywordOf(f, first)
	value := f.Find("=", i, last+1) + 1
	if f.At(value) == "async" {
		value++
	}
	isFunction := value <= last && (f.Is(value, "function class <") || f.Is(f.Skip(value)+1, "=> :"))
	switch {
	case f.Is(i, "function class namespace"), i > first && f.Is(i, "{ *") && f.At(i-1) == "export":
		return true
	case f.At(i) == "import":
		return !f.Is(i+1, "( .")
	case f.Is(i, "const let var"):
		return value > last || isFunction || f.At(value) == "require"
	case isFunction && f.Enclosing(first) < 0:
		return true
	}
	return f.At(first) == `"use strict"` || f.At(first) == `"use client"` || f.At(first) == `"use server"`
}

// passesType steps over a shebang, and over what only TypeScript's checker reads.
func passesType(f *source.File, first int) int {
	i := first
	if f.At(i) == "export" {
		i++
	}
	isNamed := i+1 < len(f.Tokens) && f.Tokens[i+1].Kind == source.Word && f.StartsLine(first)
	isType := isNamed && (f.Is(i, "interface declare enum") || f.At(i+1) == "enum" || f.At(i) == "type" && f.Is(i+2, "= <"))
	if first == 0 && f.At(0) == "#" {
		return f.Index(source.Through(f.Text, 0, "\n")) - 1
	} else if !isType {
		return -1
	}
	last := i + 1
	for last+1 < len(f.Tokens) && f.At(last) != ";" && f.At(last+1) != "}" && (last == i+1 || !endsBefore(f, first, last+1)) {
		last = f.Skip(last + 1)
	}
	return last
}

// endsBefore follows the rules by which a semicolon is inserted.
func endsBefore(f *source.File, first, i int) bool {
	previous, token := f.Tokens[i-1], f.Tokens[i]
	if keyword := keywordOf(f, first); i <= keyword {
		return false
	} else if f.Is(keyword, "function class namespace") && previous.Text == "}" && f.At(i) != "{" && !f.Is(f.Enclosing(i-1)-1, ": | & < , extends") {
		return true
	}
	if !f.StartsLine(i) || f.Is(i-1, "await new typeof void extends implements as satisfies in of instanceof const let var") && f.At(i-2) != "." &&
		!f.Is(i-2, "as : =>") {
		return false
	}
	endsOperand := previous.Kind != source.Symbol || f.Is(i-1, ") ] } !") || f.Is(i-1, "+ -") && f.At(i-2) == previous.Text
	starts := token.Kind != source.Symbol && f.Text[token.Start] != '`' && !f.Is(i, "in instanceof as satisfies extends implements") ||
		f.At(i) == "@" || f.Is(i, "+ -") && f.At(i+1) == token.Text
	return endsOperand && starts || f.Is(i-1, "return break continue") ||
		previous.Text == ">" && f.Is(i, "const let var return if for while function class export import throw try switch type interface")
}
