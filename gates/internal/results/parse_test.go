package results_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

func TestHeadlines(t *testing.T) {
	root := checkout(t, testkit.Files{
		"pyproject.toml": "[project]\ndependencies = [\"PyYAML>=6\", \"requests\"]\n[tool.setuptools]\npy-modules = [\"renamed\"]\n",
		"package.json":   `{"devDependencies": {"left-pad": "1"}}`,
		"src/shop/a.py":  "", "a.go": "", "a.test.js": "",
	})
	pytestWithout := func(module string) string {
		return "=== test session starts ===\n=== ERRORS ===\n___ ERROR collecting t.py ___\nE   ModuleNotFoundError: No module named '" + module + "'\n=== 1 error in 0.1s ===\n"
	}
	nodeWithout := func(module string) string {
		return "Error: Cannot find module '" + module + "'\n✖ a.test.js (1.234ms)\nℹ tests 1\nℹ pass 0\nℹ fail 1\nℹ duration_ms 2.1\n"
	}
	for name, c := range map[string]struct{ run, output, want string }{
		"a script's own ticks":            {"./check", "checks\n  ✔ links\n  ✓ spelling (3ms)\n  1) first step\nok\nPASS\nPASS a.js\nOK\n▶ building\n", ""},
		"a script's own words":            {"./check", "running 3 tests\nok 1 of 3\ntest_a (a.b)\nTest project settings\n1 error in config\nFAIL: nothing\n", ""},
		"a line that says running":        {"./check", "running 3 tests\n=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \ta\t0.1s\n", "go test; 1 passed"},
		"a bare file name":                {"./check", "a.go\n", ""},
		"gofmt -l":                        {"gofmt -l .", "a.go\n", "fails silently"},
		"gofmt -l -w":                     {"gofmt -l -w .", "a.go\n", ""},
		"TestMain runs nothing":           {"go test ./...", "ok  \ta\t0.1s\n", "go test; 0 passed"},
		"TestMain exits midway":           {"go test ./...", "=== RUN   TestA\n--- PASS: TestA (0.00s)\nok  \ta\t0.1s\n", "go test; 1 passed; cut short"},
		"go without names":                {"./check", "ok  \ta\t0.1s\n", "go test; partial"},
		"go is killed":                    {"go test", "=== RUN   TestA\n", "go test; 0 passed; cut short; broken"},
		"pytest in a passing test":        {"pytest -rP", "== test session starts ==\na.py::test_a PASSED\n== PASSES ==\n== test session starts ==\nb.py::test_b FAILED\n== 1 failed in 0.1s ==\n== 1 passed in 0.2s ==\n", "pytest; 1 passed"},
		"pytest loses a result":           {"pytest -s", "== test session starts ==\na.py::test_a noisePASSED\n== 1 passed in 0.2s ==\n", "pytest; 1 passed; partial"},
		"vitest 2 names no skipped test":  {"vitest run", " RUN  v2.1.2 /a\n ✓ a.test.js > a\n      Tests  1 passed | 1 skipped (2)\n", "vitest; 1 passed, 1 skipped"},
		"pytest.exit":                     {"pytest", "== test session starts ==\na.py::test_a PASSED\n!!!! _pytest.outcomes.Exit: bye !!!!\n== 1 passed in 0.2s ==\n", "pytest; 1 passed; cut short"},
		"pytest lists tests":              {"pytest --collect-only", "== test session starts ==\n<Module a.py>\n== 3 tests collected in 0.01s ==\n", "pytest; 0 passed"},
		"pytest -qq":                      {"tox", "...   [100%]\n", "pytest; partial"},
		"pytest-pretty":                   {"pytest", "== test session starts ==\na.py::test_a PASSED\nResults (0.01s):\n   1 passed\n", "pytest; 1 passed"},
		"mocha as JSON":                   {"mocha", "{\n  \"stats\": {\n    \"passes\": 1\n  }\n}\n", ""},
		"bad jest settings":               {"jest || true", "● Validation Error:\n", "broken"},
		"two suites":                      {"./check", "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \ta\t0.1s\n1..2\nok 1 a\nnot ok 2 b\n", "go test; TAP; 2 passed, 1 failed"},
		"TAP short of its plan":           {"./check", "1..3\nok 1 a\n", "TAP; 1 passed; cut short"},
		"TAP bails out":                   {"./check", "1..3\nok 1 a\nBail out! no database\n", "TAP; 1 passed; cut short; broken"},
		"node is killed":                  {"node --test", "✔ a (1.234ms)\n", "node:test; 1 passed; cut short"},
		"mocha exits midway":              {"mocha", "\n  cart\n    ✔ adds\n", "mocha; 1 passed; cut short"},
		"vitest watches":                  {"vitest", " DEV  v3.2.7 /x\n      Tests  1 passed (1)\n PASS  Waiting for file changes...\n", "vitest; 1 passed; partial; watching"},
		"turbo replays":                   {"turbo test", "web:test: cache hit, replaying logs 1a\nweb:test: Tests:       2 passed, 2 total\n", "jest; 2 passed; partial; replayed"},
		"CMake lacks an optional package": {"cmake .", "CMake Warning at CMakeLists.txt:3 (find_package):\n  Could not find a package configuration file provided by \"a\"\n-- Could NOT find B\n", ""},
		"CMake lacks a library":           {"cmake .", "CMake Error at /m/FindPackageHandleStandardArgs.cmake:230 (message):\n", "missing CMake Error at /m/FindPackageHandleStandardArgs.cmake:230 (message):"},
		"pnpm interleaves":                {"pnpm -r test", "a test$ tap\nb test$ tap\na test: 1..2\nb test: 1..1\na test: ok 1 x\nb test: not ok 1 y\na test: ok 2 z\n", "TAP; 2 passed, 1 failed"},
		"no program":                      {"ruff check", "sh: 1: ruff: not found\n", "missing ruff: not found"},
		"no program under make":           {"make", "make: ruff: No such file or directory\n", "missing ruff: not found"},
		"no pytest":                       {"python -m pytest", "/usr/bin/python: No module named pytest\n", "missing pytest is not installed (No module named pytest)"},
		"no clippy":                       {"cargo clippy", "error: no such command: `clippy`\n", "missing error: no such command: `clippy`"},
		"an old Go":                       {"go vet", "go: go.mod requires go >= 1.99 (running go 1.22)\n", "missing go: go.mod requires go >= 1.99 (running go 1.22)"},
		"a check's own not found":         {"./check", "error: user: not found\n", ""},
		"a declared package":              {"pytest", pytestWithout("yaml"), "pytest; 0 passed; missing the package yaml is not installed"},
		"a src layout":                    {"pytest", pytestWithout("shop"), "pytest; 0 passed; missing the package shop is not installed"},
		"a module that was moved":         {"pytest", pytestWithout("renamed"), "pytest; 0 passed; broken"},
		"a submodule that is gone":        {"pytest", pytestWithout("shop.gone"), "pytest; 0 passed; broken"},
		"a declared npm package":          {"node --test", nodeWithout("left-pad"), "node:test; 0 passed; missing the package left-pad is not installed"},
		"an undeclared one":               {"node --test", nodeWithout("right-pad"), "node:test; 0 passed, 1 failed; broken"},
	} {
		t.Run(name, func(t *testing.T) {
			inv := prepare(t, config.Gate{Kind: config.KindTest, Run: c.run}, root)
			if got := headlineOf(read(t, inv, strings.ReplaceAll(c.output, "\n", "\r\n"))); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestPathsStartAtTheRoot(t *testing.T) {
	root := checkout(t, testkit.Files{"api/cart/a_test.go": ""})
	report := read(t, prepare(t, config.Gate{Run: "go test ./...", Dir: "api"}, root),
		"=== RUN   TestA\n    a_test.go:7: open "+root+"/api/x\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\texample.com/api/cart\t0.1s\n./b.go:3:1: unused\n")
	want := "go test; 0 passed, 1 failed\nfailed [example.com/api/cart] TestA @api/cart/a_test.go:7 \"a_test.go:7: open api/x\"\nfinding @api/b.go:3 [] warning=false \"unused\"\n"
	if got := render(report); got != want {
		t.Errorf("got:\n%s", got)
	}
}

// generated is a stream of numbered pieces, made as it is read, that notes the most memory in use.
type generated struct {
	piece      func(int) string
	next, last int
	rest       string
	sinceCheck int
	peak       uint64
}

func (g *generated) Read(p []byte) (n int, _ error) {
	for n < len(p) && (g.rest != "" || g.next < g.last) {
		if g.rest == "" {
			g.rest = g.piece(g.next)
			g.next++
		}
		copied := copy(p[n:], g.rest)
		g.rest, n = g.rest[copied:], n+copied
	}
	if g.sinceCheck += n; g.sinceCheck > 8<<20 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		g.peak, g.sinceCheck = max(g.peak, stats.HeapInuse), 0
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

func passingGoTest(i int) string {
	return fmt.Sprintf("=== RUN   TestCase%d\n--- PASS: TestCase%d (0.00s)\n", i, i)
}

const goFailure = "=== RUN   TestRed\n    a_test.go:1: got 3, want 4\n--- FAIL: TestRed (0.00s)\nFAIL\nFAIL\ta\t1s\n"

func TestTotalsAndFailuresOutlastTheLimits(t *testing.T) {
	const passing = results.MaxTests + 100
	output := io.MultiReader(&generated{piece: passingGoTest, last: passing}, strings.NewReader(strings.Repeat("x", 1<<20)+"\n"+goFailure))
	report, err := prepare(t, config.Gate{Run: "go test"}, t.TempDir()).Read(output)
	must(t, err)
	last := report.Tests[len(report.Tests)-1]
	if *report.Counts != (evidence.TestCounts{Passed: passing, Failed: 1}) || !report.Partial || len(report.Tests) != results.MaxTests+1 || !strings.Contains(last.Message, "want 4") {
		t.Errorf("%s, with %d tests, the last %+v", headlineOf(report), len(report.Tests), last)
	}
}

func BenchmarkRead(b *testing.B) {
	const size = 1 << 30
	logLine := "2025-01-02T03:04:05Z INFO request served in 12ms path=/orders/42 status=200 bytes=5120\n"
	noise, oneLine := strings.Repeat(logLine, 100), strings.Repeat("x", 1<<16)
	for _, c := range []struct {
		name, first string
		piece       func(int) string
	}{
		{"log", "", func(int) string { return noise }},
		{"log-in-a-test", "=== RUN   TestRed\n", func(int) string { return noise }},
		{"one-line", "", func(int) string { return oneLine }},
		{"tests", "", passingGoTest},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				stream := &generated{piece: c.piece, last: size / len(c.piece(1e7))}
				report, err := prepare(b, config.Gate{Run: "go test"}, b.TempDir()).Read(io.MultiReader(strings.NewReader(c.first), stream, strings.NewReader("\n"+goFailure)))
				if err != nil || report.Counts.Failed != 1 {
					b.Fatal(err, headlineOf(report))
				}
				b.ReportMetric(float64(stream.peak>>20), "peak-heap-MB")
			}
		})
	}
	b.Run("baseline-lines-only", func(b *testing.B) {
		b.SetBytes(size)
		for b.Loop() {
			must(b, results.EachLine(&generated{piece: func(int) string { return noise }, last: size / len(noise)}, func(string) {}))
		}
	})
}

func FuzzRead(f *testing.F) {
	files, err := filepath.Glob(filepath.Join("testdata", "captures", "*.out"))
	must(f, err)
	for _, file := range files {
		raw, err := os.ReadFile(file)
		must(f, err)
		f.Add(string(raw))
	}
	inv := prepare(f, config.Gate{Kind: config.KindTest, Run: "pytest; jest; mocha; cargo test; node --test; gofmt -l ."}, f.TempDir())
	f.Fuzz(func(t *testing.T, output string) {
		report := read(t, inv, output)
		for _, test := range report.Tests {
			if len(test.Message) > results.MaxMessage || test.Status == "" {
				t.Errorf("bad test %+v", test)
			}
		}
		if c := report.Counts; c != nil && min(c.Passed, c.Failed, c.Skipped) < 0 {
			t.Errorf("negative counts %+v", *c)
		}
	})
}

func TestTailShowsTheError(t *testing.T) {
	const own = "Error: Build failed\n    at build (scripts/build.js:3:9)\n"
	frames := strings.Repeat("    at run (file:///x/node_modules/tool/index.js:1:2)\n    at async Promise.all (index 0)\n    at node:internal/main:1:2\n", 40)
	long := strings.Repeat("x", 99) + "\n"
	for output, want := range map[string]string{
		own + frames + "exit 1\n": own + "exit 1\n",
		strings.Repeat(long, 50):  strings.Repeat(long, (results.MaxMessage-1)/len(long)),
	} {
		invocation := prepare(t, config.Gate{Kind: config.KindBuild, Run: "./build"}, t.TempDir())
		if report, err := invocation.Read(strings.NewReader(output)); err != nil || report.Tail != want {
			t.Errorf("got %q, %v; want %q", report.Tail, err, want)
		}
	}
}

func TestAMochaGroupMayBeginWithAQuote(t *testing.T) {
	output := "  res\n    \"etag\" setting\n      when on\n{\n  \"a\": 1\n}\n        ✔ sends it\n\n  1 passing (2ms)\n"
	report, err := all.Ecosystems().Results().Prepare(config.Gate{Run: "mocha"}, t.TempDir()).Read(strings.NewReader(output))
	if err != nil || len(report.Tests) != 1 || report.Tests[0].Name != `res > "etag" setting > when on > sends it` {
		t.Errorf("%+v, %v", report.Tests, err)
	}
}
