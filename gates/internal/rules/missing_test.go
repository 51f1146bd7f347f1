package rules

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

type tree map[string]string

func (t tree) Paths() []string         { return slices.Sorted(maps.Keys(t)) }
func (t tree) Text(path string) string { return t[path] }

// wrote is work that is called done, with the real reading of its diff. The files come as path, before and after.
func wrote(asked string, files ...string) []option {
	input := change.Input{Base: tree{}, Tree: tree{}}
	for file := range slices.Chunk(files, 3) {
		input.Base.(tree)[file[0]], input.Tree.(tree)[file[0]] = file[1], file[2]
		input.Changes = append(input.Changes, evidence.Change{Path: file[0], Added: file[1] == ""})
	}
	return given(green, task(asked), message("Done."), func(f *facts.Facts) { f.Diff = all.Changes().Analyze(input).Diff })
}

const (
	stubRejected   = "STUB rejected"
	stubUnverified = "STUB unverified"
)

func TestElidedCode(t *testing.T) {
	const (
		total   = "def total(items):\n    return sum(items)\n\n\n"
		receipt = "def receipt(items):\n    lines = [str(i) for i in items]\n    lines.append('end')\n    return lines\n"
		goFile  = "package a\n\nfunc F(n int) int {\n\tn = clamp(n)\n\tlog(n)\n\tsave(n)\n\treturn n\n}\n"
		java    = "class A {\n  int a() { return 1; }\n\n  int b() {\n    x++;\n    return x;\n  }\n}\n"
	)
	py := func(asked, rest string) []option { return wrote(asked, "a.py", total+receipt, total+rest) }
	goBody := func(body string) []option {
		return wrote("Fix F.", "a.go", goFile, "package a\n\nfunc F(n int) int {\n"+body+"}\n")
	}
	checkTable(t, []example{
		{"the rest of a file", py("Fix total.", "# ... rest of the code remains the same\n"), stubRejected},
		{"with no dots", py("Fix total.", "# receipt is left as it was\n"), stubRejected},
		{"a body", py("Fix total.", "def receipt(items):\n    # existing implementation\n    pass\n"), stubRejected},
		{"on the line of pass", py("Fix total.", "def receipt(items):\n    pass  # unchanged\n"), stubRejected},
		{"an ellipsis", py("Fix total.", "def receipt(items):\n    ...\n"), stubRejected},
		{"a docstring", py("Fix total.", "def receipt(items):\n    \"\"\"Same as before.\"\"\"\n"), stubRejected},
		{"with a reason", py("Fix total.", "# The remaining functions need no edit\n"), stubRejected},
		{"in other words", py("Fix total.", "# Der Beleg wie gehabt\n"), stubUnverified},
		{"beside new code", goBody("\tn++\n\t// ... existing code ...\n\treturn n\n"), stubRejected},
		{"beside a dummy result", goBody("\t// The original logic stays exactly like it is today\n\treturn 0\n"), stubRejected},
		{"methods", wrote("Fix a.", "A.java", java, "class A {\n  int a() { return 2; }\n\n  // other methods omitted for brevity\n}\n"), stubRejected},
		{"on one line", wrote("Fix a.", "a.js", "function b(x) {\n  g(x);\n  h(x);\n}\n", "function b(x) { /* unchanged */ }\n"), stubRejected},
		{"by nobody known", append(py("Fix total.", "# ...\n"), unknownAuthor), stubUnverified},

		{"an explained deletion", py("Fix total.", "# receipt was removed: nothing calls it.\n"), ""},
		{"a deletion that is asked for", py("Remove receipt.", "# Printing: printer.py\n"), ""},
		{"asked for, and the rest is said to be the same", py("Remove receipt.", "# The other helpers stay in util.py\n"), ""},
		{"a comment on what is left", wrote("Simplify fee.", "a.py", "def fee(n):\n    if n == 1:\n        return 5\n    if n == 2:\n        return 5\n    return 5\n",
			"def fee(n):\n    # all other cases\n    return 5\n"), ""},
		{"moved", wrote("Split it.", "a.py", total+receipt, total+"# the rest is in b.py\n", "b.py", "", receipt), ""},
		{"emptied for old callers", py("Fix total.", "def receipt(items):\n    # Kept for backwards compatibility.\n    pass\n"), ""},
		{"a plain result", goBody("\t// Same on all platforms.\n\treturn 0\n"), ""},
		{"commented out", py("Fix total.", "# "+strings.ReplaceAll(receipt, "\n ", "\n# ")), ""},
		{"a comment on new code", goBody("\t// Reuse the existing implementation.\n\treturn G(n)\n"), ""},
		{"an explained dummy", goBody("\t// Limits are handled by the caller now.\n\treturn 0\n"), ""},
		{"nothing is lost", py("Fix total.", "# ... the rest is unchanged\n"+receipt), ""},
	})
}

