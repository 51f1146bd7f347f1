package results_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/shell"
	"github.com/flow/flow/internal/testkit"
)

func TestRewrite(t *testing.T) {
	root := checkout(t, testkit.Files{
		"package.json": `{"scripts": {"test": "eslint . && vitest run", "unit": "jest", "all": "npm run unit", "then": "jest && tsc",
			"piped": "jest | grep x", "loop": "npm run loop", "chosen": "vitest --reporter=dot"}}`,
		"web/package.json": `{"scripts": {"test": "cross-env A=1 jest"}}`,
	})
	for run, want := range map[string]string{
		"go test ./...":                       "go test -v -count=1 ./...",
		"A=1 go test -C a -count=3 . | tee x": "A=1 go test -C a -v -count=3 . | tee x",
		"go test -json -count 1 .":            "",
		"go test ./... | grep -c ok":          "",
		`test -z "$(go test .)"`:              "",
		"echo 'go test'":                      "",
		"go test 'unclosed":                   "",
		"uv run --with pytest pytest -q -- a": "uv run --with pytest pytest -q --verbosity=1 -- a",
		"python3 -m unittest discover":        "python3 -m unittest discover -v",
		"python3 run.py unittest":             "",
		"cargo +stable test -q -- --ignored":  "cargo +stable test --no-fail-fast -- --ignored",
		"cargo build":                         "",
		"npx jest # all":                      "npx jest --verbose # all",
		"npm test":                            "npm test -- --reporter=verbose",
		"npm run unit -- a.js":                "npm run unit -- a.js --verbose",
		"npm run all":                         "npm run all -- -- --verbose",
		"pnpm test":                           "pnpm test --reporter=verbose",
		"yarn jest":                           "yarn jest --verbose",
		"cd web && npm test":                  "cd web && npm test -- --verbose",
		"npm test --workspaces":               "",
		"npm run then":                        "",
		"npm run piped":                       "",
		"npm run loop":                        "",
		"npm run chosen":                      "",
		"sh -c 'go test .'":                   "",
		"sudo -u ci go test .":                "sudo -u ci go test -v -count=1 .",
		"node node_modules/jest/bin/jest.js":  "node node_modules/jest/bin/jest.js --verbose",
		"pnpm exec cross-env A=1 jest":        "pnpm exec cross-env A=1 jest --verbose",
		"bun test":                            "",
		"./gradlew test":                      "./gradlew cleanTest --no-build-cache test",
	} {
		if got := prepare(t, config.Gate{Run: run}, root).Line; got != cmp.Or(want, run) {
			t.Errorf("%s became %s", run, got)
		}
	}
}

func TestEnvironmentKeepsTheUsersSettings(t *testing.T) {
	t.Setenv("GOFLAGS", "")
	root := checkout(t, testkit.Files{"goenv": "GOFLAGS=-tags=db\n", "a/Makefile": "test:\n\tgo build $(GOFLAGS)\n"})
	gate := config.Gate{Run: "make test", Env: map[string]string{"GOENV": root + "/goenv", "PYTEST_ADDOPTS": "-m fast"}}
	env := strings.Join(prepare(t, gate, root).Env, "\n")
	if !strings.Contains(env, "-test.count=1 -tags=db") || !strings.Contains(env, "PYTEST_ADDOPTS=-m fast -") {
		t.Errorf("got %s", env)
	}
	gate.Dir = "a"
	if env := prepare(t, gate, root).Env; slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "GOFLAGS=") }) {
		t.Errorf("a makefile that uses GOFLAGS got %v", env)
	}
}

func runLive(t *testing.T, repo *testkit.Repo, run string) facts.Report {
	t.Helper()
	inv := prepare(t, config.Gate{Kind: config.KindTest, Run: run}, repo.Dir)
	return read(t, inv, execute(t, repo, "", inv.Line, inv.Env))
}

func TestLiveRunners(t *testing.T) {
	for _, c := range []struct{ needs, project, run, want, message string }{
		{"make", "go", "make test", "go test; 2 passed, 2 failed, 1 skipped", "total = 3, want 4"},
		{"pytest", "python", "sh -c 'pytest -q tests'", "pytest; 2 passed, 2 failed, 2 skipped", "assert 11 == 8"},
		{"node", "node", "node --test node/cart.test.js", "node:test; 5 passed, 1 failed, 2 skipped", "3 !== 4"},
		{"cargo", "rust", "cargo test -q --lib --test api", "cargo test; 2 passed, 1 failed, 1 skipped", "left: 3"},
	} {
		t.Run(c.project, func(t *testing.T) {
			testkit.Need(t, c.needs)
			report := runLive(t, testkit.NewRepo(t, projectFiles(t, c.project)), c.run)
			if headlineOf(report) != c.want || !strings.Contains(render(report), c.message) {
				t.Errorf("got:\n%s\n%s", render(report), report.Tail)
			}
		})
	}
}

func TestFlagsReachRunnersBehindOtherPrograms(t *testing.T) {
	testkit.Need(t, "node")
	t.Setenv("XDG_CACHE_HOME", t.TempDir()+"/with space")
	t.Setenv("NODE_OPTIONS", "--no-warnings")
	const echo = "console.log(process.argv.slice(2).join(' ') + '|' + process.env.NODE_OPTIONS)"
	repo := testkit.NewRepo(t, testkit.Files{
		"package.json": `{"scripts": {"test": "jest && tsc"}}`, "node_modules/jest/bin/jest.js": echo, "node_modules/vitest/vitest.mjs": echo, "node_modules/.bin/mocha": echo,
		"check.sh": "cd node_modules; node jest/bin/jest.js -- a; node jest/bin/jest.js --json; node vitest/vitest.mjs run; node vitest/vitest.mjs --reporter dot; node .bin/mocha b",
	})
	want := strings.Join([]string{"--verbose -- a", "--json", "run --reporter=verbose", "--reporter dot", "b", ""}, "|--no-warnings\n")
	for _, run := range []string{"sh check.sh", "npm test"} {
		env := prepare(t, config.Gate{Kind: config.KindTest, Run: run}, repo.Dir).Env
		if got := strings.ReplaceAll(execute(t, repo, "", "sh check.sh", env), "\r", ""); got != want {
			t.Errorf("%s: got\n%s", run, got)
		}
	}
}

func TestGoResultsAreNeverReplayed(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"go.mod": "module a\n", "fixture": "", "check.sh": "go build ./... && go test ./...\n", "a_test.go": `package a
import ("os/exec"; "testing")
func TestFixture(t *testing.T) { if exec.Command("cat", "fixture").Run() != nil { t.Fail() } }
`})
	execute(t, repo, "", "go test -v ./...", nil)
	repo.Sh("rm fixture")
	for _, run := range []string{"go test ./...", "sh check.sh"} {
		if got := headlineOf(runLive(t, repo, run)); got != "go test; 0 passed, 1 failed" {
			t.Errorf("%s: %s", run, got)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	for _, seed := range []string{"go test -C a .", "cargo -q test -q", "npm run -s", "yarn", "env npx jest -- a", "cargo nextest run", "gradle test"} {
		f.Add(seed)
	}
	root := f.TempDir()
	count := func(line string) int {
		commands, _ := shell.Common.Commands(line, "")
		return len(commands)
	}
	f.Fuzz(func(t *testing.T, run string) {
		if line := prepare(t, config.Gate{Run: run}, root).Line; count(line) != count(run) {
			t.Errorf("%q became %q", run, line)
		}
	})
}
