package rewind

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

// A blob is a file as a snapshot has it.
type blob struct {
	mode, id string
	// git runs in the file's repository, where it has the name given.
	git  gitFunc
	name string
}

// Guess is [Since] for work of which there are only snapshots: it was killed, or an earlier release did it.
// What they do not tell is taken from before, which may be nil, or else from the files as they are now.
func Guess(ctx context.Context, workspace *evidence.Workspace, before *Record, from, to evidence.TreeID, began time.Time) (Delta, error) {
	s, err := openSite(workspace)
	if err != nil {
		return Delta{}, err
	}
	defer s.close()
	old, repositories, err := s.blobs(ctx, from)
	if err != nil {
		return Delta{}, err
	}
	written, more, err := s.blobs(ctx, to)
	if err != nil {
		return Delta{}, err
	}
	oldFolders, newFolders := foldersOf(old), foldersOf(written)
	for name, b := range written {
		if b.id == old[name].id && b.mode == old[name].mode {
			delete(old, name)
			delete(written, name)
		}
	}
	var delta Delta
	doubtful, err := s.maybeYours(ctx, before, from, old, written, began)
	if err != nil {
		return Delta{}, err
	}
	for _, name := range doubtful {
		delete(written, name)
		delta.leave(MaybeYours, name)
	}
	now, err := s.read(ctx, slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(written)))
	if err != nil {
		return Delta{}, err
	}
	earlier, later := map[string]Entry{}, map[string]Entry{}
	if before != nil {
		files := lists.Filter(before.Files, func(f *File) bool { return old[string(f.Path)].id != "" })
		if earlier, err = s.restore(ctx, files, slices.Concat(repositories, more)); err != nil {
			return Delta{}, err
		}
		for _, item := range lists.Filter(before.Others, func(item inventory.Item) bool { return item.Mode.IsDir() }) {
			if name := string(item.Path); oldFolders[name] || newFolders[name] {
				oldFolders[name] = true
			}
		}
	}
	for name, b := range written {
		_, exact := earlier[name]
		// Where the old bytes are guessed, a merge keeps more of what a filter hides.
		if now[name].ID == b.id || (exact || old[name].id == "") && b.matches(ctx, now[name]) {
			later[name] = Entry{b.modeLike(now[name]), now[name].ID}
		} else if later[name], err = s.checkOut(ctx, b, now[name]); err != nil {
			return Delta{}, err
		}
	}
	for name, b := range old {
		if _, exact := earlier[name]; exact {
			continue
		} else if earlier[name], err = s.checkOut(ctx, b, now[name]); err != nil {
			return Delta{}, err
		}
	}
	for name := range oldFolders {
		if !newFolders[name] {
			earlier[name] = plainFolder
		}
	}
	for name := range newFolders {
		if item, _ := s.look(name); !oldFolders[name] && (old[name].id != "" || item.Born == 0 || item.Born >= began.UnixNano()) {
			later[name] = plainFolder
		}
	}
	delta.Changes = differences(earlier, later)
	return delta, nil
}

func (s *site) blobs(ctx context.Context, tree evidence.TreeID) (blobs map[string]blob, repositories []Repository, err error) {
	parts, err := plumbing.Of(s.Workspace).Parts(ctx, string(tree))
	blobs = map[string]blob{}
	for _, part := range parts {
		repositories = append(repositories, Repository{GitDir: part.GitDir})
		for _, file := range part.Files {
			blobs[file.Path] = blob{file.Mode, file.ID, part.Git, strings.TrimPrefix(file.Path, part.Dir+"/")}
		}
	}
	return blobs, repositories, err
}

func foldersOf(blobs map[string]blob) map[string]bool {
	folders := map[string]bool{}
	for name := range blobs {
		for dir := range ancestors(name) {
			folders[dir] = true
		}
	}
	return folders
}

// maybeYours lists the added files that may have been there, ignored, all along.
func (s *site) maybeYours(ctx context.Context, before *Record, from evidence.TreeID, old, written map[string]blob,
	began time.Time) ([]string, error) {
	added := lists.Filter(slices.Sorted(maps.Keys(written)), func(name string) bool { return old[name].id == "" })
	if before != nil {
		index := inventory.NewIndex(s.Root, before.Others)
		return lists.Filter(added, func(name string) bool {
			_, unlisted := index.SkippedAbove(name)
			return unlisted
		}), nil
	}
	renamed, exposed := map[string]bool{}, map[string]bool{}
	for _, b := range old {
		renamed[b.id] = true
	}
	ignored, err := plumbing.Of(s.Workspace).IgnoredIn(ctx, string(from), added)
	for _, name := range ignored {
		exposed[name] = true
	}
	return lists.Filter(added, func(name string) bool {
		item, exists := s.look(name)
		return exists && (exposed[name] || item.Made() < began.UnixNano() && !renamed[written[name].id])
	}), err
}

// matches reports whether git would store a file as this blob.
func (b blob) matches(ctx context.Context, file Entry) bool {
	if !file.isFile() {
		return false
	}
	id, _ := b.git(ctx, nil, "hash-object", "--", b.name)
	return strings.TrimSpace(string(id)) == b.id
}

// modeLike is a file's mode, as far as the blob allows.
func (b blob) modeLike(file Entry) fs.FileMode {
	mode := fs.FileMode(0o644)
	if file.isFile() {
		mode = file.Mode
	}
	switch executable := mode&0o100 != 0; {
	case b.mode == "120000" && file.Mode.Type() == fs.ModeSymlink:
		return file.Mode
	case b.mode == "120000":
		return fs.ModeSymlink | 0o777
	case b.mode == "100755" && !executable:
		return mode | mode&0o444>>2
	case b.mode == "100644" && executable:
		return mode &^ 0o111
	}
	return mode
}

// checkOut keeps a blob as git would write it in place of a file.
func (s *site) checkOut(ctx context.Context, b blob, file Entry) (Entry, error) {
	args := []string{"cat-file", "--filters", "--path=" + b.name, b.id}
	if b.mode == "120000" {
		args = []string{"cat-file", "blob", b.id}
	}
	content, err := b.git(ctx, nil, args...)
	if err != nil {
		return nothing, err
	}
	id, err := s.keepBytes(ctx, content)
	return Entry{b.modeLike(file), id}, err
}

func (s *site) keepBytes(ctx context.Context, content []byte) (string, error) {
	draft, err := s.draft(content)
	if err != nil {
		return "", err
	}
	ids, err := s.keep(ctx, map[string]string{draft: draft})
	return ids[draft], err
}
