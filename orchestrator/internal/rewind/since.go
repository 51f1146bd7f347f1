package rewind

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plumbing"
)

// Since returns what has been done to the work tree since a record, and the files that git has come to ignore.
func Since(ctx context.Context, workspace *evidence.Workspace, before *Record) (_ Delta, hidden []inventory.Path, _ error) {
	tree, err := workspace.Snapshot(ctx)
	if err != nil {
		return Delta{}, nil, err
	}
	s, err := openSite(workspace)
	if err != nil {
		return Delta{}, nil, err
	}
	defer s.close()
	after, err := s.list(ctx, tree, lists.Map(before.Files, func(f *File) inventory.Path { return f.Path }))
	if err != nil {
		return Delta{}, nil, err
	}
	c := &comparison{site: s, before: before, after: after, index: inventory.NewIndex(s.Root, before.Others),
		from: map[string]Entry{}, to: map[string]Entry{}, moved: map[string]inventory.Item{}}
	c.followIgnored(ctx)
	if err := c.compareFiles(ctx); err != nil {
		return Delta{}, nil, err
	}
	c.compareFolders(c.nameIgnored())
	c.spareCopies()
	for _, repository := range before.Repositories {
		if i := slices.IndexFunc(after.Repositories, func(r Repository) bool { return r.Dir == repository.Dir }); i >= 0 {
			c.compareRefs(repository, after.Repositories[i])
		}
	}
	c.Changes = differences(c.from, c.to)
	return c.Delta, after.Hidden, nil
}

type comparison struct {
	*site
	Delta
	before, after *Record
	index         *inventory.Index
	// from and to have the paths that may differ.
	from, to map[string]Entry
	// moved has what was renamed, by its old path.
	moved map[string]inventory.Item
	// spoiled are the ignored files that were changed or deleted.
	spoiled []inventory.Item
}

func (d *Delta) leave(kind, name string) {
	if left := (Leftover{kind, name}); len(d.Left) == 0 || d.Left[len(d.Left)-1] != left {
		d.Left = append(d.Left, left)
	}
}

func (c *comparison) compareRefs(before, after Repository) {
	if before.Refs != after.Refs {
		c.leave(Commits, string(before.Dir))
	}
	name := func(kind string, stashes, except []string) {
		for _, stash := range lists.Filter(stashes, func(stash string) bool { return !slices.Contains(except, stash) }) {
			if before.Dir != "." {
				stash += " in " + string(before.Dir)
			}
			c.leave(kind, stash)
		}
	}
	name(Stash, after.Stashes, before.Stashes)
	name(StashDropped, before.Stashes, after.Stashes)
}

func differences(from, to map[string]Entry) (changes []Change) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))))) {
		if from[name] != to[name] {
			changes = append(changes, Change{inventory.Path(name), from[name], to[name]})
		}
	}
	return changes
}

// follow notes a move, if the item came from elsewhere.
func (c *comparison) follow(item inventory.Item) (isMove bool) {
	origin, known := c.index.Origin(string(item.Path))
	whole := origin.Opaque() || item.Opaque() && !origin.Counted
	if !known || !whole || origin.Path == item.Path || origin.Mode.IsDir() != item.Mode.IsDir() || item.Identity() == "" {
		return false
	} else if still, _ := c.look(string(origin.Path)); still.Identity() == origin.Identity() {
		return false
	}
	c.moved[string(origin.Path)], c.Moves = item, append(c.Moves, Move{origin.Path, item.Path, item.Identity()})
	return true
}

// followIgnored sorts what git does not count into what was moved, new repositories, and the rest that is new.
func (c *comparison) followIgnored(ctx context.Context) {
	counts := map[string]bool{}
	for _, repository := range c.after.Repositories {
		counts[string(repository.Dir)] = true
	}
	// newFolders has the outermost new folder around each one that holds nothing which counts.
	newFolders, withheld := map[string]string{}, plumbing.Of(c.Workspace).Withheld()
	for _, item := range c.after.Others {
		name, dir := string(item.Path), path.Dir(string(item.Path))
		counts[name] = counts[name] || item.Counted
		if _, unlisted := c.index.SkippedAbove(name); unlisted || c.follow(item) {
			continue
		}
		switch _, known := c.index.Origin(name); {
		case known:
		case path.Base(name) == ".git" && item.Mode.IsDir() && counts[dir] && item.Made() >= c.before.Taken:
			c.Repositories = append(c.Repositories, Repository{Dir: inventory.Path(dir), Refs: c.refs(ctx, dir)})
		case c.isWithheldCopy(name, withheld):
			c.leave(MaybeCopy, name)
		case item.Opaque():
			c.leave(IgnoredNew, cmp.Or(newFolders[dir], name))
		case !counts[name]:
			newFolders[name] = cmp.Or(newFolders[dir], name)
		}
	}
}

