package database

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestABlobThatCannotBeReplacedIsRenewed(t *testing.T) {
	dir, old := t.TempDir(), time.Unix(1e9, 0)
	spooled, blob := filepath.Join(dir, "spooled"), filepath.Join(dir, "blob")
	refuse := func(string, string) error { return fs.ErrPermission }
	if os.WriteFile(spooled, nil, 0o600) != nil || renameOrRenew(refuse, spooled, blob) == nil {
		t.Fatal("content that is nowhere counts as kept")
	}
	if os.WriteFile(blob, nil, 0o600) != nil || os.Chtimes(blob, old, old) != nil {
		t.Fatal("cannot write", blob)
	}
	err := renameOrRenew(refuse, spooled, blob)
	info, _ := os.Stat(blob)
	if left, _ := os.ReadDir(dir); err != nil || len(left) != 1 || !info.ModTime().After(old) {
		t.Errorf("%v; left %v, from %s", err, left, info.ModTime())
	}
}
