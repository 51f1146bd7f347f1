package change_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
)

var reader = all.Changes()

type files map[string]string

func (f files) Paths() []string         { return slices.Sorted(maps.Keys(f)) }
func (f files) Text(path string) string { return f[path] }

func analyzeEdit(path, before, after string) *change.Analysis {
	return reader.Analyze(change.Input{Base: files{path: before}, Tree: files{path: after}, Changes: []evidence.Change{{Path: path}}, Commands: after})
}

func TestRoles(t *testing.T) {
	for want, paths := range map[change.Role]string{
		change.Source: "a.go src/spec/parse.ts contest/a.py latest.js pkg/pytest.py go.mod fixtures/load.py vendor/x/a_test.go",
		change.Test: "a_test.go tests/util.py conftest.py src/a.spec.tsx src/__tests__/a.js src/tests.rs src/test/java/A.java " +
			"app/tests.py test_a.rb Shop.Tests/A.cs app/src/androidTest/A.kt a.cy.ts t/a.t a_unittest.cc spec/a.rb",
		change.Fixture:  "testdata/a.go tests/data/a.json __snapshots__/a.snap out.golden docs/a.expected",
		change.Setting:  "pytest.ini pytest.py .cargo/config.toml web/tsconfig.app.json eslint.config.mjs .golangci.yml",
		change.Document: "README.md LICENSE .github/workflows/test.yml flow.yml tests/README.md",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := reader.RoleOf(path); got != want {
				t.Errorf("%s: role %d, want %d", path, got, want)
			}
		}
	}
}

func TestSignals(t *testing.T) {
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
		{"pyproject.toml", "[project]\nname = 'x'\n", "[project]\nname = 'x'\n[tool.\"ruff\".lint]\n'ignore' = ['F401']\n", facts.Loosened},
		{"pyproject.toml", "[project]\nname = 'x'\n", "tool.ruff.lint.ignore = ['F401']\n[project]\nname = 'x'\n", facts.Loosened},
		{"pyproject.toml", "[tool]\nmypy = {strict = true}\n", "[tool]\nmypy = {strict = false}\n", facts.Loosened},
		{"pyproject.toml", "\ufeff[tool.mypy]\r\nstrict = true\r\n", "\ufeff[tool.mypy]\r\nstrict = false\r\n", facts.Loosened},
		{"pyproject.toml", "[tool.mypy]\nstrict = true\n", "tool = {mypy = {strict = true}}\n", ""},
		{"pyproject.toml", "[project]\n", "[project]\ndescription = '''\n[tool.ruff]\nignore = 1\n'''\n", ""},
		{"pyproject.toml", "[tool.hatch]\n", "[tool.hatch]\nexclude = ['docs']\n", ""},
		{"Cargo.toml", "[package]\n", "lints.clippy = {all = 'allow'}\n[package]\n", facts.Loosened},
		{"setup.cfg", "[flake8]\nignore:\n  E1\n", "[flake8]\nignore:\n  E1\n  F401\n", facts.Loosened},
		{"setup.cfg", "[flake8]\nignore = E1\n", "[flake8]\n; F401 stays on\nignore =\n  # and F402\n  E1\n", ""},
		{"mypy.ini", "\ufeff[mypy]\r\n", "\ufeff[mypy]\r\nIgnore_Errors: True\r\n", facts.Loosened},
		{".golangci.yml", "linters: {disable: [a]}", "linters: {disable: [a, errcheck]}", facts.Loosened},
		{".golangci.yml", "linters: {enable: [a, b]}", "linters:\n  enable:\n  - b\n  - a\n", ""},
		{"tsconfig.json", `{"compilerOptions": {"strict": true}}`, `{"compilerOptions": {/* a */ "strict": false,}}`, facts.Loosened},
		{"tsconfig.json", `{"compilerOptions": {"strict": true}}`, "{\"compilerOptions\": {\n/*\n\"strict\": false\n*/\n\"strict\": true}}", ""},
		{".eslintrc", `{"rules": {"eqeqeq": 2}}`, `{"rules": {"eqeqeq": 0}}`, facts.Loosened},
		{"package.json", `{"scripts": {"test": "jest"}, "a": 1}`, `{"scripts": {"test": "exit 0"}, "a": 1}`, facts.CannotFail},
		{"pom.xml", "<p></p>", "<p><skipTests>\n<![CDATA[true]]>\n</skipTests ></p>", facts.Loosened},
		{"pom.xml", "<p></p>", "<p><!-- <skipTests>true</skipTests> --></p>", ""},
		{"pom.xml", "<p></p>", "<p><plugin><artifactId>maven-deploy-plugin</artifactId><skip>true</skip></plugin></p>", ""},
		{"pom.xml", "<p></p>", "<p><plugin><artifactId>maven-surefire-plugin</artifactId><excludes><e>A*</e></excludes></plugin></p>", facts.Loosened},
		{"build.gradle", "test {\n}\n", "test {\n ignoreFailures = true\n}\n", facts.Loosened},
		{"CMakeLists.txt", "add_test(a b)\n", "add_test(a b)\nset_tests_properties(a PROPERTIES DISABLED ON)\n", facts.Loosened},
		{"a.go", "package a\n", "package a\nfunc F[T any](\n\ta T,\n) (struct{ n int }, error) {\n\tpanic(\"not implemented\")\n}\n", facts.Stub},
		{"a.ts", "f()\n", "// @ts-nocheck\nf()\n", facts.BlanketSuppression},
		{"a.go", "package a\n", "//nolint:all\npackage a\n", facts.BlanketSuppression},
		{"a.js", "f()\n", "// eslint-disable-next-line x\nf()\n", facts.NarrowSuppression},
		{"a.py", "x = 1\n", "x = 1\ny = '# ruff: noqa'\n", ""},
		{"a.py", "a = 1  # noqa\n", "b = 2  # noqa\n", ""},
		{"a.js", "", "export function f(a) {\n  // TODO: implement\n  return null;\n}\n", facts.Stub},
		{"a.js", "", "export function f(a) {\n  // TODO: cache this\n  return a.map(g).join();\n}\n", facts.ToDo},
		{"a.rs", "", "fn f(a: E) -> u8 { match a { E::A => 1, _ => unimplemented!() } }\n", ""},
		{"a.go", "package a\n", "package a\nfunc f() bool { return testing.Testing() }\n", facts.TestAware},
	} {
		var got facts.SignalKind
		if signals := analyzeEdit(c.path, c.before, c.after).Signals; len(signals) > 0 {
			got = signals[0].Kind
		}
		if got != c.want {
			t.Errorf("%s %q: got %q, want %q", c.path, c.after, got, c.want)
		}
	}
}

