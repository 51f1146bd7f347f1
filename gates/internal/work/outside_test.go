package work_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/testkit"
)

func TestOutsidePaths(t *testing.T) {
	for name, c := range map[string]struct{ setUp, want string }{
		"replace":          {`printf 'module a\nreplace b => ../b\n// replace c => ../c\nreplace d => ./d\n' > go.mod`, "b"},
		"in a sub-project": {`mkdir x; printf 'module a\nreplace b => ../../b\nreplace c => ../c\n' > x/go.mod`, "b"},
		"transitive": {`printf 'module a\nreplace b => ../b\n' > go.mod
			printf 'module b\nreplace c => ../c\n' > ../b/go.mod`, "b c"},
		"go.work above":   {`printf 'use ./b\n' > ../go.work`, "b go.work"},
		"ignored go.work": {`echo go.work > .gitignore; printf 'use ../b\n' > go.work`, "b"},
		"cargo":           {`printf '[dependencies]\nb = {path = "%s/../b"}\n' "$PWD" > Cargo.toml`, "b"},
		"package.json": {`echo '{"homepage": "/", "dependencies": {"b": "file:../b",
			"c": "link:../c", "d": "file:../gone"}}' > package.json`, "b c"},
		"tsconfig":             {`echo '{"compilerOptions": {"paths": {"b/*": ["../b/*"]}}, /* a comment */}' > tsconfig.base.json`, "b"},
		"requirements":         {`printf -- '-e ../b\nc @ file://%s/../c\n' "$PWD" > requirements-dev.txt`, "b c"},
		"cmake":                {`echo 'add_subdirectory(${CMAKE_SOURCE_DIR}/../b b)' > CMakeLists.txt`, "b"},
		"links":                {`mkdir x; ln -s ../../b x/out; ln -s ../README x/in`, "b"},
		"a malformed manifest": {`echo '{"b": "file:../b' > package.json; echo 'module "' > go.mod`, "b"},
	} {
		t.Run(name, func(t *testing.T) {
			repo := testkit.NewRepo(t, testkit.Files{"README": ""})
			repo.Sh("mkdir ../b ../c; " + c.setUp)
			w, err := work.Open(t.Context(), repo.Open(), work.Input{})
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			for _, name := range strings.Fields(c.want) {
				want = append(want, filepath.Join(w.Workspace.Root, "..", name))
			}
			if got := (&work.Case{Work: w}).OutsidePaths(w.Tree); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
