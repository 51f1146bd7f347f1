package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// Shell finds the POSIX shell. On Windows that is git's own, whose folder is seldom on the PATH.
var Shell = sync.OnceValues(func() (string, error) {
	if runtime.GOOS != "windows" {
		return "/bin/sh", nil
	}
	// git knows where it is installed, also when a package manager's stand-in starts it.
	helpers, _ := Command{}.Output(context.Background(), "--exec-path")
	if sh := shellAbove(strings.TrimSpace(string(helpers))); sh != "" {
		return sh, nil
	} else if sh, err := exec.LookPath("sh"); err == nil {
		return sh, nil
	}
	return "", errors.New("commands run in sh, and none is beside git or on the PATH; install Git for Windows")
})

// shellAbove looks from a folder such as Git/mingw64/libexec/git-core. Git/bin/sh.exe puts grep and the like on the PATH,
// which Git/usr/bin/sh.exe does not, but a portable git may have only that.
func shellAbove(helpers string) string {
	if !filepath.IsAbs(helpers) {
		return ""
	}
	for _, name := range []string{"bin/sh.exe", "usr/bin/sh.exe"} {
		sh := filepath.Join(helpers, "../../..", name)
		if _, err := os.Stat(sh); err == nil {
			return sh
		}
	}
	return ""
}
