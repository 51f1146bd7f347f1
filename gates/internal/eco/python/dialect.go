package python

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
)

// otherValue keeps the type of a plain value, so that only a test which looks at the value notices. It takes a number and a text.
const otherValue = `(lambda _v: not _v if _v is None or isinstance(_v, bool) else %s if isinstance(_v, (int, float)) else ` +
	`%s if isinstance(_v, str) else type(_v)([] if _v else [0]) if type(_v) in (list, tuple, bytes, set) else ` +
	`({} if _v else {0: 0}) if type(_v) is dict else None)((%%s))`

func otherwise(f *source.File, function source.Definition) []string {
	return []string{
		fmt.Sprintf(otherValue, "_v + 1", `"y" if _v == "x" else "x"`),
		fmt.Sprintf(otherValue, "-1 - _v * 100", "_v + repr(["+strings.Join(rewrite.Inputs(f, function), ", ")+"])"),
		fmt.Sprintf(otherValue, "_v * 100 + 100", "_v * 100"),
	}
}

func dialect() rewrite.Dialect {
	return rewrite.Dialect{
		Mark: func(folder string, _, n int) string {
			// Tests replace open and os, and seldom what lies below them.
			return fmt.Sprintf(`("_flow%d" in globals() or globals().update(_flow%[1]d=__import__("_io").FileIO(%s, "w").close()))`,
				n, strconv.Quote(folder+"/"+strconv.Itoa(n)))
		},
		Put: put, Not: "not (%s)", Never: "pass",
		Otherwise: otherwise,
		Leave:     func(*source.File, source.Definition) string { return "return" },
	}
}

func put(f *source.File, s source.Statement, mark string) (before, after rewrite.Edit) {
	start := f.Tokens[s.First].Start
	switch {
	case s.Place == source.Bare:
		return rewrite.Insert(f.Tokens[s.First].End, " ["+mark+", ("), rewrite.Insert(f.Tokens[s.Last].Start, ")][1]")
	case s.IsCompound:
		return rewrite.Insert(start, mark+"\n"+f.Text[start-f.Column(s.First)+1:start]), after
	}
	return rewrite.Insert(start, mark+"; "), after
}
