// Package rust is what flow knows of Rust and Cargo.
package rust

import (
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/gates/internal/setting"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/internal/shell"
)

// Ecosystem describes Rust.
func Ecosystem() eco.Ecosystem {
	return eco.Ecosystem{
		Name:    "Rust",
		Checks:  checks(),
		Dialect: dialect(),
		Tools:   tools,
		Detect:  detect.Ecosystem{Manifests: []string{"Cargo.toml"}, Gates: addGates},
		Results: results.Ecosystem{Adjust: adjust, Narrow: narrow, Formats: formats, Findings: findings, CannotRun: cannotRun},
		Footprint: eco.Footprint{
			Downloads:    "$CARGO_HOME/registry|~/.cargo/registry $CARGO_HOME/git|~/.cargo/git $CARGO_HOME/.package-cache|~/.cargo/.package-cache",
			HomeSettings: ".rustup/settings.toml .rustup/toolchains/*/bin .cargo/config*",
			Inherited:    "Cargo.toml Cargo.lock .cargo/config.toml rust-toolchain rust-toolchain.toml rustfmt.toml clippy.toml",
			Byproducts:   "Cargo.lock **/target/{debug,tmp,CACHEDIR.TAG,.rustc_info.json}", Locks: "Cargo.lock",
			PickedUp: "./.cargo/config{,.toml}", Caches: "target",
			WarmCaches:    "target/debug target/release target/*/debug target/*/release target/CACHEDIR.TAG target/.rustc_info.json",
			PathManifests: "Cargo.toml", SelfBuilding: "cargo", CacheEnv: cacheEnv,
		},
	}
}

var tools = shell.Tools{
	{Programs: "cargo", Verbs: "test", Does: shell.Test | shell.Compiles | shell.Spoken | shell.SplitsUnitTests, Covers: "nextest cargo_nextest"},
	{Programs: "cargo", Verbs: "nextest", Does: shell.Test | shell.Spoken, Called: "nextest"},
	{Programs: "cargo", Verbs: "llvm-cov", Does: shell.Test},
	{Programs: "cargo", Verbs: "build check", Does: shell.Build | shell.Compiles | shell.Spoken},
	{Programs: "cargo", Verbs: "clippy", Does: shell.Lint | shell.Compiles | shell.OnlyWarns, Called: "clippy"},
	{Programs: "cargo", Verbs: "fmt", Does: shell.Format | shell.Spoken, Covers: "rustfmt"},
	{Programs: "rustfmt", Does: shell.Format | shell.Spoken, Covers: "cargo_fmt"},
	{Programs: "cargo", Verbs: "fmt fix", Without: shell.CheckFlags, Does: shell.Rewrites},
	{Programs: "rustfmt", Without: shell.CheckFlags, Does: shell.Rewrites},
	{Programs: "cargo", Verbs: "watch", Does: shell.Watches},
	{Programs: "cargo-watch bacon", Does: shell.Watches},
	{Programs: "cargo rustup", Verbs: shell.InstallVerbs, Does: shell.Installs},
	{Programs: "cargo", Verbs: "publish", Does: shell.ReachesOut},
}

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
			change.Placeholder: `todo !`,
			change.Failure:     `(?:todo|unimplemented|panic|(?:anyhow :: )?bail) !|(?:return )?Err`,
			change.Refusal:     `panic !`,
		},
	}
}