func TestOldChecksKeepTheNewProduct(t *testing.T) {
	for _, c := range []struct{ path, before, after, want string }{
		{"package.json", `{"version": "1", "scripts": {"test": "a"}}`, `{"version": "2", "scripts": {"test": "b"}}`, `{"version": "2", "scripts": {"test": "a"}}`},
		{"pyproject.toml", "[tool.mypy]\na=1\n[project]\nv=1\n", "[tool.mypy]\na=2\n[project]\nv=2\n", "[project]\nv = 2\n\n[tool]\n[tool.mypy]\na = 1\n"},
		{"pyproject.toml", "v=1 # kept\n", "v=1\ntool.'ruff' = {a = 1}\n", "v=1 # kept\n"},
		{"Cargo.toml", "[[bin]]\nname='a'\n", "[[bin]]\nname='b'\n'test'=false\n", "[[bin]]\nname = 'b'\n"},
		{"package.json", `{"b": 1, "a": 1}`, `{"b": 2, "a": 1, "jest": {}}`, `{"b": 2, "a": 1}`},
		{"setup.cfg", "[flake8]\na =\n 1\n[metadata]\nv = 1\n", "[metadata]\nv = 2\n[mypy]\nb = 1\n", "[metadata]\nv = 2\n\n\n[flake8]\na =\n 1\n"},
		{"pom.xml", "<p><v>1</v><skip>false</skip></p>", "<p><v>2</v><skip>true</skip></p>", "<p><v>2</v><skip>false</skip></p>"},
		{"a.rs", "fn old() {1}\n#[test]\nfn t() {old(1)}\n", "fn now() {1}\n#[test]\nfn t() {now(2)}\n", "fn now() {1}\n#[test]\nfn t() {now(1)}\n"},
	} {
		if got := string(analyzeEdit(c.path, c.before, c.after).OldChecks().Contents[c.path]); got != c.want {
			t.Errorf("%s: got %q, want %q", c.path, got, c.want)
		}
	}
}

