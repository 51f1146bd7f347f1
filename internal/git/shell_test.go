package git

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheShellOfGitForWindowsIsFound(t *testing.T) {
	top := t.TempDir()
	helpers := filepath.Join(top, "mingw64/libexec/git-core")
	if sh := shellAbove(helpers); sh != "" {
		t.Errorf("found %s in an empty folder", sh)
	}
	// Each is better than the one before.
	for _, name := range []string{"usr/bin/sh.exe", "bin/sh.exe"} {
		want := filepath.Join(top, name)
		if os.MkdirAll(filepath.Dir(want), 0o755) != nil || os.WriteFile(want, nil, 0o755) != nil {
			t.Fatal("cannot write", want)
		}
		if sh := shellAbove(helpers); sh != want {
			t.Errorf("found %q, want %s", sh, want)
		}
	}
}