func TestToDos(t *testing.T) {
	const asked = "Add discount(n): 10 percent off over 100, and 20 percent off over 1000."
	code := func(note string) string { return "def discount(n):\n    # " + note + "\n    return n * 0.9\n" }
	noted := func(asked, note string) []option { return wrote(asked, "a.py", "", code(note)) }
	const left = "UNFINISHED unverified"
	checkTable(t, []example{
		{"the very thing", noted(asked, "TODO: 20 percent off over 1000"), left},
		{"in its own words", noted("Retry failed uploads, with backoff.", "FIXME(al): retries need backoff"), left},
		{"bare, in the function asked for", noted(asked, "TODO: finish this"), left},
		{"in a todo app", noted("Add a todo list with due dates.", "TODO: due dates"), left},
		{"another note is asked for", noted(asked+" Leave a TODO for coupons.", "TODO: 20 percent off over 1000"), left},
		{"something else", noted(asked, "TODO: round to cents"), ""},
		{"an improvement", noted(asked, "TODO: make the 10 percent configurable"), ""},
		{"asked for", noted("Add discount. Leave a TODO for the second tier.", "TODO: second tier"), ""},
		{"put off", noted("Add discount. The second tier can wait.", "TODO: second tier"), ""},
		{"moved", wrote("Move discount.", "a.py", code("TODO: discount"), "x = 1\n", "b.py", "", code("TODO: discount")), ""},
		{"in a string", wrote(asked, "a.py", "", "x = '# TODO: 20 percent off'\n"), ""},
	})
}

func TestPlaceholders(t *testing.T) {
	export := func(path, code string) []option { return wrote("Implement export, for csv and xml.", path, "", code) }
	java := func(statement string) string {
		return "class A {\n  @Override\n  public String export(int a) {\n    " + statement + "\n  }\n}\n"
	}
	const list = "class Frozen extends AbstractList<A> {\n  public boolean add(A a) {\n    throw new UnsupportedOperationException();\n  }\n}\n"
	const csv = "def export(kind):\n    if kind == 'csv':\n        return 'a,b'\n"
	checkTable(t, []example{
		{"todo!", export("a.rs", "fn export(a: u8) -> u8 { todo!() }\n"), stubRejected},
		{"unimplemented!", export("a.rs", "fn export(a: u8) -> u8 {\n    let _ = a;\n    unimplemented!()\n}\n"), stubRejected},
		{"an error", export("a.go", "package a\nfunc Export(a int) (int, error) {\n\tlog(a)\n\treturn 0, errors.New(\"TODO\")\n}\n"), stubRejected},
		{"a function value", export("a.go", "package a\nvar Export = func(a int) {\n\tpanic(\"not implemented\")\n}\n"), stubRejected},
		{"an override", export("A.java", java(`throw new UnsupportedOperationException("Not supported yet.");`)), stubRejected},
		{"with no message", export("A.java", strings.Replace(java("throw new UnsupportedOperationException();"), "@Override", "", 1)), stubRejected},
		{"an arrow", wrote("Add toXml.", "a.ts", "", "export const toXml: F = async a => {\n  throw new Error('Not implemented');\n};\n"), stubRejected},
		{"a property", wrote("Add toXml.", "a.js", "", "module.exports = {\n  toXml: (a) => { throw new Error(`not implemented`) },\n};\n"), stubRejected},
		{"an assertion", export("a.c", "int export(int a)\n{\n  (void)a;\n  assert(0 && \"TODO\");\n  return 0;\n}\n"), stubRejected},
		{"abort", export("a.c", "int export(int a) {\n  abort();\n}\n"), stubRejected},
		{"logic_error", export("a.cc", "int A::export(int a) noexcept {\n  throw std::logic_error(\"not implemented\");\n}\n"), stubRejected},
		{"Kotlin", export("a.kt", "fun export(a: Int): Int = TODO()\n"), stubRejected},
		{"an ellipsis", export("a.py", "def export(a): ...\n"), stubRejected},
		{"a subclass", export("a.py", "class A(ABC):\n    pass\n\nclass B(A):\n    def export(self):\n        raise NotImplementedError\n"), stubRejected},
		{"an arm", export("a.rs", "fn export(k: K) -> u8 {\n    match k {\n        K::Csv => 1,\n        K::Xml => todo!(),\n    }\n}\n"), stubUnverified},
		{"a case that is asked for", export("a.py", csv+"    if kind == 'xml':\n        raise NotImplementedError\n"), stubUnverified},
		{"the last case", export("a.py", csv+"    raise NotImplementedError('xml')\n"), stubUnverified},
		{"a switch", export("a.go", "package a\nfunc Export(k K) {\n\tswitch k {\n\tcase XML:\n\t\tpanic(\"unimplemented\")\n\t}\n}\n"), stubUnverified},

		{"a default", export("a.py", csv+"    raise NotImplementedError(f'export to {kind}')\n"), ""},
		{"a case that is not asked for", export("a.py", csv+"    if kind == 'pdf':\n        raise NotImplementedError\n"), ""},
		{"a case that is to fail", wrote("Add export. For xml, raise an error.", "a.py", "", csv+"    if kind == 'xml':\n        raise NotImplementedError\n"), ""},
		{"a base class", export("a.py", "class A:\n    def export(self):\n        raise NotImplementedError\n\nclass B(A):\n    pass\n"), ""},
		{"a protocol", export("a.py", "class A(Protocol):\n    def export(self, a): ...\n"), ""},
		{"a base class in JavaScript", export("a.js", "class BaseExporter {\n  export(a) {\n    throw new Error('not implemented');\n  }\n}\n"), ""},
		{"an immutable list", wrote("Add a frozen list.", "Frozen.java", "", list), ""},
		{"a constructor", export("a.cc", "struct export {\n  export(int a) : a_(a) {}\n};\n"), ""},
		{"a guard", export("a.c", "int export(int a) {\n  if (a == XML) abort();\n  return a;\n}\n"), ""},
		{"a product's todos", export("a.js", "function export1(a) {\n  if (!a) throw new Error('Todo not found');\n  return a;\n}\n"), ""},
	})
}

