// Package source reads just enough of a language to find its tests and functions, and to tell a change of
// layout from a change of meaning. It never fails: text that it cannot follow gives fewer definitions.
package source

import (
	"path"
	"slices"
	"strings"
)

// A Language says how to read one syntax.
type Language struct {
	Extensions []string
	// Comments are what opens one. All but "/*" end with the line.
	Comments     []string
	TripleQuotes bool
	// Scan reads a token of the language's own at the start of rest, such as a raw string. It gives length 0 for any other.
	Scan func(f *File, rest string) (kind Kind, length int)
	// Outline lists the functions and tests, and InlineTests the byte ranges that exist only for tests.
	Outline     func(f *File) []Definition
	InlineTests func(f *File) [][2]int
	// Statements lists what can run, and the declarations within it, in any order.
	Statements func(f *File) []Statement
	// IsDoc finds a string that only documents, though a program can read it.
	IsDoc func(f *File, i int) bool
	Layout
}

// Unknown reads the words and strings of any file.
var Unknown = &Language{Comments: []string{"#"}}

// Of picks a file's language by its extension.
func Of(languages []*Language, file string) *Language {
	extension := strings.ToLower(path.Ext(file))
	for _, language := range languages {
		if slices.Contains(language.Extensions, extension) {
			return language
		}
	}
	return Unknown
}

// Curly is a language with C's comments and braces.
func Curly(extensions string, layout Layout) *Language {
	return &Language{Extensions: strings.Fields(extensions), Comments: []string{"//", "/*"}, TripleQuotes: true,
		Outline: FindEach(CurlyFunction, TitledCall), Layout: layout}
}
