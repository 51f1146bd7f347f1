package rust

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/shell"
)

// cacheEnv makes up for how Cargo tells that a crate is built: by its path within the workspace, and by modification times.
// So a target folder serves one checkout's build to another, and an old build to a source whose time went back.
func cacheEnv(p *eco.Place) ([]string, error) {
	crates := p.Files(func(name string) bool { return name == "Cargo.toml" })
	if len(crates) == 0 {
		return nil, nil
	}
	for i, manifest := range crates {
		crates[i] = filepath.Dir(manifest)
	}
	if p.IsCopy() {
		return inCopy(p, crates)
	}
	return inWorkTree(p, crates)
}

func inCopy(p *eco.Place, crates []string) (env []string, err error) {
	own := p.Own("cargo")
	folders := []string{own}
	// A folder in the tree keeps its place there, since a gate may run ./target/debug/x.
	move := func(variable, folder string) {
		if name, inside := disk.Inside(p.WorkTree, folder); inside && !isIn(p.Root, folder) {
			folder = filepath.Join(p.Root, name)
			env = append(env, variable+"="+folder)
		}
		if target := resolved(folder); !isIn(p.Root, target) && !isIn(p.Caches, target) {
			env = append(env, variable+"="+own)
			return
		}
		keepWarm(folder, own+"-"+digest(folder))
		folders = append(folders, folder)
	}
	for _, s := range settingsOf(p, crates) {
		if move("CARGO_TARGET_DIR", s.TargetDir); s.BuildDir != "" {
			move("CARGO_BUILD_BUILD_DIR", s.BuildDir)
		}
		// Its server would do the copy's work in the user's cache.
		if strings.Contains(s.RustcWrapper, "sccache") {
			env = append(env, "RUSTC_WRAPPER=")
		}
	}
	if namesFolder(p) {
		env = append(env, "CARGO_BUILD_BUILD_DIR="+own)
	}
	return slices.Compact(env), forget(staleUnits(p, crates, folders))
}

// keepWarm links a folder that would be cleaned away with each tree to one that stays. If it cannot, the build is only slower.
func keepWarm(folder, kept string) {
	if filepath.Base(folder) != "target" && os.MkdirAll(kept, 0o700) == nil && os.MkdirAll(filepath.Dir(folder), 0o755) == nil {
		_ = os.Symlink(kept, folder)
	}
}

const folderVariables shell.Words = "CARGO_TARGET_DIR CARGO_BUILD_TARGET_DIR CARGO_BUILD_BUILD_DIR"

func inWorkTree(p *eco.Place, crates []string) ([]string, error) {
	var folders []string
	// A full path in a variable serves other checkouts too, even if it leads into this one.
	shared := namesFolder(p) || slices.ContainsFunc(folderVariables.List(), func(name string) bool { return filepath.IsAbs(p.Getenv(name)) })
	wrapped := false
	for _, s := range settingsOf(p, crates) {
		folder := resolved(cmp.Or(s.BuildDir, s.TargetDir))
		shared, wrapped = shared || !isIn(p.Root, folder), wrapped || s.WorkspaceWrapper != ""
		if above, _, hashed := strings.Cut(folder, "{workspace-path-hash}"); hashed {
			folders = append(folders, glob(above, "*/*")...)
		}
		folders = append(folders, folder)
	}
	stale := staleUnits(p, crates, folders)
	if len(stale) == 0 && !shared {
		return nil, nil
	}
	var newest time.Time
	for _, u := range stale {
		if wrapped = wrapped || !u.isMember; u.changed.After(newest) {
			newest = u.changed
		}
	}
	// The path of this wrapper goes into the names of what the workspace's own crates build to. A new one therefore
	// builds them afresh, beside the user's builds and on the same dependencies. Clippy sets a wrapper of its own.
	if program, err := exec.LookPath("env"); err == nil && !wrapped && runtime.GOOS != "windows" && !strings.Contains(p.Scripts, "clippy") {
		wrapper := filepath.Join(p.Own("rustc"), digest(newest.UTC().String()), "env")
		if err := errors.Join(os.MkdirAll(filepath.Dir(wrapper), 0o700), os.Symlink(program, wrapper)); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		return []string{"RUSTC_WORKSPACE_WRAPPER=" + wrapper}, nil
	}
	env := []string{"CARGO_BUILD_BUILD_DIR=" + p.Own("cargo")}
	if !strings.Contains(p.Scripts, "target/") {
		env = append(env, "CARGO_TARGET_DIR="+p.Own("cargo"))
	}
	return env, forget(staleUnits(p, crates, []string{p.Own("cargo")}))
}

