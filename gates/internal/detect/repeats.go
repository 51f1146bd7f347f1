package detect

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
)

// idleFlag matches the flags of test runners that change what is printed or how the run is paced, and not which tests run.
var idleFlag = lazy.Regexp(`^(-v+|-q|--(verbose|quiet|ci|colors?|no-colors?|coverage|runInBand|no-fail-fast)|--reporters?=.*|-count=1)$`)

// stricterFlag matches those that only add ways for the same tests to fail.
var stricterFlag = lazy.Regexp(`^(-race(=true)?|-cover|-covermode=.*|-coverprofile=.*|--cov(=.*)?|--cov-report=.*|-Werror)$`)

// includes reports whether one command does all that another does.
func includes(wide, narrow shell.Command) bool {
	if wide.Dir != narrow.Dir || wide.Program() != narrow.Program() {
		return false
	} else if !wide.Does.Any(shell.Test) {
		return slices.Equal(wide.Args(), narrow.Args())
	}
	matters := func(arg string) bool { return !idleFlag().MatchString(arg) }
	wanted := lists.Filter(narrow.Args(), matters)
	return slices.Equal(wanted, lists.Filter(wide.Args(), func(arg string) bool {
		return matters(arg) && (!stricterFlag().MatchString(arg) || slices.Contains(wanted, arg))
	}))
}

// Includes reports whether some steps plainly do all the work of some others, with the same variables.
func Includes(wide, narrow []shell.Command) bool {
	work := lists.Filter(narrow, func(s shell.Command) bool { return !s.Does.Any(shell.Trivial) })
	return len(work) > 0 && lists.All(work, func(s shell.Command) bool {
		return slices.ContainsFunc(wide, func(w shell.Command) bool { return includes(w, s) && slices.Equal(w.Assigns, s.Assigns) })
	})
}

// mergeSuites lets a command that runs a test gate's suite among other things, such as `make check`, stand in for that gate.
func (d *Detector) mergeSuites() {
	for i := 0; i < len(d.Found); i++ {
		suite := d.Found[i]
		at := slices.IndexFunc(d.Found, func(c Candidate) bool {
			stands := c.Declared && c.Kind != config.KindBuild && c.Dir == suite.Dir && c.Run != suite.Run
			return suite.Kind == config.KindTest && stands && Includes(c.Steps, suite.Steps)
		})
		if at < 0 {
			continue
		} else if wide := &d.Found[at]; wide.Kind != config.KindTest {
			wide.Kind, wide.Env, wide.Report, wide.Parallel = config.KindTest, suite.Env, suite.Report, false
		}
		d.Found = slices.Delete(d.Found, i, i+1)
		i--
	}
}

var (
	// plainCall matches a call of a target or a script with nothing added.
	plainCall = lazy.Regexp(`^(make( -B)? \w[\w.-]*|(npm|pnpm|yarn|bun)( run)? \w[\w:-]*|(sh |bash )?[\w.][\w./-]*)$`)
	// notPlain matches what makes a recipe more than its commands: expansion, control flow, a change of folder or an ignored status.
	notPlain   = lazy.Regexp("(?m)[$`|;&<>()]|^\t[@+]*-|\\b(cd|pushd|export|exit)\\b")
	assignment = lazy.Regexp(`(?m)^\s*\w+=.*\n`)
	// makeSetting matches what in a makefile can change how its recipes run.
	makeSetting = lazy.Regexp(`(?m)^\s*(\.(EXPORT|IGNORE|ONESHELL|SHELL)|-?include|export|unexport|override|if|SHELL|MAKEFLAGS)|` +
		`^[^\t#\n].*(\?=|:[^=\n]+=)`)
)

// Sole gives the one command that a line comes down to, through at most one plain target or script, or "" if that is not certain.
func (t *Trace) Sole(line string) string {
	texts := slices.Concat([]string{line}, t.Bodies)
	steps := lists.Filter(t.Steps, func(s shell.Command) bool { return !s.Is("echo set") })
	if len(t.Programs) == 1 && len(steps) > 0 && steps[0].Is("sh") {
		texts, steps = append(texts, t.Text(t.Programs[0])), steps[1:]
	}
	// What follows it would decide the exit status.
	if len(steps) != 1 || len(texts) > 2 || t.Steps[len(t.Steps)-1].Is("echo set") || slices.ContainsFunc(texts, notPlain().MatchString) {
		return ""
	} else if len(texts) == 2 && !plainCall().MatchString(line) {
		return ""
	}
	step := steps[0]
	if words := strings.Fields(line); words[0] == "make" && (len(texts) < 2 || !t.isPlainTarget(step.Dir, words[len(words)-1])) {
		return ""
	}
	// Wrappers and quotes count as they were written.
	written := strings.TrimSpace(texts[len(texts)-1])
	if len(t.Bodies) == 0 && assignment().MatchString(written) {
		return ""
	} else if _, body, isScript := strings.Cut(written, ": "+scriptName(line)+": "); isScript && !strings.Contains(written, "\n") {
		written = body
	}
	written = strings.TrimLeft(written[strings.LastIndexByte(written, '\n')+1:], "\t @")
	if !strings.HasSuffix(strings.NewReplacer(`"`, "", "'", "").Replace(written), strings.Join(step.Args(), " ")) {
		return ""
	}
	return step.Dir + ": " + strings.TrimPrefix(strings.TrimPrefix(written, "npx "), "node_modules/.bin/")
}

func (t *Trace) isPlainTarget(dir, name string) bool {
	file := t.First(dir, makefileNames...)
	f := t.recipeFile(file, true)
	rec := f.recipes[name]
	// Make runs nothing for a target that is there as a file or folder.
	exists := t.Has(path.Join(dir, name)) || len(t.Under(path.Join(dir, name))) > 0
	if rec == nil || len(rec.needs) > 0 || exists && !f.isPhony(name) || makeSetting().MatchString(t.Text(file)) {
		return false
	}
	// The environment fills in a variable that the file does not set, and is changed by one that it does.
	for name := range f.variables {
		if _, set := os.LookupEnv(name); set && name != "PWD" {
			return false
		}
	}
	return lists.All(makeReference().FindAllString(strings.Join(rec.lines, "\n"), -1), func(reference string) bool {
		value, set := f.variables[strings.Trim(reference, "$(){}")]
		return set && !strings.Contains(value, "$")
	})
}

func scriptName(line string) string { return line[strings.LastIndexByte(line, ' ')+1:] }
