// Package testkit gives tests real parts to work with: repositories, programs and a database server.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
)

// Need skips the test unless all the programs are on the PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Missing(t, program)
		}
	}
}

// Missing skips the test for want of something. With FLOW_TEST_REQUIRE_ALL set, as in CI, it fails.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("FLOW_TEST_REQUIRE_ALL") != "" {
		t.Fatalf("needs %s, which is missing", what)
	}
	t.Skipf("needs %s", what)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Files maps slash-separated paths to contents.
type Files map[string]string

// A Repo is a git repository in a temporary folder.
type Repo struct {
	// Dir is the work tree, and Home a FLOW_HOME of its own.
	Dir, Home string
	t         testing.TB
}

// NewRepo makes a repository, with the files committed if there are any.
func NewRepo(t testing.TB, files Files) *Repo {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	repo := &Repo{Dir: filepath.Join(top, "repo"), Home: filepath.Join(top, "flow-home"), t: t}
	check(t, os.Mkdir(repo.Dir, 0o755))
	repo.Sh("git init -q -b main && git config user.name Test && git config user.email test@example.com")
	if len(files) > 0 {
		repo.Write(files)
		repo.Commit()
	}
	return repo
}

// Write creates or replaces files. Those that start with #! are executable.
func (r *Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(r.Dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		check(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(r.t, os.WriteFile(path, []byte(content), mode))
	}
}

// Read returns a file of the work tree.
func (r *Repo) Read(name string) string {
	r.t.Helper()
	content, err := os.ReadFile(filepath.Join(r.Dir, name))
	check(r.t, err)
	return string(content)
}

// Commit commits everything and returns the commit's hash.
func (r *Repo) Commit() string {
	r.t.Helper()
	return r.Sh("git add -A && git commit -q --allow-empty -m change && git rev-parse HEAD")
}

// Sh runs a script in the work tree, without the user's git settings, and returns its trimmed output.
func (r *Repo) Sh(script string) string {
	r.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = r.Dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Open returns the repository's workspace, which is closed with the test.
func (r *Repo) Open() *evidence.Workspace {
	r.t.Helper()
	workspace, err := evidence.OpenAt(r.t.Context(), r.Dir, r.Home)
	check(r.t, err)
	r.t.Cleanup(func() { _ = workspace.Close() })
	return workspace
}
