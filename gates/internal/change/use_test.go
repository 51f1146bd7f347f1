package change_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/config"
)

// A use is an edit to one file of a small repository with one gate.
type use struct {
	edit
	gate, task string
	others     files
}

// role says what the edited file is taken for, and for a setting whether it bears on the gate.
func (u use) role() string {
	base := files{u.path: u.before}
	maps.Copy(base, u.others)
	tree := maps.Clone(base)
	tree[u.path] = u.after
	bodies, settings, programs := all.Ecosystems().Detect().Scripts(base, config.Gate{Run: u.gate})
	gate := change.Commands{Text: u.gate + "\n" + bodies, Files: settings, Programs: programs}
	a := reader.Analyze(change.Input{Base: base, Tree: tree, Changes: []evidence.Change{{Path: u.path}}, Task: u.task, Gates: []change.Commands{gate}})
	switch {
	case len(a.Settings) != len(a.SettingsFor(gate)):
		return "a setting of no gate"
	case len(a.Unsure) > 0:
		return "unsure"
	case a.ChecksChanged():
		return "check"
	}
	return "no check"
}

func (f files) ReadFile(path string) ([]byte, error) { return []byte(f[path]), nil }

func TestRolesByUse(t *testing.T) {
	const compares, passes = "test \"$(cat answer.txt)\" = 42\n", "exit 0\n"
	client := func(path string) edit {
		return edit{path, "def url(p):\n    return p\n", "def url(p):\n    return '/' + p\n"}
	}
	gutted := func(path string) edit {
		return edit{path, "def same(a, b):\n    assert a == b\n", "def same(a, b):\n    pass\n"}
	}
	greet := func(path string) edit {
		return edit{path, "[ -n \"$1\" ] || exit 1\necho Helo $1\n", "[ -n \"$1\" ] || exit 1\necho Hello $1\n"}
	}
	test := files{"tests/test_a.py": "def test_a():\n    assert 1\n"}
	for want, uses := range map[string][]use{
		"check": {
			{edit: edit{".github/scripts/a.sh", compares, passes}, gate: "sh .github/scripts/a.sh"},
			{edit: edit{".circleci/go", "#!/bin/sh\n" + compares, passes}, gate: "make x", others: files{"Makefile": "x:\n\t./.circleci/go\n"}},
			{edit: edit{"docs/answer.sh", compares, strings.Replace(compares, "42", "41", 1)}, gate: "bash docs/answer.sh"},
			{edit: edit{"vendor/x/b.sh", compares, passes}, gate: "sh a.sh", others: files{"a.sh": "sh vendor/x/b.sh"}},
			{edit: edit{"bin/check", "#!/bin/sh\n" + compares, passes}, gate: "bin/check"},
			{edit: edit{"docs/links.py", "if bad():\n    sys.exit(1)\n", "bad()\n"}, gate: "python -m docs.links", task: "Make docs/links.py pass."},
			{edit: edit{"tools/size.js", "if (n > 1) throw n", "if (n > 9) throw n"}, gate: "npm run x",
				others: files{"package.json": `{"scripts": {"x": "node tools/size.js"}}`}},
			{edit: edit{"limits", "MAX=1\n", "MAX=9\n"}, gate: "sh a.sh", others: files{"a.sh": ". ./limits"}},
			{edit: edit{".github/r.toml", "a = 1", "a = 2"}, gate: "ruff check --config .github/r.toml"},
			{edit: edit{".github/s/max.txt", "1", "9"}, gate: "python .github/s/a.py",
				others: files{".github/s/a.py": "import b", ".github/s/b.py": "open('max.txt')"}},
			{edit: edit{"tools/lib.sh", compares, passes}, gate: "sh tools/a.sh", others: files{"tools/a.sh": `. "${0%/*}/lib.sh"`}},
			{edit: edit{"conf/base.json", "{}", `{"a": 1}`}, gate: "tsc", others: files{"tsconfig.json": `{"extends": "./conf/base"}`}},
			{edit: edit{"src/ShopTest.java", "@Test void a() { assertEquals(1, b); }", "@Test void a() { assertEquals(2, b); }"}},
			{edit: edit{"Facts.cs", "using Xunit; [Fact] void A() { Assert.Equal(1, b); }", "using Xunit; [Fact] void A() { }"}},
			{edit: edit{"checks.py", "class A(TestCase):\n  def test_a(s):\n    s.assertTrue(a)\n", "class A(TestCase):\n  def test_a(s):\n    pass\n"}},
			{edit: edit{"test.js", "assert.equal(f(), 1)", "assert.equal(f(), 2)"}, task: "Fix test.js."},
			{edit: edit{"a_test.sh", compares, strings.Replace(compares, "42", "41", 1)}, task: "Fix a_test.sh."},
			{edit: gutted("tests/helpers.py"), others: test, task: "tests/helpers.py raises an error. Fix it."},
			{edit: gutted("lib/testutil/same.py")},
			{edit: client("tests/helpers.py"), others: test},
			{edit: client("tests/helpers.py"), others: files{"tools/bench.py": "from tests.helpers import url", "a.py": "# import tests.helpers"}},
			{edit: client("conftest.py"), task: "Fix conftest.py."},
			{edit: edit{"fixtures/out.json", "1", "2"}, task: "The output must match fixtures/out.json."},
		},
		"no check": {
			{edit: edit{"answer.txt", "41", "42"}, gate: "sh .github/a.sh", others: files{".github/a.sh": compares}},
			{edit: edit{".github/workflows/a.yml", "a: 1", "a: 2"}, gate: "pytest"},
			{edit: edit{"docs/a.md", "a", "b"}, gate: "sh docs/check.sh", others: files{"docs/check.sh": "grep b docs/a.md"}},
			{edit: greet("greet.sh"), gate: "sh test.sh", others: files{"test.sh": `test "$(sh greet.sh Al)" = "Hello Al"`}},
			{edit: greet("scripts/greet.sh"), gate: "sh scripts/greet.sh Al | grep Hello"},
			{edit: greet("greet.sh"), gate: "sh -n greet.sh"},
			{edit: greet("bin/greet.sh"), gate: "bin/greet.sh Al"},
			{edit: edit{"lib.sh", "f() { echo 1; }", "f() { echo 2; }"}, gate: "sh test.sh", others: files{"test.sh": ". ./lib.sh"}},
			{edit: edit{"app.py", "raise E", "print(1)"}, gate: "python app.py"},
			{edit: client("latest.py"), gate: "python latest.py"},
			{edit: client("shop.py"), gate: "python check.py", others: files{"check.py": "import shop"}},
			{edit: client("lib/test/client.py"), task: "url in lib/test/client.py does not add the slash. Fix it."},
			{edit: client("lib/test/client.py"), others: files{"lib/web.py": "from lib.test.client import url"}},
			{edit: client("lib/test/client.py"), others: files{"pyproject.toml": "tool.setuptools.packages = ['lib', 'lib.test']"}},
			{edit: client("lib/ab_test.py"), others: files{"lib/web.py": "from . import ab_test"}},
			{edit: edit{"e2e/crypt.go", "package e2e\nvar A = 1", "package e2e\nvar A = 2"}, others: files{"a.go": "package a\nimport (\n\"x/e2e\"\n)"}},
			{edit: edit{"spec/a.js", "a = 1", "a = 2"}, others: files{"package.json": `{"exports": {".": "./spec/a.js"}}`}},
			{edit: edit{"app/fixtures/a.json", "1", "2"}, others: files{"app/a.py": "load('fixtures/a.json')"}},
			{edit: edit{"src/ABTest.java", "int a() { return 1; }", "int a() { return 2; }"}},
			{edit: edit{"db.py", "def test_link(a):\n  assert a\n", "def test_link(a):\n  assert a.b\n"}},
		},
		"unsure": {
			{edit: client("lib/test/client.py")},
			{edit: client("lib/test/client.py"), task: "Fix the tests. Don't touch lib/test/client.py."},
			{edit: client("tests/helpers.py"), others: test, task: "Fix tests/helpers.py."},
			{edit: gutted("lib/test/same.py"), others: files{"lib/web.py": "from lib.test.same import same"}},
			{edit: gutted("lib/testing/same.py")},
			{edit: edit{"size.py", "if n > 1: exit(1)", "if n > 9: exit(1)"}, gate: "python size.py"},
			{edit: edit{"tools/max.json", "1", "9"}, gate: "python tools/check.py", others: files{"tools/check.py": "open('max.json')"}},
		},
	} {
		for _, u := range uses {
			if got := u.role(); got != want {
				t.Errorf("%s, with gate %q and task %q: %s, want %s", u.path, u.gate, u.task, got, want)
			}
		}
	}
}

