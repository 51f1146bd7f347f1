package inventory

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// Take lists the folders below root, and the files that are not among the counted ones, parents first.
// Of folders without a counted file it lists at most limit entries in all, nearest the root first, and skips the rest.
// It never enters installed packages, a cache, a .git folder, or flow's own folder, store.
func Take(root, store string, counted []string, limit int) []Item {
	isCounted, hasCounted := make(map[string]bool, len(counted)), map[string]bool{".": true}
	for _, file := range counted {
		isCounted[file] = true
		for dir := path.Dir(file); !hasCounted[dir]; dir = path.Dir(dir) {
			hasCounted[dir] = true
		}
	}
	items := []Item{{Path: ".", Mode: fs.ModeDir}}
	for i := 0; i < len(items); i++ {
		dir := string(items[i].Path)
		if !items[i].Mode.IsDir() {
			continue
		}
		var names []string
		var whole bool
		if items[i].Counted = hasCounted[dir]; items[i].Counted {
			names, whole = readNames(filepath.Join(root, dir), 0)
		} else if name := path.Base(dir); name != ".git" && name != "node_modules" {
			names, whole = readNames(filepath.Join(root, dir), limit+1)
			if whole = whole && !slices.Contains(names, "pyvenv.cfg") && !slices.Contains(names, "CACHEDIR.TAG"); whole {
				limit -= len(names)
			}
		}
		if !whole {
			items[i].Skipped = time.Now().UnixNano()
			continue
		}
		for _, name := range names {
			if file := path.Join(dir, name); !isCounted[file] && file != ".git" && filepath.Join(root, file) != store {
				if item, exists := Look(root, file); exists {
					items = append(items, item)
				}
			}
		}
	}
	return items[1:]
}

// readNames lists a folder if it has fewer than tooMany entries. Zero is no limit.
func readNames(dir string, tooMany int) (names []string, whole bool) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, false
	}
	defer folder.Close()
	// An empty folder gives io.EOF when there is a limit.
	names, err = folder.Readdirnames(tooMany)
	slices.Sort(names)
	return names, (err == nil || errors.Is(err, io.EOF)) && (tooMany == 0 || len(names) < tooMany)
}
