package detect

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

var (
	cargoWorkspace = lazy.Regexp(`(?m)^\s*\[workspace[.\]]`)
	cargoExclude   = lazy.Regexp(`(?ms)^\s*\[workspace\][^\n]*\n(?:\s*(?:[^\[\s][^\n]*)?\n)*?\s*exclude\s*=\s*\[(.*?)\]`)
	deniesWarnings = lazy.Regexp(`(?:-D ?|--deny[ =])(?:warnings|clippy::all)`)
)

// inCargoWorkspace reports whether a workspace further up runs a crate's checks.
func (r *repo) inCargoWorkspace(dir string) bool {
	for _, parent := range upwards(dir)[1:] {
		text := r.text(path.Join(parent, "Cargo.toml"))
		if !cargoWorkspace().MatchString(text) {
			continue
		}
		match := cargoExclude().FindStringSubmatch(text)
		return match == nil || !slices.ContainsFunc(quotedText().FindAllString(match[1], -1), func(excluded string) bool {
			return within(path.Join(parent, strings.Trim(excluded, `"'`)), dir)
		})
	}
	return false
}

func (d *detector) rust(dir string) {
	manifest := d.first(dir, "Cargo.toml")
	if manifest == "" {
		return
	}
	scope := ""
	if cargoWorkspace().MatchString(d.text(manifest)) {
		// With a root package, cargo would otherwise leave the members out.
		scope = " --workspace"
	} else if d.inCargoWorkspace(dir) {
		return
	}
	add := func(kind, label, run string, verbs ...string) {
		whole := func(s step) bool {
			return s.has("--workspace", "--all") || flagValue(s.args, "-p", "--package") == "" && (scope == "" || !strings.Contains(d.text(manifest), "[package]"))
		}
		if !d.runs(func(s step) bool { return s.dir == dir && s.does("cargo", verbs...) && whole(s) }) {
			d.add(candidate{Gate: config.Gate{Kind: kind, Dir: dir, Run: run, Source: manifest}, label: label})
		}
	}
	add(config.KindBuild, "cargo", "cargo build"+scope, "build")
	ci := d.ciText()
	asked := strings.Contains(ci, "clippy") || strings.Contains(d.text(manifest), "lints.clippy") || d.nearest(dir, "clippy.toml", ".clippy.toml") != ""
	switch {
	case !hasClippy():
		if asked && !d.runs(func(s step) bool { return s.does("cargo", "clippy") }) {
			d.note("%s: clippy is configured but not installed, so it is not run.", manifest)
		}
	case strings.Contains(ci, "clippy") && deniesWarnings().MatchString(ci):
		add(config.KindLint, "clippy", "cargo clippy"+scope+" -- -D warnings", "clippy")
	default:
		// Only clippy's correctness lints and the project's own denials fail this.
		add(config.KindLint, "clippy", "cargo clippy"+scope, "clippy")
	}
	add(config.KindTest, "cargo", "cargo test"+scope+" --no-fail-fast", "test", "nextest")
}

// hasClippy sees through rustup's proxy, which is there even when the component is not.
func hasClippy() bool {
	program := which("cargo-clippy")
	if _, err := os.Stat(filepath.Join(filepath.Dir(program), "rustup")); program == "" || err != nil {
		return program != ""
	}
	home, _ := os.UserHomeDir()
	toolchains := filepath.Join(cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")), "toolchains")
	found, _ := filepath.Glob(filepath.Join(toolchains, "*", "bin", "cargo-clippy*"))
	return len(found) > 0
}
