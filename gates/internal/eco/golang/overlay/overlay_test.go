package overlay

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
)

func run(t testing.TB, dir string, env []string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", argv, err, out)
	}
	return string(out)
}

// entries gives the time of each file of a cache that holds content.
func entries(cache string) map[string]time.Time {
	found := map[string]time.Time{}
	_ = filepath.WalkDir(cache, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(file, "-d") {
			info, _ := entry.Info()
			found[file] = info.ModTime()
		}
		return nil
	})
	return found
}

func TestGoReadsTheUsersCacheAndWritesItsOwn(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"go.mod": "module m\n", "old/old.go": "package old\n", "new/new.go": "package new\n"})
	users, own := t.TempDir(), filepath.Join(t.TempDir(), "a folder")
	run(t, repo.Dir, []string{"GOCACHE=" + users, "GOCACHEPROG="}, "go", "build", "./old")
	repo.Sh("find '" + users + "' -exec touch -t 202001010000 {} +")
	before, env := entries(users), []string{"GOCACHE=" + own, "GOCACHEPROG=" + Command(Build, own, users)}
	for _, want := range []string{"m/new\n", ""} {
		if compiled := run(t, repo.Dir, env, "go", "build", "-v", "./..."); compiled != want {
			t.Errorf("compiled %q, want %q", compiled, want)
		}
	}
	if !maps.EqualFunc(entries(users), before, time.Time.Equal) {
		t.Error("the user's cache has changed")
	}
	for file := range before {
		if err := os.Truncate(file, 0); err != nil {
			t.Fatal(err)
		}
	}
	if compiled := run(t, repo.Dir, env, "go", "build", "-v", "./..."); compiled != "m/old\n" {
		t.Errorf("with the user's entries cut short, compiled %q", compiled)
	}
}

func TestGolangciBorrowsTheFactsOfDependencies(t *testing.T) {
	testkit.Need(t, "golangci-lint")
	repo := testkit.NewRepo(t, testkit.Files{"go.mod": "module m\n", "m.go": "package m\n\nimport _ \"unicode/utf8\"\n"})
	lint := []string{"golangci-lint", "run", "--allow-parallel-runners", "--default=none", "--enable=staticcheck"}
	users, own := t.TempDir(), t.TempDir()
	run(t, repo.Dir, []string{"GOLANGCI_LINT_CACHE=" + users, "GOLANGCI_LINT_CACHEPROG="}, lint...)
	repo.Write(testkit.Files{"more.go": "package m\n"})
	run(t, repo.Dir, []string{"GOLANGCI_LINT_CACHE=" + own, "GOLANGCI_LINT_CACHEPROG=" + Command(Lint, own, users)}, lint...)
	actions := func(cache string) int {
		files, _ := filepath.Glob(filepath.Join(cache, "*", "*-a"))
		return len(files)
	}
	if made, all := actions(own), actions(users); made == 0 || made >= all {
		t.Errorf("%d of %d results were worked out again; want only those of the changed package", made, all)
	}
}

// BenchmarkTest runs a small module's tests in a new folder, as a new scratch copy does.
func BenchmarkTest(b *testing.B) {
	users := strings.TrimSpace(run(b, ".", nil, "go", "env", "GOCACHE"))
	const test = "package m\n\nimport (\n\t_ \"net/http\"\n\t\"testing\"\n)\n\nfunc TestNothing(*testing.T) {}\n"
	for _, way := range []struct {
		name string
		env  func(own string) []string
	}{
		{"shared", func(string) []string { return nil }},
		{"overlay", func(own string) []string {
			return []string{"GOCACHE=" + own, "GOCACHEPROG=" + Command(Build, own, users)}
		}},
		{"private", func(own string) []string { return []string{"GOCACHE=" + own} }},
	} {
		b.Run(way.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				repo := testkit.NewRepo(b, testkit.Files{"go.mod": "module m\n", "m_test.go": test})
				b.StartTimer()
				run(b, repo.Dir, way.env(b.TempDir()), "go", "test", "-count=1")
			}
		})
	}
}
