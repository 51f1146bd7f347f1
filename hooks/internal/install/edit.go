package install

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/textfile"
)

// An Edit is a change to one file, worked out and not yet made.
type Edit struct {
	Path string
	// Before and After are nil where there is no file.
	Before, After []byte
	Executable    bool
}

// NewEdit reads a file and works out its next content.
func NewEdit(path string, change func(before []byte) ([]byte, error)) (Edit, error) {
	edit := Edit{Path: path}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return edit, err
	case info.Size() > maxSettings:
		return edit, textfile.TooLarge(path, maxSettings)
	default:
		if edit.Before, err = os.ReadFile(path); err != nil {
			return edit, err
		}
	}
	edit.After, err = change(edit.Before)
	return edit, err
}

// Action is "create", "update", "remove" or "keep".
func (e Edit) Action() string {
	switch {
	case bytes.Equal(e.Before, e.After):
		return "keep"
	case e.Before == nil:
		return "create"
	case e.After == nil:
		return "remove"
	}
	return "update"
}

// Apply replaces the file in one step, through a link if it is one, and keeps its permissions.
func (e Edit) Apply() error {
	switch e.Action() {
	case "keep":
		return nil
	case "remove":
		return e.remove()
	}
	path, mode := e.Path, os.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if e.Executable {
		mode |= 0o111
	}
	return disk.Replace(path, mode, func(file *os.File) error {
		_, err := file.Write(e.After)
		return errors.Join(err, file.Chmod(mode))
	})
}

// remove also takes away the host's folders, if nothing else is in them.
func (e Edit) remove() error {
	if info, err := os.Lstat(e.Path); err == nil && info.Mode()&fs.ModeSymlink != 0 && filepath.Ext(e.Path) == ".json" {
		return os.WriteFile(e.Path, []byte("{}\n"), 0o644)
	}
	if err := os.Remove(e.Path); err != nil {
		return err
	}
	var ownFolders []string
	for _, file := range host.HookFiles() {
		ownFolders = append(ownFolders, strings.Split(file[:strings.LastIndex(file, "/")+1], "/")...)
	}
	for dir := filepath.Dir(e.Path); !e.Executable && slices.Contains(ownFolders, filepath.Base(dir)); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			break
		}
	}
	return nil
}

// Add works out how to install a host's hooks. Optional hooks that are there already stay.
func Add(root string, h *host.Host, options Options) (Edit, error) {
	path := filepath.Join(root, h.Settings.File)
	for _, hook := range inOwnFile(root, h) {
		options.Guard = options.Guard || hook.Kind == host.PreTool
		options.ToolEvents = options.ToolEvents || hook.Kind == host.PostTool
	}
	return NewEdit(path, func(before []byte) ([]byte, error) {
		if h.Settings.Plugin != "" {
			return writePlugin(path, before, h, options)
		}
		return mergeSettings(path, before, h, options)
	})
}

// Remove works out how to uninstall a host's hooks.
func Remove(root string, h *host.Host) (Edit, error) {
	path := filepath.Join(root, h.Settings.File)
	return NewEdit(path, func(before []byte) ([]byte, error) {
		switch {
		case h.Settings.Plugin == "":
			return stripSettings(path, before, h)
		case isPlugin(before):
			return nil, nil
		}
		return before, nil
	})
}
