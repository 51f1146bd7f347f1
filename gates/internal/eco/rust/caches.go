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
	prepare, settings := inWorkTree, settingsOf(p, crates)
	if p.IsCopy() {
		prepare = inCopy
	}
	env, err := prepare(p, crates, settings)
	// sccache's server would do a copy's work in the user's cache, and not every version gets on with a second wrapper.
	usesServer := slices.ContainsFunc(settings, func(s buildSettings) bool { return strings.Contains(s.RustcWrapper, "sccache") })
	if usesServer && (p.IsCopy() || len(env) > 0) {
		env = append(env, "RUSTC_WRAPPER=")
	}
	return env, err
}

func inCopy(p *eco.Place, crates []string, settings []buildSettings) (env []string, err error) {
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
	for _, s := range settings {
		if move("CARGO_TARGET_DIR", s.TargetDir); s.BuildDir != "" {
			move("CARGO_BUILD_BUILD_DIR", s.BuildDir)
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

func inWorkTree(p *eco.Place, crates []string, settings []buildSettings) ([]string, error) {
	var folders []string
	// A full path in a variable serves other checkouts too, even if it leads into this one.
	shared := namesFolder(p) || slices.ContainsFunc(folderVariables.List(), func(name string) bool { return filepath.IsAbs(p.Getenv(name)) })
	// Clippy sets a wrapper of its own.
	canWrap := runtime.GOOS != "windows" && !strings.Contains(p.Scripts, "clippy")
	for _, s := range settings {
		folder := resolved(cmp.Or(s.BuildDir, s.TargetDir))
		shared, canWrap = shared || !isIn(p.Root, folder), canWrap && s.WorkspaceWrapper == ""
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
	apart := nonMembers(crates)
	canWrap = canWrap && (!shared || len(apart) == 0)
	for _, u := range stale {
		canWrap = canWrap && !u.isOutside && !slices.ContainsFunc(apart, func(crate string) bool { return isIn(crate, u.source) })
		if u.changed.After(newest) {
			newest = u.changed
		}
	}
	// The path of this wrapper goes into the names of what the workspace's own crates build to. A new one therefore
	// builds them afresh, beside the user's builds and on the same dependencies.
	if program, err := exec.LookPath("env"); err == nil && canWrap {
		wrapper := filepath.Join(p.Own("rustc"), digest(newest.UTC().String()), "env")
		err := cmp.Or(os.MkdirAll(filepath.Dir(wrapper), 0o700), os.Symlink(program, wrapper))
		if err != nil && !errors.Is(err, fs.ErrExist) {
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
