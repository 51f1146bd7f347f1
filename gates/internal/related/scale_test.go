package related

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// library has packages of ten files, each of which calls into an earlier package. All depend on the first.
func library(size int) files {
	content, random := files{"go.mod": "module example.com/big\n"}, rand.New(rand.NewPCG(1, 1))
	for i := range size / 2 {
		folder := i / 5
		used := random.IntN(max(folder, 1))
		var code, tests strings.Builder
		fmt.Fprintf(&code, "package p%d\n\nimport \"example.com/big/p%d\"\n", folder, used)
		fmt.Fprintf(&tests, "package p%d\n", folder)
		for j := range 12 {
			fmt.Fprintf(&code, "\nfunc Step%d_%d(value int) int {\n"+
				"\tif value > 10 {\n\t\treturn p%d.Step%d_%d(value - 1)\n\t}\n\treturn value\n}\n",
				i, j, used, used*5+random.IntN(5), random.IntN(12))
			fmt.Fprintf(&tests, "\nfunc TestStep%d_%d(t *testing.T) {\n"+
				"\tif Step%[1]d_%[2]d(3) != 3 {\n\t\tt.Error(\"wrong value\")\n\t}\n}\n", i, j)
		}
		content[fmt.Sprintf("p%d/f%d.go", folder, i)], content[fmt.Sprintf("p%d/f%d_test.go", folder, i)] = code.String(), tests.String()
	}
	return content
}

func TestTheCacheChangesNothing(t *testing.T) {
	p := newProject(t, library(60))
	c := p.edit(t, "p0/f0.go", "> 10", "> 1")
	first := rank(t, c, goGate)
	if rows, _ := outlines.table.Keys(t.Context(), c.Workspace.Store); len(rows) == 0 || first.Candidates[0].Definition != "TestStep0_0" {
		t.Fatalf("%d rows were kept, and %v is first", len(rows), first.Candidates[0])
	}
	if !reflect.DeepEqual(first, rank(t, c, goGate)) {
		t.Error("the second ranking differs")
	}
	if got := rank(t, p.edit(t, "p1/f5_test.go", "TestStep5_0", "TestNew"), goGate).Candidates[0]; got.Definition != "TestNew" {
		t.Errorf("%v is first after a test was renamed", got)
	}
}

func TestAnyTextCanBeRead(t *testing.T) {
	pieces := append(strings.Fields(`import from as class def func fn test it each require package include const type default
		Test a . , : ; = => + ( ) [ ] { } < > @ # ! \ " "a.b" "" "%s" ' / $`), "\n", "\n  ", "\r\n", "`", "\xff")
	extensions := strings.Fields(".go .py .ts .rs .java .kt .c .rb")
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60), func(words []string) string { return strings.Join(words, " ") })
		before, after := text.Draw(t, "before"), text.Draw(t, "after")
		for _, extension := range extensions {
			f := &file{path: "tests/a_test" + extension, family: familyOf(extension)}
			summarize(f, parse(f.path, after))
			old, now := outline(parse(f.path, before)), outline(parse(f.path, after))
			if e := compare(f, old, now); len(e.changed) != len(now.units) {
				t.Fatalf("%d marks for %d units", len(e.changed), len(now.units))
			} else if e := compare(f, now, now); len(e.gone)+len(e.terms) > 0 {
				t.Fatalf("%s differs from itself", f.path)
			}
		}
	})
}

// BenchmarkRank changes what all the tests depend on. Its baseline only reads the files.
func BenchmarkRank(b *testing.B) {
	for _, size := range []int{2_000, 50_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			p := newProject(b, library(size))
			p.Sh("git repack -adq")
			c := p.edit(b, "p0/f0.go", "> 10", "> 1")
			b.Run("git grep", func(b *testing.B) {
				for b.Loop() {
					p.Sh("git grep -c Step0_0 HEAD")
				}
			})
			b.Run("first", func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					p.Home = b.TempDir()
					c := study(b, p.Open())
					b.StartTimer()
					rank(b, c, goGate)
				}
			})
			b.Run("later", func(b *testing.B) {
				rank(b, c, goGate)
				for b.Loop() {
					rank(b, c, goGate)
				}
			})
		})
	}
}
