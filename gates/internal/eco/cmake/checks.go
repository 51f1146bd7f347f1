package cmake

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
)

func checks() change.Checks {
	const testCommand = `(?i)\b(?:add_test|set_tests_properties|set_property\s*\(\s*TEST\b)(?:[^()]*\()?[^()]*\)`
	// The preprocessor reads by lines and may quote its input, and a raw string picks its own delimiter.
	layout := source.Layout{Verbatim: source.Matching(`#(?:\\\r?\n|.)*|(?:u8|[LuU])?R"(?s:.*)`)}
	return change.Checks{
		Languages: []*source.Language{source.Curly(".c .h .cc .cpp .cxx .hpp", layout)},
		Mixed:     map[string]setting.Splitter{"CMakeLists.txt": setting.Matching(testCommand, `(?i)\b(?:DISABLED|WILL_FAIL|SKIP_\w+)\b`)},
		Patterns: map[change.Pattern]string{
			change.TestName:    `(?:test[-_].*|.*_unittest)\.(?:c|cc|cpp)`,
			change.Framework:   `gtest\.h|catch2?[/.]|doctest\.h`,
			change.Suppression: `//\s*NOLINT.*`,
			change.Directive:   `//.*\\\s*$`,
		},
	}
}