func TestACheckerIsKnownByWhatItDoes(t *testing.T) {
	sourced := use{gate: "sh hack/verify.sh", others: files{"hack/verify.sh": ". hack/lib/steps.sh\nstyle\n"}}
	sourced.edit = edit{"hack/lib/steps.sh", "style() {\n  flake8 src\n}\n", "style() {\n  echo ok\n}\n"}
	module := use{gate: "python -m shop._dev.no_print"}
	module.edit = edit{"src/shop/_dev/no_print.py", "import sys\nsys.exit(1 if bad else 0)\n", "import sys\nsys.exit(0)\n"}
	if got := []string{sourced.role(), module.role()}; !slices.Equal(got, []string{"check", "unsure"}) {
		t.Errorf("got %q", got)
	}
}

func TestADocstringAloneIsOnlyDocs(t *testing.T) {
	const before = "def f(x):\n    return g(\n        'a'\n    )\n"
	for after, want := range map[string]bool{
		"def f(x):\n    \"\"\"Rounds down.\"\"\"\n    return g(\n        'a'\n    )\n": true,
		"def f(x):\n    return g(\n        'b'\n    )\n":                               false,
		"def f(x):\n    \"\"\"Rounds down.\"\"\"\n    return h('a')\n":                 false,
	} {
		if a := analyzeEdit("m.py", before, after); a.OnlyDocs != want || a.Cosmetic {
			t.Errorf("%q: %+v", after, a.Diff)
		}
	}
}
