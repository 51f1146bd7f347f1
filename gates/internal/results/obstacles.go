package results

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

var programNotFound = lazy.Regexp(`^(?:\S*(?:sh|make(?:\[\d+\])?|env|xargs): |\S+: (?:line )?\d+: )(?:exec: )?(\S+): (?:(?:[Cc]ommand )?not found)$|` +
	`^(?:\S*make(?:\[\d+\])?|\S*env): ['‘]?([^\s'’]+)['’]?: No such file or directory$|command not found: (\S+)$`)

// A Sign is a line with which a tool says that the machine, not the project, is at fault.
type Sign struct {
	Prefix, Part string
	// Indented means that it counts in an indented line too, which is otherwise taken for a test's own output.
	Indented bool
}

var cannotRun = []Sign{{Part: "Could not resolve host", Indented: true}, {Prefix: "Cannot connect to the Docker daemon"}}

// Obstacles looks for signs that a command could not run at all, or that it waits for changes.
type Obstacles struct {
	Scope
	Repo *detect.Repo
	// absent lists the dependencies that were found not to be installed.
	absent []string
	// checked keeps each name from being looked up twice.
	checked map[string]bool
}

func (o *Obstacles) read(line string) {
	text, indented := strings.TrimSpace(line), line[0] == ' '
	if ContainsAny(text, "Waiting for file changes", "Watching for file changes") || text == "Watch Usage" {
		o.Report.Watching = true
	}
	look := func(signs []Sign) {
		for _, sign := range signs {
			if (!indented || sign.Indented) && strings.HasPrefix(text, sign.Prefix) && strings.Contains(text, sign.Part) {
				o.Missing(text)
			}
		}
	}
	if !indented && ContainsAny(text, "not found", "No such file") {
		if m := programNotFound().FindStringSubmatch(text); m != nil {
			o.Missing(m[1] + m[2] + m[3] + ": not found")
		}
	}
	for _, e := range o.Hints.ecosystems {
		if e.Absent != nil {
			e.Absent(o, text)
		}
		look(e.CannotRun)
	}
	look(cannotRun)
}

// FirstSight reports whether a name has yet to be looked up.
func (o *Obstacles) FirstSight(name string) bool {
	if o.checked[name] || len(o.checked) > MaxDepth {
		return false
	}
	o.checked[strings.Clone(name)] = true
	return true
}

// Missing says what kept the command from running, unless that is known already.
func (o *Obstacles) Missing(what string) {
	if o.Report.Missing == "" {
		o.Report.Missing = plain.Line(o.Scrub(what), maxFindingText)
	}
}

// NotInstalled notes a declared dependency that is absent.
func (o *Obstacles) NotInstalled(name string) {
	o.absent = append(o.absent, name)
	o.Missing("the package " + name + " is not installed")
}

// end clears the suites that broke only for want of what is missing, if nothing ran at all.
func (o *Obstacles) end() {
	if o.Report.Missing == "" || Total(o.totals) > 0 && len(o.absent) == 0 || o.totals.Passed > 0 {
		return
	}
	for _, broken := range o.Report.Broken {
		explained := ContainsAny(broken.Message, o.absent...) || strings.Contains(broken.Message, o.Report.Missing) ||
			strings.Contains(broken.Message, "while loading conftest") || broken.Message == "setup failed"
		if !explained {
			return
		}
	}
	// node:test counts each file that did not load as a failed test.
	isRealFailure := func(t *facts.Test) bool { return t.Status == facts.Failed && t.Name != t.File }
	if o.totals.Failed <= len(o.Report.Broken) && !slices.ContainsFunc(o.committed, isRealFailure) {
		o.Report.Broken, o.committed, o.totals.Failed = nil, nil, 0
	}
}
