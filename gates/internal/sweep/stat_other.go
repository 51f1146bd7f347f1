//go:build !unix

package sweep

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Stat looks at one path. There is no change time here, so the time of the last write stands in for it.
func Stat(path string, follow bool) (Entry, error) {
	stat := os.Lstat
	if follow {
		stat = os.Stat
	}
	info, err := stat(path)
	if err != nil {
		return Entry{}, err
	}
	written, mode := info.ModTime().UnixNano(), info.Mode()
	if mode&fs.ModeIrregular != 0 {
		mode = fs.ModeSymlink // a junction
	}
	return Entry{Name: info.Name(), Mode: mode, Size: info.Size(), Modified: written, Changed: written}, nil
}

// List gives a folder's entries by name.
func List(dir string, follow bool) (entries []Entry, err error) {
	listed, err := os.ReadDir(dir)
	for _, file := range listed {
		if entry, err := Stat(filepath.Join(dir, file.Name()), follow); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries, err
}
