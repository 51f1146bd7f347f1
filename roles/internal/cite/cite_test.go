package cite

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/testkit"
)

type tree map[string]string

func (t tree) Exists(path string) bool { return t[path] != "" }

func (t tree) Lines(path string) ([]string, error) {
	if !t.Exists(path) {
		return nil, fs.ErrNotExist
	}
	return strings.Split(t[path], "\n"), nil
}

var sample = tree{"src/a.go": "package a\n\nfunc Add(a, b int) int {\n\treturn a + b\n}"}

func TestCitations(t *testing.T) {
	for _, test := range []struct{ path, lines, snippet, problem string }{
		{"src/a.go", "3-4", "int {\n    return a + b", ""},
		{"./src/a.go:4", "", "4|\treturn a + b", ""},
		{"src/a.go", "L3-L99", "func Add", ""},
		{"src/a.go", "1", "int { return a", "but at src/a.go:3-4"},
		{"src/a.go", "4", "return a - b", "line 4 is: return a + b"},
		{"src/a.go", "40", "return a - b", "only 5 lines"},
		{"src/a.go", "5", "}", "needs a snippet"},
		{"src/b.go", "1", "package", "not exist"},
		{"src/a.go", "somewhere", "package", "needs a path, and lines"},
	} {
		citation, err := Parse(test.path, test.lines, test.snippet)
		if err == nil {
			err = citation.Check(sample)
		}
		if (err == nil) != (test.problem == "") || err != nil && !strings.Contains(err.Error(), test.problem) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestCitationsInProse(t *testing.T) {
	for text, want := range map[string]string{
		"See src/a.go:4 `return a + b`.":            "2 supported",
		"It is at `a.go:3`.":                        "3 supported",
		"In src/a.go.":                              "3 supported",
		"At src/a.go:3 `Add(a, b int)` sums":        "2 supported",
		"See src/a.go:40":                           "4 contradicted",
		"See src/a.go:4 `return a * b`":             "4 contradicted",
		"See src/b.go:4":                            "4 contradicted",
		"On example.com:443, e.g. http://x.go:8080": "",
	} {
		var got []string
		for _, claim := range InProse(text, sample, []string{"src/a.go"}) {
			got = append(got, fmt.Sprint(claim.Level, " ", claim.Status))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}

func TestClaimsAgainstRecords(t *testing.T) {
	workspace := testkit.NewRepo(t, testkit.Files{"a": "a"}).Open()
	records := Records{Store: workspace.Store, Files: sample}
	const tap = `printf 'TAP version 13\n1..3\nok 1 - a\nok 2 - b\n%s 3 - c\n' `
	for _, line := range []string{"false", "touch b", tap + "ok", tap + "'not ok'; false", tap + "'not ok'", "false",
		`true || go test ./...; printf 'ok  \texample.com/a\t0.03s\n'`,
		`true || go test -run Nope; printf 'ok  \texample.com/a\t0.03s [no tests to run]\n'`} {
		record, err := workspace.Exec(t.Context(), evidence.Command{Line: line})
		if err != nil {
			t.Fatal(err)
		}
		records.Tree, records.Commands = record.TreeAfter, append(records.Commands, record.ID)
	}
	for _, test := range []struct{ cited, text, code string }{
		{"cmd-1", "The test failed before the change", ""},
		{"cmd-1", "The test failed before and passes now", finding.ClaimStaleEvidence},
		{"cmd-2", "It works", finding.ClaimStaleEvidence},
		{"cmd-3", "All 3 tests pass, with no failures", ""},
		{"evidence cmd-3: exit status 0", "3/3 passed, 0 failed", ""},
		{string(records.Commands[2]), "The 2 new tests pass", ""},
		{"3", "The 2 failing tests now pass", ""},
		{"cmd-3", "With Go 1.22 tests pass", ""},
		{"cmd-3", "Both of the 2 previously failing tests pass", ""},
		{"cmd-3", "4 tests pass", finding.ClaimDiffers},
		{"cmd-3", "The 9 new tests pass", finding.ClaimDiffers},
		{"cmd-4", "2/2 passed", finding.ClaimDiffers},
		{"cmd-4", "Fixed the failing test", finding.ClaimDiffers},
		{"cmd-4", "Tests pass with no failures", finding.ClaimDiffers},
		{"cmd-4", "2 of 3 tests pass, and 1 still fails", ""},
		{"cmd-5", "The tests pass", finding.ClaimDiffers},
		{"cmd-6", "grep finds no uses of the old name", ""},
		{"cmd-7", "All tests pass", ""},
		{"cmd-8", "All tests pass", finding.ClaimDiffers},
		{"cmd-9", "It works", finding.ClaimNoEvidence},
		{"src/a.go:4", "It works", finding.ClaimWeakEvidence},
	} {
		if checked, err := records.Check(t.Context(), test.text, test.cited); err != nil || checked.Code != test.code {
			t.Errorf("%q on %s: got %q (%s), %v", test.text, test.cited, checked.Code, checked.Reason, err)
		}
	}
}

func FuzzCitations(f *testing.F) {
	f.Add("src/a.go:3-4 `func Add` 3 of 4 tests pass", "3-4", "func Add")
	f.Fuzz(func(t *testing.T, text, lines, snippet string) {
		InProse(text, sample, []string{"src/a.go"})
		agrees(text, evidence.TestCounts{})
		citation, err := Parse("src/a.go", lines, snippet)
		if err == nil && citation.Check(sample) == nil && !strings.Contains(squeeze(sample["src/a.go"]), squeeze(citation.Snippet)) {
			t.Errorf("%q was accepted", snippet)
		}
	})
}
