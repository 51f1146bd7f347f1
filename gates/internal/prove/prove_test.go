package prove_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/testkit"
)

// A sample is testdata/NAME.txtar: a project, and changes to it in folders of their own. Its comment lists the programs that it needs.
// In the change "new", a comment on each line that can run says whether it ran, and whether a mutant of it survives.
type sample map[string]testkit.Files

func load(t *testing.T, name string) sample {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	testkit.Need(t, strings.Fields(string(archive.Comment))...)
	s := sample{"": {}, "new": {}, "weak": {}}
	for _, file := range archive.Files {
		if change, name, _ := strings.Cut(file.Name, "/"); s[change] != nil {
			s[change][name] = string(file.Data)
		} else {
			s[""][file.Name] = string(file.Data)
		}
	}
	return s
}

// repo has the project with a flow.yml, and a change that is not committed.
func (s sample) repo(t *testing.T, settings string, change testkit.Files) *testkit.Repo {
	t.Helper()
	files := maps.Clone(s[""])
	files["flow.yml"] = settings
	repo := testkit.NewRepo(t, files)
	repo.Write(change)
	return repo
}

func withGate(run, proof string) string {
	return fmt.Sprintf("gates: [{name: test, kind: test, run: %q}]\nproof: {%s}\n", run, proof)
}

// patient keeps the results from depending on the machine's speed.
const patient = "budget: 10m, "

func judge(t *testing.T, repo *testkit.Repo, task string) evidence.Result {
	t.Helper()
	result, err := gates.Judge(t.Context(), repo.Open(), gates.Request{Base: "HEAD", Task: task, Message: "Done."})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func (s sample) linesThatSay(word string) (places []string) {
	comment := regexp.MustCompile(`(?://|#|/\*) (?:ran, )?` + word)
	for name, text := range s["new"] {
		for i, line := range strings.Split(text, "\n") {
			if comment.MatchString(line) {
				places = append(places, fmt.Sprintf("%s:%d", name, i+1))
			}
		}
	}
	return slices.Sorted(slices.Values(places))
}

func eachLine(ranges []evidence.Lines) (places []string) {
	for _, r := range ranges {
		for line := r.Line; line <= r.EndLine; line++ {
			places = append(places, fmt.Sprintf("%s:%d", r.File, line))
		}
	}
	return slices.Sorted(slices.Values(places))
}

func (s sample) checkLines(t *testing.T, result evidence.Result) {
	t.Helper()
	proof := result.Proof
	if result.Verdict != evidence.Verified || proof == nil || len(proof.Unmeasured) > 0 {
		t.Fatalf("%s: %s\n%+v\n%q", result.Verdict, result.Summary, proof, result.Notes)
	}
	ran, never := s.linesThatSay("ran"), s.linesThatSay("never")
	if !slices.Equal(eachLine(proof.Ran), ran) || !slices.Equal(eachLine(proof.Unrun), never) {
		t.Errorf("ran  %q\nwant %q\nunrun %q\nwant  %q", eachLine(proof.Ran), ran, eachLine(proof.Unrun), never)
	}
	if proof.Run != len(ran) || proof.Changed != len(ran)+len(never) {
		t.Errorf("%d of %d ran", proof.Run, proof.Changed)
	}
}

const (
	goTest, unittest, nodeTest = "go test ./...", "python3 -m unittest", "node --test"
	strictC                    = " -pedantic -Wall -Wextra -Werror -o out src/shop.c tests/test_shop.c && ./out"
)

func TestLinesAndMutantsInEachLanguage(t *testing.T) {
	t.Parallel()
	for name, gate := range map[string]string{
		"go": goTest, "python": unittest, "node": nodeTest, "rust": "cargo test", "c": "cc -std=c89" + strictC,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := load(t, name)
			result := judge(t, s.repo(t, withGate(gate, patient+"mutation: ask"), s["new"]), "Add a reduction.")
			s.checkLines(t, result)
			var survivors []string
			for _, m := range result.Proof.Survivors {
				survivors = append(survivors, fmt.Sprintf("%s:%d", m.File, m.Line))
			}
			if slices.Sort(survivors); !slices.Equal(survivors, s.linesThatSay("survives")) || result.Proof.Mutants <= len(survivors) {
				t.Errorf("of %d mutants, these survive: %+v\n%q", result.Proof.Mutants, result.Proof.Survivors, result.Notes)
			}
			if result.Proof.AskUnrun || !result.Proof.AskSurvivors {
				t.Errorf("asks %+v", result.Proof)
			}
		})
	}
}

