package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestMutantsOf(t *testing.T) {
	for _, test := range []struct {
		file, line string
		want       []string
	}{
		{"a.go", `if err := f(); err != nil {`, []string{`if err := f(); !(err != nil) {`, `if err := f(); err == nil {`}},
		{"a.go", `log("a + 1") // b < 2`, []string{` // b < 2`}},
		{"a.go", `return true`, []string{`return nil`, `return false`}},
		{"a.go", `return nil`, nil},
		{"a.go", `x = &T{`, nil},
		{"a.py", `elif a and b2:`, []string{`elif not (a and b2):`, `elif a or b2:`}},
		{"a.py", `    n += 10`, []string{`    n += (10 + 1)`, `    pass`, `    n -= 10`}},
		{"a.py", `x = f(`, nil},
		{"a.py", `# return 1`, nil},
		{"a.ts", `if (f(a) === 1.5) return;`, []string{`if (!(f(a) === 1.5)) return;`, `if (f(a) !== 1.5) return;`}},
		{"a.ts", `return a < b;`, []string{`return undefined;`, `return a <= b;`}},
		{"a.txt", `return 1`, nil},
	} {
		var got []string
		for _, m := range mutantsOf(test.file, 1, test.line) {
			got = append(got, m.After)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.line, got, test.want)
		}
	}
}

func TestAMutantIsNewToCachesEachTime(t *testing.T) {
	m := mutant{File: "a.py", Line: 2, After: "pass"}
	first, second := m.apply("a\nb\nc\n"), m.apply("a\nb\nc\n")
	if first == second || !strings.HasPrefix(first, "a\npass # ") || !strings.HasSuffix(first, "\nc\n") {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestCoveredLines(t *testing.T) {
	for _, report := range []string{
		"TN:\nSF:a/b.x\nFN:1,f\nDA:2,1\nDA:3,7,sum\nDA:5,0\nBRDA:5,0,0,1\nend_of_record\n",
		"mode: set\nexample.com/m/a/b.x:2.10,3.4 2 1\nexample.com/m/a/b.x:3.4,5.2 1 0\n",
	} {
		got := coveredLines(report, "example.com/m/")
		if len(got) != 1 || !slices.Equal(slices.Sorted(maps.Keys(got["a/b.x"])), []int{2, 3}) {
			t.Errorf("%q: got %v", report, got)
		}
	}
}

func TestJudged(t *testing.T) {
	const selected = `"selected": {"tests": 1, "of": 9}`
	for _, test := range []struct {
		gate    string
		blocked bool
		want    ending
	}{
		{`"outcome": "failed", ` + selected, true, bySelection},
		{`"outcome": "failed"`, true, byGate},
		{`"outcome": "passed"`, true, byOther},
		{`"outcome": "failed", ` + selected, false, notFound},
	} {
		if got, err := judged(`{"gates": [{`+test.gate+`}]}`, 0, test.blocked); err != nil || got.Ending != test.want {
			t.Errorf("%+v: got %q, %v", test, got.Ending, err)
		}
	}
}

func TestTable(t *testing.T) {
	file := filepath.Join(t.TempDir(), "results.jsonl")
	for _, r := range (results{
		{Step: suiteStep, Seconds: 100},
		{Step: warmStep, N: 0, Flow: "old", Seconds: 1, Ending: bySelection},
		{Step: warmStep, N: 0, Flow: "new", Seconds: 4, Ending: bySelection},
		{Step: warmStep, N: 1, Seconds: 6, Ending: bySelection},
		{Step: warmStep, N: 2, Seconds: 104, Ending: byGate},
		{Step: warmStep + relatedSuffix, N: 2, Ending: notFound},
		{Step: warmStep, N: 3, Seconds: 1, Ending: notFound},
		{Step: recheckStep, N: 3, Ending: notFound},
		{Step: coldStep, N: 0, Seconds: 20, Ending: bySelection},
		{Step: coldStep, N: 1, Seconds: 30, Ending: cutShort},
		{Step: coldStep + relatedSuffix, N: 1, Ending: bySelection},
		{Step: coldStep, N: 2, Seconds: 30, Ending: cutShort},
		{Step: rivalStep, N: 0, Seconds: 2, Ending: bySelection},
		{Step: rivalStep, N: 1, Seconds: 1, Ending: notFound},
		{Step: rivalStep, N: 2, Seconds: 8, Ending: bySelection},
		{Step: fixStep, N: 0, Seconds: 110, Verdict: "verified"},
		{Step: fixStep, N: 1, Seconds: 120, Verdict: "unverified"},
	}) {
		if err := r.appendTo(file); err != nil {
			t.Fatal(err)
		}
	}
	all, err := readResults(file, "new")
	if err != nil {
		t.Fatal(err)
	}
	p := project{Name: "shop"}
	p.Rival.Name = "rival"
	const want = `| | shop |
|---|---|
| The bare suite | 100.0 s |
| Time to a block, median, with history | 0.06 (6.0 s); selection 2, whole gate 1 |
| Time to a block, median, with no history | the suite or more; cut short 2, selection 1 |
| Time to a failure, median, of rival | 0.08 (8.0 s); not found 1, selection 2 |
| Regressions that the selection misses, with history | 1 of 3; the rest finds 1 |
| Regressions that the selection misses, with no history | 0 of 2; 1 more not followed up |
| A fix with a new test | 1.15 (115.0 s); unverified 1, verified 1 |
| Regressions left out, since the suite passed on a second try | 1 |
`
	if got := all.table(p); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
