package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
)

// targets adds the checks of a folder's Makefile and justfile.
func (d *Detector) targets(dir string) {
	if file := d.First(dir, makefileNames...); file != "" {
		d.targetsOf(dir, "make", d.recipeFile(file, true))
	}
	if file := d.First(dir, justfileNames...); file != "" {
		d.targetsOf(dir, "just", d.recipeFile(file, false))
	}
}

func (d *Detector) targetsOf(dir, program string, f *recipeFile) {
	// The ecosystems' own build commands are known to write nothing, so a target is for projects without one.
	all := Roles
	if d.First(dir, d.Manifests...) == "" {
		all = append(slices.Clone(Roles), Role{Kind: config.KindBuild, vague: "build all"})
	}
	for _, ro := range all {
		for _, name := range ro.Matching(f.names) {
			if d.target(dir, program, f, ro, name) {
				break
			}
		}
	}
}

// target adds one target, and reports whether its role is now taken care of.
func (d *Detector) target(dir, program string, f *recipeFile, ro Role, name string) bool {
	run := program + " " + plain.Quote(name)
	t := d.Trace(dir, run)
	// In the GNU tradition `make check` runs the tests, whatever they are.
	lints, hasManifest := t.HasKind(config.KindLint) || t.HasKind(config.KindTypes), d.First(dir, d.Manifests...) != ""
	gnuCheck := ro.Kind == config.KindTest && name == "check" && t.DoesWork() && !lints && !hasManifest
	switch {
	case t.Hazard != "" && !ro.vague.Has(name), t.Hazard != "" && t.HasKind(ro.Kind):
		d.Note("%s: `%s` is not run: it %s.", f.files[0], run, t.Hazard)
		return false
	case t.Hazard != "" || !ro.Fits(name, t) && !gnuCheck:
		return false
	case f.recipes[name].asks:
		d.Note("%s: `%s` is not run: it asks for an argument or a confirmation.", f.files[0], run)
		return false
	case d.Repeats(t.Steps):
		return true
	case f.isMake && (d.Has(path.Join(dir, name)) || len(d.Under(path.Join(dir, name))) > 0) && !f.isPhony(name):
		// Make would find the folder of that name up to date, and run nothing.
		run = "make -B " + plain.Quote(name)
	}
	if Which(program) == "" && t.HasKind(ro.Kind) && hasManifest {
		d.Note("%s: `%s` is not run, because %s is not installed; the project's usual commands are used.", f.files[0], run, program)
		return false
	}
	gate := config.Gate{Kind: ro.Kind, Dir: dir, Run: run, Source: f.files[0] + ": " + name, Parallel: t.OnlyReads()}
	for _, e := range d.Ecosystems {
		if e.Target != nil {
			e.Target(d.Repo, &gate, t.Steps)
		}
	}
	label := program
	if name != ro.Kind {
		label = strings.TrimPrefix(name, ro.Kind+"-")
	}
	d.Add(Candidate{Gate: gate, Label: label, Steps: t.Steps, Declared: true})
	return true
}

func (f *recipeFile) isPhony(name string) bool {
	phony := f.recipes[".PHONY"]
	return phony != nil && slices.Contains(phony.needs, name)
}
