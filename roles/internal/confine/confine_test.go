package confine

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

type bench struct {
	testing.TB
	workspace *evidence.Workspace
	sandbox   Sandbox
	scratch   string
}

func open(t testing.TB, repo *testkit.Repo, options Options) bench {
	workspace := repo.Open()
	sandbox := New(workspace, options)
	if !options.Off && !sandbox.Active() {
		testkit.Missing(t, "Landlock")
	}
	return bench{TB: t, workspace: workspace, sandbox: sandbox}
}

func (b bench) run(line string, env ...string) (evidence.Record, string) {
	b.Helper()
	var output strings.Builder
	record, err := b.workspace.Exec(b.Context(), evidence.Command{
		Line: line, Sandbox: b.sandbox, Scratch: b.scratch, Echo: &output,
		Env: append(env, "STORE="+b.workspace.Home, "TREE="+b.workspace.Root),
	})
	if err != nil {
		b.Fatal(err)
	}
	return record, output.String()
}

func (b bench) allows(lines ...string) {
	b.Helper()
	for _, line := range lines {
		if record, output := b.run(line); !record.Succeeded() {
			b.Errorf("%s was refused: %s", line, output)
		}
	}
}

func (b bench) refuses(lines ...string) {
	b.Helper()
	for _, line := range lines {
		record, output := b.run(line)
		if record.Succeeded() || !strings.Contains(output, "Permission denied") && !strings.Contains(output, "Read-only") || record.TreeAfter != record.TreeBefore {
			b.Errorf("%s was not refused: %s", line, output)
		}
	}
}

