package node

import (
	"fmt"
	"strings"

	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
)

// These are at once JavaScript, and TypeScript that checks.
const (
	marker = "\n// @ts-ignore\nfunction flowRan%[1]d(n = 0) { flowRan%[1]d[n] ||= " +
		`(globalThis.process.getBuiltinModule("fs").writeFileSync(%[2]q + "/" + n, ""), 1) }` + "\n"
	// otherValue keeps the type of a plain value, so that only a test which looks at the value notices. It takes a number, a text and inputs.
	otherValue = `Function("v", "...inputs", "return typeof v == 'boolean' ? !v : typeof v == 'number' ? %s : typeof v == 'string' ? %s : ` +
		`Array.isArray(v) ? (v.length ? [] : [0]) : v == null ? true : null")((%%s), %s)`
)

func otherwise(f *source.File, function source.Definition) []string {
	return []string{
		fmt.Sprintf(otherValue, "v + 1", "v == 'x' ? 'y' : 'x'", ""),
		fmt.Sprintf(otherValue, "-1 - v * 100", "v + inputs", strings.Join(rewrite.Inputs(f, function), ", ")),
		fmt.Sprintf(otherValue, "v * 100 + 100", "v.repeat(100)", ""),
	}
}

func dialect() rewrite.Dialect {
	return rewrite.Dialect{
		Mark: func(_ string, id, n int) string { return fmt.Sprintf("flowRan%d(%d)", id, n) },
		Support: func(f *source.File, folder string, id, _ int) []rewrite.Edit {
			return []rewrite.Edit{rewrite.Insert(len(f.Text), fmt.Sprintf(marker, id, folder))}
		},
		Quiet: func(f *source.File) rewrite.Edit {
			start := 0
			if strings.HasPrefix(f.Text, "#!") {
				start = source.Through(f.Text, 0, "\n")
			}
			return rewrite.Insert(start, "/* eslint-disable */ ")
		},
		Not: "!(%s)", Never: "{ if (1 < 0) { %s } }",
		Otherwise: otherwise,
		Leave:     func(*source.File, source.Definition) string { return `if (1 > 0) return Function("")();` },
	}
}
