package inventory

import (
	"path"
	"strings"
	"sync"
)

// An Index holds the work tree as it is now against an earlier inventory. It remembers what it has looked at, so it is for one use.
type Index struct {
	root       string
	byPath     map[string]Item
	byIdentity map[string]Item
	origins    map[string]string
	altered    func() []Item
}

// NewIndex indexes items that were listed below root.
func NewIndex(root string, items []Item) *Index {
	x := &Index{root: root, byPath: map[string]Item{}, byIdentity: map[string]Item{}, origins: map[string]string{".": "."}}
	for _, item := range items {
		x.byPath[string(item.Path)], x.byIdentity[item.Identity()] = item, item
	}
	delete(x.byIdentity, "")
	x.altered = sync.OnceValue(x.findAltered)
	return x
}

// Origin returns the item that is now at a path: the same inode, or else what had that name in the same folder.
func (x *Index) Origin(file string) (Item, bool) {
	item, known := x.byPath[x.origin(file)]
	return item, known
}

func (x *Index) origin(file string) string {
	if origin, known := x.origins[file]; known {
		return origin
	}
	now, _ := Look(x.root, file)
	identity, origin := now.Identity(), file
	if same, found := x.byIdentity[identity]; found {
		// Hard links share an identity.
		if x.byPath[file].Identity() != identity {
			origin = string(same.Path)
		}
	} else if named, found := x.byPath[path.Join(x.origin(path.Dir(file)), path.Base(file))]; found {
		origin = string(named.Path)
	}
	x.origins[file] = origin
	return origin
}

// SkippedAbove returns the skipped folder that a path now lies in.
func (x *Index) SkippedAbove(file string) (Item, bool) {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if folder, _ := x.Origin(dir); folder.Skipped != 0 {
			return folder, true
		}
	}
	return Item{}, false
}

// Ignored reports whether a file, or with a closing slash an inner repository, was there and was not counted.
func (x *Index) Ignored(file string) bool {
	file, isRepository := strings.CutSuffix(file, "/")
	if item, known := x.Origin(file); known && isRepository {
		_, wasRepository := x.Origin(file + "/.git")
		return !item.Counted && (wasRepository || item.Skipped != 0)
	} else if known {
		return !item.Mode.IsDir()
	}
	folder, found := x.SkippedAbove(file)
	if !found {
		return false
	}
	now, _ := Look(x.root, file)
	return now.Made() < folder.Skipped
}
