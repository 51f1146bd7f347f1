//go:build unix

package lab_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/sandbox"
	"github.com/flow/flow/internal/testkit"
)

// A world is a folder with a repository in src/repo, a home, a temporary folder and a store, all of one user's.
type world struct {
	*testing.T
	top, means string
	user       *syscall.Credential
}

// eachWorld runs a test with each means of isolation. With asOthers, root also runs it as an ordinary user.
func eachWorld(t *testing.T, asOthers bool, test func(w world)) {
	users := map[string]*syscall.Credential{"": nil}
	if asOthers && os.Getuid() == 0 {
		users[" as an ordinary user"] = &syscall.Credential{Uid: 4321, Gid: 4321}
	}
	for _, means := range []string{"overlay", "landlock", "copy"} {
		for name, user := range users {
			t.Run(means+name, func(t *testing.T) {
				t.Parallel()
				// The folders of t.TempDir are closed to other users.
				top, err := os.MkdirTemp("", "world")
				if top, _ = filepath.EvalSymlinks(top); err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _ = disk.RemoveAll(top) })
				w := world{t, top, means, user}
				if err := os.MkdirAll(top+"/src/repo", 0o755); err != nil {
					t.Fatal(err)
				} else if user != nil && exec.Command("chown", "-R", "4321:4321", top).Run() != nil {
					t.Fatal("cannot hand the folder over")
				}
				w.sh("mkdir $HOME $TMPDIR && git init -q -b main")
				if means == "landlock" && sandbox.LandlockVersion() < 3 {
					testkit.Missing(t, "Landlock")
				} else if _, err := w.try("mkdir -p $TOP/l $TOP/u $TOP/k && " + mountOverlay); means == "overlay" && err != nil {
					testkit.Missing(t, "overlays in a user namespace")
				}
				test(w)
			})
		}
	}
}

const mountOverlay = "unshare -Urm mount -t overlay -o lowerdir=$TOP/l,upperdir=$TOP/u,workdir=$TOP/k,userxattr none $TOP/l; s=$?; " +
	"chmod -R u+rwx $TOP/k; rm -r $TOP/l $TOP/u $TOP/k; exit $s"

func (w world) try(script string) (string, error) {
	cmd := exec.Command("sh", "-ec", "commit() { git add -A && git commit -qm change --allow-empty; }\n"+script)
	cmd.Dir, cmd.SysProcAttr = w.top+"/src/repo", &syscall.SysProcAttr{Credential: w.user}
	cmd.Env = append(testkit.ToolEnv(), "PATH="+os.Getenv("PATH"), "TOP="+w.top, "HOME="+w.top+"/home", "TMPDIR="+w.top+"/tmp",
		"FLOW_HOME="+w.top+"/store", "FLOW_ISOLATION="+w.means, "FLOW="+testkit.Flow(w), "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w\n%s%s", err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (w world) sh(script string) string {
	w.Helper()
	out, err := w.try(script)
	if err != nil {
		w.Fatalf("%s: %v", script, err)
	}
	return out
}

// gate commits a test gate whose one test passes if a script does.
func (w world) gate(script string) {
	w.Helper()
	w.sh("echo 'gates: [{kind: test, run: sh test.sh}]' > flow.yml\ncat > test.sh <<'END'\necho TAP version 13; echo 1..1\n" +
		"if (\n" + script + "\n) >&2; then echo ok 1 - it; else echo not ok 1 - it; exit 1; fi\nEND\ncommit")
}

// verify judges the work tree after a prefix of shell commands, and wants a verdict with these findings.
func (w world) verify(prefix, want string) (result evidence.Result) {
	w.Helper()
	out := w.sh(prefix + "\n$FLOW verify --base HEAD --json || true")
	if err := json.Unmarshal([]byte(out), &result); err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	got := string(result.Verdict)
	for _, found := range result.Findings {
		got += " " + found.Code
	}
	if got != want {
		w.Errorf("got %s, want %s\n%s", got, want, out)
	}
	return result
}

// files describes everything but the store.
func (w world) files() string {
	var all strings.Builder
	_ = filepath.WalkDir(w.top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == w.top+"/store" {
			return fs.SkipDir
		}
		info, _ := entry.Info()
		target, _ := os.Readlink(path)
		var content []byte
		if entry.Type().IsRegular() {
			content, _ = os.ReadFile(path)
		}
		fmt.Fprintf(&all, "%s %s %s %q\n", path, info.Mode(), target, content)
		return nil
	})
	return all.String()
}
