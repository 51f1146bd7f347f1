package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/internal/git"
)

func TestAHooksVariablesDoNotPointGitElsewhere(t *testing.T) {
	here, elsewhere := git.Command{Dir: t.TempDir()}, git.Command{Dir: t.TempDir()}
	for name, repo := range map[string]git.Command{"here": here, "elsewhere": elsewhere} {
		for _, args := range [][]string{{"init"}, {"config", "flow.name", name}, {"config", "core.hooksPath", "mine"}} {
			if _, err := repo.Output(t.Context(), args...); err != nil {
				t.Fatal(err)
			}
		}
	}
	t.Setenv("GIT_DIR", filepath.Join(elsewhere.Dir, ".git"))
	t.Setenv("GIT_CONFIG_PARAMETERS", "'flow.user=set'")
	for _, test := range []struct {
		command   git.Command
		key, want string
	}{
		{here, "flow.name", "here"},
		{here, "core.hooksPath", os.DevNull},
		{git.Command{Dir: here.Dir, KeepHooks: true}, "core.hooksPath", "mine"},
		{here, "flow.user", "set"},
		{git.Command{Dir: here.Dir, NoSettings: true}, "flow.user", ""},
	} {
		if out, _ := test.command.Output(t.Context(), "config", test.key); strings.TrimSpace(string(out)) != test.want {
			t.Errorf("%+v: %s is %q, want %q", test.command, test.key, out, test.want)
		}
	}
	if _, err := here.Output(t.Context(), "cat-file", "blob", "absent"); err == nil || !strings.Contains(err.Error(), "git: fatal: ") {
		t.Errorf("got %v, want git's own words", err)
	}
}