// namesFolder reports whether the gate's own commands choose a target folder, which may be anywhere.
func namesFolder(p *eco.Place) bool {
	return results.ContainsAny(p.Scripts, "target-dir", "TARGET_DIR=", "TARGET_DIR =", "TARGET_DIR :=", "TARGET_DIR ?=")
}

func isIn(folder, file string) bool {
	_, inside := disk.Inside(folder, file)
	return inside
}

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

func digest(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

// buildSettings are the part of Cargo's configuration that says where and how it builds.
type buildSettings struct {
	TargetDir        string `toml:"target-dir"`
	BuildDir         string `toml:"build-dir"`
	RustcWrapper     string `toml:"rustc-wrapper"`
	WorkspaceWrapper string `toml:"rustc-workspace-wrapper"`
}

// settingsOf gives the settings for a cargo that starts in each crate, and then in the gate's folder.
func settingsOf(p *eco.Place, crates []string) (all []buildSettings) {
	home, _ := os.UserHomeDir()
	cargoHome, start := cmp.Or(p.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo")), filepath.Join(p.Root, p.Dir())
	fromEnv := buildSettings{
		TargetDir: cmp.Or(p.Getenv("CARGO_TARGET_DIR"), p.Getenv("CARGO_BUILD_TARGET_DIR")), BuildDir: p.Getenv("CARGO_BUILD_BUILD_DIR"),
		RustcWrapper:     cmp.Or(p.Getenv("RUSTC_WRAPPER"), p.Getenv("CARGO_BUILD_RUSTC_WRAPPER")),
		WorkspaceWrapper: cmp.Or(p.Getenv("RUSTC_WORKSPACE_WRAPPER"), p.Getenv("CARGO_BUILD_RUSTC_WORKSPACE_WRAPPER")),
	}
	for _, crate := range append(slices.Clip(crates), start) {
		s := buildSettings{}.or(fromEnv, start)
		for dir := crate; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			s = s.or(readSettings(filepath.Join(dir, ".cargo")), dir)
		}
		s = s.or(readSettings(cargoHome), filepath.Dir(cargoHome)).or(buildSettings{TargetDir: "target"}, crate)
		s.BuildDir = strings.NewReplacer("{workspace-root}", crate, "{cargo-cache-home}", cargoHome).Replace(s.BuildDir)
		all = append(all, s)
	}
	return all
}

// or fills in what is unset from other settings, whose paths start at base.
func (s buildSettings) or(other buildSettings, base string) buildSettings {
	anchored := func(folder string) string {
		if folder == "" || folder[0] == '{' {
			return folder
		}
		return disk.Abs(base, folder)
	}
	return buildSettings{
		cmp.Or(s.TargetDir, anchored(other.TargetDir)), cmp.Or(s.BuildDir, anchored(other.BuildDir)),
		cmp.Or(s.RustcWrapper, other.RustcWrapper), cmp.Or(s.WorkspaceWrapper, other.WorkspaceWrapper),
	}
}

func readSettings(folder string) buildSettings {
	var file struct{ Build buildSettings }
	text, err := os.ReadFile(filepath.Join(folder, "config"))
	if err != nil {
		text, _ = os.ReadFile(filepath.Join(folder, "config.toml"))
	}
	_ = toml.Unmarshal(text, &file) // Cargo will say what is wrong with it.
	return file.Build
}
