package results_test

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

var (
	recapture = flag.Bool("capture", false, "run the real tools again and save their output; they must be on the PATH, with NODE_PATH naming a node_modules and CAPTURE_TOOLS the folder to leave out")
	update    = flag.Bool("update", false, "save what is read from the captures as the expected results")
)

const capturedRoot = "/checkout"

// A capture is a command's output in one of testdata/projects. Those marked asTyped ran without Prepare's changes.
type capture struct {
	name, project, run string
	asTyped            bool
}

var captures = []capture{
	{"go", "go", "go test ./cart ./empty", false},
	{"go-make", "go", "make test", false},
	{"go-plain", "go", "go test -count=1 ./cart ./nested", true},
	{"go-json", "go", "go test -json ./cart ./nested ./broken ./panics", false},
	{"go-nested", "go", "go test ./nested", false},
	{"go-crashes", "go", "go test -timeout 1s ./panics ./hangs ./exits ./swallows ./broken", false},
	{"go-none", "go", "go test -run Nope ./cart ./empty", false},
	{"go-cached", "go", "go test -run Add ./cart >/dev/null; go test -run Add ./cart", true},
	{"go-lint", "go", "go vet ./vetted ./broken; gofmt -l vetted; golangci-lint run ./vetted", false},
	{"gotestsum", "go", "gotestsum ./cart", false},
	{"gotestsum-short", "go", "gotestsum ./cart", true},
	{"pytest", "python", "python3 -m pytest -q tests units", false},
	{"pytest-make", "python", "make test", false},
	{"pytest-quiet", "python", "pytest -q tests", true},
	{"pytest-uncaptured", "python", "pytest -s tests", false},
	{"pytest-xdist", "python", "pytest -n2 tests", false},
	{"pytest-import", "python", "pytest bad", false},
	{"pytest-exit", "python", "pytest bad/test_exit.py", false},
	{"pytest-none", "python", "pytest tests -k nope || true", false},
	{"unittest", "python", "python3 -m unittest discover -s units", false},
	{"unittest-plain", "python", "python3 -m unittest discover -s units", true},
	{"unittest-import", "python", "python3 -m unittest discover -s bad -p 'test_i*'", false},
	{"python-lint", "python", "ruff check lint.py; ruff check --output-format concise lint.py; mypy lint.py; ruff format --check lint.py", false},
	{"python-lint-more", "python", "flake8 lint.py; pylint lint.py; black --check lint.py; pyright lint.py", false},
	{"node", "node", "npm test", false},
	{"node-tap", "node", "node --test --test-reporter=tap node/", false},
	{"npm-placeholder", "node", "npm run none", false},
	{"jest", "node", "jest jest/", false},
	{"jest-plain", "node", "jest jest/cart", true},
	{"jest-none", "node", "jest nope", false},
	{"vitest", "node", "vitest vitest/", false},
	{"vitest-plain", "node", "vitest vitest/cart", true},
	{"vitest-none", "node", "vitest nope", false},
	{"npm-both", "node", "npm run both", false},
	{"mocha", "node", "mocha mocha; mocha --reporter dot mocha", false},
	{"node-lint", "node", "eslint lint.js; tsc --noEmit --types node types.ts; tsc --noEmit --types node --pretty false types.ts; biome lint lint.js; oxlint lint.js; prettier --check lint.js", false},
	{"cargo", "rust", "cargo test -q", false},
	{"cargo-quiet", "rust", "cargo test -q", true},
	{"cargo-broken", "rust", "cargo test --lib --features broken", false},
	{"nextest", "rust", "cargo nextest run", false},
	{"rust-lint", "rust", "cargo clippy; cargo fmt --check", false},
	{"ctest", "native", "cmake -B build >/dev/null && ctest --test-dir build", false},
	{"compilers", "native", "gcc -Wall -fsyntax-only bad.c; javac Bad.java", false},
}

func projectFiles(t testing.TB, name string) testkit.Files {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "projects", name+".txtar"))
	must(t, err)
	files := testkit.Files{".gitignore": "node_modules\ntarget\nbuild\n"}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

func checkout(t testing.TB, files testkit.Files) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	return root
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func prepare(t testing.TB, gate config.Gate, root string) *results.Invocation {
	t.Helper()
	return all.Ecosystems().Results().Prepare(gate, root)
}

