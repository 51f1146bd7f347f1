package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
)

// targets adds the checks of a folder's Makefile and justfile.
func (d *detector) targets(dir string) {
	if file := d.first(dir, makefileNames...); file != "" {
		d.targetsOf(dir, "make", d.recipeFile(file, true))
	}
	if file := d.first(dir, justfileNames...); file != "" {
		d.targetsOf(dir, "just", d.recipeFile(file, false))
	}
}

func (d *detector) targetsOf(dir, program string, f *recipeFile) {
	// The ecosystems' own build commands are known to write nothing, so a target is for projects without one.
	all := roles
	if d.first(dir, manifests...) == "" {
		all = append(slices.Clone(roles), role{kind: config.KindBuild, vague: []string{"build", "all"}})
	}
	for _, ro := range all {
		for _, name := range ro.matching(f.names) {
			if d.target(dir, program, f, ro, name) {
				break
			}
		}
	}
}

// target adds one target, and reports whether its role is now taken care of.
func (d *detector) target(dir, program string, f *recipeFile, ro role, name string) bool {
	run := program + " " + quote(name)
	t := d.trace(dir, run)
	// In the GNU tradition `make check` runs the tests, whatever they are.
	gnuCheck := ro.kind == config.KindTest && name == "check" && t.doesWork() && !t.has(config.KindLint) && !t.has(config.KindTypes) && d.first(dir, manifests...) == ""
	switch {
	case t.hazard != "" && !slices.Contains(ro.vague, name), t.hazard != "" && t.has(ro.kind):
		d.note("%s: `%s` is not run: it %s.", f.files[0], run, t.hazard)
		return false
	case t.hazard != "" || !ro.fits(name, t) && !gnuCheck:
		return false
	case f.recipes[name].asks:
		d.note("%s: `%s` is not run: it asks for an argument or a confirmation.", f.files[0], run)
		return false
	case d.repeats(t.steps):
		return true
	case f.isMake && (d.has(path.Join(dir, name)) || len(d.under(path.Join(dir, name))) > 0) && !f.isPhony(name):
		// Make would find the folder of that name up to date, and run nothing.
		run = "make -B " + quote(name)
	}
	if which(program) == "" && t.has(ro.kind) && d.first(dir, manifests...) != "" {
		d.note("%s: `%s` is not run, because %s is not installed; the project's usual commands are used.", f.files[0], run, program)
		return false
	}
	if bin := d.venvBin(dir); bin != "" && slices.ContainsFunc(t.steps, step.isPython) {
		run = `PATH="$PWD/` + bin + `:$PATH" ` + run
	}
	gate := config.Gate{Kind: ro.kind, Dir: dir, Run: run, Source: f.files[0] + ": " + name, Parallel: t.onlyReads()}
	if ro.kind == config.KindTest {
		gate.Report = reportOf(dir, t.steps)
		if slices.ContainsFunc(t.steps, step.isPython) {
			gate.Env = d.pythonEnv(dir)
		}
	}
	label := program
	if name != ro.kind {
		label = strings.TrimPrefix(name, ro.kind+"-")
	}
	d.add(candidate{Gate: gate, label: label, steps: t.steps, declared: true})
	return true
}

func (f *recipeFile) isPhony(name string) bool {
	phony := f.recipes[".PHONY"]
	return phony != nil && slices.Contains(phony.needs, name)
}

func reportOf(dir string, steps []step) string {
	for _, s := range steps {
		if s.is("mvn", "mvnw") && within(dir, s.dir) {
			return mavenReports
		} else if s.is("gradle", "gradlew") && within(dir, s.dir) {
			return gradleReports
		}
	}
	return ""
}
