package python

import (
	"fmt"
	"strconv"

	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
)

// otherValue keeps the type of a plain value, so that only a test which looks at the value notices.
const otherValue = `(lambda v: not v if v is None or isinstance(v, bool) else v + 1 if isinstance(v, (int, float)) else ` +
	`v + "x" if isinstance(v, str) else v[:-1] or type(v)([0]) if type(v) in (list, tuple, bytes) else ` +
	`({} if v else {0: 0}) if type(v) is dict else None)((%s))`

func dialect() rewrite.Dialect {
	return rewrite.Dialect{
		Mark: func(folder string, _, n int) string {
			// Tests replace open and os, and seldom what lies below them.
			return fmt.Sprintf(`("_flow%d" in globals() or globals().update(_flow%[1]d=__import__("_io").FileIO(%s, "w").close()))`,
				n, strconv.Quote(folder+"/"+strconv.Itoa(n)))
		},
		Put: put, Not: "not (%s)", Never: "pass",
		Otherwise: func(*source.File, source.Definition) string { return otherValue },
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