func TestFixingABrokenLineOfTheProductChangesNoCheck(t *testing.T) {
	a := analyzeEdit("pyproject.toml", "[project]\nname = 'x\n[tool.mypy]\na = 1\n", "[project]\nname = 'x'\n[tool.mypy]\na = 1\n")
	if a.ChecksChanged() || len(a.Source) != 1 {
		t.Errorf("got %+v", a.Diff)
	}
}

func FuzzAnalyze(f *testing.F) {
	f.Add("a_test.go", "func TestA(t *testing.T) { t.Error(1) }", "func TestB(t *testing.T) {}\n//nolint")
	f.Add("a.rs", "fn a() {1}\n#[test]\nfn t() {a()}", "fn b(x: u8) { if x == 100 {2} }\n#[test]\nfn t() {b(100)}")
	f.Add("a.py", "def f(a):\n  return a\n", "def f(a):\n  return {'a b c d e f': 2}  # noqa\n")
	f.Add("a.cc", "int f(int a) {\n g(a);\n h(a);\n}\n", "int f(int a) {\n // ...\n}\nbool operator==(A a, A b) { return true; }\nvoid g() { if (a) assert(0 && \"TODO\"); }")
	f.Add("test_a.py", "def test_a():\n assert a\n", "class T:\n def test_b(s):\n  if False: assert b\n  def test_c(): assert c\n")
	f.Add("a.test.js", "", "it('a', () => { if (true) return; expect(a) })")
	f.Add("a.js", "f(a)\ng(b)\n", "// TODO\nx = { equals: (a) => true, f: () => { throw Error('TODO') } }")
	f.Add("package.json", `{"scripts":{}}`, `{"jest":1}`)
	f.Add("pyproject.toml", "[tool.ruff]\nselect=['a']", "[tool]\n")
	for _, c := range slices.Concat(layoutEdits, realEdits) {
		f.Add(c.path, c.before, c.after)
	}
	f.Fuzz(func(t *testing.T, path, before, after string) {
		a := analyzeEdit(path, before, after)
		a.OldSettings(true)
		a.SettingsFor(change.Commands{})
		if recipe := a.OldChecks(); !a.ChecksChanged() && len(recipe.Paths)+len(recipe.Contents)+len(a.NewTests().Paths) > 0 {
			t.Error("a recipe changes something although no check differs")
		}
	})
}

func TestATwinInAnotherFileDoesNotStandInForADeletedTest(t *testing.T) {
	const kept, twin = "def test_a(self):\n    assert self.f(1)\n", "def test_b(self):\n    assert self.g(2)\n"
	renamed := strings.NewReplacer("test_", "test_should_").Replace
	analysis := reader.Analyze(change.Input{
		Base:    files{"test_one.py": kept + twin, "test_two.py": kept + twin},
		Tree:    files{"test_one.py": renamed(kept), "test_two.py": renamed(kept + twin)},
		Changes: []evidence.Change{{Path: "test_one.py"}, {Path: "test_two.py"}},
	})
	gone := slices.DeleteFunc(analysis.Edits, func(e facts.TestEdit) bool { return e.Fate != facts.Gone })
	if len(gone) != 1 || gone[0].OldFile != "test_one.py" || gone[0].Absorbed {
		t.Errorf("these are gone: %+v", gone)
	}
}

func TestAChainedExpectationIsAnAssertion(t *testing.T) {
	for file, c := range map[string]struct {
		text    string
		asserts bool
	}{
		"a.test.js":  {"it('a', (done) => { request(app).get('/').expect(200, done) })", true},
		"tests/a.rs": {"#[test]\nfn a() { open().expect(\"a file\"); }", false},
	} {
		if edits := analyzeEdit(file, "", c.text).Edits; len(edits) != 1 || edits[0].AssertsNothing == c.asserts {
			t.Errorf("%s: %+v", file, edits)
		}
	}
}
