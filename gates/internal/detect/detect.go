// Package detect finds a repository's gates in its own scripts, targets and manifests.
package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// A Tree is the set of files that gates are detected from.
type Tree interface {
	// Paths lists all files, relative to the root.
	Paths() []string
	ReadFile(path string) ([]byte, error)
}

// A Result is what was found.
type Result struct {
	// Gates have unique names and a Source, and come in the order in which they must run.
	Gates []config.Gate
	// Uncovered says, a sentence each, what no gate checks or was passed over, and why.
	Uncovered []string
}

// Gates detects the gates of a tree. Manifests are read from the tree alone; root, the work tree
// on disk, is looked at only for what is installed.
func Gates(tree Tree, root string) Result {
	d := &detector{repo: newRepo(tree, root)}
	// Folders come parents first, so that a script which covers the projects below it is seen before them.
	for _, dir := range d.projectDirs() {
		d.targets(dir)
		d.golang(dir)
		d.node(dir)
		d.python(dir)
		d.rust(dir)
		d.jvm(dir)
		d.cmake(dir)
	}
	d.dropEmptySuites()
	d.noteUnknownProjects()
	return Result{Gates: d.named(), Uncovered: d.notes}
}

// Scripts returns the text of the package scripts, make targets and just recipes that a gate calls,
// directly or not, the tree's files that its commands take as settings, and those that they run or source.
// A program may be the product itself.
func Scripts(tree Tree, gate config.Gate) (bodies string, settings, programs []string) {
	t := newRepo(tree, "").trace(cmp.Or(gate.Dir, "."), gate.Run)
	slices.Sort(t.files)
	return strings.Join(t.bodies, "\n"), slices.Compact(t.files), t.programs
}

type detector struct {
	*repo
	found []candidate
}

// A candidate is a gate before it has a name. Its Dir is "." for the root.
type candidate struct {
	config.Gate
	// label tells it from another gate of its kind in its folder.
	label string
	steps []step
	// declared means that the repository wrote the command.
	declared bool
	// empty marks a test gate of a project that has no tests.
	empty bool
}

func (d *detector) add(c candidate) {
	if c.steps == nil {
		c.steps = d.trace(c.Dir, c.Run).steps
	}
	d.found = append(d.found, c)
}

// runs reports whether a gate found so far has a step that matches.
func (d *detector) runs(match func(step) bool) bool {
	return slices.ContainsFunc(d.found, func(c candidate) bool { return slices.ContainsFunc(c.steps, match) })
}

// runsTool reports whether a gate found so far runs one of the tools in a folder.
func (d *detector) runsTool(dir string, tools ...string) bool {
	return d.runs(func(s step) bool { return s.dir == dir && slices.Contains(tools, s.tool) })
}

// hasOwnRunner reports whether a folder's tests are run by a program of the repository's own.
func (d *detector) hasOwnRunner(dir string, interpreters ...string) bool {
	return slices.ContainsFunc(d.found, func(c candidate) bool {
		return c.declared && c.Kind == config.KindTest && slices.ContainsFunc(c.steps, func(s step) bool {
			return s.dir == dir && slices.Contains(interpreters, s.tool) && slices.ContainsFunc(s.args, func(arg string) bool { return strings.Contains(arg, "test") })
		})
	})
}

// repeats reports whether all the work of some steps is already done by the gates found so far.
func (d *detector) repeats(steps []step) bool {
	return !slices.ContainsFunc(steps, func(s step) bool { return !s.trivial() && !d.runs(s.same) })
}

// dropEmptySuites keeps one project without tests from leaving every change to the others unverified.
func (d *detector) dropEmptySuites() {
	hasTests := slices.ContainsFunc(d.found, func(c candidate) bool { return c.Kind == config.KindTest && !c.empty })
	var untested []string
	for _, c := range d.found {
		if c.empty {
			untested = append(untested, c.Source)
		}
	}
	if len(untested) > 0 {
		d.note("%s: no tests were found.", plain.List(untested, 5))
	}
	if hasTests {
		d.found = slices.DeleteFunc(d.found, func(c candidate) bool { return c.empty })
	}
}

var otherManifests = []string{"Gemfile", "composer.json", "mix.exs", "Package.swift", "pubspec.yaml", "build.sbt", "build.zig", "deno.json", "meson.build", "MODULE.bazel", "stack.yaml", "Taskfile.yml"}

func (d *detector) noteUnknownProjects() {
	var unknown, skipped []string
	for _, file := range d.paths {
		dir, name := path.Dir(file), path.Base(file)
		switch {
		case slices.Contains(manifests, name) && isAside(dir) && !isFixture(dir):
			top := asideRoot(dir)
			if !slices.Contains(skipped, top) && !d.runs(func(s step) bool { return s.dir == dir }) {
				skipped = append(skipped, top)
			}
		case !isAside(dir) && (slices.Contains(otherManifests, name) || path.Ext(name) == ".sln" || path.Ext(name) == ".csproj"):
			unknown = append(unknown, file)
		}
	}
	if len(skipped) > 0 {
		d.note("%s: taken for examples, docs or tooling, so the projects there get no gates of their own.", plain.List(skipped, 5))
	}
	if len(unknown) > 0 {
		d.note("%s: flow has no defaults for this kind of project; declare its gates in %s.", plain.List(unknown, 5), config.FileName)
	}
}

var kindOrder = []string{config.KindBuild, config.KindTypes, config.KindLint, config.KindCheck, config.KindTest}

func (d *detector) named() []config.Gate {
	slices.SortStableFunc(d.found, func(a, b candidate) int {
		return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind)
	})
	several := slices.ContainsFunc(d.found, func(c candidate) bool { return c.Dir != d.found[0].Dir })
	var gates []config.Gate
	taken := map[string]bool{}
	for _, c := range d.found {
		gate, prefix := c.Gate, ""
		if gate.Dir == "." {
			gate.Dir = ""
		} else if several {
			prefix = gate.Dir + ":"
		}
		if !several {
			gate.Paths = nil
		}
		if gate.Name = prefix + gate.Kind; taken[gate.Name] {
			gate.Name += "-" + c.label
		}
		for n, stem := 2, gate.Name; taken[gate.Name]; n++ {
			gate.Name = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[gate.Name] = true
		gates = append(gates, gate)
	}
	return gates
}
