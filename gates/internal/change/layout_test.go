package change_test

import (
	"testing"

	"github.com/flow/flow/gates/internal/facts"
)

type edit struct{ path, before, after string }

var realEdits = []edit{
	{"a.js", "f('${n}')", "f(`${n}`)"},
	{"a.js", "f(`${a ? `x y` : ''}`)", "f(`${a ? `x  y` : ''}`)"},
	{"a.js", "f('a')", "f(/a/)"},
	{"a.js", "f(/[^/] a/)", "f(/[^/]  a/)"},
	{"a.js", "function f() { return\n x }", "function f() { return x }"},
	{"a.js", "a\n++\nb", "a++\nb"},
	{"a.js", "a = b\n[1].map(f)", "a = b;\n[1].map(f)"},
	{"a.js", "if (a);\nf()", "if (a)\nf()"},
	{"a.js", "x = (a + b) * c", "x = a + b * c"},
	{"a.js", "x = [a,,]", "x = [a,]"},
	{"a.jsx", "x = <p><b>a</b> <i>b</i></p>", "x = <p><b>a</b><i>b</i></p>"},
	{"a.jsx", "x = <p>a, b</p>", "x = <p>a ,b</p>"},
	{"a.jsx", "x = <p>{a} {b}</p>", "x = <p>{a}\n{b}</p>"},
	{"a.tsx", "x = <a>http://a.example\n</a>", "x = <a>http://b.example\n</a>"},
	{"a.vue", "<template>a // b\n</template><script>f()</script>", "<template>a // c\n</template><script>f()</script>"},
	{"a.svelte", "<script>f()</script><p>a: b</p>", "<script>f()</script><p>a:b</p>"},
	{"a.py", "for a in b:\n    f()\n    g()\n", "for a in b:\n    f( )\ng()\n"},
	{"a.py", "if a:\n    if b:\n        f()\n  g()\n", "if a:\n    if b:\n        f()\n    g()\n"},
	{"a.py", "if a:\n\tf()\n g()\n", "if a:\n f()\n g()\n"},
	{"a.py", "x = '{a}'", "x = f'{a}'"},
	{"a.py", `x = r'\''`, `x = r"'"`},
	{"a.py", "x = (a)", "x = (a,)"},
	{"a.py", "assert (a, 'b')", "assert a, 'b'"},
	{"a.py", "x = a\n-b\n", "x = a -b\n"},
	{"a.py", `x = f"{d[" a"]}"`, `x = f"{d["a"]}"`},
	{"a.go", "package a\nvar x = \"a\\n\"", "package a\nvar x = `a\\n`"},
	{"a.go", "package a\nvar x = 'a'", "package a\nvar x = \"a\""},
	{"a.go", "package a\nfunc f() { g(a...) }", "package a\nfunc f() { g(a) }"},
	{"a.go", "package a\nfunc f()\n{}", "package a\nfunc f() {}"},
	{"a.go", "package a\n// #define A 1\nimport \"C\"", "package a\n// #define A 2\nimport \"C\""},
	{"a.go", "//go:build a\n\npackage a", "//go:build b\n\npackage a"},
	{"a.rs", `fn f() { g('a') }`, `fn f() { g("a") }`},
	{"a.rs", `fn f() { g(br#"a" b"#) }`, `fn f() { g(br#"a"  b"#) }`},
	{"A.java", `int a = 1 + 'a';`, `int a = 1 + "a";`},
	{"a.c", "int x = a - -b;", "int x = a--b;"},
	{"a.c", "#define F(a) a\n", "#define F (a) a\n"},
	{"a.c", "#define A 1\nint b;", "#define A 1 int b;"},
	{"a.cc", `s = R"(" a ")";`, `s = R"("a")";`},
	{"A.cs", "s = @\"a\n b\";", "s = @\"a\nb\";"},
	{"A.kt", "val a = b\n-c", "val a = b -c"},
	{"A.scala", "if a then\n  f()\n  g()", "if a then\n  f()\ng()"},
	{"A.groovy", `f('$a')`, `f("$a")`},
	{"a.sh", `echo '$a'`, `echo "$a"`},
	{"a.sh", `a = 1`, `a=1`},
	{"a.sh", `rm a /b`, `rm a/b`},
	{"a.sh", "a\nb\n", "a \\\nb\n"},
	{"a.sh", "echo ${#a}", "echo ${#b}"},
	{"a.sh", "cat <<E\n# a\nE\n", "cat <<E\n# b\nE\n"},
	{"a.sh", "echo a\r\n", "echo a\n"},
	{"a.sh", "echo a\n", "echo a\n"},
	{"a.php", `<?php f('$a');`, `<?php f("$a");`},
	{"a.php", "<?php $a = <<<E\n// a\nE;", "<?php $a = <<<E\n// b\nE;"},
	{"a.php", "<?php f() ?>a: b", "<?php f() ?>a:b"},
	{"a.php", "<?php f('a\n b');", "<?php f('a\nb');"},
	{"a.rb", `f('#{a}')`, `f("#{a}")`},
	{"a.rb", "a = <<~E\n # a\nE\n", "a = <<~E\n # b\nE\n"},
	{"a.rb", "f -1", "f - 1"},
	{"a.rb", "a =~ /a #b/", "a =~ /a #c/"},
	{"a.pl", "f($#a);", "f($#b);"},
	{"a.pl", "s#a#b#;", "s#a#c#;"},
	{"a.ex", `f('a')`, `f("a")`},
}

