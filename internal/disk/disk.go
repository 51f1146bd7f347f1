// Package disk has the file operations that the standard library lacks.
package disk

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace makes a file that gets its name only once write has filled it. Missing folders are made,
// open to those who may read the file.
func Replace(path string, mode fs.FileMode, write func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), mode|mode&0o444>>2); err != nil {
		return err
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".flow-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	if err := cmp.Or(write(draft), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// Write is [Replace] with content, except that a link or a device is written through.
func Write(path string, content []byte, mode fs.FileMode) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content, mode)
	}
	return Replace(path, mode, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}

// RemoveAll also removes folders that a tool has made read-only, as Go does with its modules.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Abs takes a relative path from dir, and leaves an absolute one as it is.
func Abs(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Inside gives a path's name from dir, and reports whether it is dir or lies below it. It follows no link.
func Inside(dir, path string) (name string, inside bool) {
	name, err := filepath.Rel(dir, path)
	return name, err == nil && filepath.IsLocal(name)
}

// SameFile reports whether two paths are, or would be, one file.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second) || a != "" && b != "" && filepath.Clean(a) == filepath.Clean(b)
}
