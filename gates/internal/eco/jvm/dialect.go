package jvm

import (
	"fmt"

	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
)

var plainTypes = rewrite.Words{Truths: "boolean Boolean", Texts: "String", OtherText: `(%s).substring(0, 0) + "x"`,
	Numbers: "int long float double Integer Long Float Double"}

const marker = `
final class FlowRan%[1]d {
  private static final boolean[] SEEN = new boolean[%[2]d];
  private FlowRan%[1]d() {}
  static void at(int n) {
    if (SEEN[n]) { return; }
    SEEN[n] = true;
    try { new java.io.FileOutputStream(%[3]q + "/" + n).close(); } catch (java.io.IOException e) { throw new java.lang.IllegalStateException(e); }
  }
}
`

func dialect() rewrite.Dialect {
	resultOf := func(f *source.File, function source.Definition) int {
		if function.Name == "" {
			return -1
		}
		return rewrite.NameOf(f, function) - 1
	}
	return rewrite.Dialect{
		Mark: func(_ string, id, n int) string { return fmt.Sprintf("FlowRan%d.at(%d)", id, n) },
		Support: func(f *source.File, folder string, id, end int) []rewrite.Edit {
			return []rewrite.Edit{rewrite.Insert(len(f.Text), fmt.Sprintf(marker, id, end, folder))}
		},
		Not: "!(%s)", Never: "{ if (false) { %s } }", IsCompiled: true,
		Otherwise: func(f *source.File, function source.Definition) []string {
			return plainTypes.Otherwise(f, resultOf(f, function), function)
		},
		Leave: func(f *source.File, function source.Definition) string {
			value := "null"
			switch result := resultOf(f, function); {
			case f.Is(result, "void public protected private"):
				value = ""
			case f.At(result) == "boolean":
				value = "false"
			case f.Is(result, "int long float double short byte char"):
				value = "0"
			}
			return "if (true) { return " + value + "; }"
		},
	}
}
