// Package setup fingerprints all that a gate could read beside its tree: variables, programs, ignored files, what git leaves
// out of a snapshot, and paths outside the root. Everything counts unless it is known not to.
package setup

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/snapshot"
	"github.com/flow/flow/gates/internal/sweep"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

// mostFiles bounds one survey, at about a second's work.
const mostFiles = 500_000

// A Survey looks at each thing once, so all its fingerprints are of one moment. It is not for concurrent use.
type Survey struct {
	workspace *evidence.Workspace
	// tree is the snapshot of the work tree.
	tree    *snapshot.Tree
	ask     eco.Ask
	layout  layout
	outputs outputs
	sweeper *sweep.Sweeper
	sums    map[source]sweep.Sum
	// words holds each gate's, by its gateKey.
	words map[string]*words
	// installed is when a package, a setting or a named program last changed.
	installed int64
}

// A source is a path that gates may read.
type source struct {
	path  string
	reach sweep.Reach
}

// Open begins a survey of the work tree, whose snapshot has just been taken.
func Open(ctx context.Context, workspace *evidence.Workspace, tree *snapshot.Tree, ask eco.Ask) (s *Survey, err error) {
	s = &Survey{workspace: workspace, tree: tree, ask: ask, sums: map[source]sweep.Sum{}, words: map[string]*words{}}
	s.sweeper = &sweep.Sweeper{Skips: s.skips, Notes: pointsElsewhere, Most: mostFiles}
	if s.outputs, err = loadOutputs(ctx, workspace); err != nil {
		return nil, err
	}
	s.layout, err = layoutOf(ctx, workspace, tree)
	return s, err
}

// skips leaves caches out of a folder. One with a plain name, such as coverage, may be a package there, unless it is tagged.
func (s *Survey) skips(dir string, entry sweep.Entry) bool {
	name := entry.Name
	if name[0] == '.' || name == "__pycache__" {
		if all.Footprint().Caches.Has(name) || entry.Mode.IsDir() && work.IsByproduct(filepath.Base(dir)+"/"+name) {
			return true
		}
	}
	if !entry.Mode.IsDir() {
		return false
	}
	folder := dir + string(filepath.Separator) + name
	return folder == s.workspace.Root || folder == s.workspace.Home || all.Footprint().Caches.Has(name) && exists(folder, "CACHEDIR.TAG")
}

// pointsElsewhere passes over the manifests of installed modules, whose links say the same.
func pointsElsewhere(dir string, entry sweep.Entry) bool {
	return !strings.Contains(dir, "node_modules") && work.IsManifest(entry.Name)
}

func exists(names ...string) bool {
	_, err := os.Stat(filepath.Join(names...))
	return err == nil
}

func (s *Survey) sum(ctx context.Context, from source) sweep.Sum {
	sum, known := s.sums[from]
	if !known {
		sum = s.sweeper.Sum(ctx, from.path, from.reach)
		for _, manifest := range sum.Noted {
			sum.Leads = append(sum.Leads, work.NamedOnDisk(manifest)...)
		}
		sum.Leads = slices.DeleteFunc(sum.Leads, func(lead string) bool { return within(from.path, lead) })
		s.sums[from] = sum
	}
	return sum
}

func within(dir, path string) bool {
	_, inside := disk.Inside(dir, path)
	return inside
}

// nameOf is a source's name in a fingerprint.
func (s *Survey) nameOf(from source) string {
	name, inside := disk.Inside(s.workspace.Root, from.path)
	if !inside {
		name = from.path
	}
	if from.reach.Depth > 0 {
		name = filepath.Join(name, "*")
	}
	return filepath.ToSlash(name)
}

// A taking is a fingerprint in the making.
type taking struct {
	*Survey
	Fingerprint
	words *words
	seen  map[source]bool
}

// Of takes a gate's fingerprint.
func (s *Survey) Of(ctx context.Context, gate config.Gate) (Fingerprint, error) {
	scripts, err := work.ScriptsOf(ctx, s.workspace, s.tree, gate)
	if err != nil {
		return Fingerprint{}, err
	}
	root := s.workspace.Root
	t := taking{Survey: s, words: wordsOf(root, gate, scripts), seen: map[source]bool{}}
	s.words[gateKey(gate)] = t.words
	// Each work tree has its own salt, as it has its own ignored files.
	t.Shared = Parts{"flow's record of the work tree": s.outputs.Salt, "the gate's timeout": gate.Timeout.String()}
	t.Own = s.layout.rawFor(gate)
	if len(gate.Paths) > 0 {
		t.Own["one of the gate's scripts"] = t.words.hash
	}
	t.addVariables(gate)
	t.addIgnored(ctx)
	for _, path := range s.layout.Outside {
		t.addOutside(ctx, path)
	}
	t.addNamed(ctx)
	t.addTools(ctx, gate)
	if t.words.has("git") || t.words.has("pre-commit") {
		t.Own["git's index or one of its refs"] = gitState(ctx, s.workspace)
	}
	if t.Doubt != "" {
		t.Shared["a doubt"] = rand.Text()
	}
	return t.Fingerprint, context.Cause(ctx)
}

