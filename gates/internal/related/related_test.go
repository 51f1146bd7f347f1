package related

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

type files = testkit.Files

func study(t testing.TB, workspace *evidence.Workspace) *work.Case {
	t.Helper()
	w, err := work.Open(t.Context(), workspace, work.Input{})
	if err != nil {
		t.Fatal(err)
	}
	c, err := w.Study(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func rank(t testing.TB, c *work.Case, gate config.Gate) Ranking {
	t.Helper()
	ranking, err := Rank(t.Context(), c, gate)
	if err != nil {
		t.Fatal(err)
	}
	return ranking
}

// names gives each candidate's shortest name, with a star if it is near.
func names(ranking Ranking) (found []string) {
	for _, c := range ranking.Candidates {
		name := c.Definition + c.Name
		if name == "" {
			name = path.Base(c.File)
		}
		if c.Near {
			name += "*"
		}
		found = append(found, name)
	}
	return found
}

// expect compares with groups of names in order. Within a group, between bars, any order will do.
func expect(t *testing.T, ranking Ranking, want string) {
	t.Helper()
	left, same := names(ranking), true
	for group := range strings.SplitSeq(want, "|") {
		wanted := strings.Fields(group)
		n := min(len(wanted), len(left))
		same, left = same && slices.Equal(set(slices.Clone(left[:n])), set(wanted)), left[n:]
	}
	if !same || len(left) > 0 {
		t.Errorf("got %v, want %s", names(ranking), want)
	}
}

var goShop = files{
	"go.mod": "module example.com/shop\n",
	"cart/cart.go": `package cart

const (
	limit = 10
	other = 3
)

func round(n int) int { return n + 0 }

func Total(n int) int { return round(n) }

func Full(n int) bool { return n > limit }
`,
	"cart/cart_test.go": `package cart

func TestFull(t *testing.T) { Full(1) }

func TestTotal(t *testing.T) { Total(1) }

func TestRound(t *testing.T) { round(1) }

func TestGolden(t *testing.T) { read("testdata/prices.txt") }
`,
	"cart/testdata/prices.txt": "1\n",
	"bill/bill.go":             "package bill\n\nimport \"example.com/shop/cart\"\n\nfunc Print() { cart.Total(1) }\n",
	"bill/bill_test.go":        "package bill\n\nfunc TestPrint(t *testing.T) { Print() }\n",
	"tax/tax_test.go":          "package tax\n\nfunc TestTax(t *testing.T) { round(1); Total(2) }\n",
	"tools/test_tool.py":       "def test_tool():\n    pass\n",
	"README.md":                "A shop.\n",
}

var pythonShop = files{
	"src/shop/__init__.py": "from .cart import Cart\n",
	"src/shop/cart.py": `from . import money

class Cart:
    LIMIT = 10

    def __init__(self):
        self.items = []

    def total(self):
        return money.add(self.items)
`,
	"src/shop/money.py":      "def add(items):\n    return sum(items)\n\ndef show(n):\n    return str(n)\n",
	"src/alone/__init__.py":  "",
	"src/alone/thing.py":     "def thing():\n    return 1\n",
	"tests/unit/conftest.py": "from shop import Cart\n\n@pytest.fixture\ndef basket():\n    return Cart()\n",
	"tests/unit/test_a.py":   "def test_total(basket):\n    assert basket.total() == 0\n\ndef test_nothing():\n    pass\n",
	"tests/test_money.py":    "from shop.money import (\n    add as plus,\n    show,\n)\n\ndef test_show():\n    show(1)\n",
	"tests/test_thing.py":    "import os, alone.thing\n\ndef test_thing():\n    alone.thing.thing()\n",
	"tests/test_cli.py":      "import subprocess\n\ndef test_cli():\n    subprocess.run(['shop'])\n",
}

var nodeShop = files{
	"package.json":      `{"name": "root"}`,
	"tsconfig.json":     `{"compilerOptions": {"paths": {"@money": ["./core/src/money.ts"]}}, /* a comment */}`,
	"core/package.json": `{"name": "@shop/core", "main": "dist/index.js"}`,
	"core/src/index.ts": "export * from './money.js'\n",
	"core/src/money.ts": "export const add = (a, b) => a + b\n\nexport function show(n) {\n  return `${n}`\n}\n",
	"core/src/alone.ts": "export default function (n) {\n  return n * 2\n}\n",
	"core/test/money.test.ts": "import {add, show} from '../src'\ndescribe('money', () => {\n" +
		"  it('shows', () => { show(1) })\n  it('adds', () => { add(1) })\n})\n",
	"core/test/alone.test.js":   "const alone = require('../src/alone')\ntest('doubles', () => { alone(1) })\n",
	"web/package.json":          `{"name": "web"}`,
	"web/test/page.test.ts":     "import {show} from '@shop/core'\ntest('page', () => { show(1) })\n",
	"web/test/aliased.test.ts":  "import {show} from '@money'\ntest('aliased', () => { show(2) })\n",
	"web/test/computed.test.ts": "import {show} from '@/money'\nfor (const name of names) test(name, () => {})\n",
}

var rustShop = files{
	"cart/Cargo.toml": "[package]\nname = \"shop-cart\"\n",
	"cart/src/lib.rs": `pub fn total(n: u8) -> u8 { n + 0 }

#[cfg(test)]
mod tests {
    #[test]
    fn idle() {}
    #[test]
    fn sums() { total(1); }
}
`,
	"bill/Cargo.toml":   "[package]\nname = \"bill\"\n[dependencies]\nshop-cart.workspace = true\n",
	"bill/tests/api.rs": "#[test]\nfn bills() { shop_cart::total(1); }\n",
	"tax/Cargo.toml":    "[package]\nname = \"tax\"\n",
	"tax/src/lib.rs":    "#[test]\nfn taxes() { total(1); }\n",
}

var javaShop = files{
	"cart/src/main/java/shop/Cart.java": "package shop;\n\npublic class Cart {\n  public int total() { return 0; }\n}\n",
	"cart/src/test/java/shop/CartTest.java": "package shop;\nclass CartTest {\n" +
		"  @Test void idle() { }\n  @Test void sums() { new Cart().total(); }\n}\n",
	"bill/src/test/java/bill/BillTest.java": "package bill;\nimport shop.Cart;\nclass BillTest {\n" +
		"  @Test void bills() { cart.total(); }\n}\n",
	"tax/src/test/java/tax/TaxTest.java": "package tax;\nclass TaxTest {\n  @Test void taxes() { total(); }\n}\n",
}

var cmakeShop = files{
	"CMakeLists.txt": "add_executable(t1 cart.c tests/one.c)\nadd_executable(t2 tests/two.c)\n" +
		"add_test(NAME idle COMMAND t2)\nadd_test(sums t1)\n# add_test(off t1)\n",
	"cart.h":      "int total(void);\n",
	"cart.c":      "#include \"cart.h\"\nint total(void) { return 0; }\n",
	"tests/one.c": "#include <cart.h>\nint main(void) { return total(); }\n",
	"tests/two.c": "int main(void) { return 0; }\n",
}

// A project is a repository in which one edit after another is tried.
type project struct {
	*testkit.Repo
	workspace *evidence.Workspace
}

func newProject(t testing.TB, content files) project {
	repo := testkit.NewRepo(t, content)
	return project{repo, repo.Open()}
}

// edit replaces a text in one file of the last commit. With no text to replace it writes the file, and with nothing to write deletes it.
func (p project) edit(t testing.TB, file, old, new string) *work.Case {
	t.Helper()
	p.Sh("git reset -q --hard && git clean -qfd")
	switch {
	case old == "" && new == "":
		p.Sh("git rm -q " + file)
	case old == "":
		p.Write(files{file: new})
	case !strings.Contains(p.Read(file), old):
		t.Fatalf("%s has no %q", file, old)
	default:
		p.Write(files{file: strings.Replace(p.Read(file), old, new, 1)})
	}
	return study(t, p.workspace)
}

func TestRank(t *testing.T) {
	type trial struct{ name, file, old, new, want string }
	for _, suite := range []struct {
		run    string
		files  files
		trials []trial
	}{
		{"go test ./...", goShop, []trial{
			{"a function", "cart/cart.go", "n + 0", "n + 1", "TestRound* | TestTotal* | TestPrint* | TestFull TestGolden"},
			{"a constant", "cart/cart.go", "= 10", "= 11", "TestFull* | TestTotal TestRound TestGolden | TestPrint"},
			{"a comment", "cart/cart.go", "func round", "// Rounds.\nfunc round", "TestFull TestTotal TestRound TestGolden | TestPrint"},
			{"a test", "cart/cart_test.go", "Total(1)", "Total(2)", "TestTotal* | TestFull TestRound TestGolden"},
			{"a fixture", "cart/testdata/prices.txt", "1", "2", "TestGolden* | TestFull TestTotal TestRound"},
			{"a manifest", "go.mod", "\n", "\ngo 1.22\n", "TestFull TestTotal TestRound TestGolden TestPrint TestTax"},
			{"a document", "README.md", "A", "The", ""},
			{"a deleted file", "bill/bill.go", "", "", "TestPrint*"},
			{"a syntax error", "bill/bill.go", "Total(1) }", "Total(1", "TestPrint*"},
			{"a binary file", "bill/bill.go", "", "\x00\x01", "TestPrint*"},
			{"a huge file", "bill/big.go", "", strings.Repeat("var a = 1\n", 110_000), "TestPrint"},
			{"other line ends", "bill/bill.go", "", strings.ReplaceAll(goShop["bill/bill.go"], "\n", "\r\n"), "TestPrint"},
		}},
		{"pytest", pythonShop, []trial{
			{"a method's callee", "src/shop/money.py", "sum(items)", "max(items)", "test_total* test_show | test_nothing | test_cli"},
			{"a constructor", "src/shop/cart.py", "[]", "[1]", "test_total* | test_show test_nothing test_cli"},
			{"another package", "src/alone/thing.py", "1", "2", "test_thing* | test_cli"},
			{"a fixture", "tests/unit/conftest.py", "Cart()", "None", "test_total* | test_nothing test_cli"},
			{"a new test", "tests/test_new.py", "", "def test_new():\n    pass\n", "test_new*"},
		}},
		{"vitest run", nodeShop, []trial{
			{"an arrow", "core/src/money.ts", "a + b", "a - b", "adds* | shows | page aliased computed.test.ts"},
			{"a function", "core/src/money.ts", "${n}", "${n}!", "shows* | page* aliased* | adds computed.test.ts"},
			{"a default export", "core/src/alone.ts", "2", "3", "doubles* | page"},
			{"a setup file", "vitest.setup.ts", "", "stub()\n", "adds shows doubles page aliased computed.test.ts"},
		}},
		{"cargo test", rustShop, []trial{
			{"a function", "cart/src/lib.rs", "n + 0", "n + 1", "sums* bills* | idle"},
			{"an inline test", "cart/src/lib.rs", "idle() {}", "idle() { 1; }", "idle* | sums | bills"},
		}},
		{"mvn test", javaShop, []trial{{"a method", "cart/src/main/java/shop/Cart.java", "0", "1", "sums* | bills* | idle"}}},
		{"ctest --test-dir build", cmakeShop, []trial{{"a function", "cart.c", "0", "1", "sums* | idle"}}},
	} {
		t.Run(suite.run, func(t *testing.T) {
			p := newProject(t, suite.files)
			for _, c := range suite.trials {
				t.Run(c.name, func(t *testing.T) {
					expect(t, rank(t, p.edit(t, c.file, c.old, c.new), config.Gate{Run: suite.run}), c.want)
				})
			}
		})
	}
}

func TestOnlyTheGatesFolderCounts(t *testing.T) {
	ranking := rank(t, newProject(t, goShop).edit(t, "cart/cart.go", "n + 0", "n + 1"), config.Gate{Run: "go test ./...", Dir: "bill"})
	if expect(t, ranking, "TestPrint*"); ranking.Total != 1 {
		t.Errorf("the total is %d", ranking.Total)
	}
}

func TestAMovedTestIsNotNew(t *testing.T) {
	p := newProject(t, goShop)
	p.Sh("git mv bill/bill_test.go bill/print_test.go")
	expect(t, rank(t, study(t, p.workspace), config.Gate{Run: "go test ./..."}), "TestPrint")
}
