package disk

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestAFailedWriteLeavesTheOldFileAndNoDraft(t *testing.T) {
	path, full := filepath.Join(t.TempDir(), "new", "file"), errors.New("the disk is full")
	if err := Write(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := Replace(path, 0o600, func(file *os.File) error {
		_, _ = file.WriteString("half")
		return full
	})
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); !errors.Is(err, full) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q and %v", err, content, entries)
	}
	if info, _ := os.Stat(filepath.Dir(path)); runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the folder of a private file is %v", info.Mode())
	}
}

func TestALinkIsWrittenThrough(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	err := Write(link, []byte("new"), 0o600)
	if content, _ := os.ReadFile(target); err != nil || string(content) != "new" {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestAPathIsTakenFromAFolderAndFoundInsideIt(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]bool{".": true, "a/b": true, "..a": true, dir: true, "../a": false, "a/../..": false, dir + "2": false} {
		name, inside := Inside(dir, Abs(dir, path))
		if inside != want || filepath.Join(dir, name) != Abs(dir, path) {
			t.Errorf("%s: got %q, %t; want inside to be %t", path, name, inside, want)
		}
	}
}