func gateKey(gate config.Gate) string { return hash(gate.Dir, gate.Run) }

// add counts a source, and what it leads to outside the root.
func (t *taking) add(ctx context.Context, from source) sweep.Sum {
	sum := t.sum(ctx, from)
	if t.seen[from] {
		return sum
	}
	t.seen[from] = true
	name := t.nameOf(from)
	if value := t.outputs.valueOf(name, sum.Digest); value != "" {
		t.Shared[name] = value
	}
	if sum.Doubt != "" && t.Doubt == "" {
		t.Doubt = name + " " + sum.Doubt
	}
	for _, lead := range sum.Leads {
		t.addOutside(ctx, lead)
	}
	return sum
}

// addInstalled counts a source that the work may have been about.
func (t *taking) addInstalled(ctx context.Context, from source) {
	t.installed = max(t.installed, t.add(ctx, from).Changed)
}

// InstalledSince reports whether a package, a local setting or a program that a surveyed gate names has changed since a time.
func (s *Survey) InstalledSince(since time.Time) bool { return s.installed > since.UnixNano() }

func (t *taking) addIgnored(ctx context.Context) {
	root := t.workspace.Root
	for _, name := range t.layout.Extra {
		from := source{path: filepath.Join(root, name)}
		if t.add(ctx, from); work.IsInstalled(root, name) {
			t.addInstalled(ctx, from)
		}
	}
	for _, name := range t.layout.Caches {
		if t.words.mention(name) {
			t.add(ctx, source{path: filepath.Join(root, name)})
		}
	}
	// What a gate wrote counts when it is gone, too.
	for name := range t.outputs.Left {
		from := source{path: filepath.Join(root, name)}
		if filepath.IsLocal(name) && !t.seen[from] && !exists(from.path) && (!work.IsLeftOut(root, name) || t.words.mention(name)) {
			t.add(ctx, from)
		}
	}
}

// addOutside counts a path that the project depends on, unless it is in the work tree, where everything counts already.
func (t *taking) addOutside(ctx context.Context, path string) {
	if within(t.workspace.Root, path) {
		return
	}
	// A link's target is taken from the folder that the link is really in.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(dir, filepath.Base(path))
	}
	if isVast(path) {
		t.Doubt = "the project depends on " + path + ", which is too large to look at"
	} else if !within(t.workspace.Root, path) && !within(t.workspace.Home, path) {
		t.add(ctx, source{path: filepath.Clean(path)})
	}
}

// isVast reports whether a folder holds the system's files or a person's, and so is no one project's.
func isVast(path string) bool {
	home, _ := os.UserHomeDir()
	return within(path, home) || within(path, os.TempDir()) || slices.Contains([]string{"/usr", "/var", "/tmp", "/proc", "/sys"}, path)
}

func isDevice(path string) bool {
	return within("/dev", path) || within("/proc", path) || within("/sys", path)
}

// addNamed counts the paths outside the root that a gate's words or the tree's code name.
func (t *taking) addNamed(ctx context.Context) {
	for _, path := range append(lists.Filter(t.words.paths, t.isNeighbour), t.around(t.words)...) {
		t.addOutside(ctx, path)
		t.addEnvironmentOf(ctx, path)
	}
}

// Around lists the paths beside the work tree that a surveyed gate's words or the tree's code reach with "../",
// and the files of settings that tools find there.
func (s *Survey) Around(gate config.Gate) []string {
	settings := lists.Map(all.Footprint().Inherited.List(), func(name string) string { return filepath.Join(s.workspace.Root, "..", name) })
	// A copy in the store finds those above the store by itself.
	aboveStore := within(filepath.Dir(s.workspace.Root), s.workspace.Home)
	settings = lists.Filter(settings, func(path string) bool { return !aboveStore && exists(path) && !isFolder(path) })
	return append(settings, s.around(cmp.Or(s.words[gateKey(gate)], &words{}))...)
}

func (s *Survey) around(w *words) []string {
	paths := slices.Clone(w.around)
	for _, module := range s.layout.Imported {
		// A module may be named without its extension.
		files, _ := filepath.Glob(module + ".*")
		paths = append(append(paths, module), files...)
	}
	return lists.Filter(paths, s.isNeighbour)
}

// isNeighbour leaves out a folder that holds the project: a script that goes up from a folder of its own is more likely.
func (s *Survey) isNeighbour(path string) bool {
	return !isVast(path) && !isDevice(path) && !within(path, s.workspace.Root) && exists(path)
}

func gitState(ctx context.Context, workspace *evidence.Workspace) string {
	var state []string
	for _, args := range [][]string{{"show-ref", "--head"}, {"symbolic-ref", "-q", "HEAD"}, {"ls-files", "--stage", "-z"}} {
		out, _ := plumbing.Of(workspace).Git(ctx, args...) // A new repository has no refs, and a detached HEAD no name.
		state = append(state, string(out))
	}
	return hash(state...)
}
