package rewrite_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/rewrite"
	"github.com/flow/flow/gates/internal/source"
)

func TestMutants(t *testing.T) {
	for _, c := range []struct{ path, code, want string }{
		{"a.py", "def f(n):\n    if n > 1 and b:\n        n += 2\n", "n >= 1 | not (n > 1 and b) | n > 1 or b | n -= 2 | nothing"},
		{"a.py", "def f(n):\n    x = g(*n, **m) ** -2\n", ""},
		{"a.py", "def f(n):\n    self.log.info(n + 1)\n    if n > 1:\n        print(n)\n", ""},
		{"a.py", "def f(n):\n    raise ValueError(n + 1)\n", "nothing"},
		{"a.py", "def f(n):\n    x = 'a' + n\n    return math.log(n)\n", "a different value"},
		{"a.go", "package a\nfunc f(p *int) int {\n\tif p == nil {\n\t\treturn 0\n\t}\n\treturn *p*2\n}\n", "p != nil | (0) + 1 | *p/2 | (*p*2) + 1"},
		{"a.go", "package a\nfunc f() error {\n\treturn fmt.Errorf(\"%d\", n+1)\n}\n", ""},
		{"a.ts", "function f(a: Set<number>) {\n  const b = new Map<A, B>()\n  a.add(1)\n}\n", "nothing"},
		{"a.rs", "fn f(n: u8) -> bool {\n    debug!(\"{}\", n + 1);\n    n <= 1\n}\n", "n < 1 | !(n <= 1)"},
		{"A.java", "class A { String f() { System.out.println(n + 1); return name; } }", "a different value"},
	} {
		f, dialect := all.Changes().LanguageOf(c.path).Parse(c.code), all.Ecosystems().OwnerOf(c.path).Dialect
		var got []string
		for _, s := range f.Statements() {
			for _, m := range dialect.Mutants(f, s, f.Definitions()[0]) {
				if !rewrite.GuardsTalk(f, s) {
					got = append(got, m.After)
				}
			}
		}
		if strings.Join(got, " | ") != c.want {
			t.Errorf("%q gives %q", c.code, got)
		}
	}
}

// An agent may leave any text in a file.
func TestBrokenCodeIsMarkedAndMutatedWithNoLoss(t *testing.T) {
	words := strings.Fields("( ) [ ] { } { } ; , : = => -> < > + * . # ! | if else while for do try catch case default match fn def func function " +
		"class let return new lambda const a b 1 'x' package type @ elif")
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var text strings.Builder
		text.WriteString([]string{"", "fn f() {", "void f() {", "package a\nfunc f() {", "def f():\n "}[random.IntN(5)])
		for range random.IntN(25) {
			text.WriteString(words[random.IntN(len(words))] + []string{" ", " ", "\n", ""}[random.IntN(4)])
		}
		text.WriteString("}")
		for _, path := range []string{"a.go", "a.py", "a.ts", "a.rs", "a.java", "a.cpp"} {
			f, dialect := all.Changes().LanguageOf(path).Parse(text.String()), all.Ecosystems().OwnerOf(path).Dialect
			statements := f.Statements()
			if len(statements) > 0 && len(dialect.Marked(f, statements, "/marks", 0)) <= len(f.Text) {
				t.Fatalf("%s: no mark in %q", path, f.Text)
			}
			for _, s := range statements {
				rewrite.GuardsTalk(f, s)
				for _, m := range dialect.Mutants(f, s, append(f.Definitions(), source.Definition{})[0]) {
					if dialect.Mutated(f, m) == f.Text {
						t.Fatalf("%s: %+v changes nothing in %q", path, m, f.Text)
					}
				}
			}
		}
	}
}
