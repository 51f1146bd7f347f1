package all_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flow/flow/gates/internal/coverage"
	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
)

const nodeCart, nodeTax, nodeJob, nodeUnused = "src/cart.js", "src/tax.ts", "src/job.mjs", "src/unused.js"

// A nodeProject is testdata/measure/node.txtar, with what its marks ask and expect.
type nodeProject struct {
	*testkit.Repo
	spots coverage.Spots
	want  facts.Coverage
}

func newNodeProject(t *testing.T) nodeProject {
	t.Helper()
	testkit.Need(t, "node", "npm", "make")
	needVariable(t, "FLOW_TEST_NODE_MODULES")
	archive, err := txtar.ParseFile("testdata/measure/node.txtar")
	if err != nil {
		t.Fatal(err)
	}
	p, files := nodeProject{spots: coverage.Spots{}, want: facts.Coverage{}}, testkit.Files{}
	for _, file := range archive.Files {
		text := string(file.Data)
		if file.Name == nodeTax || file.Name == nodeJob {
			text = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		var want facts.FileCoverage
		kinds := map[string]*[]int{"ran": &want.Ran, "unrun": &want.Unrun, "inert": &want.Inert}
		for i, line := range strings.Split(text, "\n") {
			if at := strings.Index(line, "«"); at >= 0 {
				_, kind, _ := strings.Cut(strings.TrimSpace(line), "// ")
				*kinds[kind] = append(*kinds[kind], i+1)
				p.spots[file.Name] = append(p.spots[file.Name], coverage.Spot{Line: i + 1, Column: at + 1, Lines: []int{i + 1}})
			}
		}
		files[file.Name], p.want[file.Name] = strings.ReplaceAll(text, "«", ""), want
	}
	p.Repo = testkit.NewRepo(t, files)
	p.Sh(`ln -s "$FLOW_TEST_NODE_MODULES" node_modules`)
	return p
}

func (p nodeProject) prepare(line string) *results.Invocation {
	return all.Ecosystems().Results().Prepare(config.Gate{Kind: config.KindTest, Run: line}, p.Dir)
}

func (p nodeProject) probe(t *testing.T, inv *results.Invocation) coverage.Probe {
	t.Helper()
	probes := all.Ecosystems().Measure(inv, t.TempDir(), p.spots)
	if len(probes) != 1 {
		t.Fatalf("%s has %d probes", inv.Line, len(probes))
	}
	return probes[0]
}

func (p nodeProject) run(t *testing.T, inv *results.Invocation) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", inv.Line)
	path := slices.Concat(inv.FirstOnPath, []string{filepath.Join(p.Dir, "node_modules", ".bin"), os.Getenv("PATH")})
	cmd.Dir, cmd.Env = p.Dir, slices.Concat(os.Environ(), inv.Env, []string{"PATH=" + strings.Join(path, ":")})
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n$ %s\n%s", err, inv.Line, output)
	}
	return string(output)
}

// check runs a gate that passes, and holds one file to its marks. The file that nothing loads must be unrun.
func (p nodeProject) check(t *testing.T, inv *results.Invocation, file string) (output string, visits []facts.Visit) {
	t.Helper()
	probe := p.probe(t, inv)
	output = p.run(t, inv)
	found, visits := probe.Read()
	for _, file := range []string{file, nodeUnused} {
		got, want := found[file], p.want[file]
		if got.Doubt != "" || !slices.Equal(got.Ran, want.Ran) || !slices.Equal(got.Unrun, want.Unrun) || !slices.Equal(got.Inert, want.Inert) {
			t.Errorf("%s: got %+v\nwant %+v\n$ %s\n%s", file, got, want, inv.Line, output)
		}
	}
	return output, visits
}