func TestLinesUnderOtherGates(t *testing.T) {
	t.Parallel()
	const plugins = `"$FLOW_TEST_PYTEST_PLUGINS"/bin/python -m `
	for _, c := range []struct {
		name, sample, gate string
		// marked means that the gate's own run cannot be measured.
		marked bool
	}{
		{"go by its path", "go", `"$(go env GOROOT)"/bin/go test ./...`, true},
		{"go with its own cover", "go", "go test -cover ./...", true},
		{"go with its own profile", "go", `go test -json -coverpkg=./... -coverprofile=c.out ./... && grep -q idle.go c.out && rm c.out`, false},
		{"python isolated", "python", "python3 -E -m unittest", true},
		{"python with a path of its own", "python", "PYTHONPATH=. python3 -m unittest", false},
		{"python by its path, with a path of its own", "python", `PYTHONPATH=. "$FLOW_TEST_PYTEST_PLUGINS"/bin/python -m unittest`, false},
		{"python 3.12 or later", "python", `"$FLOW_TEST_NEW_PYTHON" -m unittest`, false},
		{"pytest with workers and coverage", "python", plugins + "pytest -n 2 --cov=shop --cov-fail-under=70", false},
		{"coverage.py", "python", plugins + "coverage run -m unittest && " + plugins + "coverage report --include=shop.py --fail-under=70", false},
		{"node with no options", "node", `env -i PATH="$PATH" node --test`, true},
		{"java", "java", "javac -d out src/*.java test/*.java && java -ea -cp out ShopTest", true},
		{"c++", "c", "c++ -x c++" + strictC, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if variable := regexp.MustCompile(`FLOW_TEST_\w+`).FindString(c.gate); variable != "" && os.Getenv(variable) == "" {
				testkit.Missing(t, "$"+variable)
			}
			s := load(t, c.sample)
			repo := s.repo(t, withGate(c.gate, patient+"mutation: off"), s["new"])
			before := repo.Sh("git status --porcelain")
			workspace := repo.Open()
			marked := false
			result, err := gates.Judge(t.Context(), workspace, gates.Request{Base: "HEAD", Listener: func(e evidence.Event) {
				marked = marked || e.Text == "lines that ran"
			}})
			if err != nil {
				t.Fatal(err)
			}
			s.checkLines(t, result)
			if after := repo.Sh("git status --porcelain"); marked != c.marked || after != before || result.Proof.Mutants > 0 {
				t.Errorf("marked is %v, with %d mutants; the work tree has\n%s", marked, result.Proof.Mutants, after)
			}
		})
	}
}

func TestATestThatNoticesNothingIsVacuous(t *testing.T) {
	t.Parallel()
	for name, gate := range map[string]string{"go": goTest, "python": unittest, "node": nodeTest} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := load(t, name)
			result := judge(t, s.repo(t, withGate(gate, patient+"mutation: report"), s["weak"]), "Add a reduction, with tests.")
			if result.Verdict != evidence.Unverified || len(result.Findings) != 1 || result.Findings[0].Code != finding.VacuousTest {
				t.Errorf("%s: %+v\n%+v %q", result.Verdict, result.Findings, result.Proof, result.Notes)
			}
		})
	}
}