// elsewhere returns a folder that is neither temporary nor a cache.
func elsewhere(t *testing.T) string {
	home, _ := os.UserHomeDir()
	folder, err := os.MkdirTemp(home, ".flow-test-")
	if err != nil || within("/tmp", folder) {
		testkit.Missing(t, "a home folder outside /tmp")
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return folder
}

// eachKernel runs a test with private mounts, if there are any, and without.
func eachKernel(t *testing.T, test func(*testing.T, bench)) {
	for name, mounts := range map[string]func() bool{"mounts": canMount, "no mounts": func() bool { return false }} {
		t.Run(name, func(t *testing.T) {
			b := open(t, testkit.NewRepo(t, testkit.Files{"a.txt": "a\n"}), Options{})
			b.sandbox.system.mounts = mounts
			test(t, b)
		})
	}
}

func TestWritesStayInTheTree(t *testing.T) {
	eachKernel(t, func(t *testing.T, b bench) {
		outside := elsewhere(t)
		b.allows("echo b > b.txt && mkdir d && mv b.txt d/ && git add -A && git commit -qm b", "echo x > /dev/null; echo x > /dev/stderr",
			`f=$(mktemp) && mv "$f" c.txt`, "ln -s "+outside+" out && ln -s $STORE store")
		b.refuses("touch "+outside+"/x", "touch out/x", "touch $STORE/x", "touch store/x", "rm -r $STORE/objects", "touch $STORE/../x", "cd $STORE && truncate -s 0 *.db")
		if record, _ := b.run("true"); record.Confinement != "landlock" {
			t.Errorf("the record names %q", record.Confinement)
		}
	})
}

func TestTheStoresNeighboursStayWritable(t *testing.T) {
	b := open(t, testkit.NewRepo(t, nil), Options{})
	if !canMount() {
		testkit.Missing(t, "mount namespaces")
	}
	b.allows("echo 1 > ../counter")
}

func TestReadOnly(t *testing.T) {
	eachKernel(t, func(t *testing.T, b bench) {
		b.sandbox = b.sandbox.ReadOnly()
		b.allows("cat a.txt && git status --short && git log", `rm "$(mktemp)"`)
		b.refuses("echo x >> a.txt", "touch new", "rm a.txt", "mv a.txt b.txt", "truncate -s 0 $TREE/a.txt", "git branch other", "touch $STORE/x")
		if record, _ := b.run("true"); record.Confinement != "landlock, read-only" {
			t.Errorf("the record names %q", record.Confinement)
		}
	})
}

func TestAScratchCopyIsWritableAndTheRestIsNot(t *testing.T) {
	eachKernel(t, func(t *testing.T, b bench) {
		b.scratch = filepath.Join(b.workspace.Home, "scratch", "0", "repo")
		if err := os.MkdirAll(b.scratch, 0o755); err != nil {
			t.Fatal(err)
		}
		b.allows("touch here")
		b.refuses("touch ../x", "touch $STORE/x", "touch $TREE/x")
	})
}

func TestStoreAndTreeOutsideTemp(t *testing.T) {
	repo, home := testkit.NewRepo(t, testkit.Files{"a.txt": "a\n"}), elsewhere(t)
	repo.Sh("git worktree add -q " + home + "/linked && mkdir " + home + "/data")
	repo.Dir, repo.Home = home+"/linked", home+"/state"
	b := open(t, repo, Options{Writable: []string{"../data", "$UNSET_NAME/", repo.Home}})
	b.allows("touch b.txt ../data/x && git add -A && git commit -qm b")
	b.refuses("touch ../x", "touch $STORE/x")
	b.sandbox = b.sandbox.ReadOnly()
	b.refuses("touch c.txt", "git branch other")
}

func TestAStoreInsideTheTree(t *testing.T) {
	repo := testkit.NewRepo(t, nil)
	repo.Home = filepath.Join(repo.Dir, ".flow")
	b := open(t, repo, Options{})
	if b.allows("touch new"); canMount() {
		b.refuses("touch $STORE/x")
	}
	b.sandbox.system.mounts = func() bool { return false }
	if record, _ := b.run("touch newer"); !record.Succeeded() || record.Confinement != "landlock, store unprotected" {
		t.Errorf("exit %d under %q", record.ExitCode, record.Confinement)
	}
}

func TestKeysAreRemovedEvenWhenOff(t *testing.T) {
	b := open(t, testkit.NewRepo(t, nil), Options{Off: true, HideEnv: []string{"GATEWAY"}, KeepEnv: []string{"GEMINI_API_KEY"}})
	line, env := "echo ${OPENAI_API_KEY:--} ${GATEWAY:--} $GEMINI_API_KEY", []string{"OPENAI_API_KEY=a", "GATEWAY=b", "GEMINI_API_KEY=c"}
	if record, output := b.run(line, env...); output != "- - c\n" || record.Confinement != "none" {
		t.Errorf("%q under %q", output, record.Confinement)
	}
	b.sandbox = b.sandbox.ForAgent(nil)
	if _, output := b.run(line, env...); output != "a b c\n" {
		t.Errorf("an agent sees %q", output)
	}
}

func TestExitStatusAndSignalsPassThrough(t *testing.T) {
	b := open(t, testkit.NewRepo(t, nil), Options{})
	for line, want := range map[string]int{"exit 7": 7, "kill -TERM $$": 143, "no-such-program": 127} {
		if record, output := b.run(line); record.ExitCode != want {
			t.Errorf("%s: exit %d, want %d: %s", line, record.ExitCode, want, output)
		}
	}
}

func TestRealToolsPassWithAFreshHome(t *testing.T) {
	for tool, project := range map[string]struct {
		line  string
		files testkit.Files
	}{
		"go":     {"go test -count=1 ./...", testkit.Files{"go.mod": "module m\ngo 1.22\n", "m_test.go": "package m\nimport \"testing\"\nfunc TestA(t *testing.T) { t.TempDir() }\n"}},
		"npm":    {"npm test", testkit.Files{"package.json": `{"scripts":{"test":"node --test"}}`, "a.test.js": "require('node:test')('a', () => {})\n"}},
		"pytest": {"pytest -q -W error", testkit.Files{"test_a.py": "def test_a(tmp_path):\n    (tmp_path / 'x').write_text('x')\n"}},
		"cargo": {"cargo test --lib --offline", testkit.Files{
			"Cargo.toml": "[package]\nname = \"a\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", "src/lib.rs": "#[test]\nfn a() {}\n",
			"Cargo.lock": "# This file is automatically @generated by Cargo.\n# It is not intended for manual editing.\nversion = 3\n\n[[package]]\nname = \"a\"\nversion = \"0.1.0\"\n",
		}},
	} {
		t.Run(tool, func(t *testing.T) {
			testkit.Need(t, tool)
			b, home := open(t, testkit.NewRepo(t, project.files), Options{}), elsewhere(t)
			env := append(testkit.ToolEnv(), "HOME="+home, "CARGO_HOME="+home+"/.cargo", "XDG_CACHE_HOME=", "npm_config_cache=")
			for _, b.sandbox = range []Sandbox{b.sandbox.ReadOnly(), b.sandbox} {
				if record, output := b.run(project.line, env...); !record.Succeeded() || strings.Contains(output, "denied") {
					t.Errorf("under %s: %s", record.Confinement, output)
				}
			}
		})
	}
}

func BenchmarkCommand(b *testing.B) {
	for name, options := range map[string]Options{"unconfined": {Off: true}, "confined": {}} {
		b.Run(name, func(b *testing.B) {
			bench := open(b, testkit.NewRepo(b, nil), options)
			for b.Loop() {
				bench.allows("true")
			}
		})
	}
}
