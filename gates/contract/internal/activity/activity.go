// Package activity says what a coding agent's tool call does, whichever host named the tool.
package activity

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/flow/flow/gates/internal/shellword"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

var (
	shellTool = lazy.Regexp(`(?i)^(bash|sh|shell|powershell|terminal|exec|run|local_shell|shell_command|container\.exec|(exec|execute|run)_?(shell_|terminal_)?(command|cmd|bash|shell))$`)
	editTool  = lazy.Regexp(`(?i)^((multi_?|notebook_?)?edit|write|create|replace|patch|insert|apply_?patch|str_replace\w*|search_replace|(write|write_to|edit|create|delete|remove|move|rename|patch|replace_in)_?files?)$`)
	testTool  = lazy.Regexp(`(?i)^(run_?(tests?|gates?|checks)|tests?|pytest|(mcp_+)?flow_+verify)$`)

	wrappers    = lazy.Regexp(`^((env|time|sudo|nice|command|exec|xvfb-run|npx|bunx|timeout|(uv|poetry|pipenv|pdm|hatch|coverage) run|(bundle|pnpm|yarn|npm|flow) exec|python[\d.]*( -[a-ln-zA-Z]\S*)* -m)( (-\S*|\w+=\S*|\d\S*))* )+`)
	testCommand = lazy.Regexp(`^(` +
		`py\.?test|unittest|tox|nox|jest|vitest|mocha|ava|rspec|phpunit|pest|ctest|gotestsum|bats|prove|flow verify|node .*--test|` +
		`(go( -C \S+)?|cargo( \+\S+)?|dotnet|swift|mix|deno|bun|dart|flutter|zig build|bazel|rails|playwright|hatch|composer|meson|stack|cabal) (test|nextest)|` +
		`(npm|pnpm|yarn|bun|turbo|nx|make|just|task|rake|mvnw?|gradlew?|sbt)( \S+)*? (\S+:)?(tests?|t|spec|check|verify)([:_-]\S+)?|` +
		`((python[\d.]*|node|ruby|bash|sh) (\S*/)?)?((run[_-]?)?tests?([_.-]\S+)|\S+[_.]test\.\w+|manage\.py test)` +
		`)( |$)`)
	onlyLooks    = lazy.Regexp(` (--help|--version|--collect-only|--co|-list|--list|--listTests|--no-run|--dry-run)( |=|$)`)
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
			for i, word := range words {
				words[i] = plain.Quote(word)
			}
			return strings.Join(words, " "), true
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

func scriptSteps(script string) []Step {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return commandSteps(strings.Fields(script), nil)
	}
	var steps []Step
	syntax.Walk(parsed, func(node syntax.Node) bool {
		statement, _ := node.(*syntax.Stmt)
		if statement == nil {
			return true
		}
		if call, simple := statement.Cmd.(*syntax.CallExpr); simple {
			var words, outputs []string
			for _, word := range call.Args {
				words = append(words, shellword.Unquoted(script, word.Parts))
			}
			for _, redirect := range statement.Redirs {
				if redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut {
					outputs = append(outputs, shellword.Unquoted(script, redirect.Word.Parts))
				}
			}
			steps = append(steps, commandSteps(words, outputs)...)
		}
		return true
	})
	return steps
}

func commandSteps(words, outputs []string) []Step {
	if len(words) == 0 {
		return nil
	}
	written, program := strings.Join(words, " "), path.Base(words[0])
	if slices.Contains([]string{"sh", "bash", "zsh"}, program) && len(words) > 2 && strings.HasPrefix(words[1], "-") && strings.HasSuffix(words[1], "c") && len(words[2]) < len(written) {
		return scriptSteps(words[2])
	}
	bare := wrappers().ReplaceAllString(strings.Join(append([]string{program}, words[1:]...), " "), "")
	// Other programs' redirected output is more often a log than a source file.
	typed := slices.Contains([]string{"cat", "echo", "printf"}, program) && slices.ContainsFunc(outputs, inProject)
	moved := slices.Contains([]string{"cp", "mv"}, program) && inProject(words[len(words)-1])
	return []Step{{
		Command: written,
		Edits:   typed || moved || writeCommand().MatchString(bare),
		Tests:   testCommand().MatchString(bare) && !onlyLooks().MatchString(bare),
	}}
}

func inProject(file string) bool {
	return !strings.HasPrefix(file, "/dev/") && !strings.HasPrefix(file, "/tmp/") && !strings.HasPrefix(file, "$") && !strings.HasSuffix(file, ".log")
}
