// Package rewind records a work tree byte for byte, and takes back what was done to it between two records.
// A snapshot alone will not do: git converts content, keeps one bit of a mode, and knows no folder.
package rewind

import (
	"cmp"
	"context"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

// An Entry is what is at a path. The zero value is nothing.
type Entry struct {
	Mode fs.FileMode `json:"mode,omitempty"`
	// ID is the git blob of a file's bytes or a link's target.
	ID string `json:"id,omitempty"`
}

var (
	nothing     = Entry{}
	plainFolder = Entry{Mode: fs.ModeDir | 0o755}
)

func (e Entry) isDir() bool  { return e.Mode.IsDir() }
func (e Entry) isFile() bool { return e.Mode.IsRegular() && e.ID != "" }

func (e Entry) sameContent(other Entry) bool {
	return e.ID == other.ID && e.Mode.Type() == other.Mode.Type()
}

// A Delta is what was done to a work tree.
type Delta struct {
	// Changes are sorted by path. Their content is among flow's own objects.
	Changes []Change `json:"changes,omitempty"`
	// Moves are of ignored files and folders, whose content is never read.
	Moves []Move `json:"moves,omitempty"`
	// Repositories were made, with a .git folder each.
	Repositories []Repository `json:"repositories,omitempty"`
	Left         []Leftover   `json:"left,omitempty"`
}

// A Change is to one path.
type Change struct {
	Path inventory.Path `json:"path"`
	From Entry          `json:"from,omitzero"`
	To   Entry          `json:"to,omitzero"`
}

// A Move is a rename.
type Move struct {
	From     inventory.Path `json:"from"`
	To       inventory.Path `json:"to"`
	Identity string         `json:"identity"`
}

// A Leftover is something that cannot be taken back.
type Leftover struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// The kinds of leftover.
const (
	Commits        = "commits"
	Staged         = "staged"
	Database       = "database"
	IgnoredChanged = "ignored_changed"
	IgnoredDeleted = "ignored_deleted"
	IgnoredNew     = "ignored_new"
	IgnoredMoved   = "ignored_moved"
	MaybeYours     = "maybe_yours"
	MaybeCopy      = "maybe_copy"
	AfterKill      = "after_kill"
	Stash          = "stash"
	StashDropped   = "stash_dropped"
	Lost           = "lost"
	Unrecorded     = "unrecorded"
)

// Reversed leads back to where d began.
func (d Delta) Reversed() (back Delta) {
	for _, c := range d.Changes {
		back.Changes = append(back.Changes, Change{c.Path, c.To, c.From})
	}
	for _, m := range d.Moves {
		back.Moves = append(back.Moves, Move{m.To, m.From, m.Identity})
	}
	return back
}

// A site is a work tree, with a folder for copies of its objects.
type site struct {
	*evidence.Workspace
	temp  string
	names map[string][]string
}

func openSite(workspace *evidence.Workspace) (*site, error) {
	temp, err := os.MkdirTemp(workspace.Home, "tmp-undo-")
	return &site{workspace, temp, map[string][]string{}}, err
}

func (s *site) close() { _ = os.RemoveAll(s.temp) }

func (s *site) abs(name string) string { return filepath.Join(s.Root, name) }

// look follows no link on the way to a path.
func (s *site) look(name string) (inventory.Item, bool) {
	if dir := path.Dir(name); dir != "." {
		if parent, _ := s.look(dir); !parent.Mode.IsDir() {
			return inventory.Item{}, false
		}
	}
	return inventory.Look(s.Root, name)
}

// namesIn reads a folder once.
func (s *site) namesIn(dir string) []string {
	if _, read := s.names[dir]; !read {
		entries, _ := os.ReadDir(s.abs(dir))
		s.names[dir] = nil
		for _, entry := range entries {
			s.names[dir] = append(s.names[dir], entry.Name())
		}
	}
	return s.names[dir]
}

// lookExactly does not take Makefile for makefile, as some file systems would.
func (s *site) lookExactly(name string) (inventory.Item, bool) {
	if _, listed := slices.BinarySearch(s.namesIn(path.Dir(name)), path.Base(name)); !listed {
		return inventory.Item{}, false
	}
	return s.look(name)
}

// read returns what is at some paths now, and keeps the content.
func (s *site) read(ctx context.Context, paths []string) (map[string]Entry, error) {
	entries, sources := map[string]Entry{}, map[string]string{}
	for _, name := range paths {
		item, exists := s.lookExactly(name)
		if entries[name] = (Entry{Mode: item.Mode}); exists && item.Mode.IsRegular() {
			sources[name] = s.abs(name)
		} else if item.Mode.Type() == fs.ModeSymlink {
			target, err := os.Readlink(s.abs(name))
			if err != nil {
				return nil, err
			} else if sources[name], err = s.draft([]byte(target)); err != nil {
				return nil, err
			}
		}
	}
	ids, err := s.keep(ctx, sources)
	for name, id := range ids {
		entries[name] = Entry{entries[name].Mode, id}
	}
	return entries, err
}

// keep stores files, and gives their IDs under the same keys.
func (s *site) keep(ctx context.Context, sources map[string]string) (map[string]string, error) {
	var keys, files []string
	for key, file := range sources {
		keys, files = append(keys, key), append(files, file)
	}
	ids, err := plumbing.Of(s.Workspace).Keep(ctx, files)
	if err != nil {
		return nil, err
	}
	byKey := map[string]string{}
	for i, id := range ids {
		byKey[keys[i]] = id
	}
	return byKey, nil
}

func (s *site) draft(content []byte) (string, error) {
	file, err := os.CreateTemp(s.temp, "draft-")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), cmp.Or(err, file.Close())
}

// copyOf is where fetch puts a blob.
func (s *site) copyOf(id string) string { return filepath.Join(s.temp, id) }

func (s *site) has(id string) bool {
	_, err := os.Stat(s.copyOf(id))
	return err == nil
}

// fetch copies blobs out of flow's objects, the repository's, or those of the inner repositories given. Some may be gone.
func (s *site) fetch(ctx context.Context, ids []string, repositories ...Repository) error {
	for _, repository := range append([]Repository{{}}, repositories...) {
		ids = lists.Filter(ids, func(id string) bool { return id != "" && !s.has(id) })
		if err := plumbing.Of(s.Workspace).Extract(ctx, repository.GitDir, ids, s.temp); err != nil {
			return err
		}
	}
	return nil
}

func ancestors(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(name); dir != "." && yield(dir); dir = path.Dir(dir) {
		}
	}
}
