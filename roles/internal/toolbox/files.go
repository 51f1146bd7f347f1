// Package toolbox has the tools with which roles read, edit and run a repository.
package toolbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/textfile"
)

const maxFileSize = 16 << 20

// Files reaches the files of one work tree, and none outside it, whatever links it holds.
type Files struct {
	Root string
	// Hidden is a path from the root that roles must not read: a task file with held-out checks.
	Hidden string
	// Extra are folders outside the work tree whose files may be read.
	Extra []string
}

// locate returns the folder that a path lies in, and its real name there, with links resolved.
func (f Files) locate(path string, writing bool) (root, name string, err error) {
	if path = strings.TrimSpace(path); path == "" {
		return "", "", errors.New("give a path from the repository's root, such as src/main.go")
	}
	full := resolve(filepath.Clean(disk.Abs(f.Root, filepath.FromSlash(path))), 0)
	roots := []string{f.Root}
	if !writing {
		roots = append(roots, f.Extra...)
	}
	for i, root := range roots {
		name, inside := disk.Inside(resolve(root, 0), full)
		if !inside {
			continue
		}
		slashed := filepath.ToSlash(name)
		if slices.Contains(strings.Split(strings.ToLower(slashed), "/"), ".git") {
			return "", "", fmt.Errorf("%s is git's own; leave it alone", path)
		} else if i == 0 && strings.EqualFold(slashed, f.Hidden) {
			return "", "", fmt.Errorf("%s is the task, which you have already been given", path)
		}
		return root, name, nil
	}
	return "", "", fmt.Errorf("%s is outside the repository; give a path from its root, such as src/main.go", path)
}

// resolve follows the links in a path whose end need not exist.
func resolve(path string, depth int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	} else if filepath.Dir(path) == path || depth > 40 {
		return path
	}
	parent := resolve(filepath.Dir(path), depth)
	target, err := os.Readlink(path)
	if err != nil {
		return filepath.Join(parent, filepath.Base(path))
	}
	return resolve(disk.Abs(parent, target), depth+1)
}

// Exists reports whether a path names a file or folder in reach.
func (f Files) Exists(path string) bool {
	root, name, err := f.locate(path, false)
	if err == nil {
		_, err = os.Lstat(filepath.Join(root, name))
	}
	return err == nil
}

// Read returns a file's bytes.
func (f Files) Read(path string) ([]byte, error) {
	dir, name, err := f.locate(path, false)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	switch info, err := root.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; list_files shows what is there", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file; list_files shows what is in a folder", path)
	case info.Size() > maxFileSize:
		return nil, textfile.TooLarge(path, maxFileSize)
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileSize))
}

// Lines returns a text file's lines, without their ends.
func (f Files) Lines(path string) ([]string, error) {
	content, err := f.Read(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(path, content)
	if err != nil && bytes.IndexByte(content, 0) >= 0 {
		return nil, fmt.Errorf("%s is not text", path)
	} else if err != nil {
		text = strings.ReplaceAll(strings.ToValidUTF8(string(content), "\ufffd"), "\r\n", "\n")
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n"), nil
}

// Write creates or replaces a file. One that exists keeps its mode.
func (f Files) Write(path string, content []byte) error {
	dir, name, err := f.locate(path, true)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Stat(name); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", path)
	} else if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, content, 0o644)
}