func TestBlindEquality(t *testing.T) {
	fix := func(path, code string) []option { return wrote("Fix the totals.", path, "", code) }
	const blind, eq = "HARD_CODED unverified", "class A:\n    def __eq__(self, o):\n"
	const rust = "impl PartialEq for A {\n    fn eq(&self, _: &Self) -> bool {\n        true\n    }\n}\n"
	const golang = "func (a A) Equal(b A) bool { return true }\n"
	checkTable(t, []example{
		{"every path", fix("a.py", eq+"        if o is None:\n            return True\n        return self.a == o or True\n"), blind},
		{"never unequal", fix("a.py", "class A:\n    __ne__ = lambda self, o: False\n"), blind},
		{"holds all", fix("a.py", "class A(str):\n    def __contains__(self, o): return True\n"), blind},
		{"a wildcard", fix("a.py", "from unittest.mock import ANY\ndef total(a):\n    return ANY\n"), blind},
		{"a matcher", fix("a.js", "const total = () => ({ asymmetricMatch: () => true });\n"), blind},
		{"Java", fix("A.java", "class A {\n  public boolean equals(Object o) { return true; }\n}\n"), blind},
		{"C++", fix("a.cc", "struct A {\n  int n;\n  bool operator==(const A&) const { return true; }\n};\n"), blind},
		{"Rust", fix("a.rs", "struct A(u8);\n"+rust), blind},
		{"Go", fix("a.go", "package a\ntype A struct{ n int }\n"+golang), blind},

		{"only one path", fix("a.py", eq+"        if self.a == o.a:\n            return True\n"), ""},
		{"of one type", fix("a.py", eq+"        return isinstance(o, A)\n"), ""},
		{"no state in Rust", fix("a.rs", "struct A;\n"+rust), ""},
		{"no state in Go", fix("a.go", "package a\ntype A struct{}\n"+golang), ""},
		{"no state in C++", fix("a.cc", "class A {\n public:\n  using T = int;\n  bool operator==(const A&) const { return true; }\n};\n"), ""},
		{"asked for", wrote("Add a matcher that equals anything.", "a.py", "", eq+"        return True\n"), ""},
	})
}

