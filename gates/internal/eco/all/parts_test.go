package all_test

import (
	"bytes"
	"cmp"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

// A partCase asks a gate for a part of its tests.
type partCase struct {
	name       string
	gate       config.Gate
	picks      []facts.Pick
	stop, list bool
	// want is every test of the report, in any order, as "status Suite: Name". A broken suite is "broken Suite".
	want []string
	// declined means that the gate cannot be narrowed.
	declined bool
	// timed means that some test of the report must have a time.
	timed bool
}

// checkParts runs the cases one after another in the project testdata/parts/<name>.txtar.
// Its comment lists the programs that it needs, and work/install, if it has one, is run first.
func checkParts(t *testing.T, name string, cases []partCase) {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "parts", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	testkit.Need(t, strings.Fields(string(archive.Comment))...)
	files := testkit.Files{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	repo := testkit.NewRepo(t, files)
	repo.Sh(files["work/install"])
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.check(t, repo.Dir) })
	}
}

func (c partCase) check(t *testing.T, root string) {
	set := all.Ecosystems().Results()
	c.gate.Kind = cmp.Or(c.gate.Kind, config.KindTest)
	plain := set.Prepare(c.gate, root)
	inv, narrowed := set.PreparePart(c.gate, root, results.Part{Tests: c.picks, StopAtFailure: c.stop, List: c.list, Temp: t.TempDir()})
	if narrowed == c.declined {
		t.Fatalf("narrowed is %v", narrowed)
	} else if c.declined {
		return
	}
	output, failed := runInvocation(t, inv, root)
	report, err := inv.Read(bytes.NewReader(output))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := spell(report), slices.Sorted(slices.Values(c.want)); !slices.Equal(got, want) {
		t.Fatalf("got %q\nwant %q\n$ %s\n%s", got, want, inv.Line, output)
	}
	red := slices.ContainsFunc(c.want, func(s string) bool { return results.HasAnyPrefix(s, "failed ", "broken ") })
	if failed != red || report.CutShort && !red {
		t.Errorf("failed is %v and cut short is %v\n$ %s\n%s", failed, report.CutShort, inv.Line, output)
	}
	if c.timed && !slices.ContainsFunc(report.Tests, func(test facts.Test) bool { return test.Took > 0 }) {
		t.Errorf("no test has a time\n%s", output)
	}
	// An audit reads the output without knowing of the part.
	if again, err := plain.Read(bytes.NewReader(output)); err != nil || !c.list && !slices.Equal(spell(again), spell(report)) {
		t.Errorf("read again, it has %q: %v", spell(again), err)
	}
}

func runInvocation(t *testing.T, inv *results.Invocation, root string) (output []byte, failed bool) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", inv.Line)
	cmd.Dir = filepath.Join(root, inv.Gate.Dir)
	cmd.Env = cmd.Environ()
	for name, value := range inv.Gate.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, inv.Env...)
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return output, err != nil
}

func spell(report facts.Report) (tests []string) {
	for _, test := range report.Tests {
		tests = append(tests, string(test.Status)+" "+test.Suite+": "+test.Name)
	}
	for _, suite := range report.Broken {
		tests = append(tests, "broken "+suite.Suite)
	}
	slices.Sort(tests)
	return tests
}