func TestMeasureNodeRunners(t *testing.T) {
	t.Parallel()
	p := newNodeProject(t)
	for _, c := range []struct{ line, file, test string }{
		{"node --test node/cart.test.js", nodeCart, "node/cart.test.js"},
		{"node --import tsx --test node/tax.test.mts", nodeTax, "node/tax.test.mts"},
		{"node node/job.test.js", nodeJob, ""},
		{"make own-options", nodeCart, ""},
		{"mocha --require tsx/cjs mocha/tax.ts", nodeTax, ""},
		{"jest --workerIdleMemoryLimit=1G --maxWorkers=1 --coverage", nodeCart, "jest/a.test.js"},
		{"vitest run --dir vitest --no-cache --pool=forks", nodeTax, "vitest/a.test.ts"},
		{"vitest run --dir vitest --no-cache --pool=threads", nodeTax, "vitest/a.test.ts"},
	} {
		t.Run(c.line, func(t *testing.T) {
			_, visits := p.check(t, p.prepare(c.line), c.file)
			last := slices.Max(p.want[c.file].Ran)
			for _, visit := range visits {
				if visit.File == c.file && slices.Contains(visit.Lines, last) && visit.Test.File != c.test {
					t.Errorf("line %d was run by %q", last, visit.Test.File)
				}
			}
		})
	}
}

func TestMeasureNodePart(t *testing.T) {
	t.Parallel()
	p := newNodeProject(t)
	part := results.Part{Tests: []facts.Pick{{File: "node/cart.test.js"}}, Temp: t.TempDir()}
	gate := config.Gate{Kind: config.KindTest, Run: "node --test node/cart.test.js node/killed.test.js"}
	inv, narrowed := all.Ecosystems().Results().PreparePart(gate, p.Dir, part)
	if !narrowed {
		t.Fatal("not narrowed")
	}
	p.check(t, inv, nodeCart)
}

func TestMeasureNodeKeepsTheProjectsCoverage(t *testing.T) {
	t.Parallel()
	p := newNodeProject(t)
	row := regexp.MustCompile(`(?is)all files +\|.*?\n`)
	for _, line := range []string{"node --test --experimental-test-coverage node/cart.test.js", "c8 node node/cart.test.js", "jest -i --coverage --coverageProvider=v8"} {
		t.Run(line, func(t *testing.T) {
			want := row.FindString(p.run(t, p.prepare(line)))
			if output, _ := p.check(t, p.prepare(line), nodeCart); want == "" || row.FindString(output) != want {
				t.Errorf("want %q\n%s", want, output)
			}
		})
	}
}

func TestMeasureNodeDoubts(t *testing.T) {
	t.Parallel()
	p := newNodeProject(t)
	p.Sh("node build.js")
	p.check(t, p.prepare("node node/built.test.js"), nodeTax)
	for _, c := range []struct{ line, file, doubt string }{
		{"touch -t 200001010000 dist/tax.js && node node/built.test.js", nodeTax, "another version"},
		{"rm dist/tax.js.map && node node/built.test.js", nodeTax, "no source map"},
		{"node node/job.test.js bare", nodeJob, "environment of its own"},
		{"node node/killed.test.js || true", nodeCart, "ended before"},
		{"node node/eval.test.js", nodeUnused, "as text"},
	} {
		t.Run(c.doubt, func(t *testing.T) {
			inv := p.prepare(c.line)
			probe := p.probe(t, inv)
			p.run(t, inv)
			if found, _ := probe.Read(); !strings.Contains(found[c.file].Doubt, c.doubt) || len(found[c.file].Unrun) > 0 {
				t.Errorf("got %+v", found[c.file])
			}
		})
	}
}

func TestMeasureNodeStaysOut(t *testing.T) {
	t.Parallel()
	p := newNodeProject(t)
	for _, line := range []string{"bun test", "env -i node --test", "node --experimental-permission node/cart.test.js"} {
		if probes := all.Ecosystems().Measure(p.prepare(line), t.TempDir(), p.spots); len(probes) > 0 {
			t.Errorf("%s is measured", line)
		}
	}
	inv := p.prepare("node use.js")
	probe := p.probe(t, inv)
	p.run(t, inv)
	if found, _ := probe.Read(); found != nil {
		t.Errorf("a process that ran no test counts as measured: %+v", found)
	}
	if err := os.RemoveAll(probe.Folder); err != nil {
		t.Fatal(err)
	} else if output := p.run(t, inv); output != "" {
		t.Errorf("with its folder gone, it prints %q", output)
	}
}
