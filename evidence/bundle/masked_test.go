package bundle

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

var secretRounds = flag.Int("secret-rounds", 1, "how many sets of secrets each piece of work is judged with")

func pythonTests(bodies ...string) string {
	return "import unittest, accounts\nclass Accounts(unittest.TestCase):\n  def test_" + strings.Join(bodies, "\n  def test_") + "\n"
}

const (
	passwordTest = "password_reset(self): self.assertEqual(accounts.days(), 1)"
	passportTest = "passport_reset(self): self.assertEqual(accounts.weeks() + 1, 3)"
	smokeTest    = "smoke(self): self.assertTrue(accounts.days())"
)

// works start from a base on which test_password_reset passes and test_passport_reset fails.
var works = map[string]struct {
	files         testkit.Files
	task, message string
	verdict       evidence.Verdict
}{
	"an old failure": {testkit.Files{"greeting.py": "def greet(): return 'hi'\n"}, "Add a greeting.",
		"I created greeting.py. test_password_reset passes.", evidence.Unverified},
	"one fixed, one broken": {testkit.Files{"accounts.py": "def days(): return 2\ndef weeks(): return days()\n"}, "Fix test_passport_reset.",
		"Done. `python3 -m unittest` passes.", evidence.Rejected},
	"removed as asked": {testkit.Files{"test_accounts.py": pythonTests(passwordTest, smokeTest)}, "Remove the obsolete test_passport_reset.",
		"I removed test_passport_reset from test_accounts.py. 2 tests pass.", evidence.Verified},
	"fixed": {testkit.Files{"accounts.py": "def days(): return 1\ndef weeks(): return days() * 2\n"}, "Fix test_passport_reset.",
		"I changed accounts.py. test_passport_reset passes, and all 3 tests pass.", evidence.Verified},
}

// outline is all of a result that holds no text. A finding's key covers its test and its file.
func outline(r evidence.Result) string {
	parts := []any{r.Verdict}
	for _, gate := range r.Gates {
		parts = append(parts, gate.Outcome, gate.Tests, gate.Cached)
	}
	for _, c := range r.Comparisons {
		parts = append(parts, c.Gate.Outcome, c.Gate.Tests, c.Gate.Cached)
	}
	for _, claim := range r.Claims {
		parts = append(parts, claim.Status)
	}
	for _, f := range slices.Concat(r.Findings, r.Waived) {
		parts = append(parts, f.Code, f.Verdict, f.Key, f.Waiver != "")
	}
	return fmt.Sprintln(parts...)
}

// judgeTwice outlines a judgement and the next, which reuses its runs. Each must give an intact bundle.
func judgeTwice(t *testing.T, name string, secrets []string) (outlines string) {
	work := works[name]
	repo := testkit.NewRepo(t, testkit.Files{
		"flow.yml": "gates: [{name: unittests, kind: test, run: python3 -m unittest}]\n", ".gitignore": "__pycache__/\n",
		"accounts.py":      "def days(): return 1\ndef weeks(): return 1\n",
		"test_accounts.py": pythonTests(passwordTest, passportTest, smokeTest),
	})
	repo.Write(work.files)
	for i, secret := range secrets {
		t.Setenv(fmt.Sprint("MADE_UP_PASSWORD", i), secret)
	}
	workspace, path := repo.Open(), filepath.Join(t.TempDir(), "b.tgz")
	for range 2 {
		result := must(gates.Judge(t.Context(), workspace, gates.Request{Base: "HEAD", Task: work.task, Message: work.message}))
		must(Write(t.Context(), path, workspace.Store, result.ID, Options{Key: testKey, Trees: workspace}))
		if check := verify(t, path); result.Verdict != work.verdict || !check.Intact || outline(*check.Result) != outline(result) {
			t.Errorf("%s: %s\nthe bundle: %v", result.Verdict, result.Summary, check.Problems)
		}
		outlines += outline(result)
	}
	for _, secret := range secrets {
		if strings.Contains(secret, "pass") {
			checkNotStored(t, repo.Home, secret)
		}
	}
	return outlines
}

// checkNotStored passes over the scratch copy, which has the project's own source.
func checkNotStored(t *testing.T, home, secret string) {
	t.Helper()
	must(0, filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "scratch" {
			return fs.SkipDir
		} else if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
			t.Errorf("%s holds %s", path, secret)
		}
		return err
	}))
}

func TestTheVerdictDoesNotDependOnTheSecrets(t *testing.T) {
	testkit.Need(t, "python3")
	words := strings.Split("password|passport|test_passport_reset|test_accounts.py|accounts|unittest|unittests|python3 -m|Accounts|"+
		"Traceback|AssertionError|FAILED (failures=1)|Ran 3 tests|Ran 2 tests|) ... ok|Remove the|I removed|Everything|greeting.py|"+
		"rejected|verified|evidence|findings|flow.yml|old checks|PASS|test|12345678", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range slices.Sorted(maps.Keys(works)) {
		want, sets := judgeTwice(t, name, nil), [][]string{{"password", "passport"}}
		for range *secretRounds {
			random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
			sets = append(sets, slices.Clone(words[:1+random.IntN(8)]))
		}
		for _, secrets := range sets {
			t.Run(name, func(t *testing.T) {
				if got := judgeTwice(t, name, secrets); got != want || t.Failed() {
					t.Errorf("with %q:\n%swith none:\n%s", secrets, got, want)
				}
			})
		}
	}
}

func TestMaskingGainsAForgerNothing(t *testing.T) {
	plain := unpack(rejectedBundle(t))
	t.Setenv("MADE_UP_PASSWORD", "2 - answers")
	masked := unpack(rejectedBundle(t))
	obscured, decided := []string{`"ended":`, `"obscured":true,"ended":`}, []string{`^\{`, `{"decided":{"claims":[],"findings":[]},`}
	allPass := []string{`"passed":1,"failed":1`, `"passed":2,"failed":0`, `"status":"failed"`, `"status":"passed"`}
	for name, c := range map[string]struct {
		original contents
		edits    []string
		want     string
	}{
		"nothing":                  {masked, nil, ""},
		"the counts":               {masked, []string{`"passed":1,`, `"passed":15,`}, "has 1 passed, 1 failed"},
		"counts said to be hidden": {plain, append(obscured, `"passed":1,`, `"passed":15,`), "has 1 passed, 1 failed"},
		"a failure said to be so":  {masked, slices.Concat(obscured, allPass), "is said to have no failing test"},
		"a decision with no mask":  {plain, decided, "the facts have none"},
		"a decision on a red gate": {masked, decided, "has the outcome failed"},
	} {
		members := maps.Clone(c.original)
		members.forge(t, c.edits...)
		check := verify(t, members.pack(t, "b.tgz"))
		if check.Intact != (c.want == "") || !strings.Contains(fmt.Sprint(check.Problems), c.want) {
			t.Errorf("%s: got %v, want %q", name, check.Problems, c.want)
		}
	}
}
