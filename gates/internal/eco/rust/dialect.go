package rust

import (
	"fmt"

	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
)

var plainTypes = rewrite.Words{Truths: "bool", Texts: "String", OtherText: `{ drop::<String>(%s); String::from("x") }`,
	Numbers: "i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize"}

// mark names std itself, which a crate may have left out.
const mark = `{ #[allow(warnings)] extern crate std as flow_std; #[allow(warnings)] static SEEN: flow_std::sync::Once = flow_std::sync::Once::new(); ` +
	`SEEN.call_once(|| { drop(flow_std::fs::File::create(r#"%s/%d"#)); }); }`

func dialect() rewrite.Dialect {
	return rewrite.Dialect{
		Mark: func(folder string, _, n int) string { return fmt.Sprintf(mark, folder, n) },
		Not:  "!(%s)", Never: "if false { %s }", IsCompiled: true,
		Otherwise: func(f *source.File, function source.Definition) []string {
			switch result := resultOf(f, function); {
			case f.Is(result, "f32 f64"):
				return []string{"(%s) + 1.0", "-1.0 - (%s) * 100.0", "(%s) * 100.0 + 100.0"}
			case f.At(result) == "Option":
				return []string{"(%s).filter(|_| false)"}
			default:
				return plainTypes.Otherwise(f, result, function)
			}
		},
		Leave: func(f *source.File, function source.Definition) string {
			if result := resultOf(f, function); f.At(result) == "Result" || f.At(result+2) == "Result" {
				return "if true { return Ok(Default::default()); }"
			}
			return "if true { return Default::default(); }"
		},
	}
}

// resultOf is the first token of a function's result type, or its brace.
func resultOf(f *source.File, function source.Definition) int {
	if function.Name == "" {
		return -1
	}
	body := f.Index(function.Body[0].Start)
	return min(f.Find("->", rewrite.NameOf(f, function), body)+1, body)
}