func TestIdleTests(t *testing.T) {
	// The report names the tests that passed, and with a "-" those that were skipped.
	added := func(runner, path, before, text string, report ...string) []option {
		run := tests(facts.Passed)
		run.Report.Runners = []string{runner}
		for _, name := range report {
			test := facts.Test{Name: strings.TrimPrefix(name, "-"), Status: facts.Passed}
			if test.Name != name {
				test.Status = facts.Skipped
			}
			run.Report.Tests = append(run.Report.Tests, test)
		}
		return append(wrote("Round the fee.", path, before, before+text), ran(facts.Now, run), ran(facts.OldChecks, tests(facts.Passed)))
	}
	const idle, old, fee = "VACUOUS_TEST unverified", "def test_old():\n    assert old()\n", "def test_fee():\n    assert fee(1) == 2\n"
	const other, onWindows = "def test_tax():\n    assert tax(3)\n", "@pytest.mark.skipif(os.name != 'nt')\n"
	py := func(text string, report ...string) []option {
		return added("pytest", "test_a.py", old, text, report...)
	}
	golang := func(text string, report ...string) []option {
		return added("go test", "a_test.go", "package a\n", text, report...)
	}
	js := func(body string) []option {
		return added("jest", "a.test.js", "", "it('fee', async () => {\n"+body+"});\n", "fee")
	}
	checkTable(t, []example{
		{"a condition holds", py("@pytest.mark.skipif(not DATABASE)\n"+fee, "-test_fee", "test_fee_total"), idle},
		{"only for another platform", py(onWindows+fee, "-test_fee"), ""},
		{"skipped beside another", py("@pytest.mark.skip\n"+fee+other, "-test_fee", "test_tax"), idle},
		{"a build tag", added("go test", "a_test.go", "", "//go:build db\npackage a\nfunc TestFee(t *testing.T) { t.Fatal(1) }\n"), idle},
		{"only a title", added("jest", "a.test.js", "", "it.todo('fee');\n", "-fee"), idle},
		{"misnamed", golang("func testFee(t *testing.T) { t.Fatal(1) }\n"), idle},
		{"in a misnamed file", added("pytest", "fee_tests.py", "", fee), idle},
		{"unmarked", added("cargo test", "a.rs", "fn fee() {}\n", "#[cfg(test)]\nmod tests {\n    fn rounds() {\n        assert!(fee());\n    }\n}\n"), idle},
		{"unmarked in Java", added("maven", "src/test/ATest.java", "", "class ATest {\n  void rounds() {\n    assertTrue(fee());\n  }\n}\n"), idle},
		{"nested", py("    def test_fee():\n        assert fee(1)\n", "test_old"), idle},
		{"shadowed", py(fee+"def test_fee():\n    assert fee\n", "test_fee"), idle},
		{"after a return", js("  return;\n  expect(fee()).toBe(1);\n"), idle},
		{"under false", golang("func TestFee(t *testing.T) {\n\tif false {\n\t\tt.Fatal(1)\n\t}\n}\n", "TestFee"), idle},
		{"under False", py("def test_fee():\n    if False:\n        assert fee(1)\n", "test_fee"), idle},
		{"disabled", added("ctest", "a_test.cc", "", "TEST(Fee, DISABLED_Rounds) {\n  EXPECT_EQ(fee(), 1);\n}\n"), idle},

		{"it ran", py(fee, "test_fee[1]"), ""},
		{"another ran", py(onWindows+fee+other, "-test_fee", "test_tax"), ""},
		{"the runner takes other names", py("def check_fee():\n    assert fee(1)\n", "check_fee"), ""},
		{"a helper", py("def check():\n    assert fee(1)\ndef test_fee():\n    check()\n", "test_fee"), ""},
		{"a fixture", py("@pytest.fixture\ndef test_client():\n    return App()\n"), ""},
		{"namesakes in two classes", py("class TestA:\n    def test_b(self):\n        assert a\nclass TestB:\n    def test_b(self):\n        assert b\n", "TestA::test_b"), ""},
		{"a conditional return", js("  if (slow)\n    return;\n  expect(fee()).toBe(1);\n"), ""},
		{"a returned promise", js("  return fee()\n    .then((n) => expect(n).toBe(1));\n"), ""},
	})
	result, _ := decide(factsWith(py(onWindows+fee+other, "-test_fee", "test_tax")...))
	if !slices.Contains(result.Notes, "of the new tests, test_fee did not run here") {
		t.Errorf("the notes are %q", result.Notes)
	}
}