func read(t testing.TB, inv *results.Invocation, output string) facts.Report {
	t.Helper()
	report, err := inv.Read(strings.NewReader(output))
	must(t, err)
	return report
}

// execute runs a command through a terminal, as a gate is run.
func execute(t *testing.T, repo *testkit.Repo, dir, line string, env []string) string {
	t.Helper()
	workspace := repo.Open()
	record, err := workspace.ExecAsRun(t.Context(), evidence.Command{Line: line, Dir: dir, Env: env, Timeout: 5 * time.Minute})
	must(t, err)
	output, err := workspace.Store.Open(t.Context(), record.Output)
	must(t, err)
	defer output.Close()
	raw, err := io.ReadAll(output)
	must(t, err)
	return string(raw)
}

func (c capture) gate() config.Gate { return config.Gate{Kind: config.KindTest, Run: c.run} }

func (c capture) record(t *testing.T, file string) {
	repo := testkit.NewRepo(t, projectFiles(t, c.project))
	if modules := os.Getenv("NODE_PATH"); modules != "" {
		must(t, os.Symlink(modules, filepath.Join(repo.Dir, "node_modules")))
	}
	inv := prepare(t, c.gate(), repo.Dir)
	if c.asTyped {
		inv.Line, inv.Env = c.run, nil
	}
	home, _ := os.UserHomeDir()
	neutral := strings.NewReplacer(repo.Dir, capturedRoot, home+"/", "/home/user/", cmp.Or(os.Getenv("CAPTURE_TOOLS"), "/opt/tools"), "/opt/tools")
	must(t, os.WriteFile(file, []byte(neutral.Replace(execute(t, repo, "", inv.Line, append(inv.Env, "RUST_BACKTRACE=0")))), 0o644))
}

func TestCaptures(t *testing.T) {
	for _, c := range captures {
		t.Run(c.name, func(t *testing.T) {
			file := filepath.Join("testdata", "captures", c.name)
			if *recapture {
				c.record(t, file+".out")
			}
			raw, err := os.ReadFile(file + ".out")
			must(t, err)
			root := checkout(t, projectFiles(t, c.project))
			inv := prepare(t, c.gate(), root)
			if c.asTyped {
				inv.AsTyped()
			}
			got := render(read(t, inv, strings.ReplaceAll(string(raw), capturedRoot, root)))
			if *update {
				must(t, os.WriteFile(file+".want", []byte(got), 0o644))
			}
			want, err := os.ReadFile(file + ".want")
			must(t, err)
			if got != string(want) {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

// headlineOf is a report's runners, totals and flags.
func headlineOf(r facts.Report) string {
	parts := append([]string{}, r.Runners...)
	if r.Counts != nil {
		parts = append(parts, r.Counts.String())
	}
	for i, set := range []bool{r.Partial, r.CutShort, r.Replayed, r.FailsSilently, r.Watching, len(r.Broken) > 0, r.Missing != ""} {
		if set {
			parts = append(parts, []string{"partial", "cut short", "replayed", "fails silently", "watching", "broken", "missing " + r.Missing}[i])
		}
	}
	return strings.Join(parts, "; ")
}

func render(r facts.Report) string {
	var out strings.Builder
	fmt.Fprintln(&out, headlineOf(r))
	for _, test := range r.Tests {
		fmt.Fprintf(&out, "%s [%s] %s", test.Status, test.Suite, test.Name)
		if test.Parent {
			out.WriteString(" (parent)")
		}
		if test.File != "" {
			fmt.Fprintf(&out, " @%s:%d", test.File, test.Line)
		}
		if test.Message != "" {
			fmt.Fprintf(&out, " %.200q", test.Message)
		}
		out.WriteString("\n")
	}
	for _, b := range r.Broken {
		fmt.Fprintf(&out, "broken [%s] @%s %.200q\n", b.Suite, b.File, b.Message)
	}
	for _, d := range r.Diagnostics {
		fmt.Fprintf(&out, "finding @%s:%d [%s] warning=%t %q\n", d.File, d.Line, d.Rule, d.Warning, d.Message)
	}
	return out.String()
}
