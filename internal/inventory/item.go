// Package inventory notes what lies in a work tree besides the files that git counts: its folders and its ignored files.
// It keeps no content. Later it tells where such a file was, whatever has become of its name or of the ignore rules.
package inventory

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// A Path is relative to the root, with forward slashes. It is stored quoted, since JSON cannot hold a name that is not UTF-8.
type Path string

// MarshalText implements [encoding.TextMarshaler].
func (p Path) MarshalText() ([]byte, error) {
	quoted := strconv.AppendQuote(nil, string(p))
	return quoted[1 : len(quoted)-1], nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Path) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	*p = Path(name)
	return err
}

// An Item is a folder, or a file that git does not count. Times are in nanoseconds.
type Item struct {
	Path     Path        `json:"path"`
	Mode     fs.FileMode `json:"mode"`
	Size     int64       `json:"size,omitempty"`
	Modified int64       `json:"modified"`
	// Inode and Born are zero where the system does not give them.
	Inode uint64 `json:"inode,omitempty"`
	Born  int64  `json:"born,omitempty"`
	// Counted marks a folder with a file that git counts, at any depth.
	Counted bool `json:"counted,omitempty"`
	// Skipped is the time at which a folder was noted without its content.
	Skipped int64 `json:"skipped,omitempty"`
	// Lines has a short sum for each line of a small file. See [SumUp].
	Lines string `json:"lines,omitempty"`
}

// Look describes what is at a path now, if anything is.
func Look(root, path string) (Item, bool) {
	file := filepath.Join(root, path)
	info, err := os.Lstat(file)
	if err != nil {
		return Item{}, false
	}
	item := Item{Path: Path(path), Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
	item.Inode, item.Born = identify(file, info)
	return item, true
}

// Changed is when a path was last written, moved or given another mode, or 0 if nothing is there.
func Changed(root, path string) int64 {
	info, err := os.Lstat(filepath.Join(root, path))
	if err != nil {
		return 0
	}
	return changeTime(info)
}

// Identity is what a rename keeps, or "" if that is unknown. An inode alone will not do: a new file often gets that of one just deleted.
func (i Item) Identity() string {
	if i.Inode == 0 {
		return ""
	}
	return fmt.Sprintf("%d-%d", i.Inode, i.Made())
}

// Made is when the item was created or, where that is unknown, last written.
func (i Item) Made() int64 { return cmp.Or(i.Born, i.Modified) }

// Opaque reports whether the item is known only from outside: a file, or a folder that was skipped.
func (i Item) Opaque() bool { return !i.Mode.IsDir() || i.Skipped != 0 }
