package rewind

import (
	"path"
	"slices"

	"github.com/flow/flow/internal/inventory"
)

// Until leaves out of a delta, and names, what has been touched after a time. What was deleted stays in: to give it back loses nothing.
func (d Delta) Until(root string, before *Record, end int64) Delta {
	oldFolders := map[string]inventory.Item{}
	for _, item := range before.Others {
		oldFolders[string(item.Path)] = item
	}
	late := func(name string) bool {
		for dir := range ancestors(name) {
			folder, _ := inventory.Look(root, dir)
			if old, known := oldFolders[dir]; known && old.Inode == folder.Inode {
				continue
			}
			// To move a folder leaves the times of its files alone. A new entry in it sets both of its own.
			changed := inventory.Changed(root, dir)
			if changed > end && (changed != folder.Modified || folder.Made() < before.Taken || folder.Made() > end) {
				return true
			}
		}
		return inventory.Changed(root, name) > end
	}
	spare := func(name string) bool {
		isLate := late(name)
		if isLate {
			d.leave(AfterKill, name)
		}
		return isLate
	}
	d.Changes = slices.DeleteFunc(d.Changes, func(c Change) bool {
		if c.To.isDir() {
			// Undo removes only a folder that is empty.
			folder, _ := inventory.Look(root, string(c.Path))
			return c.From.isDir() && late(string(c.Path)) || folder.Made() > end && (c.From == nothing || spare(string(c.Path)))
		}
		return c.To != nothing && spare(string(c.Path))
	})
	d.Moves = slices.DeleteFunc(d.Moves, func(m Move) bool { return spare(string(m.To)) })
	d.Repositories = slices.DeleteFunc(d.Repositories, func(r Repository) bool { return spare(path.Join(string(r.Dir), ".git")) })
	return d
}