func (c *comparison) compareFiles(ctx context.Context) (err error) {
	old := make(map[inventory.Path]*File, len(c.before.Files))
	for _, file := range c.before.Files {
		old[file.Path] = file
	}
	var written []string
	for _, file := range c.after.Files {
		name := string(file.Path)
		was, existed := old[file.Path]
		if existed && was.Stamp == file.Stamp && was.Mode == file.Mode {
			delete(old, file.Path)
		} else if _, unlisted := c.index.SkippedAbove(name); unlisted && !existed {
			c.leave(MaybeYours, name)
		} else if item, _ := c.look(name); !c.follow(item) {
			written = append(written, name)
		}
	}
	repositories := slices.Concat(c.before.Repositories, c.after.Repositories)
	if c.to, err = c.read(ctx, written); err != nil {
		return err
	} else if c.from, err = c.restore(ctx, slices.Collect(maps.Values(old)), repositories); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if _, found := c.from[string(name)]; !found {
			delete(c.to, string(name))
			c.leave(Lost, string(name))
		}
	}
	return nil
}

// nameIgnored names the ignored files that were changed or deleted. It returns the folders that held nothing but deleted ones.
func (c *comparison) nameIgnored() (emptied map[string]bool) {
	emptied = map[string]bool{}
	var deleted []string
	for _, item := range c.before.Others {
		name := string(item.Path)
		if !item.Opaque() || c.inMovedFolder(name) {
			continue
		}
		now, exists := c.moved[name]
		if !exists {
			now, exists = c.look(name)
		}
		// Git writes in its folder whenever it looks.
		touched := now.Modified != item.Modified && path.Base(name) != ".git"
		if !exists {
			deleted, c.spoiled = append(deleted, name), append(c.spoiled, item)
			for dir := range ancestors(name) {
				_, there := c.look(dir)
				emptied[dir] = !there
			}
		} else if touched || now.Mode != item.Mode || now.Size != item.Size {
			c.spoiled = append(c.spoiled, item)
			c.leave(IgnoredChanged, name)
		}
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(c.moved)), maps.Keys(c.from)) {
		for dir := range ancestors(name) {
			delete(emptied, dir)
		}
	}
	for _, name := range deleted {
		c.leave(IgnoredDeleted, outermost(name, emptied))
	}
	return emptied
}

func outermost(name string, among map[string]bool) string {
	for dir := range ancestors(name) {
		if among[dir] {
			name = dir
		}
	}
	return name
}

func (c *comparison) inMovedFolder(name string) bool {
	for dir := range ancestors(name) {
		if c.moved[dir].Mode.IsDir() {
			return true
		}
	}
	return false
}

// compareFolders leaves out those that go with a move, and the shell of an ignored folder that was deleted.
func (c *comparison) compareFolders(emptied map[string]bool) {
	for _, item := range c.before.Others {
		name := string(item.Path)
		_, moved := c.moved[name]
		if item.Opaque() || moved || c.inMovedFolder(name) || emptied[outermost(name, emptied)] {
			continue
		}
		c.from[name] = Entry{Mode: item.Mode}
		if now, _ := c.look(name); now.Mode.IsDir() {
			c.to[name] = Entry{Mode: now.Mode}
		}
	}
	for _, item := range c.after.Others {
		name := string(item.Path)
		origin, _ := c.index.Origin(name)
		_, unlisted := c.index.SkippedAbove(name)
		if item.Mode.IsDir() && !unlisted && origin.Skipped == 0 && c.moved[string(origin.Path)] != item {
			c.to[name] = Entry{Mode: item.Mode}
		}
	}
	for _, repository := range c.Repositories {
		delete(c.to, path.Join(string(repository.Dir), ".git"))
	}
}
