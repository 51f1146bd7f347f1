package cmake

import (
	"strings"

	"github.com/flow/flow/gates/internal/source"
)

func statements(f *source.File) []source.Statement {
	grammar := source.Typed()
	grammar.Passes, grammar.JumpsToLabels = passesCompileTime, true
	return grammar.Statements(f)
}

// passesCompileTime steps over a line for the preprocessor, and over a function that the compiler may run.
func passesCompileTime(f *source.File, i int) int {
	switch {
	case f.At(i) == "#" && f.StartsLine(i):
		end := source.Through(f.Text, f.Tokens[i].Start, "\n")
		for strings.HasSuffix(strings.TrimRight(f.Text[:end], "\r\n"), `\`) && end < len(f.Text) {
			end = source.Through(f.Text, end, "\n")
		}
		return f.Index(end) - 1
	case f.Is(i, "constexpr consteval") && f.At(i-1) != "if":
		return f.Skip(f.Find("{ ;", i, len(f.Tokens)))
	}
	return -1
}
