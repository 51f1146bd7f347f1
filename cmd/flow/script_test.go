package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flow/flow/internal/testkit"
)

// TestScripts runs each testdata/script/AREA/NAME.txtar against the built program, in a fresh folder and home.
//
// Besides testscript's own commands there are:
//
//	need PROGRAM...     skip, or fail in CI, unless they are installed
//	repo                make the current folder a repository with everything committed
//	exits N CMD ARG...  run a program and require that exit status
func TestScripts(t *testing.T) {
	bin := filepath.Dir(testkit.Flow(t))
	areas, err := filepath.Glob("testdata/script/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		t.Run(filepath.Base(area), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir:                 area,
				RequireExplicitExec: true,
				Setup:               func(env *testscript.Env) error { return setUpScript(env, bin) },
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					"need": needPrograms, "repo": makeRepo, "exits": expectStatus,
				},
			})
		})
	}
}

func setUpScript(env *testscript.Env, bin string) error {
	outside, err := os.MkdirTemp("", "flow-script-")
	if err != nil {
		return err
	}
	env.Defer(func() { _ = os.RemoveAll(outside) })
	env.Values["T"] = env.T()
	env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Setenv("HOME", outside)
	env.Setenv("TMPDIR", outside)
	env.Setenv("FLOW_HOME", filepath.Join(outside, "flow"))
	env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	// No script may look for a model on this machine.
	env.Setenv("OLLAMA_HOST", "none://")
	env.Vars = append(env.Vars, testkit.ToolEnv()...)
	return os.WriteFile(filepath.Join(outside, ".gitconfig"),
		[]byte("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"), 0o600)
}

func needPrograms(ts *testscript.TestScript, _ bool, programs []string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			continue
		} else if os.Getenv("FLOW_TEST_REQUIRE_ALL") != "" {
			ts.Fatalf("needs %s, which is missing", program)
		}
		ts.Value("T").(testscript.T).Skip("needs " + program)
	}
}

func makeRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("sh", "-ec", "git init -q && git add -A && git commit -q --allow-empty -m base"))
}

func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	err = ts.Exec(args[1], args[2:]...)
	if got := fmt.Sprint(err); want == 0 && err != nil || want != 0 && !strings.HasSuffix(got, "exit status "+args[0]) {
		ts.Fatalf("got %s, want exit status %d", got, want)
	}
}