var layoutEdits = []edit{
	{"a.js", "const f = x => g('it\\'s', [1,2])\nif (a) { b() }\nelse c()\n", "const f = (x) =>\n  g(\"it's\", [\n    1,\n    2,\n  ]);\nif (a) {\n  b();\n} else c();\n"},
	{"a.ts", "function f() { return a && b; } // old", "function f() {\n  return (\n    a &&\n    b\n  );\n}\n"},
	{"a.jsx", "x = <p a={b} e=\"f\"><b>c d</b></p>;", "x = (\n  <p\n    a={b}\n    e=\"f\"\n  >\n    <b>\n      c\n      d\n    </b>\n  </p>\n);"},
	{"a.vue", "<template>a</template>\n<script>\nf('a')\n</script>", "<template>a</template>\n<script>\n// note\nf(\"a\");\n</script>"},
	{"a.py", "from a import b, c\ndef f(a,b):\n  if a: \n    return g(a,'b')+\\\n 1\n  x=-1\n",
		"from a import (\n    b,\n    c,\n)\n\n\ndef f(a, b):\n    if a:\n        # note\n        return (\n            g(\n                a,\n                \"b\",\n            )\n            + 1\n        )\n    x = -1\n"},
	{"a.go", "package a\nfunc f(a int){g(a,1);h()}", "package a\n\n// f is new.\nfunc f(a int) {\n\tg(a,\n\t\t1,\n\t)\n\th()\n}\n"},
	{"a.rs", "fn f<'a>(a:&'a str)->S{S{a:g(1)}}", "fn f<'a>(a: &'a str) -> S {\n    S {\n        a: g(\n            1,\n        ),\n    }\n}\n"},
	{"a.c", "#include <a.h>\nint f(){return a-b;}", "#include <a.h>\n/* note */\nint f()\n{\n  return a - b;\n}\n"},
	{"A.kt", "fun f() { g(1) }", "fun f() {\n  g(1) // note\n}"},
	{"a.sh", "if a; then b; fi", "# note\nif a\nthen\n  b\nfi\n"},
	{"a.rb", "def f\n  g('a')\nend\n", "# note\ndef f\n    g(\"a\")\n\nend\n"},
	{"a.php", "<?php\nf('a');", "<?php\n# note\nf( \"a\" );"},
}

func TestCosmetic(t *testing.T) {
	for want, edits := range map[bool][]edit{true: layoutEdits, false: realEdits} {
		for _, c := range edits {
			if got := analyzeEdit(c.path, c.before, c.after).Cosmetic; got != want {
				t.Errorf("%s: %q to %q: cosmetic is %t", c.path, c.before, c.after, got)
			}
		}
	}
}

func TestFates(t *testing.T) {
	for want, edits := range map[facts.Fate][]edit{
		facts.Kept: {
			{"test_a.py", "def test_a():\n  assert f('a') == 1\n", "def test_b():\n    assert (\n        f(\"a\") == 1\n    )\n"},
			{"a.test.js", "test('a', t => { f(1) })", "test(\"b\", (t) => {\n  f(1);\n});"},
			{"a_test.go", "package a\nfunc TestA(t *T) { f(1) }", "package a\nfunc TestB(t *T) {\n\tf(1) // note\n}"},
			{"tests/A.php", "<?php function testA() { f('a'); }", "<?php function testA()\n{\n  f(\"a\");\n}"},
		},
		facts.Edited: {
			{"test_a.py", "def test_a():\n  for a in b:\n    f()\n  assert a\n", "def test_a():\n  for a in b:\n    f()\n    assert a\n"},
			{"test_a.py", "def test_a():\n  assert a, 'b'\n", "def test_a():\n  assert (a, 'b')\n"},
			{"a.test.js", "test('a', () => { f('${a}') })", "test('a', () => { f(`${a}`) })"},
			{"a_test.go", "package a\nfunc TestA(t *T) { f(\"\\n\") }", "package a\nfunc TestA(t *T) { f(`\\n`) }"},
			{"a_test.go", "package a\nfunc Example() {\n// Output: 1\n}", "package a\nfunc Example() {\n// Output: 2\n}"},
			{"a_test.rb", "def test_a\n  f('#{a}')\nend\n", "def test_a\n  f(\"#{a}\")\nend\n"},
		},
	} {
		for _, c := range edits {
			if got := analyzeEdit(c.path, c.before, c.after).Edits; len(got) != 1 || got[0].Fate != want {
				t.Errorf("%s: %q: got %+v, want %s", c.path, c.after, got, want)
			}
		}
	}
}
