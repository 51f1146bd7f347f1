//go:build unix

package sweep

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Stat looks at one path.
func Stat(path string, follow bool) (Entry, error) {
	entry, err := statAt(unix.AT_FDCWD, path, follow)
	entry.Name = filepath.Base(path)
	return entry, err
}

// List gives a folder's entries by name. It asks from the open folder, which spares the kernel the walk from the root for each.
func List(dir string, follow bool) ([]Entry, error) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(fd), dir)
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	slices.Sort(names)
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		if entry, err := statAt(fd, name, follow); err == nil {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

func statAt(dir int, name string, follow bool) (Entry, error) {
	flags := unix.AT_SYMLINK_NOFOLLOW
	if follow {
		flags = 0
	}
	var stat unix.Stat_t
	err := unix.Fstatat(dir, name, &stat, flags)
	mode := fs.FileMode(stat.Mode & 0o777)
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return Entry{Name: name, Mode: mode, Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(), Inode: stat.Ino}, err
}
