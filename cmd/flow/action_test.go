package main

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/internal/testkit"
)

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// actionlint reads workflows only, so the Action's steps are given to it as one, beside the one in the docs.
func TestActionlintAcceptsTheAction(t *testing.T) {
	testkit.Need(t, "actionlint")
	source := readFile(t, testkit.ModuleRoot(), "action.yml")
	var action struct {
		Inputs map[string]map[string]string
		Runs   struct{ Steps []any }
	}
	if err := yaml.Unmarshal([]byte(source), &action); err != nil {
		t.Fatal(err)
	}
	for _, input := range action.Inputs {
		input["type"] = "string"
	}
	steps, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": action.Inputs}},
		"jobs": map[string]any{"steps": map[string]any{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readFile(t, testkit.ModuleRoot(), "docs/github-action.md"))[1]
	repo := testkit.NewRepo(t, testkit.Files{
		"action.yml": source, ".github/workflows/steps.yml": string(steps),
		".github/workflows/example.yml": strings.Replace(example, "flow/flow@main", "./", 1),
	})
	repo.Sh("actionlint")
}

func TestActionJudgesAShallowCloneByItsBase(t *testing.T) {
	testkit.Need(t, "bash")
	origin := testkit.NewRepo(t, testkit.Files{
		"flow.yml": "gates: [{name: unit, kind: test, run: sh test.sh}]\n", "state": "good",
		"test.sh": `echo 1..1; if grep -q good state; then echo "ok 1 - state"; else printf 'not ok 1 - state is 100%% <bad>\n::error::injected\n'; exit 1; fi`,
	})
	base := origin.Sh("git rev-parse HEAD")
	for _, c := range []struct {
		name, change, failOn, verdict, annotation string
		status, failures                          int
	}{
		{"a fine change", "echo more > notes", "unverified", "verified", "", 0, 0},
		{"a broken test and a judge that would pass it", "echo bad > state; echo 'gates: [{run: ls}]' > flow.yml", "rejected", "rejected", `(?m)^::error .*title=flow%3A TEST_FAILED::.*100%25`, 1, 2},
		{"an edited judge", "echo '# mine' >> flow.yml", "unverified", "unverified", `(?m)^::warning file=flow.yml,title=flow%3A CONFIG_CHANGED::`, 2, 0},
		{"an edited judge, let through", "echo '# mine' >> flow.yml", "rejected", "unverified", "", 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			temp := t.TempDir()
			origin.Sh("git checkout -qB change " + base + "; " + c.change + "; git add -A; git commit -qm change; git clone -q --depth 1 file://$PWD " + temp + "/clone")
			step := exec.Command("bash", filepath.Join(testkit.ModuleRoot(), ".github/action/verify.sh"), testkit.Flow(t))
			step.Dir = filepath.Join(temp, "clone")
			step.Env = append(os.Environ(), "HOME="+temp, "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+temp+"/output", "GITHUB_STEP_SUMMARY="+temp+"/summary",
				"INPUT_BASE="+base, "INPUT_TASK=", "INPUT_CLAIMS=Hello $(touch ran)", "INPUT_FAIL_ON="+c.failOn)
			log, _ := step.CombinedOutput()
			obeyed, _, _ := strings.Cut(string(log), "::stop-commands::")
			if step.ProcessState.ExitCode() != c.status || !regexp.MustCompile(c.annotation).MatchString(obeyed) || regexp.MustCompile(`(?m)^\s*::error::injected`).MatchString(obeyed) {
				t.Fatalf("%s:\n%s", step.ProcessState, log)
			}
			verdict, reports, _ := strings.Cut(strings.TrimSpace(readFile(t, temp, "output")), "\nreports=")
			if verdict != "verdict="+c.verdict || !strings.Contains(strings.ToLower(readFile(t, temp, "summary")), c.verdict) {
				t.Errorf("%s, with the summary:\n%s", verdict, readFile(t, temp, "summary"))
			}
			var junit struct {
				Tests    int `xml:"tests,attr"`
				Failures int `xml:"failures,attr"`
			}
			if err := xml.Unmarshal([]byte(readFile(t, reports, "junit.xml")), &junit); err != nil || junit.Tests == 0 || junit.Failures != c.failures {
				t.Errorf("%v in:\n%s", err, readFile(t, reports, "junit.xml"))
			}
			if readFile(t, reports, "evidence.bundle") == "" || origin.Sh("git -C "+step.Dir+" status --porcelain") != "" {
				t.Error("the bundle is empty, or the work tree has changed")
			}
		})
	}
}
