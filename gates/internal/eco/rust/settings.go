package rust

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/internal/disk"
)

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
