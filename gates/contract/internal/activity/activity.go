// Package activity says what a coding agent's tool call does, whichever host named the tool.
package activity

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

var (
	shellTool = lazy.Regexp(`(?i)^(bash|sh|shell|powershell|terminal|exec|run|local_shell|shell_command|container\.exec|(exec|execute|run)_?(shell_|terminal_)?(command|cmd|bash|shell))$`)
	editTool  = lazy.Regexp(`(?i)^((multi_?|notebook_?)?edit|write|create|replace|patch|insert|apply_?patch|str_replace\w*|search_replace|(write|write_to|edit|create|delete|remove|move|rename|patch|replace_in)_?files?)$`)
	testTool  = lazy.Regexp(`(?i)^(run_?(tests?|gates?|checks)|tests?|pytest|(mcp_+)?flow_+verify)$`)

	// testTask is a script, task or target, and testScript a program of the project's own.
	testTask     = lazy.Regexp(`^(\S+:)?(tests?|t|spec|check|verify)([:_-]\S+)?$`)
	testScript   = lazy.Regexp(`^((python\d?|node|ruby|bash|sh) (\S*/)?)?((run[_-]?)?tests?([_.-]\S+)|\S+[_.]test\.\w+)( |$)`)
	writeCommand = lazy.Regexp(`^(apply_?patch|patch|git apply|(g?sed|perl)( .*)? (-[a-zA-Z]*i\S*|--in-place\S*))( |$)`)
)

// A Step is one thing that a call does.
type Step struct {
	// Command is a simple command with its quotes removed, or "" for a tool that is no shell.
	Command      string
	Edits, Tests bool
}

// Command returns the script that a shell tool was given.
func Command(tool string, arguments jsonv.Value) (string, bool) {
	if !shellTool().MatchString(tool) {
		return "", false
	}
	for _, key := range []string{"command", "cmd", "argv", "script"} {
		if given := arguments.Get(key); given.Kind == jsonv.String {
			return given.Text, true
		} else if words := given.Strings(); len(words) > 0 {
			return strings.Join(lists.Map(words, plain.Quote), " "), true
		}
	}
	return "", true
}

// IsEditor reports whether a call is to a tool for changing files.
func IsEditor(tool string, arguments jsonv.Value) bool {
	return editTool().MatchString(tool) && arguments.Get("command").Text != "view"
}

// Steps lists what a call does, in order.
func Steps(tool string, arguments jsonv.Value) []Step {
	if script, isShell := Command(tool, arguments); isShell {
		return scriptSteps(script)
	}
	file := arguments.Get("file_path").TextOr(arguments.Get("path").Text)
	return []Step{{Edits: IsEditor(tool, arguments) && !hostsOwn(file), Tests: testTool().MatchString(tool)}}
}

// hostsOwn is true of the plans and notes that hosts keep outside the project.
func hostsOwn(file string) bool {
	return slices.ContainsFunc([]string{"/.claude/plans/", "/.claude/projects/", "/.gemini/tmp/", "/.copilot/session-state/"},
		func(folder string) bool { return strings.Contains(file, folder) })
}

const onlyLooks = "--help --version --collect-only --co -list --list --listTests --no-run --dry-run"

func scriptSteps(script string) (steps []Step) {
	commands, _ := all.Ecosystems().Tools().Commands(script, "") // A guess is better than nothing.
	for _, c := range commands {
		if len(c.Words) == 0 {
			continue
		}
		// Other programs' redirected output is more often a log than a source file.
		typed := c.Is("cat echo printf") && slices.ContainsFunc(c.Outputs, inProject)
		moved := c.Is("cp mv") && inProject(c.Words[len(c.Words)-1])
		runsTask := c.Does.Any(shell.RunsScripts) && slices.ContainsFunc(c.Args(), testTask().MatchString)
		steps = append(steps, Step{
			Command: strings.Join(c.Whole().Words, " "),
			Edits:   typed || moved || writeCommand().MatchString(c.String()),
			Tests:   (c.Does.Any(shell.Test) || runsTask || testScript().MatchString(c.String())) && !c.Sets(onlyLooks),
		})
	}
	return steps
}

func inProject(file string) bool {
	return !strings.HasPrefix(file, "/dev/") && !strings.HasPrefix(file, "/tmp/") && !strings.HasPrefix(file, "$") && !strings.HasSuffix(file, ".log")
}
