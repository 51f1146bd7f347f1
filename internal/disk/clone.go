package disk

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Clone copies a file, a link or a folder to a path that does not exist, with modes and the files' times.
// Where the file system can, the two share their blocks.
func Clone(from, to string) error {
	if cloneAtOnce(from, to) == nil {
		return nil
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch target := to + path[len(from):]; {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, info.Mode().Perm()|0o700)
		case entry.Type() == fs.ModeSymlink:
			link, err := os.Readlink(path)
			return cmp.Or(err, Link(link, target))
		case entry.Type().IsRegular():
			return copyFile(path, target, info)
		}
		return nil
	})
}

func copyFile(from, to string, info fs.FileInfo) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return cmp.Or(err, out.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
