// Package detect finds a repository's gates in its own scripts, targets and manifests.
package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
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

// An Ecosystem is what detection knows of one kind of project. Any function may be nil.
type Ecosystem struct {
	// Manifests are the files that make a folder a project.
	Manifests []string
	// Gates adds the gates of a folder, which may hold no project of this kind.
	Gates func(d *Detector, dir string)
	// IsMember reports whether a workspace lists a folder, which then counts even if it is named like an example.
	IsMember func(r *Repo, dir string) bool
	// Follow traces what a command runs, and reports whether that is all that it does.
	Follow func(t *Trace, c shell.Command) bool
	// Hazard says why a command cannot be a gate in this repository, or gives "".
	Hazard func(r *Repo, c shell.Command) string
	// Target completes the gate of a make target or just recipe, given the commands that it runs.
	Target func(r *Repo, gate *config.Gate, steps []shell.Command)
}

// A Set is all that detection knows.
type Set struct {
	Tools      shell.Tools
	Ecosystems []Ecosystem
}

// Gates detects the gates of a tree. Manifests are read from the tree alone; root, the work tree
// on disk, is looked at only for what is installed.
func (set Set) Gates(tree Tree, root string) Result {
	d := &Detector{Repo: set.newRepo(tree, root)}
	// Folders come parents first, so that a script which covers the projects below it is seen before them.
	for _, dir := range d.projectDirs() {
		d.targets(dir)
		for _, e := range set.Ecosystems {
			if e.Gates != nil {
				e.Gates(d, dir)
			}
		}
	}
	d.dropEmptySuites()
	d.mergeSuites()
	d.noteUnknownProjects()
	return Result{Gates: d.named(), Uncovered: d.notes}
}

// Scripts returns the text of the package scripts, make targets and just recipes that a gate calls,
// directly or not, the tree's files that its commands take as settings, and those that they run or source.
// A program may be the product itself.
func (set Set) Scripts(tree Tree, gate config.Gate) (bodies string, settings, programs []string) {
	t := set.Trace(tree, gate)
	slices.Sort(t.Settings)
	return strings.Join(t.Bodies, "\n"), slices.Compact(t.Settings), t.Programs
}

// Trace follows a gate's command through a tree.
func (set Set) Trace(tree Tree, gate config.Gate) *Trace {
	return set.newRepo(tree, "").Trace(cmp.Or(gate.Dir, "."), gate.Run)
}

// A Detector gathers the gates of one tree.
type Detector struct {
	*Repo
	Found []Candidate
}

// A Candidate is a gate before it has a name. Its Dir is "." for the root.
type Candidate struct {
	config.Gate
	// Label tells it from another gate of its kind in its folder.
	Label string
	Steps []shell.Command
	// Declared means that the repository wrote the command.
	Declared bool
	// Empty marks a test gate of a project that has no tests.
	Empty bool
}

// Add takes a gate, and traces its command unless Steps is set.
func (d *Detector) Add(c Candidate) {
	if c.Steps == nil {
		c.Steps = d.Trace(c.Dir, c.Run).Steps
	}
	d.Found = append(d.Found, c)
}

// Runs reports whether a gate found so far has a step that matches.
func (d *Detector) Runs(match func(shell.Command) bool) bool {
	return slices.ContainsFunc(d.Found, func(c Candidate) bool { return slices.ContainsFunc(c.Steps, match) })
}

// RunsTool reports whether a gate found so far runs one of the tools in a folder.
func (d *Detector) RunsTool(dir string, tools shell.Words) bool {
	return d.Runs(func(s shell.Command) bool { return s.Dir == dir && s.Is(tools) })
}

// Repeats reports whether all the work of some steps is already done by the gates found so far.
func (d *Detector) Repeats(steps []shell.Command) bool {
	return lists.All(steps, func(s shell.Command) bool {
		return s.Does.Any(shell.Trivial) || d.Runs(func(done shell.Command) bool { return includes(done, s) })
	})
}

// dropEmptySuites keeps one project without tests from leaving every change to the others unverified.
func (d *Detector) dropEmptySuites() {
	isEmpty := func(c Candidate) bool { return c.Empty }
	if untested := lists.Filter(d.Found, isEmpty); untested != nil {
		d.Note("%s: no tests were found.", plain.List(lists.Map(untested, func(c Candidate) string { return c.Source }), 5))
	}
	if slices.ContainsFunc(d.Found, func(c Candidate) bool { return c.Kind == config.KindTest && !c.Empty }) {
		d.Found = slices.DeleteFunc(d.Found, isEmpty)
	}
}

const otherManifests shell.Words = "Gemfile composer.json mix.exs Package.swift pubspec.yaml build.sbt build.zig deno.json " +
	"meson.build MODULE.bazel stack.yaml Taskfile.yml"

func (d *Detector) noteUnknownProjects() {
	var unknown, skipped []string
	for _, file := range d.Paths {
		dir, name := path.Dir(file), path.Base(file)
		switch {
		case slices.Contains(d.Manifests, name) && IsAside(dir) && !IsFixture(dir):
			top := asideRoot(dir)
			if !slices.Contains(skipped, top) && !d.Runs(func(s shell.Command) bool { return s.Dir == dir }) {
				skipped = append(skipped, top)
			}
		case !IsAside(dir) && (otherManifests.Has(name) || path.Ext(name) == ".sln" || path.Ext(name) == ".csproj"):
			unknown = append(unknown, file)
		}
	}
	if len(skipped) > 0 {
		d.Note("%s: taken for examples, docs or tooling, so the projects there get no gates of their own.", plain.List(skipped, 5))
	}
	if len(unknown) > 0 {
		d.Note("%s: flow has no defaults for this kind of project; declare its gates in %s.", plain.List(unknown, 5), config.FileName)
	}
}

var kindOrder = []string{config.KindBuild, config.KindTypes, config.KindLint, config.KindCheck, config.KindTest}

func (d *Detector) named() []config.Gate {
	slices.SortStableFunc(d.Found, func(a, b Candidate) int {
		return slices.Index(kindOrder, a.Kind) - slices.Index(kindOrder, b.Kind)
	})
	several := slices.ContainsFunc(d.Found, func(c Candidate) bool { return c.Dir != d.Found[0].Dir })
	var gates []config.Gate
	taken := map[string]bool{}
	for _, c := range d.Found {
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
			gate.Name += "-" + c.Label
		}
		for n, stem := 2, gate.Name; taken[gate.Name]; n++ {
			gate.Name = fmt.Sprintf("%s-%d", stem, n)
		}
		taken[gate.Name] = true
		gates = append(gates, gate)
	}
	return gates
}
