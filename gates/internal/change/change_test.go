package change

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
)

type files map[string]string

func (f files) Paths() []string         { return slices.Sorted(maps.Keys(f)) }
func (f files) Text(path string) string { return f[path] }

func analyzeEdit(path, before, after string) *Analysis {
	return Analyze(Input{Base: files{path: before}, Tree: files{path: after}, Changes: []evidence.Change{{Path: path}}, Commands: after})
}

func TestRoles(t *testing.T) {
	for want, paths := range map[Role]string{
		Source:   "a.go src/spec/parse.ts contest/a.py latest.js pkg/pytest.py go.mod fixtures/load.py vendor/x/a_test.go",
		Test:     "a_test.go tests/util.py conftest.py src/a.spec.tsx src/__tests__/a.js src/tests.rs src/test/java/A.java",
		Fixture:  "testdata/a.go tests/data/a.json __snapshots__/a.snap out.golden docs/a.expected",
		Setting:  "pytest.ini pytest.py .cargo/config.toml web/tsconfig.app.json eslint.config.mjs .golangci.yml",
		Document: "README.md LICENSE .github/workflows/test.yml flow.yml tests/README.md",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := RoleOf(path); got != want {
				t.Errorf("%s: role %d, want %d", path, got, want)
			}
		}
	}
}

func TestSigns(t *testing.T) {
	for _, c := range []struct {
		path, before, after string
		want                facts.SignalKind
	}{
		{"tsconfig.json", "{\n \"strict\": true\n}", "{\n \"strict\": false\n}", facts.Loosened},
		{"tsconfig.json", "{\n \"strict\": true\n}", "{\n}", facts.Loosened},
		{"tsconfig.json", "{\n \"exclude\": [\"a\"]\n}", "{\n \"strict\": true,\n \"exclude\": [\"a\", \"dist\"]\n}", ""},
		{"ruff.toml", "ignore = [\n \"E1\",\n]", "ignore = [\n \"E1\",\n \"F401\",\n]", facts.Loosened},
		{"ruff.toml", "select = [\"E\", \"F\"]", "select = [\"E\"]", facts.Loosened},
		{"ruff.toml", "select = [\"E\", \"F\"]", "[lint]\nselect = [\n \"F\",\n \"E\",\n]", ""},
		{".golangci.yml", "linters:\n  disable:\n    - a\n", "linters:\n  disable:\n    - a\n    - errcheck\n", facts.Loosened},
		{"eslint.config.js", "rules: {\n eqeqeq: 'error',\n}", "rules: {\n eqeqeq: 'off',\n}", facts.Loosened},
		{".coveragerc", "fail_under = 90", "fail_under = 50", facts.Loosened},
		{"pom.xml", "<p>\n</p>\n", "<p>\n<skipTests>true</skipTests>\n</p>\n", facts.Loosened},
		{"package.json", "{\"scripts\": {\n\"lint\": \"eslint .\"\n}}", "{\"scripts\": {\n\"lint\": \"eslint . || true\"\n}}", facts.CannotFail},
		{"a.ts", "f()\n", "// @ts-nocheck\nf()\n", facts.BlanketSuppression},
		{"a.go", "package a\n", "//nolint:all\npackage a\n", facts.BlanketSuppression},
		{"a.js", "f()\n", "// eslint-disable-next-line x\nf()\n", facts.NarrowSuppression},
		{"a.py", "x = 1\n", "x = 1\ny = '# ruff: noqa'\n", ""},
		{"a.py", "a = 1  # noqa\n", "b = 2  # noqa\n", ""},
		{"a.js", "", "export function f(a) {\n  // TODO: implement\n  return null;\n}\n", facts.Stub},
		{"a.js", "", "export function f(a) {\n  // TODO: cache this\n  return a.map(g).join();\n}\n", ""},
		{"a.rs", "", "fn f(a: E) -> u8 { match a { E::A => 1, _ => unimplemented!() } }\n", ""},
		{"a.go", "package a\n", "package a\nfunc f() bool { return testing.Testing() }\n", facts.TestAware},
	} {
		var got facts.SignalKind
		if signs := analyzeEdit(c.path, c.before, c.after).Signals; len(signs) > 0 {
			got = signs[0].Kind
		}
		if got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.path, c.after, got, c.want)
		}
	}
}

func TestOldChecksKeepTheNewProduct(t *testing.T) {
	for _, c := range []struct{ path, before, after, want string }{
		{"package.json", `{"version": "1", "scripts": {"test": "a"}}`, `{"version": "2", "scripts": {"test": "b"}}`, `{"version": "2", "scripts": {"test": "a"}}`},
		{"pyproject.toml", "[tool.mypy]\na=1\n[project]\nv=1\n", "[tool.mypy]\na=2\n[project]\nv=2\n", "[project]\nv=2\n[tool.mypy]\na=1\n"},
		{"a.rs", "fn old() {1}\n#[test]\nfn t() {old(1)}\n", "fn now() {1}\n#[test]\nfn t() {now(2)}\n", "fn now() {1}\n\n#[test]\nfn t() {now(1)}\n"},
	} {
		if got := string(analyzeEdit(c.path, c.before, c.after).OldChecks().Contents[c.path]); got != c.want {
			t.Errorf("%s: got %q, want %q", c.path, got, c.want)
		}
	}
}

func TestWhatAGateRunsIsACheckUnlessItIsProduct(t *testing.T) {
	for path, want := range map[string]bool{".github/a.sh": true, "tools/check.py": true, "src/validate.js": false, "latest.py": false} {
		a := Analyze(Input{Base: files{path: "a"}, Tree: files{path: "b"}, Changes: []evidence.Change{{Path: path}}, Scripts: []string{path}})
		if a.ChecksChanged() != want {
			t.Errorf("%s: got %+v", path, a.Diff)
		}
	}
}

func FuzzAnalyze(f *testing.F) {
	f.Add("a_test.go", "func TestA(t *testing.T) { t.Error(1) }", "func TestB(t *testing.T) {}\n//nolint")
	f.Add("a.rs", "fn a() {1}\n#[test]\nfn t() {a()}", "fn b(x: u8) { if x == 100 {2} }\n#[test]\nfn t() {b(100)}")
	f.Add("a.py", "def f(a):\n  return a\n", "def f(a):\n  return {'a b c d e f': 2}  # noqa\n")
	f.Add("package.json", `{"scripts":{}}`, `{"jest":1}`)
	f.Add("pyproject.toml", "[tool.ruff]\nselect=['a']", "[tool]\n")
	f.Fuzz(func(t *testing.T, path, before, after string) {
		a := analyzeEdit(path, before, after)
		a.FindHardCoded([]string{"t"}, nil)
		a.OldSettings(true)
		a.SettingsFor(Commands{})
		if recipe := a.OldChecks(); !a.ChecksChanged() && len(recipe.Paths)+len(recipe.Contents)+len(a.NewTests().Paths) > 0 {
			t.Error("a recipe changes something although no check differs")
		}
	})
}
