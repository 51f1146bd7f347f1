package rewind

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/inventory"
	"github.com/flow/flow/internal/lists"
)

var archives = []string{".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".zip", ".7z"}

// spareCopies leaves each new file that may be the last to hold an ignored one which was changed or deleted.
func (c *comparison) spareCopies() {
	if len(c.spoiled) == 0 {
		return
	}
	// In a folder that is ignored whole, such as a build's, names and lines are often those of the source.
	loose := func(old inventory.Item) bool {
		folder, _ := c.index.Origin(path.Dir(string(old.Path)))
		return folder.Counted || path.Dir(string(old.Path)) == "."
	}
	sizes, names, restorable := map[int64]bool{}, lists.Filter(c.spoiled, loose), c.blobsBefore()
	for _, old := range c.spoiled {
		sizes[old.Size] = sizes[old.Size] || old.Lines == "" && old.Size > 0 && old.Mode.IsRegular()
	}
	for _, file := range c.after.Files {
		name, base := string(file.Path), path.Base(string(file.Path))
		if !c.to[name].isFile() || c.from[name] != nothing || restorable[c.to[name].ID] {
			continue
		}
		namedAfter := func(old inventory.Item) bool { return strings.Contains(base, path.Base(string(old.Path))) }
		sharesLines := func(o inventory.Overlap) bool { return loose(o.With) }
		if sizes[file.size] || slices.Contains(archives, path.Ext(base)) || slices.ContainsFunc(names, namedAfter) ||
			slices.ContainsFunc(c.index.Overlaps(name), sharesLines) {
			delete(c.to, name)
			c.leave(MaybeCopy, name)
		}
	}
}

// blobsBefore has the content of the files that counted, which undo can give back.
func (c *comparison) blobsBefore() map[string]bool {
	ids := map[string]bool{}
	for _, file := range c.before.Files {
		ids[file.ID] = true
	}
	return ids
}

// isWithheldCopy tells a copy that snapshots leave out from a new file that git ignores.
func (c *comparison) isWithheldCopy(name string, withheld []string) bool {
	covers := func(entry string) bool {
		return entry == name || strings.HasSuffix(entry, "/") && strings.HasPrefix(name, entry)
	}
	return slices.ContainsFunc(withheld, covers) && len(c.index.Overlaps(name)) > 0
}
