package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A Command is one simple command. It has no words if it only sets variables, or redirects a group of commands.
type Command struct {
	// Words are the program and its arguments, without their quotes. Expansions stay as they were written.
	Words []string
	// Assigns are the NAME=value words before it, as written, and Outputs the files that it is redirected to.
	Assigns, Outputs []string
	// Wrappers are the commands that start it, outermost first, such as env, npx and `sh -c`.
	Wrappers []Command
	Does     Trait
	Dir      string
	// Lost means that Dir leaves out a cd to a folder that only a shell could name.
	Lost bool
	// Consumed means that its output is read by something else, which may count on its form.
	Consumed bool
	// Quoted means that it is part of a word of the line, as in `sh -c 'a; b'`, and so cannot be edited.
	Quoted bool

	line  string
	spans []span
}

func (c Command) String() string {
	return strings.TrimSpace(c.Program() + " " + strings.Join(c.Args(), " "))
}

// Program is the command's name, without its folder or a dotted version: python for .venv/bin/python3.12.
func (c Command) Program() string {
	name := strings.TrimSuffix(c.Word(0)[strings.LastIndexByte(c.Word(0), '/')+1:], ".exe")
	if bare := strings.TrimRight(name, "0123456789."); bare != "" && path.Ext(name[len(bare):]) != "" {
		return bare
	}
	return name
}

// Word is the word at an index, or "".
func (c Command) Word(i int) string {
	if i < len(c.Words) {
		return c.Words[i]
	}
	return ""
}

// Source is a word as it was written.
func (c Command) Source(i int) string { return c.spans[i].in(c.line) }

// Args are the words after the program.
func (c Command) Args() []string { return c.Words[min(1, len(c.Words)):] }

// From is the command that begins at one of the words.
func (c Command) From(i int) Command {
	c.Words, c.spans, c.Does = c.Words[i:], c.spans[min(i, len(c.spans)):], 0
	return c
}

// Whole is the command with the wrappers that are written before it.
func (c Command) Whole() Command {
	for _, wrapper := range c.Wrappers {
		if wrapper.line == c.line {
			return wrapper
		}
	}
	return c
}

// Verb is the subcommand, if there is one.
func (c Command) Verb() string { return c.verb("") }

func (c Command) verb(valued Words) string {
	for _, arg := range c.Operands(valued) {
		if arg != "" && arg[0] != '+' {
			return arg
		}
	}
	return ""
}

// Is reports whether the program is one of these.
func (c Command) Is(programs Words) bool { return programs.Has(c.Program()) }

// Calls reports whether the command is one of the programs with one of the subcommands.
func (c Command) Calls(programs, verbs Words) bool { return c.Is(programs) && verbs.Has(c.Verb()) }

// Has reports whether one of the arguments is given, and not switched off.
func (c Command) Has(args Words) bool {
	return slices.ContainsFunc(c.Args(), func(arg string) bool { return args.Has(strings.TrimSuffix(arg, "=true")) })
}

// Sets reports whether one of the flags is given, with any value or none.
func (c Command) Sets(flags Words) bool {
	return slices.ContainsFunc(c.Args(), func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return flags.Has(name)
	})
}

// Values lists what the flags are set to.
func (c Command) Values(flags Words) (values []string) {
	for i, word := range c.Words {
		if name, value, joined := strings.Cut(word, "="); flags.Has(name) && joined {
			values = append(values, value)
		} else if flags.Has(name) && i+1 < len(c.Words) {
			values = append(values, c.Words[i+1])
		}
	}
	return values
}

// Value is the last of Values, or "".
func (c Command) Value(flags Words) string {
	values := append([]string{""}, c.Values(flags)...)
	return values[len(values)-1]
}

// Operands are the arguments that are neither flags nor the values of those named.
func (c Command) Operands(valued Words) (found []string) {
	for args := AfterFlags(c.Args(), valued); len(args) > 0; args = AfterFlags(args[1:], valued) {
		found = append(found, args[0])
	}
	return found
}

// AfterFlags drops leading flags. Those named as valued take the next word with them.
func AfterFlags(args []string, valued Words) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if valued.Has(args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// An Edit replaces a part of a line.
type Edit struct {
	From, To int
	Text     string
}

// After adds flags after a word.
func (c Command) After(word int, flags string) []Edit {
	return []Edit{{c.spans[word].end, c.spans[word].end, " " + flags}}
}

// AtEnd adds flags after the last option, where they outrank the others.
func (c Command) AtEnd(flags string) []Edit {
	if i := slices.Index(c.Words, "--"); i > 0 {
		return c.After(i-1, flags)
	}
	return c.After(len(c.Words)-1, flags)
}

// Remove takes out an argument.
func (c Command) Remove(word int) Edit { return Edit{From: c.spans[word-1].end, To: c.spans[word].end} }

// Apply edits the line that the commands came from.
func Apply(line string, edits []Edit) string {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(b.From-a.From, b.To-a.To) })
	for _, e := range edits {
		line = line[:e.From] + e.Text + line[e.To:]
	}
	return line
}
