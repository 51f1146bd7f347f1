//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
)

// A cost covers a program and its children.
type cost struct {
	cpu    time.Duration
	peakMB float64
}

// measure runs a shell line in which flow is the program. What it prints must end in a text that holds want.
func measure(b *testing.B, repo *testkit.Repo, line, want string) cost {
	b.Helper()
	cmd := exec.Command("sh", "-c", `flow() { "$0" "$@"; }; { `+line+`; } 2>&1 | tail -c 4000`, testkit.Flow(b))
	cmd.Dir, cmd.Env = repo.Dir, append(os.Environ(), "FLOW_HOME="+repo.Home)
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), want) {
		b.Fatalf("%s: %v\n%s", line, err, out)
	}
	state := cmd.ProcessState
	return cost{state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

// grow reports the cost with a size of 1, which is the baseline, with a size, and with ten times that.
func grow(b *testing.B, size int, at func(size int) cost) {
	for b.Loop() {
		baseline, small, large := at(1), at(size), at(10*size)
		for name, c := range map[string]cost{"baseline": baseline, "1x": small, "10x": large} {
			b.ReportMetric(c.cpu.Seconds(), name+"-cpu-s")
			b.ReportMetric(c.peakMB, name+"-MB")
		}
	}
	b.ReportMetric(0, "ns/op")
}

// A suiteFormat spells tests as source and as a runner's output. The verbs are the name, a skip, the value and the outcome.
type suiteFormat struct {
	file, header, test, skip string
	line                     string
	// frame goes around the lines, with their number and their outcome.
	frame    string
	outcomes map[string]string
}

var suiteFormats = map[string]suiteFormat{
	"go": {"a%d_test.go", "package a\n", "func Test%[1]s(t *testing.T) {\n%[2]s\tif F(%[3]d) != 1 {\n\t\tt.Fatal()\n\t}\n}\n", "\tt.Skip()\n",
		"=== RUN   Test%[2]s\n--- %[3]s: Test%[2]s (0.00s)\n", "%[1]sPASS\nok  \tex/a\t0.%[2]ds\n",
		map[string]string{"": "PASS", "skipped": "SKIP", "failing": "FAIL"}},
	"python": {"test_a%d.py", "import pytest\n", "%[2]sdef test_%[1]s():\n    assert f(%[3]d) == 1\n", "@pytest.mark.skip\n",
		"%[1]s::test_%[2]s %[3]s [ 50%%]\n", "=== test session starts ===\n%s=== %d %s in 0.1s ===\n",
		map[string]string{"": "PASSED", "skipped": "SKIPPED", "failing": "FAILED"}},
}

// files has 50 tests in each, and the output that the gate prints for them.
func (f suiteFormat) files(tests int, edit string) testkit.Files {
	outcome, out := cmp.Or(f.outcomes[edit], f.outcomes[""]), strings.Builder{}
	files := testkit.Files{"flow.yml": "gates: [{kind: test, run: 'cat out.log; exit $(cat status)'}]\n", "status": "0"}
	for i := range tests {
		file, name, skip, value := fmt.Sprintf(f.file, i/50), fmt.Sprint("Case", i), "", i
		switch edit {
		case "deleted":
			if i > 0 {
				continue
			}
		case "renamed":
			name = fmt.Sprint("New", i)
		case "moved":
			file = fmt.Sprintf(f.file, tests+i/50)
		case "skipped":
			skip = f.skip
		case "edited":
			value++
		}
		files[file] = cmp.Or(files[file], f.header) + fmt.Sprintf(f.test, name, skip, value)
		fmt.Fprintf(&out, f.line, file, name, outcome)
	}
	switch edit {
	case "deleted":
		tests = 1
	case "failing":
		files["status"], f.frame = "1", strings.Replace(f.frame, "PASS\nok  ", "FAIL\nFAIL", 1)
	}
	files["out.log"] = fmt.Sprintf(f.frame, out.String(), tests, strings.ToLower(outcome))
	return files
}

// BenchmarkGrowth measures what once grew faster than its input.
func BenchmarkGrowth(b *testing.B) {
	for language, format := range suiteFormats {
		for edit, want := range map[string]string{"renamed": "verified", "moved": "verified", "edited": "verified",
			"skipped": "is now skipped", "deleted": "was removed", "failing": "passes on the base"} {
			b.Run("600-tests/"+edit+"/"+language, func(b *testing.B) {
				grow(b, 600, func(tests int) cost {
					repo := testkit.NewRepo(b, format.files(tests+1, ""))
					repo.Sh("rm *")
					repo.Write(format.files(tests+1, edit))
					repo.Sh("echo 'I fixed the rounding. The cache is now cleared on start. Nothing else needed a change.' > ../message")
					return measure(b, repo, "flow verify --base HEAD --claims ../message", want)
				})
			})
		}
	}
	const passes = "gates: [{kind: test, run: 'true'}]\n"
	for name, paragraph := range map[string]string{
		"paragraphs": `%d tests pass in flow.yml:1, and lint is clean.\n\n`, "one-line": "not fixed %d, ",
	} {
		b.Run("400KiB-message/"+name, func(b *testing.B) {
			grow(b, 400, func(kib int) cost {
				repo := testkit.NewRepo(b, testkit.Files{"flow.yml": passes})
				repo.Sh(fmt.Sprintf(`touch new; seq 999999 | xargs printf '%s' 2>/dev/null | head -c %dk > ../message`, paragraph, kib))
				return measure(b, repo, "flow verify --claims ../message", "verified")
			})
		})
	}
	b.Run("90MB-no-transcript", func(b *testing.B) {
		repo := testkit.NewRepo(b, nil)
		grow(b, 90, func(mb int) cost {
			repo.Sh(fmt.Sprintf("truncate -s %dMB zeros", mb))
			return measure(b, repo, "flow contract import zeros", "not a transcript")
		})
	})
	for kind, source := range map[string]string{"binary": "cat /dev/urandom", "text": "seq 99999999"} {
		b.Run("10MB-file/"+kind, func(b *testing.B) { benchmarkLargeFile(b, source) })
	}
}

func benchmarkLargeFile(b *testing.B, source string) {
	repos := map[int]*testkit.Repo{}
	for _, mb := range []int{1, 10, 100} {
		repos[mb] = testkit.NewRepo(b, testkit.Files{"flow.yml": "gates: [{run: 'true'}]\n"})
		repos[mb].Sh(fmt.Sprintf("%s | head -c %dMB > dump", source, mb))
	}
	// Each command needs those before it to have run.
	for _, command := range []struct{ name, line, want string }{
		{"verify", "flow verify", "verified"},
		{"report", "flow report -o ../report.html", "Wrote"},
		{"diff", "flow diff >/dev/null && echo done", "done"},
		{"bundle", "flow bundle create -o ../b.tgz", "b.tgz"},
		{"bundle-verify", "flow bundle verify ../b.tgz --against .", "intact"},
	} {
		b.Run(command.name, func(b *testing.B) {
			grow(b, 10, func(mb int) cost { return measure(b, repos[mb], command.line, command.want) })
		})
	}
}
