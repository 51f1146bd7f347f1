package rust

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

var deniesWarnings = lazy.Regexp(`(?:-D ?|--deny[ =])(?:warnings|clippy::all)`)

// A cargoManifest is the part of Cargo.toml that decides the gates.
type cargoManifest struct {
	Package   *struct{}
	Lints     struct{ Clippy *struct{} }
	Workspace *struct {
		Exclude []string
		Lints   struct{ Clippy *struct{} }
	}
}

// inWorkspace reports whether a workspace further up runs a crate's checks.
func inWorkspace(r *detect.Repo, dir string) bool {
	for _, parent := range detect.Upwards(dir)[1:] {
		if workspace := detect.TOML[cargoManifest](r, path.Join(parent, "Cargo.toml")).Workspace; workspace != nil {
			return !slices.ContainsFunc(workspace.Exclude, func(excluded string) bool { return detect.Within(path.Join(parent, excluded), dir) })
		}
	}
	return false
}

func addGates(d *detect.Detector, dir string) {
	manifest := d.First(dir, "Cargo.toml")
	if manifest == "" {
		return
	}
	scope, crate := "", detect.TOML[cargoManifest](d.Repo, manifest)
	if crate.Workspace != nil {
		// With a root package, cargo would otherwise leave the members out.
		scope = " --workspace"
	} else if inWorkspace(d.Repo, dir) {
		return
	}
	add := func(kind, label, run string, verbs shell.Words) {
		whole := func(s shell.Command) bool {
			return s.Has("--workspace --all") || s.Value("-p --package") == "" && (scope == "" || crate.Package == nil)
		}
		if !d.Runs(func(s shell.Command) bool { return s.Dir == dir && s.Calls("cargo", verbs) && whole(s) }) {
			d.Add(detect.Candidate{Gate: config.Gate{Kind: kind, Dir: dir, Run: run, Source: manifest}, Label: label})
		}
	}
	add(config.KindBuild, "cargo", "cargo build"+scope, "build")
	ci := d.CIText()
	hasLints := crate.Lints.Clippy != nil || crate.Workspace != nil && crate.Workspace.Lints.Clippy != nil
	asked := strings.Contains(ci, "clippy") || hasLints || d.Nearest(dir, "clippy.toml", ".clippy.toml") != ""
	// By default, only clippy's correctness lints and the project's own denials fail it.
	clippy := "cargo clippy" + scope
	if strings.Contains(ci, "clippy") && deniesWarnings().MatchString(ci) {
		clippy += " -- -D warnings"
	}
	if hasClippy() {
		add(config.KindLint, "clippy", clippy, "clippy")
	} else if asked && !d.Runs(func(s shell.Command) bool { return s.Calls("cargo", "clippy") }) {
		d.Note("%s: clippy is configured but not installed, so it is not run.", manifest)
	}
	add(config.KindTest, "cargo", "cargo test"+scope+" --no-fail-fast", "test nextest")
}

// hasClippy sees through rustup's proxy, which is there even when the component is not.
func hasClippy() bool {
	program := detect.Which("cargo-clippy")
	if _, err := os.Stat(filepath.Join(filepath.Dir(program), "rustup")); program == "" || err != nil {
		return program != ""
	}
	home, _ := os.UserHomeDir()
	toolchains := filepath.Join(cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")), "toolchains")
	found, _ := filepath.Glob(filepath.Join(toolchains, "*", "bin", "cargo-clippy*"))
	return len(found) > 0
}
