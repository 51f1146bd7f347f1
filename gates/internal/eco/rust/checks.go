package rust

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
)

func checks() change.Checks {
	const checkKeys = `(?:workspace\.)?lints(?:\.\w+)?|test|profile\.test|package\.autotests|workspace\.default-members|` +
		`(?:lib|bin|example)\.(?:test|doctest|harness)`
	return change.Checks{
		Languages: []*source.Language{language()},
		Runners:   []string{"cargo"},
		Mixed:     map[string]setting.Splitter{"Cargo.toml": setting.ByKeys("Cargo.toml", checkKeys)},
		Examples: map[string]setting.Pieces{".rs": setting.Examples(
			"(?m)^[ \t]*//[/!] ?```.*\n(?:[ \t]*//[/!].*\n)*?[ \t]*//[/!] ?```[ \t\r]*\n",
			`(?m)^[ \t]*[a-z][^/\n]*?\b(?:fn|struct|enum|trait|mod|type) (\w+)|^[ \t]*fn (\w+)`, true)},
		Readers: map[string][]string{"clippy": {"clippy"}, "rustfmt": {"fmt"}, "lints": {"cargo"}},
		Patterns: map[change.Pattern]string{
			change.TestName:    `(?:tests?|.*_tests)\.rs`,
			change.SettingName: `\.?(?:clippy|rustfmt|nextest)\.toml`,
			change.SettingPath: `(?:^|/)\.cargo/config(?:\.toml)?$`,
			change.Suppression: `#!?\[(?:allow|expect)\(.*?\)\]`,
			change.Blanket:     `#!\[|#\[allow\((?:warnings|clippy::all)\)`,
			change.Directive:   `//[/!] *[^\sA-Z]`,
			change.TestAware:   `cfg!\(test\)|cfg\(not\(test\)\)`,
			change.Placeholder: `todo !|unimplemented !`,
			change.Failure:     `panic !|return (?:\S+ ){0,3}Err`,
		},
	}
}
