package cmake

import (
	"fmt"
	"strings"

	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
)

var plainTypes = rewrite.Words{Truths: "bool _Bool", Texts: "string", OtherText: `std::string(%s).substr(0, 0) + "x"`,
	Numbers: "int long short unsigned float double size_t ssize_t int32_t int64_t uint32_t uint64_t"}

// prelude is C89 and C++ for gcc and clang. It includes nothing, since the file may set macros before its first header.
const prelude = `#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wredundant-decls"
#ifndef __cplusplus
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#endif
#pragma GCC diagnostic ignored "-Wmisleading-indentation"
#pragma GCC diagnostic ignored "-Wunused-value"
#ifndef FLOW_RAN_%[1]d
#define FLOW_TEXT(x) #x
#define FLOW_NAME(prefix, name) FLOW_TEXT(prefix) name
extern int flow_creat(const char *, unsigned) __asm__(FLOW_NAME(__USER_LABEL_PREFIX__, "creat"));
extern int flow_close(int) __asm__(FLOW_NAME(__USER_LABEL_PREFIX__, "close"));
__attribute__((weak)) char flow_seen_%[1]d[%[2]d] = {0};
#define FLOW_RAN_%[1]d(n) (flow_seen_%[1]d[n] || (flow_seen_%[1]d[n] = 1, flow_close(flow_creat(%[3]q "/" #n, 0600))))
#endif
#line 1
`

func dialect() rewrite.Dialect {
	return rewrite.Dialect{
		Mark: func(_ string, id, n int) string { return fmt.Sprintf("FLOW_RAN_%d(%d)", id, n) },
		Support: func(f *source.File, folder string, id, end int) []rewrite.Edit {
			return []rewrite.Edit{rewrite.Insert(len(f.Text)-len(strings.TrimPrefix(f.Text, "\ufeff")), fmt.Sprintf(prelude, id, end, folder))}
		},
		Not: "!(%s)", Never: "{ if (0) { %s } }", IsCompiled: true,
		Otherwise: func(f *source.File, function source.Definition) []string {
			return plainTypes.Otherwise(f, resultOf(f, function), function)
		},
		Leave: func(f *source.File, function source.Definition) string {
			switch result := resultOf(f, function); {
			case f.At(result) == "void":
				return "if (1) { return; }"
			case f.Is(result, "* "+plainTypes.Truths+" "+plainTypes.Numbers):
				return "if (1) { return 0; }"
			}
			return "if (1) { return {}; }"
		},
	}
}

// resultOf is the last token of a function's result type.
func resultOf(f *source.File, function source.Definition) int {
	if function.Name == "" {
		return -1
	}
	name := rewrite.NameOf(f, function)
	for f.At(name-1) == "::" {
		name -= 2
	}
	return name - 1
}
