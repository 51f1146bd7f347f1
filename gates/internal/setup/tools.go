package setup

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/sweep"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lazy"
)

var (
	// programs is how far a folder of programs is read.
	programs = sweep.Reach{Depth: 1, Follow: true}
	// packages is how far the machine's own packages are read: enough to see any install.
	packages = sweep.Reach{Depth: 2}
	// windowsDrive is where WSL mounts one. Its folders are on the PATH, and take seconds to read.
	windowsDrive = lazy.Regexp(`^/mnt/[a-z]/`)
)

// pathFolders lists the PATH without what makes no difference: repeats, and folders that do not exist.
func pathFolders() (folders []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			dir, _ = filepath.EvalSymlinks(dir)
		}
		if dir != "" && !slices.Contains(folders, dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// addTools counts every program in reach, since a test may start any of them, and what decides which one a shim starts.
func (t *taking) addTools(ctx context.Context, gate config.Gate) {
	root, footprint := t.workspace.Root, all.Footprint()
	dir := filepath.Join(root, gate.Dir)
	for _, folder := range pathFolders() {
		if folder = disk.Abs(dir, folder); within(root, folder) || strings.HasPrefix(folder, "/mnt/") && windowsDrive().MatchString(folder) {
			continue
		}
		t.add(ctx, source{folder, programs})
		t.addEnvironmentOf(ctx, folder)
		if filepath.Base(folder) == "shims" {
			t.addMatches(ctx, filepath.Dir(folder), []string{"version", "versions/*/bin", "installs/*/*/bin"})
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		t.addMatches(ctx, home, footprint.HomeSettings.List())
	}
	for above, inherited := root, footprint.Inherited.List(); above != filepath.Dir(above); {
		above = filepath.Dir(above)
		for _, name := range inherited {
			t.add(ctx, source{path: filepath.Join(above, name)})
		}
	}
	for _, name := range footprint.SearchPaths.List() {
		for _, path := range filepath.SplitList(os.Getenv(name)) {
			t.addOutside(ctx, disk.Abs(dir, path))
		}
	}
	t.addNamedPrograms(ctx)
	t.addPackages(ctx, gate)
}

func (t *taking) addMatches(ctx context.Context, dir string, patterns []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(dir), pattern)
		for _, name := range found {
			from := source{filepath.Join(dir, name), sweep.Reach{Follow: true}}
			if filepath.Base(name) == "bin" {
				from.reach = programs
			}
			t.addInstalled(ctx, from)
		}
	}
}

// addEnvironmentOf counts the whole of a virtual environment outside the root, given a folder or a program of it.
func (t *taking) addEnvironmentOf(ctx context.Context, path string) (found bool) {
	const deepest = 4 // as lib/python3/site-packages is
	for range deepest {
		if work.IsEnvironment(path) {
			if !within(t.workspace.Root, path) {
				t.addInstalled(ctx, source{path: path})
			}
			return true
		}
		path = filepath.Dir(path)
	}
	return false
}

// addNamedPrograms also counts the files that a program names, if it is a script that wraps the real one.
func (t *taking) addNamedPrograms(ctx context.Context) {
	for _, name := range t.words.programs {
		program, err := exec.LookPath(name)
		if err != nil || within(t.workspace.Root, program) {
			continue
		}
		t.addInstalled(ctx, source{program, sweep.Reach{Follow: true}})
		for _, file := range filesNamedBy(program) {
			t.addOutside(ctx, file)
			t.addEnvironmentOf(ctx, file)
		}
	}
}

func (t *taking) addPackages(ctx context.Context, gate config.Gate) {
	for _, e := range all.Ecosystems() {
		if e.Footprint.Installed == nil {
			continue
		}
		for _, folder := range e.Footprint.Installed(eco.Project{Root: t.workspace.Root, Dir: gate.Dir, Names: t.words.has}, t.ask) {
			if !t.addEnvironmentOf(ctx, folder) {
				t.addInstalled(ctx, source{folder, packages})
			}
		}
	}
}
