package lab

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/sandbox"
)

// A means keeps the commands in a copy from changing what lies outside it.
type means string

const (
	// overlay sets outside writes aside, and shows the copy at the work tree's path too.
	overlay means = "overlay"
	// landlock refuses them.
	landlock means = "landlock"
	// unconfined stops nothing, so the copy gets its own of all that it can reach by a relative path.
	unconfined means = "copy"
)

// chooseMeans takes the best means that works here. $FLOW_ISOLATION names the best one to try.
func chooseMeans(slot string) (means, error) {
	switch best := means(cmp.Or(os.Getenv("FLOW_ISOLATION"), string(overlay))); {
	case best != overlay && best != landlock && best != unconfined:
		return "", fmt.Errorf("FLOW_ISOLATION is %q; set it to overlay, landlock or copy, or unset it", best)
	case best == overlay && canOverlay(slot):
		return overlay, nil
	// Before version 3, Landlock cannot stop a file from being emptied.
	case best != unconfined && sandbox.LandlockVersion() >= 3:
		return landlock, nil
	}
	return unconfined, nil
}

// canOverlay tries in the slot, since not every file system can hold an overlay's writes.
func canOverlay(slot string) bool {
	probe, err := os.MkdirTemp(slot, "probe")
	if err != nil {
		return false
	}
	defer disk.RemoveAll(probe) //nolint:errcheck // It goes with the slot's other litter.
	lower := filepath.Join(probe, "lower")
	view := sandbox.View{Own: slot, Covered: []string{lower}, Layers: filepath.Join(probe, "layers")}
	return os.Mkdir(lower, 0o700) == nil && sandbox.Plan{View: &view}.Works()
}

// An enclosure is the [evidence.Sandbox] of the commands in a loaded copy.
type enclosure struct {
	*loaded
	// inner is the caller's own, or nil.
	inner evidence.Sandbox
	// writable is confine.writable of flow.yml.
	writable []string
}

func (e enclosure) Confine(_ string, argv, env []string) (_, _ []string, name string, err error) {
	env = e.moves.environment(env)
	if e.temp != "" {
		env = append(env, "TMPDIR="+e.temp)
	}
	innerName := "none"
	// Landlock forbids mounting, so it goes inside the caller's sandbox, and the overlay outside.
	if e.means == landlock {
		argv, err = sandbox.Plan{Writable: e.granted(env)}.Command(argv)
	}
	if e.inner != nil && err == nil {
		argv, env, innerName, err = e.inner.Confine(e.slot, argv, env)
	}
	if e.means == overlay && err == nil {
		argv, err = sandbox.Plan{View: e.view(env)}.Command(argv)
	}
	switch name = "landlock, copy only"; e.means {
	case overlay:
		name = string(overlay)
	case unconfined:
		name = innerName
	default:
	}
	return argv, env, name, err
}

func (e enclosure) granted(env sandbox.Environment) []string {
	paths := append(sandbox.Devices(), e.slot, e.temp)
	var asked []string
	for _, alternatives := range all.Footprint().Downloads.List() {
		asked = append(asked, env.First(alternatives))
	}
	for _, path := range e.writable {
		asked = append(asked, env.Expand(path, e.workspace.Root))
	}
	for _, path := range asked {
		path, err := filepath.EvalSymlinks(path)
		if err == nil && !overlaps(path, e.workspace.Root) && !overlaps(path, e.workspace.Home) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (e enclosure) view(env []string) *sandbox.View {
	root := e.workspace.Root
	view := &sandbox.View{Own: e.slot, Layers: filepath.Join(e.slot, "layers")}
	view.Covered = sandbox.Coverable(slices.Concat([]string{root}, e.outside, pathsIn(env)))
	for _, name := range e.shared {
		view.Binds = append(view.Binds, sandbox.Bind{From: filepath.Join(root, name), To: filepath.Join(e.Dir, name)})
	}
	if within(root, e.slot) {
		return view
	}
	// Whatever names the work tree, such as an editable install, reaches the copy. The copy's history is still the user's.
	alias := sandbox.Bind{From: e.Dir, To: root}
	for _, repository := range append([]string{""}, e.holds.Submodules...) {
		if info, err := os.Lstat(filepath.Join(root, repository, ".git")); err == nil && info.IsDir() {
			alias.Kept = append(alias.Kept, filepath.Join(root, repository, ".git"))
		}
	}
	view.Binds = append(view.Binds, alias)
	return view
}

// pathsIn lists the absolute paths that variables hold, alone or in a list.
func pathsIn(env []string) (paths []string) {
	for _, pair := range env {
		_, value, _ := strings.Cut(pair, "=")
		paths = append(paths, lists.Filter(filepath.SplitList(value), filepath.IsAbs)...)
	}
	return paths
}

func within(folder, path string) bool {
	_, inside := disk.Inside(folder, path)
	return inside
}

func overlaps(a, b string) bool { return within(a, b) || within(b, a) }
