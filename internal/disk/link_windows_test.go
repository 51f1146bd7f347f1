//go:debug winsymlink=0

package disk

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAJunctionIsFollowedClonedAndRemovedAsALink(t *testing.T) {
	target, folder, clone := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "clone")
	if err := os.WriteFile(filepath.Join(target, "file"), []byte("text"), 0o644); err != nil {
		t.Fatal(err)
	} else if err := junction(target, filepath.Join(folder, "link")); err != nil {
		t.Fatal(err)
	} else if err := Clone(folder, clone); err != nil {
		t.Fatal(err)
	} else if err := RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(filepath.Join(clone, "link", "file")); string(text) != "text" {
		t.Errorf("read %q, %v", text, err)
	}
}
