package golang

import (
	"fmt"

	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/lists"
)

var plainTypes = rewrite.Words{Truths: "bool", Texts: "string", OtherText: `(%s)[:0] + "x"`,
	Numbers: "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64 byte rune Duration"}

const marker = `
var flowSeen%[1]d [%[2]d]flowsync.Once

func flowRan%[1]d(n int, name string) {
	flowSeen%[1]d[n].Do(func() { _ = flowos.WriteFile(%[3]q+"/"+name, nil, 0o600) })
}
`

func dialect() rewrite.Dialect {
	return rewrite.Dialect{
		Mark: func(_ string, id, n int) string { return fmt.Sprintf(`flowRan%d(%d, "%[2]d")`, id, n) },
		Support: func(f *source.File, folder string, id, end int) []rewrite.Edit {
			return []rewrite.Edit{
				rewrite.Insert(f.Tokens[f.Find("package", 0, len(f.Tokens)-2)+1].End, `; import (flowos "os"; flowsync "sync")`),
				rewrite.Insert(len(f.Text), fmt.Sprintf(marker, id, end, folder)),
			}
		},
		Not: "!(%s)", Never: "if false { %s }", Otherwise: otherwise, IsCompiled: true,
		// After a recovery, a function gives the zero values of whatever its results are.
		Leave: func(*source.File, source.Definition) string {
			return "defer func() { _ = recover() }(); if true { panic(0) };"
		},
	}
}

// otherwise changes the first result, if it is the only one or only an error follows.
func otherwise(f *source.File, function source.Definition) []string {
	if function.Name == "" {
		return nil
	}
	switch last := f.Index(function.Body[0].Start) - 1; {
	case f.Is(last-1, ") ."):
		return plainTypes.Otherwise(f, last, function)
	case f.At(last-1) == "error" && f.At(last-4) == "(" && f.At(last-5) == ")":
		return lists.Map(plainTypes.Otherwise(f, last-3, function), func(other string) string {
			return fmt.Sprintf("func(v %[1]s, err error) (%[1]s, error) { return %s, err }(%%s)", f.At(last-3), fmt.Sprintf(other, "v"))
		})
	}
	return nil
}
