package testkit

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// ModuleRoot is the folder of this project's go.mod.
var ModuleRoot = sync.OnceValue(func() string {
	out, _ := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(out)))
})

// Flow returns the path of the flow program, built from this checkout. All test packages share one build.
func Flow(t testing.TB) string {
	t.Helper()
	path, err := buildFlow()
	check(t, err)
	return path
}

var buildFlow = sync.OnceValues(func() (string, error) {
	sum := sha256.Sum256([]byte(ModuleRoot()))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("flow-test-%d-%x", os.Getuid(), sum[:6]))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "flow")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	// Reading the sources makes go test run the test again when one of them changes.
	_ = filepath.WalkDir(ModuleRoot(), func(file string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "testdata") {
			return filepath.SkipDir
		}
		_, _ = os.Stat(file)
		return nil
	})
	build := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-o", path, "./cmd/flow")
	build.Dir = ModuleRoot()
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building flow: %w\n%s", err, out)
	}
	return path, nil
})

// ToolEnv lets toolchains find their installations and caches when a test changes HOME.
var ToolEnv = sync.OnceValue(func() []string {
	out, _ := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	env := []string{"GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false"}
	if dirs := strings.Split(strings.TrimSpace(string(out)), "\n"); len(dirs) == 2 {
		env = append(env, "GOCACHE="+dirs[0], "GOMODCACHE="+dirs[1])
	}
	home, _ := os.UserHomeDir()
	for name, folder := range map[string]string{"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "PYENV_ROOT": ".pyenv"} {
		env = append(env, name+"="+cmp.Or(os.Getenv(name), filepath.Join(home, folder)))
	}
	return env
})
